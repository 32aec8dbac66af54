// Tells threads apart. Unlike a `thread_local`, it allocates nothing on its first use in a plugin,
// and unlike <thread> it is cheap enough for <ingot/tensor.hpp>.
#pragma once

#include <ingot/core/config.hpp>
#include <ingot/system/windows.hpp>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace ingot::detail {

/// It is neither 0 nor 1.
using thread_mark = std::uintptr_t;

INGOT_DETAIL_TAGGED inline thread_mark this_thread() {
#ifdef _WIN32
  return windows::thread_id();
#else
  return (thread_mark)pthread_self();
#endif
}

}  // namespace ingot::detail
