// Aligned heap memory.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>
#include <ingot/system/pages.hpp>

#include <cstdint>
#include <new>
#include <utility>

namespace ingot::detail {

/// A cache line, which is also the widest vector.
inline constexpr i64 alignment = 64;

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
  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE explicit memory(i64 bytes) : size_(bytes) {
    if (static_cast<u64>(bytes) <= PTRDIFF_MAX)  // A `size_t` may have 32 bits.
      data_ = static_cast<char*>(
          ::operator new(static_cast<std::size_t>(bytes), boundary(bytes), std::nothrow));
    if (!data_) fail("ingot: cannot allocate %lld bytes", 0LL + bytes);
    if (bytes >= huge_page) ask_for_huge_pages(data_, bytes);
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
