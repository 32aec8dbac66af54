// A matrix product in float, whose frozen weights are packed in 8 or 16 bits.
#pragma once

#include <ingot/backend/cpu/kernels/gemm/narrow.hpp>

#include <algorithm>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

struct narrow_panel {
  const char* first;
  i64 depth, columns, group;
};

/// What an instruction set contributes for one type of weights, and float arithmetic.
struct widening_kernels {
  /// Adds a row times a panel, which it widens in registers, to whole strips of `sums`.
  void (*add_row)(float* sums, const float* left, narrow_panel);
  /// Delivers sums as a microkernel does its own.
  void (*finish)(const product_block<float>&, const float* sums, i64 pitch, i64 m, i64 n, i64 rows,
                 i64 columns);
  /// Writes the panel that the float microkernels take, whose strips have `strip` columns.
  void (*widen)(float* out, narrow_panel, i64 strip);
};

/// Float arithmetic on frozen weights. A row or two read them once from end to end. For more, each
/// panel is widened into the scratch area, and the float microkernels take over.
template <int Size>
class widening_product : public narrow_product<float, Size, false> {
  using base = blocked_product<float>;
  using packing = narrow_product<float, Size, false>;
  using base::at_, base::batch, base::depth, base::loops_, base::rows;
  using blocking = tuning::blocking;
  friend base;

  const widening_kernels& kernels_;
  const bool in_registers_ = loops_[rows].size <= tuning::most_rows_widening;
  i64 gathered_batch_ = -1;
  float sums_[tuning::most_rows_widening][blocking::columns];

  float* panel() const { return base::scratch(base::p_.panel()); }
  narrow_panel narrow(i64 deep, i64 wide) const {
    return {packing::packed_panel(deep), deep, wide, packing::layout_.group};
  }

  /// Puts whole rows of the left operand where a panel would be.
  void gather_rows(product_block<float> job, i64 first_row) {
    const i64 whole = loops_[depth].size;
    for (at_[rows] = first_row, at_[depth] = 0; at_[depth] < whole; at_[depth] += blocking::depth) {
      job.depth = lesser(blocking::depth, whole - at_[depth]);
      base::find_left(job, true);
      for (i64 r = 0; r < job.rows; ++r) {
        const float* const from = job.left + job.row_at[r];
        float* const to = panel() + r * whole + at_[depth];
        if (job.plain_depth) std::copy_n(from + job.depth_at[0], job.depth, to);
        else
          for (i64 k = 0; k < job.depth; ++k) to[k] = from[job.depth_at[k]];
      }
    }
  }

  void sum_block(widening_product&, i64 first_row, i64 end_row, i64 wide) {
    if (!in_registers_) return base::sum_block(*this, first_row, end_row, wide);
    product_block<float> job = base::job_for(wide);
    job.rows = end_row - first_row;
    if (std::exchange(gathered_batch_, at_[batch]) != at_[batch]) gather_rows(job, first_row);
    const i64 whole = loops_[depth].size;
    std::memset(sums_, 0, static_cast<std::size_t>(job.rows) * sizeof *sums_);
    for (at_[depth] = 0; at_[depth] < whole; at_[depth] += blocking::depth)
      for (i64 r = 0; r < job.rows; ++r)
        kernels_.add_row(sums_[r], panel() + r * whole + at_[depth],
                         narrow(lesser(blocking::depth, whole - at_[depth]), wide));
    at_[depth] = 0;
    base::multiply_rows(*this, job, first_row, end_row, true);
  }

  void find_right(product_block<float>& job, i64 height) {
    const narrow_panel from = narrow(job.depth, job.columns);
    kernels_.widen(panel(), from, base::strip_);
    job.panel = panel(), job.panel_step = base::strip_, job.strip_step = base::strip_ * job.depth;
    base::fetch_next(job, from.first, packing::layout_.bytes(job.depth, job.columns), Size, height);
  }

  void multiply(const product_block<float>& job) const {
    if (in_registers_) kernels_.finish(job, *sums_, blocking::columns, 0, 0, job.rows, job.columns);
    else base::simd_.multiply(job);
  }

 public:
  widening_product(const product_kernels<float>& simd, const widening_kernels& kernels,
                   kernel_parameters parameters, void* const* buffers, const kernel_entry* nests)
      : packing(simd, parameters, buffers, nests), kernels_(kernels) {}

  INGOT_DETAIL_NOINLINE void run() { base::run_as(*this); }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
