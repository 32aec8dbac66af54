// Finds the weights that a folder stands for: those that Hugging Face's transformers would load.
#pragma once

#include <ingot/io/json.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// By the name alone: the hub's cache makes every file a link to another folder.
INGOT_DETAIL_COLD inline bool leaves_its_folder(const std::string& given) {
  const std::filesystem::path name = path_of(given).lexically_normal();
  return name.has_root_path() || (!name.empty() && *name.begin() == "..") ||
         given.find('\0') != std::string::npos;
}

/// A model's config.json, which may say which file holds the weights.
class model_configuration final : public json_walk {
  static constexpr std::string_view weights_key = "transformers_weights";
  std::string weights_;

  INGOT_DETAIL_COLD void visit(const json_value& v) override {
    if (v.path.size() != 1 || v.path[0] != weights_key || v.is == json_value::other) return;
    weights_ = v.text;
    if (weights_.empty() || leaves_its_folder(weights_))
      refuse(file.name, {"its ", weights_key, " must name a file in the folder"});
  }

 public:
  explicit model_configuration(const byte_source& from) : json_walk(from, "configuration") {}

  /// Empty if it names none. Such a file is not parsed: it may be another program's, and Python
  /// writes `Infinity`, which is no JSON.
  INGOT_DETAIL_COLD std::string weights() {
    if (file.size <= most_json_bytes &&
        file.text(0, file.size).find(weights_key) != std::string::npos)
      run(0, file.size);
    return weights_;
  }
};

/// A link that leads nowhere counts, so that other weights are not loaded in its place.
INGOT_DETAIL_COLD inline bool may_be_weights(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored)) && !is_directory(path, ignored);
}

/// Empty if there is none. Hidden files, such as the `._x` that macOS puts beside `x`, are left
/// out.
INGOT_DETAIL_COLD inline std::filesystem::path only_file_in(const std::filesystem::path& folder,
                                                            std::string_view ending) {
  std::error_code problem;
  std::filesystem::path found;
  for (std::filesystem::directory_iterator file(folder, problem), end; !problem && file != end;
       file.increment(problem)) {
    const std::string name = text_of(file->path().filename());
    if (name.starts_with('.') || !name.ends_with(ending) || !may_be_weights(file->path())) continue;
    if (!found.empty())
      refuse(text_of(folder),
             {"the folder has several *", ending, ", such as ", shown(text_of(found.filename())),
              " and ", shown(name), "; name one"});
    found = file->path();
  }
  if (problem) refuse(text_of(folder), {"cannot list the folder: ", problem.message()});
  return found;
}

/// Saving a model as one file leaves the index of an earlier save behind, so `x.safetensors` comes
/// before `x.safetensors.index.json`.
INGOT_DETAIL_COLD inline std::filesystem::path weights_in(const std::filesystem::path& folder) {
  if (std::error_code ignored; is_regular_file(folder / "config.json", ignored)) {
    const byte_source file(folder / "config.json");
    if (const std::string name = model_configuration(file).weights(); !name.empty())
      return folder / path_of(name);
  }
  for (const char* usual : {"model.safetensors", "model.safetensors.index.json"})
    if (may_be_weights(folder / usual)) return folder / usual;
  if (const auto index = only_file_in(folder, ".safetensors.index.json"); !index.empty()) {
    const auto whole = folder / index.stem().stem();
    return may_be_weights(whole) ? whole : index;
  }
  if (auto only = only_file_in(folder, ".safetensors"); !only.empty()) return only;
  // These are refused in turn, with the advice on converting them.
  for (const char* pickle : {"pytorch_model.bin", "pytorch_model.bin.index.json"})
    if (may_be_weights(folder / pickle)) return folder / pickle;
  refuse(text_of(folder), {"the folder has no model.safetensors, and no index of shards"});
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
