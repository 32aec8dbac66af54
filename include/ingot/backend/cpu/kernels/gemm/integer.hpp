// A matrix product whose factors are both bytes.
#pragma once

#include <ingot/backend/cpu/kernels/gemm/narrow.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

template <class T>
struct integer_microkernels {
  /// The strip at column `n`. `job.left` has an `integer_row` for each row. It may write all of the
  /// strip's columns.
  void (*multiply_strip)(const product_block<T>& job, i64 n, const char* strip, i64 strip_bytes);
  /// Reads up to the end of the last term's 64.
  void (*pack_row)(integer_row& out, const char* bytes, i64 depth);
};

/// What it contributes for two types of bytes. `with_room` and `start_sums` may be null.
template <class T>
struct integer_kernels {
  integer_microkernels<T> for_any, with_room;
  /// Completes a packed group, and tells whether its weights leave room for `with_room`.
  bool (*start_sums)(char* group, i64 depth);
  float step;  ///< The multiple of the weights' sum that a start is.
};

/// Multiplies bytes, and sums them in 32 bits. Sums in float take each group's sum times its
/// scales.
template <class T>
class integer_product : public narrow_product<T, 1, true> {
  using base = blocked_product<T>;
  using packing = narrow_product<T, 1, true>;
  using base::at_, base::batch, base::depth, base::left, base::loops_, base::rows;
  using blocking = tuning::blocking;
  friend base;

  static_assert(sizeof(integer_row) <= blocking::pitch * sizeof(T));
  static constexpr product_kernels<T> strips{nullptr, nullptr, narrow_layout::columns,
                                             narrow_layout::columns};
  integer_microkernels<T> kernels_, with_room_;
  float step_;

  void find_right(product_block<T>& job, i64) {
    char* const panel = base::prepacked_ ? packing::packed_panel(job.depth)
                                         : reinterpret_cast<char*>(base::scratch(base::p_.panel()));
    if (!base::prepacked_) packing::pack_right(panel, job.depth, job.columns);
    job.panel = reinterpret_cast<const T*>(panel), job.group = packing::layout_.group;
  }

  void pack_terms(integer_row* tile, const product_block<T>& job) {
    const operand_view<const i64> values = base::part(left).operand(0);
    const char* const in = static_cast<const char*>(base::buffers_[values.buffer()]) +
                           (values.first() + loops_[batch].offset(values.strides(), at_[batch]));
    i64* const at = base::depth_at_;
    loops_[rows].tabulate(base::row_at_, values.strides(), at_[rows], job.rows);
    // Runs of terms that lie side by side: where each starts in the row, and in memory.
    i64 starts[blocking::depth + 1] = {0}, runs = 0;
    for (const bool adjacent = base::stride(left, depth) == 1; starts[runs] < job.depth; ++runs) {
      const i64 k = starts[runs];
      at[runs] = loops_[depth].offset(values.strides(), at_[depth] + k);
      starts[runs + 1] =
          k + (adjacent ? loops_[depth].run(at_[depth] + k, job.depth - k, values.strides()) : 1);
    }
    const bool in_place = runs == 1 && job.depth % tuning::cache_line == 0;
    char gathered[blocking::depth] = {};
    for (i64 r = 0; r < job.rows; ++r) {
      const char* const row = in + base::row_at_[r];
      if (runs == job.depth)
        for (i64 k = 0; k < runs; ++k) gathered[k] = row[at[k]];
      else if (!in_place)
        for (i64 i = 0; i < runs; ++i)
          std::memcpy(gathered + starts[i], row + at[i],
                      static_cast<std::size_t>(starts[i + 1] - starts[i]));
      kernels_.pack_row(tile[r], in_place ? row + at[0] : gathered, job.depth);
    }
  }

  /// Puts `factor` times each row's scales or offsets in `to`, or `otherwise` if it has none.
  void pack_floats(integer_row* tile, const product_block<T>& job,
                   typename packing::operand_number which,
                   float (integer_row::*to)[tuning::most_lanes], float factor, float otherwise) {
    const i64 first_row = std::exchange(at_[rows], 0), top = at_[depth];
    loops_[rows].tabulate(base::row_at_, base::part(left).operand(which).strides(), first_row,
                          job.rows);
    for (i64 group = 0; group * job.group < job.depth; ++group) {
      at_[depth] = top + group * job.group;
      const float* const from = packing::floats(left, which);
      for (i64 r = 0; r < job.rows; ++r)
        (tile[r].*to)[group] = from ? factor * from[base::row_at_[r]] : otherwise;
    }
    at_[rows] = first_row, at_[depth] = top;
  }

  void find_left(product_block<T>& job, bool) {
    auto* const tile = reinterpret_cast<integer_row*>(base::scratch(0));
    pack_terms(tile, job);
    if constexpr (std::is_same_v<T, float>) {
      pack_floats(tile, job, packing::of_scales, &integer_row::scales, 1, 1);
      pack_floats(tile, job, packing::of_offsets, &integer_row::offsets, 1 / step_, 0);
    }
    job.left = base::scratch(0);
  }

  void multiply(const product_block<T>& job) const {
    const i64 strip_bytes = packing::layout_.strip_bytes(job.depth);
    const char* strip = reinterpret_cast<const char*>(job.panel);
    if (job.depth == 0)
      std::memset(job.sums, 0, static_cast<std::size_t>(job.rows * job.pitch) * sizeof(T));
    else
      for (i64 n = 0; n < job.columns; n += narrow_layout::columns, strip += strip_bytes)
        kernels_.multiply_strip(job, n, strip, strip_bytes);
  }

 public:
  integer_product(const integer_kernels<T>& kernels, kernel_parameters parameters,
                  void* const* buffers, const kernel_entry* nests)
      : packing(strips, parameters, buffers, nests),
        kernels_(kernels.for_any),
        with_room_(kernels.with_room),
        step_(kernels.step) {
    // Weights that are packed at each call are not worth searching for room.
    if (base::prepacked_ || !with_room_.pack_row || std::is_same_v<T, float>)
      packing::start_sums_ = kernels.start_sums;
  }

  INGOT_DETAIL_NOINLINE void run() {
    if (base::prepacked_ && with_room_.pack_row && *packing::packed()) kernels_ = with_room_;
    base::run_as(*this);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
