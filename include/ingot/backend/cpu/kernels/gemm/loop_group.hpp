// Some neighbouring loops of a matrix product, counted as one.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/schedule/lower.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

struct loop_group {
  const i64* extent;
  int first, last;  ///< Among the product's loops.
  i64 size = 1;

  INGOT_DETAIL_NOINLINE loop_group(const i64* extents, i64 start, i64 count)
      : extent(extents), first(static_cast<int>(start)), last(static_cast<int>(start + count - 1)) {
    for (int d = first; d <= last; ++d) size *= extent[d];
  }

  /// How far step `index` moves an operand with these strides.
  INGOT_DETAIL_NOINLINE i64 offset(const i64* stride, i64 index) const {
    i64 sum = 0;
    for (int d = last; d > first && index > 0; --d)
      sum += index % extent[d] * stride[d], index /= extent[d];
    return first > last ? 0 : sum + index * stride[first];
  }

  /// How many of `count` steps from `index` are evenly spaced: in the last loop, or, given an
  /// operand's strides, in as many loops as they continue through.
  INGOT_DETAIL_NOINLINE i64 run(i64 index, i64 count, const i64* stride = nullptr) const {
    i64 length = extent[last];
    int d = last;
    while (stride && d > first && stride[d - 1] == stride[last] * length) length *= extent[--d];
    return d == first ? count : lesser(count, length - index % length);
  }

  /// The offsets of `count` steps from `index`.
  INGOT_DETAIL_NOINLINE void tabulate(i64* out, const i64* stride, i64 index, i64 count) const {
    if (count == 0) return;
    i64 at[max_loops + 2], position = 0;
    for (int d = last; d > first; --d)
      at[d] = index % extent[d], index /= extent[d], position += at[d] * stride[d];
    at[first] = index, position += index * stride[first];
    for (const i64* const end = out + count;;) {
      const i64 step = stride[last], steps = lesser(end - out, extent[last] - at[last]);
      INGOT_DETAIL_UNROLL(4)
        for (i64 i = 0; i < steps; ++i, position += step) *out++ = position;
      if (out == end) return;
      at[last] = extent[last];
      for (int d = last; at[d] == extent[d]; at[d] = 0, ++at[--d])
        position += stride[d - 1] - extent[d] * stride[d];
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
