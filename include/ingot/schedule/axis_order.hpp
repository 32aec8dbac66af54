// Chooses the order in memory of the axes of values that stay in the workspace.
//
// A product over sliding windows is fastest with its outputs, the channels, side by side. Its
// result is therefore stored channels-last, and so is whatever is computed from that, up to the
// caller.
//
// Unlike blocks of channels, that is only an order of axes, which lowering handles anyway, and it
// does not depend on the vector's width. It is chosen here since a rule would have to push a
// `permute` through every op, which costs build time.
#pragma once

#include <ingot/schedule/anchors.hpp>

namespace ingot::detail {

/// The axes of a value in the order of memory: those in `minor` come last.
constexpr tuple memory_order(int rank, int minor) {
  tuple order{};
  for (const int last : {0, 1})
    for (int i = 0; i < rank; ++i)
      if ((minor >> i & 1) == last) order.push(i);
  return order;
}

/// The same elements after a reshape, or 0 if it mixes them with others.
constexpr int reshaped_axes(int axes, const tuple& from, const tuple& to) {
  int result = 0;
  for (int i = 0, j = 0;;) {
    while (i < from.size && from.at[i] == 1) ++i;
    while (j < to.size && to.at[j] == 1) ++j;
    if (i == from.size || j == to.size) return result;
    const int chosen = axes >> i & 1;
    i64 have = from.at[i++], want = to.at[j];
    result |= chosen << j++;
    while (have != want) {
      const bool grows = have < want;
      if (grows ? i == from.size : j == to.size) return 0;
      const i64 next = grows ? from.at[i] : to.at[j];
      if (!is_static(have) || !is_static(want) || !is_static(next)) return 0;
      if (grows && next != 1 && (axes >> i & 1) != chosen) return 0;
      if (grows) have *= next, ++i;
      else want *= next, result |= chosen << j++;
    }
  }
}

/// Drops axes of size 1, and gives 0 if the others come last anyway.
constexpr int axes_that_move(int axes, const tuple& shape) {
  bool moves = false;
  axes &= (1 << shape.size) - 1;
  for (int i = 0; i < shape.size; ++i)
    if (shape.at[i] == 1) axes &= ~(1 << i);
    else moves = moves || (!(axes >> i & 1) && (axes & ((1 << i) - 1)));
  return moves ? axes : 0;
}

struct axis_choice {
  int minor;      ///< A bit for each axis that goes last.
  bool windowed;  ///< The value is made of sliding windows.

  constexpr bool is_image() const { return minor || windowed; }
};

/// For a product of an image and weights: the longest axis that only the weights have.
constexpr int output_channels(const graph& g, int sum, const list<axis_choice>& chosen) {
  const contraction c = contraction_at(g, sum);
  if (chosen[c.left].is_image() == chosen[c.right].is_image()) return 0;
  const int image = chosen[c.left].is_image() ? c.left : c.right;
  const int minor = chosen[image].minor;
  if (!chosen[image].windowed && !(minor & c.reduced)) return minor;

  const i64 own = c.only(c.other_than(image));
  const tuple shape = g.shape(sum);
  int best = 0;
  i64 longest = tuning::fewest_channels_last - 1;
  for (int i = 0; i < shape.size; ++i)
    if (const i64 size = nominal_count(g, {1, {shape.at[i]}}); (own >> i & 1) && size > longest)
      best = 1 << i, longest = size;
  return best ? best | minor : 0;
}

/// The first node that is made of sliding windows, or the graph's size.
constexpr int first_windows(const graph& g) {
  int first = 1;
  while (first < g.size() && !slides(g, first)) ++first;
  return first;
}

/// Chooses for the nodes that `chosen` does not reach yet.
constexpr void extend_axis_orders(const graph& g, list<axis_choice>& chosen) {
  const int first = chosen.size;
  chosen.grow_to(g.size());
  for (int id = first; id < g.size(); ++id) {
    const node& n = g.nodes.items.data[id];
    const axis_choice a = chosen.data[n.a];
    axis_choice& own = chosen.data[id];
    if (n.op == op::pick) continue;
    if (is_movement(n.op) || n.op == op::cast) {
      own = {a.minor, a.windowed || slides(g, id)};
      if (a.minor && n.op == op::reshape)
        own.minor = reshaped_axes(a.minor, g.shape(n.a), g.shape(id));
      if (a.minor && n.op == op::permute) {
        const tuple order = g.attribute(id);
        own.minor = 0;
        for (int i = 0; i < order.size; ++i) own.minor |= (a.minor >> order.at[i] & 1) << i;
      }
    } else if (is_pointwise(n.op)) {
      const int b = chosen.data[n.b].minor;
      own.minor = a.minor ? a.minor : b ? b : chosen.data[n.c].minor;
    } else if (is_reduction(n.op)) {
      own.minor = axes_that_move(
          is_matrix_product(g, id) ? output_channels(g, id, chosen) : a.minor, g.shape(id));
    }
  }
}

/// An image that is resized on its way to the caller changes its order there, while it is small.
constexpr void end_orders_at_last_gathers(const graph& g, list<axis_choice>& chosen, int first) {
  while (first < g.size() && !(g[first].op == op::gather && chosen[first].minor)) ++first;
  if (first == g.size()) return;
  list<bool> is_convolved(g.size()), has_ended(g.size());
  for (int id = g.size() - 1; id >= first; --id) {
    const node n = g[id];
    if (is_convolved[id] || slides(g, id) || (n.op == op::reduce_sum && is_matrix_product(g, id)))
      is_convolved[n.a] = is_convolved[n.b] = is_convolved[n.c] = true;
  }
  for (int id = first; id < g.size(); ++id) {
    const node n = g[id];
    has_ended[id] = (n.op == op::gather && chosen[id].minor && !is_convolved[id]) ||
                    has_ended[n.a] || has_ended[n.b] || has_ended[n.c];
    if (has_ended[id]) chosen[id].minor = 0;
  }
}

/// For each node. Where a graph has no windows, the list is empty.
constexpr list<axis_choice> choose_axis_orders(const graph& g) {
  const int first = first_windows(g);
  if (first == g.size()) return {};
  list<axis_choice> chosen(first);
  extend_axis_orders(g, chosen);
  end_orders_at_last_gathers(g, chosen, first);
  return chosen;
}

}  // namespace ingot::detail
