// Aligned heap memory.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>

#include <new>
#include <utility>

namespace ingot::detail {

/// A cache line, which is also the widest vector.
inline constexpr i64 alignment = 64;

/// Uninitialised memory with one owner.
class memory {
  char* data_ = nullptr;
  i64 size_ = 0;

 public:
  INGOT_DETAIL_TAGGED constexpr memory() {}
  INGOT_DETAIL_TAGGED explicit memory(i64 bytes)
      : data_(static_cast<char*>(::operator new(static_cast<std::size_t>(bytes),
                                                std::align_val_t{alignment}, std::nothrow))),
        size_(bytes) {
    if (!data_) fail("ingot: cannot allocate %lld bytes", 0LL + bytes);
  }
  INGOT_DETAIL_TAGGED memory(memory&& other) noexcept { swap(other); }
  INGOT_DETAIL_TAGGED memory& operator=(memory other) noexcept { return swap(other), *this; }
  INGOT_DETAIL_TAGGED ~memory() {
    if (data_) ::operator delete(data_, std::align_val_t{alignment});
  }

  INGOT_DETAIL_TAGGED void swap(memory& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }
  INGOT_DETAIL_TAGGED char* data() const { return data_; }
  INGOT_DETAIL_TAGGED i64 size() const { return size_; }
};

}  // namespace ingot::detail
