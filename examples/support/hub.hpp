// Finds a model's files in a folder, or downloads them once from the Hugging Face hub.
#pragma once

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <string>

namespace hub {

namespace fs = std::filesystem;

inline std::string setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

/// As the hub's own client reads a switch.
inline bool is_on(const char* name) {
  std::string value = setting(name, "");
  std::ranges::transform(value, value.begin(), [](unsigned char c) { return std::toupper(c); });
  return value == "1" || value == "ON" || value == "YES" || value == "TRUE";
}

inline fs::path cache_home() { return setting("XDG_CACHE_HOME", setting("HOME", ".") + "/.cache"); }

/// The user's token, from the environment or from where `hf auth login` keeps it. May be empty.
inline std::string access_token() {
  if (is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  std::string token;
  if (std::istringstream(setting("HF_TOKEN", setting("HUGGING_FACE_HUB_TOKEN", ""))) >> token)
    return token;
  const fs::path home = setting("HF_HOME", cache_home() / "huggingface");
  std::ifstream(setting("HF_TOKEN_PATH", home / "token")) >> token;
  return token;
}

/// The file appears only when it is whole.
inline void download(const std::string& url, const fs::path& to) {
  if (is_on("HF_HUB_OFFLINE"))
    throw std::runtime_error(to.string() +
                             " is missing, and HF_HUB_OFFLINE forbids downloading it");
  std::fprintf(stderr, "downloading %s\n", url.c_str());
  fs::create_directories(to.parent_path());
  const std::string partial = to.string() + ".part" + std::to_string(getpid());
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  std::FILE* file = curl ? std::fopen(partial.c_str(), "wb") : nullptr;
  if (!file) throw std::runtime_error("cannot write " + partial);
  // libcurl leaves this header out when it is redirected to another host, as it is for weights.
  const std::string token = access_token();
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      token.empty() ? nullptr
                    : curl_slist_append(nullptr, ("Authorization: Bearer " + token).c_str()),
      curl_slist_free_all);
  char reason[CURL_ERROR_SIZE] = "the file could not be written";
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, file);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, reason);
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 300L);
  const bool received = curl_easy_perform(curl.get()) == CURLE_OK;
  if (std::fclose(file) == 0 && received) return fs::rename(partial, to);
  fs::remove(partial);
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  const char* advice = status != 401 && status != 403 ? ""
                       : token.empty()
                           ? "; if the model is private or gated, set HF_TOKEN"
                           : "; check the name, and that your token (HF_TOKEN) may read it";
  throw std::runtime_error("cannot download " + url + ": " + reason + advice);
}

/// `model` is a folder, which is taken as it is, or a name on the hub such as "owner/model".
inline fs::path folder_of(const std::string& model, std::initializer_list<const char*> files) {
  if (fs::is_directory(model)) return model;
  const auto slash = model.find('/');
  if (slash == 0 || slash == std::string::npos || slash != model.rfind('/') || model[0] == '.' ||
      model[slash + 1] == '.')
    throw std::runtime_error(model + " is neither a folder nor a name such as owner/model");
  fs::path folder = cache_home() / "ingot" / model;
  std::string endpoint = setting("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  const std::string url = endpoint + "/" + model + "/resolve/main/";
  for (const char* file : files)
    if (!fs::exists(folder / file)) download(url + file, folder / file);
  return folder;
}

inline std::ifstream open(const fs::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  return file;
}

inline nlohmann::json read_json(const fs::path& path) {
  nlohmann::json value = nlohmann::json::parse(open(path), nullptr, /*allow_exceptions=*/false);
  if (!value.is_object()) throw std::runtime_error(path.string() + " is not a JSON object");
  return value;
}

}  // namespace hub
