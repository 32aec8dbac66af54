// What <filesystem> leaves out: new files, writes that outlast a power cut, and names as UTF-8.
#pragma once

#include <ingot/core/config.hpp>

#include <fcntl.h>
#ifdef _WIN32
#include <io.h>
#include <sys/stat.h>
#else
#include <unistd.h>
#endif

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

// On Windows a path's own conversions may go through a code page, which lacks most letters.
inline std::string text_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}
inline std::filesystem::path path_of(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

inline std::optional<std::filesystem::path> path_in_environment(const char* name) {
#ifdef _WIN32
  INGOT_DETAIL_ALLOW_DEPRECATED
  if (const wchar_t* value = _wgetenv(path_of(name).c_str())) return value;
  INGOT_DETAIL_END_ALLOWANCE
#else
  if (const char* value = std::getenv(name)) return value;
#endif
  return {};
}

/// Where the user's programs keep their caches; empty if there is no such place.
inline std::filesystem::path folder_of_caches() {
#ifdef _WIN32
  return path_in_environment("LOCALAPPDATA").value_or("");
#else
  if (auto chosen = path_in_environment("XDG_CACHE_HOME").value_or(""); !chosen.empty())
    return chosen;
  const auto home = path_in_environment("HOME").value_or("");
  return home.empty() ? home : home / ".cache";
#endif
}

/// Opens it for writing unless it exists. Not every C library of Windows has the mode "x".
inline std::FILE* create_file(const std::filesystem::path& path) {
#ifdef _WIN32
  INGOT_DETAIL_ALLOW_DEPRECATED
  const int file = _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                          _S_IREAD | _S_IWRITE);
  INGOT_DETAIL_END_ALLOWANCE
  return file < 0 ? nullptr : _fdopen(file, "wb");
#else
  return std::fopen(path.c_str(), "wbx");
#endif
}

/// A file of a new name in the folder, and sets `path` to that; or null, with the cause in `errno`.
inline std::FILE* create_temporary_file(const std::filesystem::path& folder,
                                        std::filesystem::path& path) {
  static std::atomic<unsigned> serial = 0;
  const auto now = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  while (true) {
    const auto fresh = folder / (".ingot-" + now + "-" + std::to_string(serial++) + ".tmp");
    if (std::FILE* file = create_file(fresh)) return path = fresh, file;
    if (errno != EEXIST) return nullptr;
  }
}

/// False, with the cause in `errno`, if the bytes did not get there.
inline bool flush_to_disk(std::FILE* file) {
  if (std::fflush(file) != 0) return false;
#ifdef _WIN32
  return _commit(_fileno(file)) == 0;
#else
  return fsync(fileno(file)) == 0 || errno == EINVAL;
#endif
}

/// Makes a new name in the folder outlast a power cut, if it can. Windows has no such call.
inline void flush_names([[maybe_unused]] const std::filesystem::path& folder) {
#ifndef _WIN32
  if (const int handle = ::open((folder / ".").c_str(), O_RDONLY); handle >= 0)
    fsync(handle), ::close(handle);
#endif
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
