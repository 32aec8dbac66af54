// Tells the graphs that are so small that they become one piece of straight-line code.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

/// Such a graph is a run of small products, copies and solves, each too short to repay its launch.
constexpr bool has_matrix_op(const graph& g, const schedule& s) {
  for (const scheduled_kernel& each : s.kernels)
    if (is_on_matrices(g.nodes.items.data[each.first_member].op)) return true;
  return false;
}

/// Whether launching the kernels, or blocking their products, would take much of a call's time.
constexpr bool is_tiny(const graph& g, const schedule& s) {
  if (s.sizes.size > 0) return false;
  i64 elements = 0, flops = 0;
  bool windows = false;  // A convolution needs its weights packed, whatever its size.
  for (int id = 1; id < s.places.size; ++id) {
    if (s.places.data[id].inside) return false;
    windows = windows || slides(g, id);
  }
  for (int k = s.early_kernels; k < s.kernels.size; ++k) {
    const kernel_kind kind = s.kernels[k].kind;
    const i64 count = lesser(nominal_count(g, s.piece_of(g, k).extent), tuning::most_tiny_work + 1);
    if (!is_fused(kind) && kind != kernel_kind::copy && kind != kernel_kind::check &&
        !is_on_matrices(g[s.kernels[k].first_member].op))
      return false;
    if (kind == kernel_kind::contraction && (windows || count > tuning::most_tiny_product))
      return false;
    elements += count, flops += lesser(s.kernels[k].flops, INT32_MAX);
  }
  const int kernels = s.kernels.size - s.early_kernels;
  return elements <= tuning::most_tiny_work &&
         (kernels <= tuning::most_tiny_kernels ||
          (kernels <= tuning::most_kernels_with_solve && has_matrix_op(g, s)) ||
          greater(elements, flops) <= kernels * tuning::work_of_a_launch);
}

}  // namespace ingot::detail
