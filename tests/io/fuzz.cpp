// libFuzzer's entry: any bytes either load, or throw ingot::error and change nothing.
#include <unistd.h>

#include "io/every_type.hpp"

namespace {

std::string bytes_in(const auto& model) {
  std::string all;
  ingot::for_each_tensor(
      [&](std::string_view, const auto& x) {
        all.append(reinterpret_cast<const char*>(x.data()), x.size() * sizeof *x.data());
      },
      model);
  return all;
}

template <class Model>
void try_loading(const auto& from, const ingot::load_options& options) {
  Model model;
  const std::string before = bytes_in(model);
  try {
    ingot::load(model, from, options);
  } catch (const ingot::error&) {
    if (bytes_in(model) != before) std::abort();
  }
}

/// An index needs a path. The folder holds only the index, and is left behind by a crash.
struct index_folder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("ingot-fuzz-" + std::to_string(getpid()));
  index_folder() { create_directory(path); }
  index_folder(const index_folder&) = delete;
  index_folder& operator=(const index_folder&) = delete;
  ~index_folder() { remove_all(path); }
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto bytes = std::as_bytes(std::span(data, size));
  try_loading<every_type>(bytes, {});
  try_loading<every_type>(bytes,
                          {.strict = false, .ignore = {"*x*y"}, .rename = {{"module.", ""}}});
  try_loading<decltype(every_type::f32)>(bytes, {});
  if (size > 0 && data[0] == '{') {
    static const index_folder folder;
    std::ofstream(folder.path / "index")
        .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
    try_loading<every_type>(folder.path / "index", {});
  }
  return 0;
}
