// Aligned heap memory.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>

#include <cstdint>
#include <new>
#include <utility>

namespace ingot::detail {

#ifdef __linux__
/// Declared here, since <sys/mman.h> would bring a hundred macros to every user.
extern "C" int ingot_madvise(void*, std::size_t, int) noexcept INGOT_DETAIL_SYMBOL("madvise");
extern "C" int ingot_page_size() noexcept INGOT_DETAIL_SYMBOL("getpagesize");
#endif

/// A cache line, which is also the widest vector.
inline constexpr i64 alignment = 64;

/// Gives the pages within some bytes back to the system, and loses what they held. An allocator may
/// keep the pages of a block that is only freed.
INGOT_DETAIL_TAGGED inline void release_pages([[maybe_unused]] char* start,
                                              [[maybe_unused]] i64 bytes) {
#ifdef __linux__
  constexpr i64 worth_a_call = i64{32} << 10;
  constexpr int discard = 4;  // MADV_DONTNEED
  const i64 page = ingot_page_size(),
            skipped = -reinterpret_cast<std::intptr_t>(start) & (page - 1);
  if (const i64 whole = (bytes - skipped) / page * page; whole >= worth_a_call)
    ingot_madvise(start + skipped, static_cast<std::size_t>(whole), discard);
#endif
}

/// Uninitialised memory with one owner.
class memory {
  /// Large blocks ask for pages of this size, which spare a kernel most of its TLB misses.
  static constexpr i64 huge_page = i64{2} << 20;

  char* data_ = nullptr;
  i64 size_ = 0;

  INGOT_DETAIL_TAGGED static std::align_val_t boundary(i64 bytes) {
    return static_cast<std::align_val_t>(bytes < huge_page ? alignment : huge_page);
  }

 public:
  INGOT_DETAIL_TAGGED constexpr memory() {}
  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE explicit memory(i64 bytes)
      : data_(static_cast<char*>(
            ::operator new(static_cast<std::size_t>(bytes), boundary(bytes), std::nothrow))),
        size_(bytes) {
    if (!data_) fail("ingot: cannot allocate %lld bytes", 0LL + bytes);
#ifdef __linux__
    constexpr int use_huge_pages = 14;  // MADV_HUGEPAGE
    if (bytes >= huge_page) ingot_madvise(data_, static_cast<std::size_t>(bytes), use_huge_pages);
#endif
  }
  INGOT_DETAIL_TAGGED memory(memory&& other) noexcept { swap(other); }
  INGOT_DETAIL_TAGGED memory& operator=(memory other) noexcept { return swap(other), *this; }
  INGOT_DETAIL_TAGGED ~memory() {
    if (data_) ::operator delete(data_, boundary(size_));
  }

  INGOT_DETAIL_TAGGED void swap(memory& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }
  INGOT_DETAIL_TAGGED char* data() const { return data_; }
  INGOT_DETAIL_TAGGED i64 size() const { return size_; }
};

}  // namespace ingot::detail
