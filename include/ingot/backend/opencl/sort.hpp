// The kernel of `argsort`. A work-item takes one row, and keeps a heap in its part of the result.
#pragma once

#include <ingot/backend/opencl/device_kernel.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// Puts the position `moving` at `hole`, or further down in a heap of `size` whose top comes last
/// in the order.
inline constexpr const char* sift_down_text =
    R"(    for (long child = 2 * hole + 1; child < size; hole = child, child = 2 * hole + 1) {
      long later = heap[child];
      if (child + 1 < size) {
        const long other = heap[child + 1];
        if (keys[other] == keys[later] ? other > later : keys[other] > keys[later])
          later = other, ++child;
      }
      if (keys[moving] == keys[later] ? moving > later : keys[moving] > keys[later]) break;
      heap[hole] = later;
    }
    heap[hole] = moving;
)";

/// Makes a heap of the first positions, offers it the others, and then takes it apart.
inline constexpr const char* heap_sort_text =
    R"(  const long item = get_global_id(0), length = $1, kept = $2;
  if (item >= $0 || kept == 0) return;
  __global const $3* const keys = $4 + item * length;
  __global long* const heap = $5 + item * kept;
  long size = kept;
  for (long moving = kept - 1; moving >= 0; --moving) {
    long hole = moving;
$6  }
  for (long moving = kept; moving < length; ++moving) {
    if (keys[moving] >= keys[heap[0]]) continue;
    long hole = 0;
$6  }
  while (--size > 0) {
    const long moving = heap[size];
    long hole = 0;
    heap[size] = heap[0];
$6  }
)";

inline device_kernel render_argsort(graph& g, const table<layout>& layouts, int id) {
  const node n = g[id];
  kernel_signature signature(g, layouts);
  const i64 rows = signature.made.items = g.count(reduced_shape(g.shape(id), i64{1} << n.value));
  const std::string body =
      fill(heap_sort_text, {signature.size(rows), signature.size(g.shape(n.a).at[n.value]),
                            signature.size(g.shape(id).at[n.value]), type_in_memory(g.element(n.a)),
                            signature.memory(underlying(g, n.a), false), signature.memory(id, true),
                            sift_down_text});
  return signature.finish(body, g.sizes);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
