// Aligned heap memory, and the counted block through which expressions share a tensor's elements.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>

#include <atomic>
#include <cstring>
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

/// Copying one shares the memory.
class shared_memory {
  struct block {
    std::atomic<int> holders;
    memory bytes;
  };
  block* block_ = nullptr;

  INGOT_DETAIL_TAGGED [[gnu::noinline]] void release() {
    if (block_->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) delete block_;
  }

  INGOT_DETAIL_TAGGED [[gnu::noinline]] void leave_copy_behind(i64 used) {
    shared_memory mine(size());
    std::memcpy(mine.data(), data(), static_cast<std::size_t>(used));
    mine.block_->bytes.swap(block_->bytes);
    *this = std::move(mine);
  }

 public:
  INGOT_DETAIL_TAGGED constexpr shared_memory() {}
  INGOT_DETAIL_TAGGED [[gnu::noinline]] explicit shared_memory(i64 bytes)
      : block_(new block{1, memory(bytes)}) {}
  INGOT_DETAIL_TAGGED shared_memory(const shared_memory& other) : block_(other.block_) {
    if (block_) block_->holders.fetch_add(1, std::memory_order_relaxed);
  }
  INGOT_DETAIL_TAGGED shared_memory(shared_memory&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)) {}
  INGOT_DETAIL_TAGGED shared_memory& operator=(shared_memory other) noexcept {
    return std::swap(block_, other.block_), *this;
  }
  INGOT_DETAIL_TAGGED constexpr ~shared_memory() {
    if (block_) release();
  }

  INGOT_DETAIL_TAGGED char* data() const { return block_ ? block_->bytes.data() : nullptr; }
  INGOT_DETAIL_TAGGED i64 size() const { return block_ ? block_->bytes.size() : -1; }

  /// Makes the first `used` bytes safe to write. They stay where they are; the other holders get a
  /// copy. `expiring` holders are about to be destroyed, and need none.
  INGOT_DETAIL_TAGGED void make_writable(i64 used, int expiring) {
    if (block_ && block_->holders.load(std::memory_order_acquire) > 1 + expiring)
      leave_copy_behind(used);
  }
};

}  // namespace ingot::detail
