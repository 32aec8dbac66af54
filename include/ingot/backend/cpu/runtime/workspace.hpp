// The memory in which a call keeps its intermediate values.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/storage/memory.hpp>
#include <ingot/system/per_thread.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A prepared program's own.
class owned_workspace {
  memory block_;

 public:
  static constexpr int plans = tuning::plans;

  /// Loses the contents if it has to grow.
  char* reserve(i64 bytes) {
    if (bytes > block_.size()) block_ = memory(bytes);
    return block_.data();
  }
};

/// For one call: the stack if that is enough, else a block that the thread keeps between calls.
class borrowed_workspace {
  alignas(alignment) char stack_[tuning::most_stack_bytes];
  memory block_;

  void swap_with_spare() {
    /// Empties itself, since destructors that run later on this thread may still make calls.
    struct keeper {
      memory block;
      ~keeper() { block = memory(); }
    };
    if (auto* kept = of_this_thread<keeper>()) block_.swap(kept->block);
  }

  INGOT_DETAIL_NOINLINE char* borrow(i64 bytes) {
    if (!block_.data()) swap_with_spare();
    if (bytes > block_.size()) block_ = memory(), block_ = memory(bytes);
    return block_.data();
  }

  INGOT_DETAIL_NOINLINE void give_back() {
    if (block_.size() <= tuning::most_kept_bytes) swap_with_spare();
  }

 public:
  static constexpr int plans = 1;

  borrowed_workspace() {}  // NOLINT(*-use-equals-default): `= default` could zero the stack
  borrowed_workspace(const borrowed_workspace&) = delete;
  borrowed_workspace& operator=(const borrowed_workspace&) = delete;
  ~borrowed_workspace() {
    if (block_.data()) give_back();
  }

  char* reserve(i64 bytes) {
    return bytes <= static_cast<i64>(sizeof stack_) ? stack_ : borrow(bytes);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
