// A short notation for building tensor graphs by hand, in the forms that the front end gives them.
#pragma once

#include <ingot/graph/build.hpp>

#include <initializer_list>

namespace support {

using namespace ingot::detail;

constexpr tuple tuple_of(std::initializer_list<i64> values) {
  tuple result{};
  for (const i64 x : values) result.push(x);
  return result;
}

/// A node of a graph.
struct value {
  graph* g = nullptr;
  int id = 0;

  tuple shape() const { return g->shape(id); }
  int rank() const { return shape().size; }
  dtype element() const { return g->element(id); }
  value with(int other) const { return {g, other}; }
  value filled(double x) const { return with(g->number(x, id)); }
};

struct input_options {
  dtype element = dtype::float64;
  bool strided = false, frozen = false;
};

/// Each run-time size in `shape` is a named variable of the graph.
inline value input(graph& g, const tuple& shape, input_options options = {}) {
  extents declared;
  for (int i = 0; i < shape.size; ++i) {
    extent e = shape.at[i];
    if (!is_static(shape.at[i])) e.name[0] = g.sizes.terms[term_of(shape.at[i])].name[0];
    declared.push(e);
  }
  return {&g, add_input(g, options.element, declared, options.strided, options.frozen)};
}
inline value input(graph& g, std::initializer_list<i64> shape, input_options options = {}) {
  return input(g, tuple_of(shape), options);
}

inline void result(value x) { add_result(*x.g, x.id); }
inline void update(value target, value x) {
  add_update(*x.g, static_cast<int>((*x.g)[target.id].value), x.id);
}

inline value cast(value x, dtype to) { return x.with(x.g->cast(x.id, to)); }
inline value expand(value x, const tuple& shape) {
  return x.with(broadcast_to(*x.g, x.id, x.g->tuples.intern(shape)));
}
inline value reshape(value x, const tuple& shape) { return x.with(reshape_to(*x.g, x.id, shape)); }
inline value permute(value x, const tuple& order) {
  return x.with(ingot::detail::permute(*x.g, x.id, order));
}

inline value apply(op code, value x) { return x.with(x.g->make(code, x.id)); }
inline value apply(op code, value x, value y, value z = {}) {
  graph& g = *x.g;
  const int shape =
      common_shape(g, common_shape(g, g.shape_id(x.id), g.shape_id(y.id)), g.shape_id(z.id));
  const int a = broadcast_to(g, x.id, shape), b = broadcast_to(g, y.id, shape);
  return x.with(g.make(code, a, b, z.id ? broadcast_to(g, z.id, shape) : 0));
}

inline value operator-(value x) { return apply(op::negate, x); }
inline value operator+(value x, value y) { return apply(op::add, x, y); }
inline value operator-(value x, value y) { return apply(op::subtract, x, y); }
inline value operator*(value x, value y) { return apply(op::multiply, x, y); }
inline value operator/(value x, value y) { return apply(op::divide, x, y); }
inline value operator<(value x, value y) { return apply(op::less, x, y); }
inline value operator+(value x, double y) { return x + x.filled(y); }
inline value operator*(value x, double y) { return x * x.filled(y); }
inline value where(value condition, value x, value y) { return apply(op::where, condition, x, y); }

/// `axes` has a bit for each axis; they stay, at size 1.
inline value reduce(op code, value x, i64 axes) {
  return x.with(ingot::detail::reduce(*x.g, code, x.id, axes));
}
inline value sum(value x, i64 axes) { return reduce(op::reduce_sum, x, axes); }
inline value total(value x) { return reshape(sum(x, -1), {}); }

inline value unsqueeze(value x, int axis) {
  tuple shape = x.shape();
  for (int i = shape.size++; i > axis; --i) shape.at[i] = shape.at[i - 1];
  shape.at[axis] = 1;
  return reshape(x, shape);
}

inline value transpose(value x) {
  tuple order{};
  for (int i = 0; i < x.rank(); ++i) order.push(i);
  std::swap(order.at[order.size - 1], order.at[order.size - 2]);
  return permute(x, order);
}

inline value slice(value x, int axis, i64 start, i64 stop, i64 step = 1) {
  const progression along = python_slice(x.g->sizes, x.shape().at[axis], start, stop, step);
  return x.with(restride(*x.g, op::slice, x.id, axis, along));
}

inline value pad(value x, int axis, i64 before, i64 after) {
  const i64 length = x.g->sizes.plus(x.shape().at[axis], before + after);
  return x.with(restride(*x.g, op::pad, x.id, axis, {before, 1, length}));
}

inline value positions(value like, int axis, dtype element = dtype::int64) {
  return like.with(iota(*like.g, element, like.g->shape_id(like.id), axis));
}

/// A size, as int64 in the shape of `like`.
inline value size_like(value like, i64 size) {
  const int type = make_type(dtype::int64, like.g->shape_id(like.id));
  return like.with(like.g->add({is_static(size) ? op::constant : op::size, type, 0, 0, 0, size}));
}

inline value concat(value x, value y, int axis) {
  graph& g = *x.g;
  const i64 first = x.shape().at[axis], length = g.sizes.plus(first, y.shape().at[axis]);
  const value front = x.with(restride(g, op::pad, x.id, axis, {0, 1, length}));
  const value back = x.with(restride(g, op::pad, y.id, axis, {first, 1, length}));
  return where(positions(front, axis) < size_like(front, first), front, back);
}

inline value checked(value ids, i64 limit, check_kind kind = check_kind::index) {
  const int how = ids.g->tuples.intern(tuple_of({limit, static_cast<i64>(kind)}));
  return ids.with(ids.g->derive(op::check, apply(op::contiguous, ids).id, ids.shape(), how));
}

/// `ids` has the rank of `x`, and is repeated along the other axes where it has size 1.
inline value gather(value x, value ids, int axis) {
  tuple shape = x.shape();
  const value valid = cast(checked(ids, shape.at[axis]), dtype::int64);
  shape.at[axis] = ids.shape().at[axis];
  return x.with(x.g->derive(op::gather, x.id, shape, axis, expand(valid, shape).id));
}

/// x times the transpose of `weights`, over the last axis of each.
inline value linear(value x, value weights) {
  const value products = unsqueeze(x, x.rank() - 1) * unsqueeze(weights, weights.rank() - 2);
  tuple shape = products.shape();
  shape.at[--shape.size] = 0;
  return reshape(sum(products, i64{1} << shape.size), shape);
}
inline value matmul(value x, value y) { return linear(x, transpose(y)); }

inline value softmax(value x, i64 axes) {
  const value e = apply(op::exp, x - apply(op::detach, reduce(op::reduce_max, x, axes)));
  const value sums = sum(e, axes);
  return e * (sums.filled(1) / sums);
}

/// `share` is one over the number of elements in a row.
inline value layer_norm(value x, i64 axes, double share) {
  const value centred = x - sum(x, axes) * share;
  const value deviation = apply(op::sqrt, sum(centred * centred, axes) * share + 1e-5);
  return centred * (deviation.filled(1) / deviation);
}

/// `x` as something to differentiate with respect to.
inline value variable(value x) {
  return x.with(x.g->add({op::mark, (*x.g)[x.id].type, x.id, 0, 0, x.g->size()}));
}
inline value grad(value y, value x) {
  return x.with(x.g->add({op::grad, (*x.g)[x.id].type, y.id, x.id, 0, 0}));
}

}  // namespace support
