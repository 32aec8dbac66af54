// An object for each thread that asks, which is destroyed when the thread ends.
#pragma once

#include <ingot/core/config.hpp>
#include <ingot/system/windows.hpp>

#include <utility>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Null if the system has no room for one.
template <class T>
T* of_this_thread() {
#ifdef _WIN32
  // MinGW's g++ frees a `thread_local` before it destroys it. And these end with their DLL.
  struct slot {
    unsigned long index = windows::new_slot([](void* own) { delete static_cast<T*>(own); });
    ~slot() {  // A program's own threads may still be running.
      if (windows::is_in_library(this)) windows::free_slot(std::exchange(index, ~0UL));
    }
  };
  static slot all;
  if (void* known = windows::slot_value(all.index)) return static_cast<T*>(known);
  if (!windows::set_slot(all.index, nullptr)) return nullptr;
  T* const made = new T;
  return windows::set_slot(all.index, made), made;
#else
  thread_local T own;
  return &own;
#endif
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
