// What the tests need of the system, on each one that they run on.
#pragma once

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <tlhelp32.h>
#undef far
#undef near
#else
#include <sys/mman.h>
#endif
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace support {

#ifdef _WIN32
/// MinGW's <filesystem> knows none.
inline constexpr bool has_links = false;

inline int set_environment(const char* name, const char* value) { return _putenv_s(name, value); }

/// Its `clock` is that of the wall.
inline double cpu_seconds() {
  FILETIME start, end, kernel, user;
  GetProcessTimes(GetCurrentProcess(), &start, &end, &kernel, &user);
  const auto ticks = [](FILETIME time) {
    return time.dwHighDateTime * 0x1p32 + time.dwLowDateTime;
  };
  return (ticks(kernel) + ticks(user)) * 1e-7;
}

inline char* reserve_pages(std::size_t bytes) {
  return static_cast<char*>(VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS));
}
inline bool open_pages(char* first, std::size_t bytes) {
  return VirtualAlloc(first, bytes, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}
inline void free_pages(char* first, std::size_t) { VirtualFree(first, 0, MEM_RELEASE); }

inline long threads_in_process() {
  void* const all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 each{};
  each.dwSize = sizeof each;
  long count = 0;
  for (bool more = Thread32First(all, &each); more; more = Thread32Next(all, &each))
    count += each.th32OwnerProcessID == GetCurrentProcessId();
  return CloseHandle(all), count;
}
#else
inline constexpr bool has_links = true;

inline int set_environment(const char* name, const char* value) { return setenv(name, value, 1); }

inline double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// WebAssembly cannot protect them.
inline char* reserve_pages(std::size_t bytes) {
  return static_cast<char*>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
inline bool open_pages(char* first, std::size_t bytes) {
  return mprotect(first, bytes, PROT_READ | PROT_WRITE) == 0;
}
inline void free_pages(char* first, std::size_t bytes) { munmap(first, bytes); }

/// Node gives each of WebAssembly's a thread of its own, and keeps it.
inline long threads_in_process() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}
#endif

#ifdef __wasm__
inline constexpr bool is_webassembly = true;
#else
inline constexpr bool is_webassembly = false;
#endif

/// What reaches the stream's file while `action` runs.
std::string written_to(std::FILE* stream, const auto& action) {
  std::FILE* const file = std::tmpfile();
  if (!file) throw std::runtime_error("cannot make a temporary file");
  std::fflush(stream);
  const int kept = dup(fileno(stream));
  dup2(fileno(file), fileno(stream));
  action();
  if (stream == stderr) std::fflush(stream);  // On Windows it has a buffer once it is a file.
  dup2(kept, fileno(stream)), close(kept);
  if (std::fseek(file, 0, SEEK_SET) != 0) throw std::runtime_error("cannot read a temporary file");
  std::string text;
  for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) text += static_cast<char>(c);
  return std::fclose(file), text;
}

}  // namespace support
