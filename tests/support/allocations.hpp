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

#ifdef _WIN32
// Its C library has no `posix_memalign`. Two words before a block have its start and its size.
inline void* aligned_block(std::size_t bytes, std::size_t unit) {
  const auto start = reinterpret_cast<std::size_t>(std::malloc(bytes + 2 * unit));
  if (!start) return nullptr;
  auto* const block = reinterpret_cast<std::size_t*>((start / unit + 2) * unit);
  return block[-2] = start, block[-1] = bytes, block;
}
inline std::size_t size_of_block(void* block) {
  return block ? static_cast<std::size_t*>(block)[-1] : 0;
}
inline void free_block(void* block) { std::free(block ? static_cast<void**>(block)[-2] : nullptr); }
#else
inline void* aligned_block(std::size_t bytes, std::size_t unit) {
  void* block = nullptr;
  return posix_memalign(&block, unit, bytes) == 0 ? block : nullptr;
}
inline std::size_t size_of_block(void* block) { return malloc_usable_size(block); }
inline void free_block(void* block) { std::free(block); }
#endif

[[gnu::noinline]] inline void* try_allocate(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  const auto unit = static_cast<std::size_t>(alignment);
  void* const block = aligned_block(bytes ? bytes : 1, unit < 16 ? 16 : unit);
  if (!block) return nullptr;
  const long held = bytes_held += static_cast<long>(size_of_block(block));
  if (held > most_bytes_held) most_bytes_held = held;
  return block;
}

inline void* allocate(std::size_t bytes, std::align_val_t alignment) {
  if (void* block = try_allocate(bytes, alignment)) return block;
  throw std::bad_alloc();
}

/// Out of line, or g++ takes it for a mismatch with `new`.
[[gnu::noinline]] inline void release(void* block) {
  bytes_held -= static_cast<long>(size_of_block(block));
  free_block(block);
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
