// The rules that turn "this element of that tensor" into scalar arithmetic and loads.
//
// They push an `at` node down from the top. Each movement op only changes its indices, so nothing
// is ever copied.
#pragma once

#include <ingot/graph/parts.hpp>
#include <ingot/rules/index.hpp>

namespace ingot::detail {

/// `mask`, if not 0, is false wherever the indices may be out of range.
constexpr int element_at(graph& g, int tensor, const tuple& indices, int mask = 0) {
  return g.add(
      {op::at, make_type(g.element(tensor), 0), tensor, mask, 0, g.tuples.intern(indices)});
}

/// Where an element lies in a buffer. `strides` is a tuple, or 0 for row-major.
constexpr int position_of(index_graph& g, const tuple& indices, const tuple& shape, int strides) {
  if (!strides) return g.flatten(indices, shape, 0, shape.size);
  int position = index_constant(g, 0);
  for (int i = 0; i < shape.size; ++i) {
    const i64 stride = g.tuples.items[strides].at[i];
    position = g.index(op::add, position,
                       g.index_by(op::multiply, static_cast<int>(indices.at[i]), stride));
  }
  return position;
}

/// The indices in a whole of this shape, given those in its part at `picked`.
constexpr tuple indices_in_whole(graph& g, const tuple& shape, tuple picked, const tuple& in_part) {
  for (int i = 0, next = 0; i < shape.size; ++i)
    picked.at[i] = picked.at[i] == every_index && shape.at[i] != 1
                       ? in_part.at[next++]
                       : index_constant(g, greater(picked.at[i], 0));
  return picked;
}

/// A chain of `operand` nodes, one for each axis, which ends in a constant.
constexpr int index_chain(graph& g, const tuple& indices) {
  int chain = index_constant(g, 0);
  for (int i = indices.size - 1; i >= 0; --i)
    chain = g.add({op::operand, index_type, static_cast<int>(indices.at[i]), chain, 0, 0});
  return chain;
}

namespace notation {

/// The parts of a matched `at` node.
struct element_request {
  int id;  ///< Of the tensor.
  node tensor;
  tuple indices;
  int mask;
  int type;

  constexpr element_request(const graph& g, const match& found)
      : id(g[found.root].a),
        tensor(g[id]),
        indices(g.attribute(found.root)),
        mask(g[found.root].b),
        type(g[found.root].type) {}

