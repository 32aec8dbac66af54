// Sees a chain of movement ops as strides through the value that it starts from, for a kernel that
// is not lowered but reads its operands where they lie.
#pragma once

#include <ingot/graph/attend.hpp>

namespace ingot::detail {

/// In elements. An axis of size 1, and one that only repeats, has the stride 0.
struct strided_buffer {
  int base;
  i64 first;
  tuple strides;
};

/// Whether a reshape only adds or drops axes of size 1, or gives one run-time size another name.
constexpr bool keeps_proper_axes(const tuple& from, const tuple& to) {
  const tuple a = along_proper_axes(from, from), b = along_proper_axes(to, to);
  return a.size == b.size && std::popcount(static_cast<u64>(differing_axes(a, b))) <= 1;
}

/// False, with `strides` as they were, if an axis of `to` would span two that are not adjacent.
constexpr bool reshape_strides(tuple& strides, const tuple& from, const tuple& to, size_table& s) {
  const tuple sizes = along_proper_axes(from, from), old = along_proper_axes(strides, from);
  const bool is_plain = keeps_proper_axes(from, to);
  tuple fresh{to.size, {}};
  i64 left = 1, stride = 0;
  for (int j = to.size - 1, i = sizes.size - 1; j >= 0; --j) {
    if (to.at[j] == 1) continue;
    if (is_plain) {
      fresh.at[j] = old.at[i--];
      continue;
    }
    for (; !s.divides(to.at[j], left); --i) {
      if (i < 0 || (left != 1 && old.at[i] != s.times(stride, left))) return false;
      if (left == 1) stride = old.at[i];
      left = s.times(left, sizes.at[i]);
    }
    fresh.at[j] = stride, stride = s.times(stride, to.at[j]), left = s.over(left, to.at[j]);
  }
  return strides = fresh, true;
}

/// The chain ends at a node that `is_stored`, or at one that strides cannot express. No fixed size
/// in it may be 0.
constexpr strided_buffer as_strided_buffer(const graph& g, int id, size_table& s,
                                           const auto& is_stored) {
  const node n = g[id];
  const tuple shape = g.shape(id);
  const bool may_move = n.op == op::reshape || n.op == op::expand || n.op == op::permute ||
                        (n.op == op::slice && !g.part(id).sheared);
  if (may_move && !is_stored(id)) {
    strided_buffer view = as_strided_buffer(g, n.a, s, is_stored);
    if (n.op == op::permute) view.strides = in_order(view.strides, g.attribute(id));
    if (n.op == op::slice) {
      const strided_part how = g.part(id);
      i64& stride = view.strides.at[how.axis];
      view.first = s.plus(view.first, s.times(how.start, stride));
      stride = shape.at[how.axis] == 1 ? 0 : s.times(stride, how.step);
    }
    if (n.op != op::reshape || reshape_strides(view.strides, g.shape(n.a), shape, s)) return view;
  }
  strided_buffer dense{id, 0, {shape.size, {}}};
  for (i64 i = shape.size - 1, stride = 1; i >= 0 && n.op != op::constant; --i) {
    dense.strides.at[i] = shape.at[i] == 1 ? 0 : stride;
    if (i > 0) stride = s.times(stride, shape.at[i]);
  }
  return dense;
}

}  // namespace ingot::detail
