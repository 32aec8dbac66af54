// Tells the formats apart by their content, and opens the files of a sharded model.
#pragma once

#include <ingot/io/folder.hpp>
#include <ingot/io/npz.hpp>
#include <ingot/io/safetensors.hpp>
#include <ingot/io/state_dict.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

enum class file_format : std::uint8_t { safetensors, npy, npz, json };

/// A protobuf that starts with `ir_version` and then another field of ONNX's `ModelProto`.
inline bool looks_like_onnx(std::string_view start) {
  return start.size() > 2 && start[0] == 8 && start[1] > 0 && start[1] < 32 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(start[2]) != std::string_view::npos;
}

INGOT_DETAIL_COLD inline file_format format_of(const byte_source& file) {
  if (file.size == 0) refuse(file.name, {"the file is empty"});
  const std::string bytes = file.text(0, at_most(file.size, 4096));
  const std::string_view start = bytes;
  const auto first_word = [](std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    return text.substr(at_most(text.find_first_not_of(" \t\r\n"), text.size()));
  };
  const std::string_view text = first_word(start),
                         header = first_word(start.substr(at_most(8, start.size())));

  // A header's length may start with any other format's mark, so this test comes first.
  const bool has_length = start.size() >= 8 && number_in(start, 0, 8) <= longest_header;
  if (has_length && header.starts_with('{')) return file_format::safetensors;
  const bool is_named_json = file.name.ends_with(".json");
  if (has_length && header.empty() && !is_named_json) return file_format::safetensors;
  if (start.starts_with(npy_magic)) return file_format::npy;
  if (start.starts_with(zip::local) || start.starts_with(zip::end)) return file_format::npz;
  if (start.starts_with("GGUF"))
    refuse(file.name, {"it is a GGUF file; convert it by reading it in Python with the gguf "
                       "package and saving it with safetensors.numpy.save_file"});
  if (text.starts_with("version https://git-lfs"))
    refuse(file.name, {"it is a Git LFS pointer, not the weights; run \"git lfs pull\""});
  if (!has_length && text.starts_with('<'))
    refuse(file.name, {"it is an HTML page, not the weights; download the raw file"});
  // The rest are guesses from a few bytes, which damaged JSON may match.
  if (is_named_json) return file_format::json;
  if (has_length) return file_format::safetensors;
  if (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5)
    refuse(file.name, {pickle_advice});
  if (looks_like_onnx(start))
    refuse(file.name, {"it is an ONNX model; convert it with ingot-import or `tools/run import`"});
  if (text.find_first_of("{[") == 0 && text.find('\0') == std::string_view::npos)
    return file_format::json;
  if (header.starts_with('{') || (start.size() >= 8 && number_in(start, 5, 3) == 0))
    return file_format::safetensors;
  refuse(file.name, {start.size() < 8 ? "the file is cut short, or it" : "it",
                     " is not a safetensors, .npy, .npz or JSON file"});
}

INGOT_DETAIL_COLD inline void read_shards(const byte_source& file,
                                          const std::filesystem::path& folder, catalogue& out) {
  shard_index index(file);
  index.run(0, file.size);
  if (index.shard_of.empty()) refuse(file.name, {"the index's weight_map is empty"});

  by_name<std::string> opened;  // From a shard's name in the index to that of its source.
  for (const auto& [key, shard] : index.shard_of) {
    const std::filesystem::path name = path_of(shard).lexically_normal();
    const auto [entry, is_new] = opened.try_emplace(text_of(name));
    if (is_new) {
      if (leaves_its_folder(shard))
        refuse(file.name, {"the shard \"", shown(shard), "\" is outside the index's folder"});
      if (std::error_code ignored; !exists(folder / name, ignored))
        refuse(file.name, {"the shard \"", shown(shard), "\" is missing"});
      const byte_source& source = out.sources.emplace_front(folder / name);
      const file_format format = format_of(source);
      // Reading an archive finds out whether it is PyTorch's, and says how to convert that.
      if (catalogue unused; format == file_format::npz) read_npz(source, unused);
      if (format != file_format::safetensors)
        refuse(source.name, {"a shard must be a safetensors file"});
      safetensors_header(source, out).read();
      entry->second = source.name;
    }
    const auto found = out.tensors.find(key);
    if (found == out.tensors.end() ? !out.metadata.contains(key)
                                   : found->second.bytes.source->name != entry->second)
      refuse(file.name, {shown(key), ": it is missing from its shard, \"", shown(shard), "\""});
  }
}

INGOT_DETAIL_COLD inline void read_json(const byte_source& file,
                                        const std::filesystem::path* folder, catalogue& out) {
  // Until it has been parsed, only its name suggests what it is.
  const char* const what = file.name.ends_with("index.json") ? "index" : "file";
  if (file.size > longest_header)
    refuse(file.name, {"the ", what, " is over the limit of ", longest_header, " bytes of JSON"});
  json_outline outline(file, what);
  outline.run(0, file.size);
  if (outline.has_weight_map) {
    if (!folder)
      refuse(file.name, {"it is an index of shards, which can be loaded only from a path"});
    return read_shards(file, *folder, out);
  }
  if (!outline.has_state_dict && !outline.has_array)
    refuse(file.name, {"it is JSON, but it has no weight_map, no state_dict and no array"});
  json_state_dict(file, !outline.has_state_dict, out).read();
}

/// `folder` is null for bytes in memory.
INGOT_DETAIL_COLD inline void read_catalogue(const byte_source& file,
                                             const std::filesystem::path* folder, catalogue& out) {
  out.name = file.name;
  switch (format_of(file)) {
    case file_format::safetensors:
      return safetensors_header(file, out).read();
    case file_format::npz:
      return read_npz(file, out);
    case file_format::json:
      return read_json(file, folder, out);
    case file_format::npy:
      stored_tensor& t = out.add(file, "");
      t.bytes = {&file, 0, file.size};
      return npy_header(t, "").read();
  }
}

INGOT_DETAIL_COLD inline void open_weights(const std::filesystem::path& given, catalogue& out) {
  std::error_code ignored;  // Opening it as a file then says what is wrong.
  const std::filesystem::path path = is_directory(given, ignored) ? weights_in(given) : given;
  const std::filesystem::path folder = path.parent_path();
  read_catalogue(out.sources.emplace_front(path), &folder, out);
}

INGOT_DETAIL_COLD inline void open_weights(std::span<const std::byte> bytes, catalogue& out) {
  read_catalogue(out.sources.emplace_front(bytes), nullptr, out);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
