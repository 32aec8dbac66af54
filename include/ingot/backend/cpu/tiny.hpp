// Tells the graphs that are so small that they become one piece of straight-line code.
#pragma once

#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

/// The most iterations of all the kernels together, and of a matrix product among them.
inline constexpr i64 most_tiny_work = 1 << 14, most_tiny_product = 1 << 13;

/// Whether launching the kernels, or blocking their products, would take much of a call's time.
constexpr bool is_tiny(const graph& g, const schedule& s) {
  if (s.sizes.size > 0 || s.kernels.size - s.early_kernels > 8) return false;
  i64 elements = 0;
  bool windows = false;  // A convolution needs its weights packed, whatever its size.
  for (int id = 1; id < s.places.size; ++id) {
    if (s.places.data[id].inside) return false;
    windows = windows || slides(g, id);
  }
  for (int k = s.early_kernels; k < s.kernels.size; ++k) {
    const kernel_kind kind = s.kernels[k].kind;
    const i64 count = lesser(nominal_count(g, g.tuples.items[s.kernels[k].space]), 1 << 20);
    if (kind > kernel_kind::contraction && kind <= kernel_kind::call) return false;
    if (kind == kernel_kind::contraction && (windows || count > most_tiny_product)) return false;
    elements += count;
  }
  return elements <= most_tiny_work;
}

}  // namespace ingot::detail
