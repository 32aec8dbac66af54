// Counts allocations by replacing operator new, so only one file of a program may include it.
#pragma once

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace support {

inline thread_local long allocations = 0;
/// By all threads: now, and the most since this was last set.
inline std::atomic<long> bytes_held = 0, most_bytes_held = 0;

[[gnu::noinline]] inline void* try_allocate(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  void* block = nullptr;
  const auto unit = static_cast<std::size_t>(alignment);
  if (posix_memalign(&block, unit < 16 ? 16 : unit, bytes ? bytes : 1) != 0) return nullptr;
  const long held = bytes_held += static_cast<long>(malloc_usable_size(block));
  if (held > most_bytes_held) most_bytes_held = held;
  return block;
}

inline void* allocate(std::size_t bytes, std::align_val_t alignment) {
  if (void* block = try_allocate(bytes, alignment)) return block;
  throw std::bad_alloc();
}

/// Out of line, or g++ takes it for a mismatch with `new`.
[[gnu::noinline]] inline void release(void* block) {
  bytes_held -= static_cast<long>(malloc_usable_size(block));
  std::free(block);
}

/// How often this thread allocates during `action`.
template <class Action>
long allocations_in(Action action) {
  const long before = allocations;
  action();
  return allocations - before;
}

}  // namespace support

// A sanitizer brings its own version of every form, so none may be left to call another.
// NOLINTBEGIN(misc-definitions-in-headers, readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t n) { return support::allocate(n, {}); }
void* operator new(std::size_t n, std::align_val_t a) { return support::allocate(n, a); }
void* operator new(std::size_t n, const std::nothrow_t&) noexcept {
  return support::try_allocate(n, {});
}
void* operator new(std::size_t n, std::align_val_t a, const std::nothrow_t&) noexcept {
  return support::try_allocate(n, a);
}
void operator delete(void* p) noexcept { support::release(p); }
void operator delete(void* p, std::size_t) noexcept { support::release(p); }
void operator delete(void* p, std::align_val_t) noexcept { support::release(p); }
void operator delete(void* p, std::size_t, std::align_val_t) noexcept { support::release(p); }
void operator delete(void* p, const std::nothrow_t&) noexcept { support::release(p); }
void operator delete(void* p, std::align_val_t, const std::nothrow_t&) noexcept {
  support::release(p);
}
void* operator new[](std::size_t n) { return support::allocate(n, {}); }
void* operator new[](std::size_t n, std::align_val_t a) { return support::allocate(n, a); }
void* operator new[](std::size_t n, const std::nothrow_t&) noexcept {
  return support::try_allocate(n, {});
}
void* operator new[](std::size_t n, std::align_val_t a, const std::nothrow_t&) noexcept {
  return support::try_allocate(n, a);
}
void operator delete[](void* p) noexcept { support::release(p); }
void operator delete[](void* p, std::size_t) noexcept { support::release(p); }
void operator delete[](void* p, std::align_val_t) noexcept { support::release(p); }
void operator delete[](void* p, std::size_t, std::align_val_t) noexcept { support::release(p); }
void operator delete[](void* p, const std::nothrow_t&) noexcept { support::release(p); }
void operator delete[](void* p, std::align_val_t, const std::nothrow_t&) noexcept {
  support::release(p);
}
// NOLINTEND(misc-definitions-in-headers, readability-inconsistent-declaration-parameter-name)
