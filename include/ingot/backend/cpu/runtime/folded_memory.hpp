// The memory of the values that are computed from frozen inputs.
#pragma once

#include <ingot/backend/cpu/runtime/recipe.hpp>
#include <ingot/storage/block.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A block, a part of one, or a tensor of a snapshot. A part gives its pages back when it ends,
/// though other parts may keep the block.
class folded_memory {
  memory own_;
  std::shared_ptr<folded_memory> whole_;
  shared_memory tensor_;
  char* data_;
  i64 size_ = 0;

 public:
  using handle = std::shared_ptr<folded_memory>;

  /// Keeps the way to this value open.
  recipe::handle name;

  explicit folded_memory(i64 bytes) : own_(bytes), data_(own_.data()), size_(bytes) {}
  folded_memory(const handle& whole, i64 start, i64 bytes)
      : whole_(whole), data_(whole->data_ + start), size_(bytes) {}
  explicit folded_memory(const shared_memory& tensor) : tensor_(tensor), data_(tensor.data()) {}
  folded_memory(const folded_memory&) = delete;
  folded_memory& operator=(const folded_memory&) = delete;
  ~folded_memory() { release_pages(data_, size_); }

  INGOT_DETAIL_COLD static handle of(const auto&... from) {
    return handle(new folded_memory(from...));
  }

  char* data() const { return data_; }
  /// Of what is its own.
  i64 size() const { return size_; }
};

/// Temporaries take turns in a few blocks, so a model pays the page faults of one weight.
class temporary_pool {
  list<folded_memory::handle> blocks_;

 public:
  /// The block is free again when its handles have ended.
  INGOT_DETAIL_COLD folded_memory::handle take(i64 bytes) {
    const folded_memory::handle* best = nullptr;
    for (const folded_memory::handle& each : blocks_)
      if (each.use_count() == 1 && each->size() >= bytes &&
          (!best || each->size() < (*best)->size()))
        best = &each;
    return best ? *best : blocks_[blocks_.push(folded_memory::of(bytes))];
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
