// The counted block through which expressions share a tensor's elements.
#pragma once

#include <ingot/storage/memory.hpp>

#include <atomic>
#include <cstring>
#include <utility>

namespace ingot::detail {

/// Memory with one owner, who may write it, and any number of copies of the handle, which keep
/// seeing the bytes as they were. The owner's bytes never move.
///
/// Mutable access to a tensor may be only a read, so it has to be safe beside expressions on other
/// threads. That is why the owner keeps its block, and what is left behind hangs off it.
class shared_memory {
  struct old_version {
    i64 version;
    int holders;
    memory bytes;
    old_version* older;
  };

  struct block {
    memory bytes;
    std::atomic<bool> busy =
        false;  ///< Guards all that follows; the atomics may be read without it.
    std::atomic<i64> version = 0;
    std::atomic<int> sharers = 0;  ///< Of the current version.
    int holders = 1;
    bool releases_pages = false;
    old_version* versions = nullptr;

    INGOT_DETAIL_TAGGED explicit block(i64 size) : bytes(size) {}
  };

  class lock {
    std::atomic<bool>& busy_;

   public:
    INGOT_DETAIL_TAGGED explicit lock(block& b) : busy_(b.busy) {
      while (busy_.exchange(true, std::memory_order_acquire)) {
      }
    }
    lock(const lock&) = delete;
    lock& operator=(const lock&) = delete;
    INGOT_DETAIL_TAGGED ~lock() { busy_.store(false, std::memory_order_release); }
  };

  static constexpr i64 owner = -1;

  block* block_ = nullptr;
  i64 version_ = owner;

  INGOT_DETAIL_TAGGED bool is_current() const {
    return version_ == owner || version_ == block_->version.load(std::memory_order_acquire);
  }

  /// Under the lock.
  INGOT_DETAIL_TAGGED old_version*& own_version() const {
    old_version** link = &block_->versions;
    while ((*link)->version != version_) link = &(*link)->older;
    return *link;
  }

  /// Under the lock.
  INGOT_DETAIL_TAGGED void count(int change) {
    block_->holders += change;
    if (version_ == owner) return;
    if (is_current())
      return block_->sharers.store(block_->sharers.load(std::memory_order_relaxed) + change,
                                   std::memory_order_release);
    old_version*& mine = own_version();
    mine->holders += change;
    if (mine->holders == 0) delete std::exchange(mine, mine->older);
  }

  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE void join() {
    const lock held(*block_);
    if (version_ == owner) version_ = block_->version.load(std::memory_order_relaxed);
    count(1);
  }

  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE void release() {
    {
      const lock held(*block_);
      count(-1);
      if (block_->holders > 0) return;
    }
    if (block_->releases_pages) release_pages(block_->bytes.data(), block_->bytes.size());
    delete block_;
  }

  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE char* old_data() const {
    const lock held(*block_);
    return own_version()->bytes.data();
  }

  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE void leave_copy_behind(i64 used) {
    memory copy(used);
    std::memcpy(copy.data(), block_->bytes.data(), static_cast<std::size_t>(used));
    const lock held(*block_);
    if (block_->sharers == 0) return;
    block_->versions =
        new old_version{block_->version, block_->sharers, std::move(copy), block_->versions};
    block_->sharers = 0, ++block_->version;
  }

 public:
  INGOT_DETAIL_TAGGED constexpr shared_memory() {}
  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE explicit shared_memory(i64 bytes)
      : block_(new block(bytes)) {}
  INGOT_DETAIL_TAGGED shared_memory(const shared_memory& other)
      : block_(other.block_), version_(other.version_) {
    if (block_) join();
  }
  INGOT_DETAIL_TAGGED shared_memory(shared_memory&& other) noexcept
      : block_(std::exchange(other.block_, nullptr)), version_(other.version_) {}
  INGOT_DETAIL_TAGGED shared_memory& operator=(shared_memory other) noexcept {
    return std::swap(block_, other.block_), std::swap(version_, other.version_), *this;
  }
  INGOT_DETAIL_TAGGED constexpr ~shared_memory() {
    if (block_) release();
  }

  INGOT_DETAIL_TAGGED char* data() const {
    return !block_ ? nullptr : is_current() ? block_->bytes.data() : old_data();
  }
  INGOT_DETAIL_TAGGED i64 size() const { return block_ ? block_->bytes.size() : -1; }

  /// For memory that nothing like it will follow: at its end, the system gets the pages back.
  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE void release_pages_at_end() const {
    const lock held(*block_);
    block_->releases_pages = true;
  }

  /// For the owner: makes the first `used` bytes safe to write. `expiring` sharers are about to be
  /// destroyed, and need no copy.
  INGOT_DETAIL_TAGGED void make_writable(i64 used, int expiring) {
    if (block_ && block_->sharers.load(std::memory_order_acquire) > expiring)
      leave_copy_behind(used);
  }

  /// For the owner: `bytes` to overwrite, in this block or in a new one of at least `room`.
  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE char* claim(i64 bytes, i64 used, i64 room,
                                                        int expiring) {
    if (bytes <= size()) make_writable(used, expiring);
    else *this = shared_memory(bytes > room ? bytes : room);
    return data();
  }
};

}  // namespace ingot::detail
