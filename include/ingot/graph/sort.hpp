// The node that sorts.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

/// The positions of the `kept` least keys along the last axis, in order. `kept` may be
/// `every_index`.
constexpr int argsort(graph& g, int keys, i64 kept) {
  tuple shape = g.shape(keys);
  const int axis = shape.size - 1;
  if (kept != every_index) {
    if (!is_static(shape.at[axis]))
      g.require(requirement::kind::enough_to_take, shape.at[axis], kept);
    shape.at[axis] = kept;
  }
  const int buffer = g.make(op::contiguous, keys);
  return g.add({op::argsort, make_type(dtype::int64, g.tuples.intern(shape)), buffer, 0, 0, axis});
}

}  // namespace ingot::detail