  constexpr int index(i64 axis) const { return static_cast<int>(indices.at[axis]); }
  constexpr int of_source(graph& g) const { return element_at(g, tensor.a, indices, mask); }
};

constexpr int through_pointwise(index_graph& g, const match& found) {
  const node root = g[found.root], source = g[root.a];
  const auto of = [&](int operand) {
    return g.add({op::at, make_type(g.element(operand), 0), operand, root.b, 0, root.value});
  };
  return g.add({source.op, root.type, of(source.a), source.b ? of(source.b) : 0,
                source.c ? of(source.c) : 0, 0});
}

constexpr int scalar_constant(index_graph& g, const match& found) {
  return g.add({op::constant, g[found.root].type, 0, 0, 0, g[found[m]].value});
}

constexpr int counted(index_graph& g, const match& found) {
  const element_request r(g, found);
  const int index =
      r.tensor.op == op::iota ? r.index(r.tensor.value) : index_constant(g, r.tensor.value);
  return g.cast(index, element_of(r.type));
}

/// A buffer's `value` is the tuple (buffer, strides, first element), or with no layout yet (node).
constexpr int loaded(index_graph& g, const match& found) {
  const element_request r(g, found);
  if (g.count(g.shape(r.id)) == 0) return g.number(0, found.root);
  const tuple where = g.attribute(r.id);
  int position = where.size == 1
                     ? index_chain(g, r.indices)
                     : position_of(g, r.indices, g.shape(r.id), static_cast<int>(where.at[1]));
  if (where.at[2]) position = g.index_by(op::add, position, where.at[2]);
  return g.add({op::load, r.type, position, r.mask, 0, where.at[0]});
}

constexpr int through_reshape(index_graph& g, const match& found) {
  element_request r(g, found);
  // With no elements the indices mean nothing, and would let a load escape its empty loop.
  if (g.count(g.shape(r.id)) == 0) return g.number(0, found.root);
  r.indices = g.reindex(r.indices, g.shape(r.id), g.shape(r.tensor.a));
  return r.of_source(g);
}

constexpr int through_expand(index_graph& g, const match& found) {
  element_request r(g, found);
  const tuple source = g.shape(r.tensor.a);
  for (int i = 0; i < source.size; ++i)
    if (source.at[i] == 1) r.indices.at[i] = index_constant(g, 0);
  return r.of_source(g);
}

constexpr int through_permute(index_graph& g, const match& found) {
  element_request r(g, found);
  r.indices = in_order(r.indices, inverse_of(g.attribute(r.id)));
  return r.of_source(g);
}

/// `index`, plus `sign` times the shear of a slice or pad.
constexpr int sheared(index_graph& g, const element_request& r, int index, i64 sign) {
  const strided_part how = g.part(r.id);
  if (how.slope == 0) return index;
  return g.index(op::add, index,
                 g.index_by(op::multiply, r.index(how.other_axis), sign * how.slope));
}

constexpr int through_slice(index_graph& g, const match& found) {
  element_request r(g, found);
  const strided_part how = g.part(r.id);
  const i64 axis = how.axis, start = how.start, step = how.step;
  r.indices.at[axis] =
      g.index_by(op::add, sheared(g, r, g.index_by(op::multiply, r.index(axis), step), 1), start);
  return r.of_source(g);
}

constexpr int through_pad(index_graph& g, const match& found) {
  element_request r(g, found);
  const strided_part how = g.part(r.id);
  const i64 axis = how.axis, start = how.start, step = how.step;
  const i64 stride = step < 0 ? -step : step;
  const int distance = g.index_by(
      op::multiply, g.index_by(op::add, sheared(g, r, r.index(axis), -1), g.sizes.minus(0, start)),
      step < 0 ? -1 : 1);
  const int index = g.index_by(op::floor_divide, distance, stride);
  int inside = g.index(op::bit_and, g.index(op::less, index_constant(g, -1), distance),
                       g.index_by(op::less, index, g.shape(r.tensor.a).at[axis]));
  if (stride != 1)
    inside = g.index(op::bit_and, inside,
                     g.index_by(op::equal, g.index_by(op::remainder, distance, stride), 0));

  const int nothing = g.number(0, found.root);
  if (g.is_number(inside, 0)) return nothing;
  r.indices.at[axis] = index;
  if (g.is_number(inside, 1)) return r.of_source(g);
  r.mask = r.mask ? g.index(op::bit_and, r.mask, inside) : inside;
  // The select stays outside what is padded: an op between the two need not map zero to zero.
  return g.make(op::where, inside, r.of_source(g), nothing);
}

constexpr int through_gather(index_graph& g, const match& found) {
  element_request r(g, found);
  const int picked = element_at(g, r.tensor.b, r.indices, r.mask);
  r.indices.at[r.tensor.value] = g.add({op::lookup, index_type, picked, 0, 0, 0});
  return r.of_source(g);
}

constexpr int through_pick(index_graph& g, const match& found) {
  element_request r(g, found);
  r.indices = indices_in_whole(g, g.shape(r.tensor.a), g.attribute(r.id), r.indices);
  return r.of_source(g);
}

/// A join compares a position with a size. In one piece of a kernel, the loops may decide that.
constexpr int decide_position(index_graph& g, const match& found) {
  if (g[found[x]].type != index_type || g.element(found[m]) != dtype::int64) return 0;
  const i64 limit = g[found[m]].value;
  if (limit <= -unlimited || limit >= unlimited) return 0;
  const int decided = g.index_by(op::less, found[x], limit);
  return g[decided].op == op::constant ? decided : 0;
}

/// Keeps an index out of the data, so that it can become a stride.
constexpr int split_lookup(index_graph& g, const match& found) {
  if (g[found[y]].type != index_type) return 0;
  return g.make(op::add, g.add({op::lookup, index_type, found[x], 0, 0, 0}), found[y]);
}

using element_rule = basic_rule<index_graph>;

constexpr pattern at(const pattern& tensor) { return the(op::at, tensor); }

inline constexpr auto movement_rules = rules(
    "movement", element_rule(at(any(pointwise_ops)), through_pointwise),
    element_rule(at(m), scalar_constant), element_rule(at(any(op::buffer)), loaded),
    element_rule(at(the(op::splat, x)), x), element_rule(at(any(op::reshape)), through_reshape),
    element_rule(at(any(op::expand)), through_expand),
    element_rule(at(any(op::permute)), through_permute),
    element_rule(at(any(op::slice)), through_slice), element_rule(at(any(op::pad)), through_pad),
    element_rule(at(any(op::gather)), through_gather),
    element_rule(at(any(op::pick)), through_pick),
    element_rule(the(op::cast, x) < m, decide_position), element_rule(where(one, x, y), x),
    element_rule(where(zero, x, y), y), element_rule(at(any({op::iota, op::size})), counted),
    element_rule(the(op::lookup, x + the(op::cast, y)), split_lookup),
    // A masked load is already zero where its mask is false.
    element_rule(where(z, the(op::load, x, z), zero),
                 [](index_graph& g, const match& found) { return g[found.root].b; }));

}  // namespace notation
}  // namespace ingot::detail
