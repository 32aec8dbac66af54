// Finds a model's files in a folder, or downloads them once from the Hugging Face hub.
#pragma once

#include <curl/curl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

namespace hub {

namespace fs = std::filesystem;

inline std::string setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

/// The file appears only when it is whole.
inline void download(const std::string& url, const fs::path& to) {
  std::fprintf(stderr, "downloading %s\n", url.c_str());
  fs::create_directories(to.parent_path());
  const std::string partial = to.string() + ".part" + std::to_string(getpid());
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  std::FILE* file = curl ? std::fopen(partial.c_str(), "wb") : nullptr;
  if (!file) throw std::runtime_error("cannot write " + partial);
  char reason[CURL_ERROR_SIZE] = "the file could not be written";
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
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
  throw std::runtime_error("cannot download " + url + ": " + reason);
}

/// `model` is a folder, which is taken as it is, or a name on the hub such as "owner/model".
inline fs::path folder_of(const std::string& model, std::initializer_list<const char*> files) {
  if (fs::is_directory(model)) return model;
  const auto slash = model.find('/');
  if (slash == 0 || slash == std::string::npos || slash != model.rfind('/') || model[0] == '.' ||
      model[slash + 1] == '.')
    throw std::runtime_error(model + " is neither a folder nor a name such as owner/model");
  fs::path folder =
      fs::path(setting("XDG_CACHE_HOME", setting("HOME", ".") + "/.cache")) / "ingot" / model;
  const std::string url =
      setting("HF_ENDPOINT", "https://huggingface.co") + "/" + model + "/resolve/main/";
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
