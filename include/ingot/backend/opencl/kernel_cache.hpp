// Builds kernel source, unless this process or an earlier one has.
//
// A file of the cache holds a checksum of the rest, the whole key, and the driver's binary. Some
// drivers crash on a damaged binary, so one that fails either test is never shown to them.
#pragma once

#include <ingot/backend/opencl/session.hpp>

#include <fstream>
#include <string_view>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// FNV-1a, as 16 characters.
inline std::string digest_of(std::string_view bytes) {
  u64 hash = 0xcbf29ce484222325U;
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[hash >> shift & 15];
  return digits;
}

/// Empty if there is to be no cache.
inline std::filesystem::path cache_folder() {
  if (const auto chosen = path_in_environment("INGOT_CACHE_DIR")) return *chosen;
  const std::filesystem::path all = folder_of_caches();
  return all.empty() ? all : all / "ingot";
}

/// No failure here is an error: the source is still there.
class cached_binary {
  std::string key_;
  std::filesystem::path path_;

 public:
  cached_binary(const session& on, const std::string& source)
      : key_(on.identity + "\n" + on.build_options + "\n" + source + '\0'), path_(cache_folder()) {
    if (!path_.empty()) path_ /= digest_of(key_) + ".bin";
  }

  bool is_wanted() const { return !path_.empty(); }

  /// Empty unless the file is whole, and is for this key.
  std::string read() const {
    std::error_code problem;
    const auto size = file_size(path_, problem);
    if (problem) return {};
    std::string bytes(static_cast<std::size_t>(size), '\0');
    std::ifstream(path_, std::ios::binary).read(bytes.data(), std::ssize(bytes));
    const std::string_view rest =
        std::string_view(bytes).substr(std::min<std::size_t>(16, bytes.size()));
    if (!rest.starts_with(key_) || !bytes.starts_with(digest_of(rest))) return {};
    return std::string(rest.substr(key_.size()));
  }

  void write(const std::string& binary) const {
    using std::filesystem::perms;
    std::error_code problem;
    std::filesystem::path folder, temporary;
    for (const std::filesystem::path& part : path_.parent_path()) {
      folder /= part;
      if (create_directory(folder, problem)) permissions(folder, perms::owner_all, problem);
    }
    std::FILE* const file = create_temporary_file(folder, temporary);
    if (!file) return;
    permissions(temporary, perms::owner_read | perms::owner_write, problem);
    const std::string bytes = digest_of(key_ + binary) + key_ + binary;
    const bool whole = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
    if (std::fclose(file) == 0 && whole) rename(temporary, path_, problem);
    remove(temporary, problem);
  }
};

inline cl_int build_for(const session& on, cl_program program) {
  cl_device_id device = on.device.get();
  return cl().build(program, 1, &device, on.build_options.c_str(), nullptr, nullptr);
}

/// Null if the driver does not take it.
inline shared<cl_program> program_from_binary(const session& on, const std::string& binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_device_id device = on.device.get();
  cl_program made =
      size ? cl().from_binary(on.context.get(), 1, &device, &size, &bytes, nullptr, nullptr)
           : nullptr;
  if (!made) return nullptr;
  const shared<cl_program> program = owned(made, cl().release_program, on.context);
  return build_for(on, made) == CL_SUCCESS ? program : nullptr;
}

inline shared<cl_program> program_from_source(const session& on, const std::string& source) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program made = cl().from_source(on.context.get(), 1, &text, nullptr, &status);
  require(status, "take the kernels' source");
  const shared<cl_program> program = owned(made, cl().release_program, on.context);
  if (status = build_for(on, made); status != CL_SUCCESS)
    fail_with(("ingot: OpenCL could not build the kernels for \"" + on.name +
               "\": " + meaning_of(status) + " (error " + std::to_string(status) + ")\n" +
               ask_text(cl().build_info, made, on.device.get(),
                        cl_program_build_info{CL_PROGRAM_BUILD_LOG}))
                  .c_str());
  return program;
}

/// Empty if the driver gives none, or if the context has several devices.
inline std::string binary_of(cl_program program) {
  std::size_t size = 0;
  if (cl().program_info(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr)) return {};
  std::string binary(size, '\0');
  char* bytes = binary.data();
  const cl_int status = cl().program_info(program, CL_PROGRAM_BINARIES, sizeof(char*),
                                          static_cast<void*>(&bytes), nullptr);
  return status == CL_SUCCESS ? binary : "";
}

inline shared<cl_program> built_program(session& on, const std::string& source) {
  constexpr std::size_t most_remembered = 64;
  const std::lock_guard guard(on.programs_lock);
  if (const auto known = on.programs.find(source); known != on.programs.end()) return known->second;

  const cached_binary file(on, source);
  shared<cl_program> program = program_from_binary(on, file.read());
  if (!program) {
    program = program_from_source(on, source);
    if (const std::string binary = file.is_wanted() ? binary_of(program.get()) : "";
        !binary.empty())
      file.write(binary);
  }
  if (on.programs.size() == most_remembered) on.programs.clear();
  return on.programs[source] = program;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
