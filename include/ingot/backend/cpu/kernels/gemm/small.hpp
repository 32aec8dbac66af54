// Runs a product of small matrices, which needs no blocking and no packed panels.
#pragma once

#include <ingot/backend/cpu/kernels/gemm/block.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// out = sign * left * right + added, where `added` may be null.
template <class T>
struct small_block {
  matrix_ref<T> left, right, added;
  T* out;
  i64 pitch;
  T sign;
};

/// Its loops are at most one of the batch, and one each of rows, columns and depth.
template <class T>
class small_product {
  static constexpr i64 pitch = tuning::small_product::longest_side;

  const product_view<const i64> p_;
  void* const* buffers_;
  const kernel_entry* nests_;
  const int rows_ = static_cast<int>(p_.batch_loops()), columns_ = rows_ + 1, depth_ = rows_ + 2;
  i64 batch_ = 0;

  part_view part(product_part which) const { return p_.part(which, depth_ + 1); }
  T* tile(i64 start) const { return static_cast<T*>(buffers_[p_.scratch_buffer()]) + start; }
  i64 position(operand_view<const i64> operand) const {
    return operand.first() + batch_ * operand.stride(0);
  }
  T* address(operand_view<const i64> operand) const {
    return static_cast<T*>(buffers_[operand.buffer()]) + position(operand);
  }

  INGOT_DETAIL_NOINLINE void run_nest(product_part which, i64 start, int slow, int fast) const {
    const part_view own = part(which);
    part_view::nest_room room;
    const nest_view<i64> nest = own.copy_nest(room);
    nest.extent(0) = p_.extent(slow), nest.extent(1) = p_.extent(fast);
    nest.operand(0).first() = start, nest.operand(0).stride(0) = pitch;
    for (i64 o = 1; o < own.operands(); ++o) nest.operand(o).first() = position(own.operand(o));
    nests_[static_cast<int>(which)](nest.parameters(), buffers_);
  }

  INGOT_DETAIL_INLINE matrix_ref<T> factor(product_part which, i64 start, int down,
                                           int along) const {
    const part_view own = part(which);
    if (const operand_view<const i64> memory = own.operand(0); own.is_direct())
      return {address(memory) + own.shift(buffers_), memory.stride(down), memory.stride(along)};
    if (own.transposed())
      return run_nest(which, start, along, down), matrix_ref<T>{tile(start), 1, pitch};
    return run_nest(which, start, down, along), matrix_ref<T>{tile(start), pitch, 1};
  }

 public:
  small_product(kernel_parameters parameters, void* const* buffers, const kernel_entry* nests)
      : p_(as_product(parameters)), buffers_(buffers), nests_(nests) {}

  void run(void (*multiply)(const small_block<T>&)) {
    index_range own{0, p_.batch_loops() ? p_.extent(0) : 1};
    if (p_.shares() > 1) own = share_of(own.end, 1, p_.share(), p_.shares());
    const part_view result = part(product_part::result);
    for (batch_ = own.first; batch_ < own.end; ++batch_) {
      small_block<T> job{factor(product_part::left, 0, rows_, depth_),
                         factor(product_part::right, p_.right_tile(), depth_, columns_),
                         {nullptr, 0, 0},
                         nullptr,
                         pitch,
                         1};
      if (result.has_nest()) {
        job.out = tile(p_.sums());
        multiply(job), run_nest(product_part::result, p_.sums(), rows_, columns_);
        continue;
      }
      job.out = address(result.operand(0)), job.pitch = result.operand(0).stride(rows_);
      if (!result.is_direct()) {
        job.added = {address(result.operand(1)), result.operand(1).stride(rows_), 1};
        job.sign = static_cast<T>(result.sign());
      }
      multiply(job);
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
