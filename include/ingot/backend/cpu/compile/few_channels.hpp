// Recognises a product with so few channels that a loop nest beats blocking and packing.
#pragma once

#include <ingot/backend/cpu/abi/code.hpp>
#include <ingot/backend/cpu/compile/loop_order.hpp>
#include <ingot/backend/cpu/compile/product_loops.hpp>

namespace ingot::detail {

/// The lanes run along whichever of the channels and the long axis lies side by side in memory.
class few_channel_product {
  using limits = tuning::few_channels;
  strided_kernel& k_;
  int vector_ = 0, number_ = 0;  ///< The factors.
  int lanes_ = -1, rows_ = -1, depth_ = -1;

  constexpr i64 stride(int id, int loop) const { return k_.stream_of(id).stride[loop]; }

  constexpr bool is_short_sum() {
    i64 terms = 1;
    int loops = 0;
    for (int i = 0; i < k_.loop_count; ++i) {
      const i64 extent = k_.loops[i].extent;
      if (!k_.loops[i].reduced || extent == 1) continue;
      if (extent > limits::most_terms || !stride(vector_, i) || !stride(number_, i)) return false;
      terms *= extent, ++loops;
      if (depth_ < 0 || extent > k_.loops[depth_].extent) depth_ = i;
    }
    return loops <= limits::most_depth_loops && terms > 1 && terms <= limits::most_terms;
  }

  constexpr bool finds_lanes() {
    lanes_ = rows_ = -1;
    for (int i = 0; i < k_.loop_count; ++i) {
      if (k_.loops[i].reduced || k_.loops[i].extent == 1) continue;
      bool adjacent = stride(vector_, i) == 1 && stride(number_, i) == 0;
      for (const int store : k_.g.outputs) adjacent = adjacent && stride(store, i) == 1;
      if (adjacent) lanes_ = i;
      else if (!stride(vector_, i) &&
               (rows_ < 0 || k_.nominal_extent(i) > k_.nominal_extent(rows_)))
        rows_ = i;
    }
    if (lanes_ < 0 || rows_ < 0) return false;
    const i64 across = k_.loops[lanes_].extent;
    return across >= limits::fewest_lanes &&
           (across <= limits::most || k_.loops[rows_].extent <= limits::most_rows);
  }

 public:
  loop_order order{{}, 0, 0, true};
  tile_form form{};  ///< Its depth is 0 for any other kernel.

  constexpr explicit few_channel_product(strided_kernel& k) : k_(k) {
    const factors both = lone_product(k);
    if (!both || k.g.element(both.left) != dtype::float32 || is_small_product(k, both) ||
        k.stream_of(both.left).buffer == k.stream_of(both.right).buffer)
      return;
    vector_ = both.left, number_ = both.right;
    if (!is_short_sum()) return;
    if (!finds_lanes() && (std::swap(vector_, number_), !finds_lanes())) return;
    for (const int store : k.g.outputs)
      if (k.facts[store].offset || !k.facts[store].depth) return;

    for (const bool reduced : {false, true}) {
      for (int i = 0; i < k.loop_count; ++i)
        if (k.loops[i].reduced == reduced && k.loops[i].extent != 1 && i != lanes_ && i != rows_ &&
            i != depth_)
          order.loop[order.size()] = i, ++(reduced ? order.inner : order.outer);
      if (reduced) order.loop[order.size()] = depth_, ++order.inner;
      else order.loop[order.outer++] = rows_, order.loop[order.outer++] = lanes_;
    }
    // A long stride differs from one kernel to the next, and would keep them from sharing code.
    const auto known = [&](int factor) {
      const i64 step = stride(factor, depth_);
      return step > 0 && step <= limits::longest_known_step ? static_cast<int>(step) : 0;
    };
    form = {static_cast<int>(k.loops[depth_].extent), vector_ == both.right, known(vector_),
            known(number_)};
  }

  constexpr void complete(nest_form& nest) const {
    const i64 across = k_.loops[lanes_].extent;
    nest.tile = form, nest.rows = static_cast<int>(lesser(k_.loops[rows_].extent, limits::tall));
    nest.length = across <= limits::most ? static_cast<int>(across) : 0;
    nest.tail = !k_.g.sizes.divides(tuning::middle_stretch, across);
    nest.stretch = nest.group = 0, nest.short_rows = false;
  }
};

}  // namespace ingot::detail
