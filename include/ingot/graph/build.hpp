// Adds tensor nodes to a graph, working out their shapes.
#pragma once

#include <ingot/graph/graph.hpp>

#include <limits>

namespace ingot::detail {

/// The `value` of a constant after a cast.
constexpr i64 cast_constant(i64 value, dtype from, dtype to) {
  const auto as = [&]<class T>(T) {
    const T x = is_float(from) ? convert<T>(std::bit_cast<double>(value)) : convert<T>(value);
    return is_float(to) ? std::bit_cast<i64>(convert<double>(x)) : convert<i64>(x);
  };
  switch (to) {
    case dtype::boolean:
      return as(false);
    case dtype::uint8:
      return as(std::uint8_t{});
    case dtype::int8:
      return as(std::int8_t{});
    case dtype::int16:
      return as(std::int16_t{});
    case dtype::int32:
      return as(std::int32_t{});
    case dtype::float16:
      return as(half{});
    case dtype::bfloat:
      return as(bfloat16{});
    case dtype::float32:
      return as(0.F);
    case dtype::float64:
      return as(0.0);
    default:
      return as(i64{});
  }
}

constexpr int add_input(graph& g, dtype element, const extents& declared, bool strided = false,
                        bool frozen = false, precision rounds_to = precision::full) {
  tuple shape{}, strides{};
  for (int i = 0; i < declared.rank; ++i) {
    const extent& e = declared.axis[i];
    shape.push(e.is_fixed() ? e.size : g.sizes.variable(e));
    if (strided) strides.push(g.sizes.variable("a stride", interval::all()));
  }
  const int type = make_type(element, g.tuples.intern(shape));
  g.ports.push({type, g.tuples.intern(strides), frozen, 0, false, rounds_to});
  return g.add({op::input, type, 0, 0, 0, g.inputs++});
}

constexpr void add_result(graph& g, int value) {
  const int type = g[value].type;
  g.outputs.push(g.add({op::store, type, value, 0, 0, g.ports.push({type, 0, false, 0, false})}));
}

/// A size as an int64 in each element.
constexpr int size_node(graph& g, i64 size, int shape = 0) {
  return g.add(
      {is_static(size) ? op::constant : op::size, make_type(dtype::int64, shape), 0, 0, 0, size});
}

constexpr int reshape_to(graph& g, int a, const tuple& shape) {
  return g.shape(a) == shape ? a : g.derive(op::reshape, a, shape);
}

/// Aligns the last axes, repeats those of size 1, and requires the run-time sizes to agree.
constexpr int broadcast_to(graph& g, int a, int shape_id) {
  const node source = g[a];
  if (shape_id_of(source.type) == shape_id) return a;
  const int type = make_type(element_of(source.type), shape_id);
  if (source.op == op::constant) return g.add({op::constant, type, 0, 0, 0, source.value});

  const tuple from = g.shape(a), to = g.tuples.items[shape_id];
  tuple aligned = to;
  for (int i = 0, j = from.size - to.size; i < to.size; ++i, ++j) {
    if (j < 0 || from.at[j] == 1) aligned.at[i] = 1;
    else if (from.at[j] != to.at[i]) g.require(requirement::kind::same_size, to.at[i], from.at[j]);
  }
  a = reshape_to(g, a, aligned);
  return aligned == to ? a : g.add({op::expand, type, a, 0, 0, 0});
}

/// `a` as a value of exactly this type.
constexpr int conform(graph& g, int a, int type) {
  if (const node source = g[a]; source.op == op::constant)
    return g.add({op::constant, type, 0, 0, 0,
                  cast_constant(source.value, element_of(source.type), element_of(type))});
  return broadcast_to(g, g.cast(a, element_of(type)), shape_id_of(type));
}

constexpr void add_update(graph& g, int input, int value) {
  const int type = g.ports[input].type;
  g.outputs.push(g.add({op::store, type, conform(g, value, type), 0, 0, input}));
}

/// The shape that two operands broadcast to.
constexpr int common_shape(graph& g, int first, int second) {
  if (first == second || second == 0) return first;
  if (first == 0) return second;
  const tuple a = g.tuples.items[first], b = g.tuples.items[second];
  tuple result = a.size < b.size ? b : a;
  for (int i = 1; i <= a.size && i <= b.size; ++i) {
    const i64 x = a.at[a.size - i], y = b.at[b.size - i];
    result.at[result.size - i] = x == 1 ? y : y == 1 ? x : lesser(x, y);
  }
  return g.tuples.intern(result);
}

constexpr tuple reduced_shape(tuple shape, i64 axes) {
  for (int i = 0; i < shape.size; ++i)
    if (axes >> i & 1) shape.at[i] = 1;
  return shape;
}

/// A bit for each axis on which two shapes of one rank differ.
constexpr i64 differing_axes(const tuple& a, const tuple& b) {
  i64 axes = 0;
  for (int i = 0; i < a.size; ++i) axes |= i64{a.at[i] != b.at[i]} << i;
  return axes;
}

constexpr int reduce(graph& g, op code, int a, i64 axes) {
  const tuple from = g.shape(a), to = reduced_shape(from, axes);
  axes = differing_axes(from, to);
  return axes ? g.derive(code, a, to, axes) : a;
}

constexpr tuple in_order(const tuple& values, const tuple& order) {
  tuple result{};
  for (int i = 0; i < order.size; ++i) result.push(values.at[order.at[i]]);
  return result;
}

constexpr tuple inverse_of(const tuple& order) {
  tuple back = order;
  for (int i = 0; i < order.size; ++i) back.at[order.at[i]] = i;
  return back;
}

constexpr int permute(graph& g, int a, const tuple& order) {
  return g.derive(op::permute, a, in_order(g.shape(a), order), g.tuples.intern(order));
}

/// The elements of an axis that a slice takes, or that a pad fills.
struct progression {
  i64 start, step, length;
};

/// How far a progression moves with each step along another axis.
struct shear {
  i64 axis, slope;
};

/// `code` is `slice` or `pad`; `length` is that of the result.
constexpr int restride(graph& g, op code, int a, i64 axis, progression along, shear by = {}) {
  tuple shape = g.shape(a);
  const strided_part how{axis,    along.start, along.step,
                         by.axis, by.slope,    by.slope != 0 && shape.at[by.axis] != 1};
  shape.at[axis] = along.length;
  return g.derive(code, a, shape, g.tuples.intern(how.packed()));
}

/// `a` with the sizes of `like` on every axis but one, or but none for -1. A longer fixed axis
/// loses its end.
constexpr int agree_except(graph& g, int a, int like, i64 axis) {
  tuple shape = g.shape(like);
  if (axis >= 0) shape.at[axis] = g.shape(a).at[axis];
  for (int i = 0; i < shape.size; ++i)
    if (const i64 have = g.shape(a).at[i]; is_static(have) && have > shape.at[i])
      a = restride(g, op::slice, a, i, {0, 1, shape.at[i]});
  return broadcast_to(g, a, g.tuples.intern(shape));
}

constexpr int gather(graph& g, int a, int ids, i64 axis) {
  return g.derive(op::gather, agree_except(g, a, ids, axis), g.shape(ids), axis,
                  g.cast(ids, dtype::int64));
}

/// An op that works on whole buffers. Narrow floats are summed in float.
constexpr int opaque(graph& g, op code, i64 axis, int a, int ids = 0, int values = 0) {
  const dtype element = g.element(a);
  const dtype working = code != op::scatter && is_float(element) ? widened(element) : element;
  const auto buffer = [&](int id, dtype type) {
    return id ? g.make(op::contiguous, g.cast(id, type)) : 0;
  };
  const int base = buffer(a, working), positions = buffer(ids, dtype::int64);
  return g.cast(g.add({code, g[base].type, base, positions, buffer(values, working), axis}),
                element);
}

/// The axes of `y` and then those of `x`, with the wider of their element types.
constexpr int type_of_jacobian(graph& g, int y, int x) {
  tuple shape = g.shape(y);
  for (int i = 0; i < g.shape(x).size; ++i) shape.push(g.shape(x).at[i]);
  return make_type(promoted(g.element(y), g.element(x)), g.tuples.intern(shape));
}

/// Stands for an omitted start or stop.
inline constexpr i64 open_end = std::numeric_limits<i64>::min();

/// Python's rules for `[start:stop:step]` on an axis of size `n`.
constexpr progression python_slice(size_table& s, i64 n, i64 start, i64 stop, i64 step) {
  // A backward slice is worked out on the gaps just after its ends, which also lie in [0, n].
  const i64 shift = step < 0;
  const auto place = [&](i64 end, i64 if_open) {
    if (end == open_end) return if_open;
    end = interval::clamp(end);
    return end < 0 ? s.most(s.plus(n, end + shift), 0) : s.least(n, end + shift);
  };
  const i64 from = place(start, shift ? n : 0), to = place(stop, shift ? 0 : n);
  const i64 distance = s.most(shift ? s.minus(from, to) : s.minus(to, from), 0);
  const i64 stride = shift ? -step : step;
  return {s.plus(from, -shift), step, s.over(s.plus(distance, stride - 1), stride)};
}

constexpr int iota(graph& g, dtype element, int shape_id, i64 axis) {
  return g.add({op::iota, make_type(element, shape_id), 0, 0, 0, axis});
}

}  // namespace ingot::detail
