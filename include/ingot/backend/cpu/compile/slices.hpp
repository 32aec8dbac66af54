// Runs a large batch a slice at a time, so that the values between its kernels stay in the cache.
//
// The graph is compiled for one slice. That is sound if each slice of the results depends on the
// same slice of some inputs, and on all of the others.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/schedule/anchors.hpp>

#include <numeric>

namespace ingot::detail {

struct batch_slices {
  i64 count = 1;
  port_set ports{};  ///< Those that are cut, each into `count` pieces that lie end to end.
};

/// Follows the results' outermost axis back to the inputs.
class batch_axes {
  static constexpr int unused = 0, whole = 1, first_axis = 2;

  const graph& g_;
  list<int> cut_;

  constexpr bool ask(int id, int how) {
    const int before = std::exchange(cut_.data[id], how);
    return id == 0 || before == unused || before == how;
  }

  /// How to cut the axis of `shape` that starts after axes of `outer` elements in all.
  static constexpr int cut_after(const tuple& shape, i64 outer) {
    for (i64 i = 0, before = 1; i < shape.size; before *= shape.at[i++])
      if (before == outer && shape.at[i] > 1) return first_axis + static_cast<int>(i);
    return unused;
  }

  /// How the operands of a node that is cut along `axis` are, or `unused` if it cannot be.
  constexpr int cut_of_operands(int id, int axis) const {
    const node n = g_[id];
    const tuple shape = g_.shape(id);
    const int same = first_axis + axis;
    if (n.op == op::input)
      return !g_.ports[static_cast<int>(n.value)].frozen && cut_after(shape, 1) == same ? same
                                                                                        : unused;
    if (n.op == op::iota) return n.value != axis ? same : unused;
    if (n.op == op::expand) return g_.shape(n.a).at[axis] == 1 ? whole : same;
    if (n.op == op::permute) return first_axis + static_cast<int>(g_.attribute(id).at[axis]);
    if (n.op == op::reshape) {
      i64 outer = 1;
      for (int i = 0; i < axis; ++i) outer *= shape.at[i];
      return cut_after(g_.shape(n.a), outer);
    }
    if (n.op == op::slice || n.op == op::pad) {
      const strided_part how = g_.part(id);
      return how.axis != axis && (!how.sheared || how.other_axis != axis) ? same : unused;
    }
    const bool keeps_axes = is_pointwise(n.op) || is_reduction(n.op) || n.op == op::constant ||
                            is_identity(n.op) || n.op == op::store;
    return keeps_axes ? same : unused;
  }

  constexpr bool follow() {
    if (g_.sizes.terms.size > 0 || g_.ports.size > port_set::capacity) return false;
    for (const int id : g_.outputs) {
      const int how = cut_after(g_.shape(id), 1);
      if (g_[id].value < g_.inputs || how == unused) return false;
      cut_[id] = how;
    }
    for (int id = g_.size() - 1; id > 0; --id) {
      if (cut_.data[id] == unused) continue;
      const node n = g_[id];
      // Each slice would repeat such work, or could fail after others have written their results.
      const bool is_light = is_leaf(n.op) || is_pointwise(n.op) || is_identity(n.op) ||
                            (is_movement(n.op) && n.op != op::gather);
      if (cut_.data[id] == whole && !is_light) return false;
      const int how = cut_.data[id] == whole ? whole : cut_of_operands(id, axis_of(id));
      if (how == unused || !ask(n.a, how) || !ask(n.b, how) || !ask(n.c, how)) return false;
    }
    return true;
  }

 public:
  const bool found;

  constexpr explicit batch_axes(const graph& g) : g_(g), cut_(g.size()), found(follow()) {}

  constexpr bool is_whole(int id) const { return cut_.data[id] == whole; }
  /// Negative if the node is not cut.
  constexpr int axis_of(int id) const { return cut_.data[id] - first_axis; }
};

/// As many slices as leave `least_bytes` of the largest sum that another reads, which is what lies
/// between kernels. Each slice reads all the weights, so its sums must outweigh those.
constexpr batch_slices choose_slices(const graph& g, i64 least_bytes = tuning::least_slice_bytes) {
  const batch_axes axes(g);
  if (!axes.found) return {};
  batch_slices slices;
  list<bool> is_summed(g.size());
  i64 divisor = 0, largest = 0, sums = 0, weights = 1;
  for (int id = g.size() - 1; id > 0; --id) {
    const node n = g[id];
    const int axis = axes.axis_of(id);
    const bool is_cut = axis >= 0, is_between = is_cut && is_reduction(n.op) && is_summed[id];
    if (is_cut) divisor = std::gcd(divisor, g.shape(id).at[axis]);
    if (is_cut && (n.op == op::input || n.op == op::store))
      slices.ports.insert(static_cast<int>(n.value));
    if (is_cut && (is_reduction(n.op) || is_summed[id]))
      is_summed[n.a] = is_summed[n.b] = is_summed[n.c] = true;
    if (!is_between && !(n.op == op::input && axes.is_whole(id))) continue;
    const i64 bytes = nominal_count(g, g.shape(id)) * size_of(g.element(id));
    (is_between ? sums : weights) += bytes;
    if (is_between) largest = greater(largest, bytes);
  }
  slices.count =
      lesser(divisor, lesser(largest / least_bytes, sums / weights / tuning::slice_over_weights));
  while (slices.count > 1 && divisor % slices.count != 0) --slices.count;
  return slices.count > 1 ? slices : batch_slices{};
}

/// Makes `g` the graph of one of `count` slices.
constexpr void keep_one_slice(graph& g, i64 count) {
  if (count == 1) return;
  const batch_axes axes(g);
  g.nodes.items.own(), g.ports.own();
  for (int id = 1; id < g.size(); ++id) {
    if (axes.axis_of(id) < 0) continue;
    tuple shape = g.shape(id);
    shape.at[axes.axis_of(id)] /= count;
    node& n = g.nodes.items[id];
    n.type = make_type(element_of(n.type), g.tuples.intern(shape));
    if (n.op == op::input || n.op == op::store) g.ports[static_cast<int>(n.value)].type = n.type;
  }
  compact(g);
}

}  // namespace ingot::detail
