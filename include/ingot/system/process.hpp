// What can happen to running threads: the system ends them, or unloads the code that they are in.
#pragma once

#include <ingot/core/config.hpp>
#include <ingot/system/windows.hpp>

#ifndef _WIN32
#include <unistd.h>
#endif

namespace ingot::detail::inline INGOT_DETAIL_ABI {

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
inline constexpr bool has_threads = false;
#else
inline constexpr bool has_threads = true;
#endif

#ifdef _WIN32

/// A DLL's destructors hold a lock that a thread needs in order to end, so they could not wait for
/// one. This keeps the DLL loaded until its threads have been stopped, or the process ends.
class threaded_process {
  static constexpr char in_this_module = 0;
  void* module_ = nullptr;

 public:
  threaded_process() { windows::find_module(windows::by_address, &in_this_module, &module_); }
  threaded_process(const threaded_process&) = delete;
  threaded_process& operator=(const threaded_process&) = delete;
  ~threaded_process() { windows::free_module(module_); }

  /// Windows ends all other threads before it runs the destructors of DLLs.
  static bool has_lost_its_threads() {
    static const auto is_ending = [] {
      void* system = nullptr;
      windows::find_module(windows::no_reference, L"ntdll.dll", &system);
      return reinterpret_cast<bool (*)()>(windows::find_symbol(system, "RtlDllShutdownInProgress"));
    }();
    return is_ending();
  }
};

#else

class threaded_process {
  pid_t id_ = getpid();

 public:
  /// The child of a `fork` has none of them, but it has locks that they may have held.
  bool has_lost_its_threads() const { return getpid() != id_; }
};

#endif

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
