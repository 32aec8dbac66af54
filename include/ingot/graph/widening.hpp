// Recognises weights that are kept in 8 or 16 bits, and widened wherever they are read.
#pragma once

#include <ingot/graph/graph.hpp>

namespace ingot::detail {

/// Weights of no more elements stay in the cache as floats too, where the kernels for small layers
/// read them faster. So they are widened once.
inline constexpr i64 most_widened_weights = 1 << 14;

/// Without an instruction for it, x86 multiplies bytes fastest if it may add four products in 16
/// bits: those of terms 0, 1, 4 and 5 of each eight, and those of the others. That is exact if the
/// four weights' positive ones add up to no more than this, and so do the sizes of the negative
/// ones.
inline constexpr std::int16_t most_in_four_weights = 128;

constexpr bool is_byte(dtype t) { return t == dtype::int8 || t == dtype::uint8; }
constexpr bool is_narrow(dtype t) { return is_byte(t) || (is_float(t) && size_of(t) == 2); }

/// The operand of a `multiply` that is repeated, as a scale is; or 0.
constexpr int scales_of(const graph& g, const node& n) {
  return n.op != op::multiply      ? 0
         : g[n.b].op == op::expand ? n.b
         : g[n.a].op == op::expand ? n.a
                                   : 0;
}

/// The narrow value that a node only widens, scales once and moves; or 0.
constexpr int narrow_source(const graph& g, int id) {
  for (bool scaled = false;;) {
    const node& n = g.nodes.items.data[id];
    if (n.op == op::cast && is_narrow(g.element(n.a)) && size_of(element_of(n.type)) == 4)
      return n.a;
    if (const int scales = scales_of(g, n); scales && !std::exchange(scaled, true))
      id = scales == n.b ? n.a : n.b;
    else if (n.op == op::cast || n.op == op::reshape || n.op == op::expand || n.op == op::permute ||
             n.op == op::slice)
      id = n.a;
    else return 0;
  }
}

/// 0 if there are run-time sizes.
constexpr i64 fixed_count(const tuple& shape) {
  i64 count = 1;
  for (int i = 0; i < shape.size; ++i)
    count = is_static(shape.at[i]) ? (interval{0, count} * interval{0, shape.at[i]}).high : 0;
  return count;
}

/// Whether a node is better computed from its narrow source by each reader than stored.
constexpr bool stays_narrow(const graph& g, int id) {
  const int source = narrow_source(g, id);
  return source && fixed_count(g.shape(source)) > most_widened_weights;
}

}  // namespace ingot::detail
