// Computes what a node of a trial means, on the Eigen backend.
//
// A scalar in a kernel becomes a tensor with one axis for each loop, so a single run covers every
// iteration, and its loads become checked gathers.
#pragma once

#include <ingot/graph/validate.hpp>

#include <optional>

#include "rules/checker/trial.hpp"

namespace checker {

/// A copy of part of a trial's graph in which sizes are numbers and inputs are literals.
class meaning {
 public:
  graph out;

  explicit meaning(const trial& t)
      : t_(t),
        g_(t.g),
        size_(t.sizes()),
        grid_(size_(t.loops)),
        tensors_(g_.size()),
        scalars_(g_.size()) {
    for (const unsigned char byte : g_.literals) out.literals.push(byte);
  }

  int tensor(int id) {
    if (id && !tensors_[id]) tensors_[id] = copy_tensor(id);
    return tensors_[id];
  }

  int scalar(int id) {
    if (id && !scalars_[id]) scalars_[id] = copy_scalar(id);
    return scalars_[id];
  }

  /// `value` where the scalar `mask` holds or is 0, and elsewhere the number `otherwise`.
  int masked(int mask, int value, double otherwise) {
    return mask ? out.make(op::where, scalar(mask), value, out.number(otherwise, value)) : value;
  }

 private:
  const trial& t_;
  const graph& g_;
  support::size_values size_;
  tuple grid_;
  std::vector<int> tensors_, scalars_;

  int type(dtype element, const tuple& shape) {
    return make_type(element == dtype::index ? dtype::int64 : element, out.tuples.intern(shape));
  }
  int integer(i64 value, const tuple& shape) {
    return out.add({op::constant, type(dtype::int64, shape), 0, 0, 0, value});
  }
  int counting(i64 axis, const tuple& shape) {
    return iota(out, dtype::int64, out.tuples.intern(shape), axis);
  }
  int plus_times(int sum, int index, i64 factor) {
    return out.make(op::add, sum, out.make(op::multiply, index, integer(factor, out.shape(sum))));
  }

  /// Fails the run where `mask` holds and an index is out of range; elsewhere such an index is 0.
  int checked(int index, i64 limit, int mask = 0) {
    const tuple shape = out.shape(index);
    const int inside = out.make(op::bit_and, out.make(op::less, integer(-1, shape), index),
                                out.make(op::less, index, integer(limit, shape)));
    const int marked = masked(mask, out.make(op::where, inside, index, integer(-1, shape)), 0);
    const tuple how{2, {greater(limit, 1), static_cast<i64>(check_kind::index)}};
    return out.derive(op::check, marked, shape, out.tuples.intern(how));
  }

  /// The elements of `source` at row-major positions. One more lets an empty one be read at 0.
  int read(int source, int positions) {
    const tuple shape = out.shape(positions), line{1, {out.count(shape)}};
    const i64 count = out.count(out.shape(source));
    const int flat =
        restride(out, op::pad, reshape_to(out, source, {1, {count}}), 0, {0, 1, count + 1});
    return reshape_to(out, out.derive(op::gather, flat, line, 0, reshape_to(out, positions, line)),
                      shape);
  }

  int load(i64 buffer, dtype element, int positions, int mask) {
    const trial::memory held = t_.memories.at(buffer);
    const int all =
        out.add({op::literal, type(element, {1, {held.count}}), 0, 0, 0, held.first_byte});
    return read(all, checked(positions, held.count, mask));
  }

  int copy_tensor(int id) {
    node n = g_[id];
    const dtype element = g_.element(id);
    const tuple shape = size_(g_.shape(id));
    if (n.op == op::buffer) {
      const tuple where = g_.attribute(id), strides = size_(g_.tuples.items[where.at[1]]);
      int position = integer(where.at[2], shape);
      for (i64 i = shape.size - 1, dense = 1; i >= 0; dense *= shape.at[i--])
        position = plus_times(position, counting(i, shape), where.at[1] ? strides.at[i] : dense);
      return load(where.at[0], element, position, 0);
    }
    if (n.op == op::pick) {
      int part = tensor(n.a);
      const tuple indices = g_.attribute(id);
      for (int i = 0; i < indices.size; ++i)
        if (indices.at[i] != every_index)
          part = restride(out, op::slice, part, i, {indices.at[i], 1, 1});
      return reshape_to(out, part, shape);
    }
    if (n.op == op::input) n.op = op::literal, n.value = t_.memories.at(n.value).first_byte;
    if (n.op == op::size) n.op = op::constant, n.value = size_(n.value);
    if ((n.op >= op::permute && n.op <= op::pad) || n.op == op::check)
      n.value = out.tuples.intern(size_(g_.attribute(id)));
    n.type = type(element, shape), n.a = tensor(n.a), n.b = tensor(n.b), n.c = tensor(n.c);
    if (n.b && (n.op == op::gather || is_opaque(n.op)))
      n.b = checked(n.b, out.shape(n.a).at[n.value]);
    return out.add(n);
  }

  int copy_scalar(int id) {
    node n = g_[id];
    const dtype element = g_.element(id);
    if (n.op == op::loop) return counting(n.value, grid_);
    if (n.op == op::lookup) return out.cast(scalar(n.a), dtype::int64);
    if (n.op == op::load) return masked(n.b, load(n.value, element, scalar(n.a), n.b), 0);
    if (n.op == op::at && g_[n.a].op == op::splat) return scalar(g_[n.a].a);
    if (n.op == op::at) {
      const tuple indices = g_.attribute(id), shape = size_(g_.shape(n.a));
      if (indices.size != shape.size) fail("an element has the wrong number of indices");
      int position = integer(0, grid_);
      for (int i = 0; i < shape.size; ++i)
        position = plus_times(checked(scalar(static_cast<int>(indices.at[i])), shape.at[i], n.b),
                              position, shape.at[i]);
      // An element that is not wanted may be anything, so no rule may count on a zero.
      return masked(n.b, read(tensor(n.a), position), 1);
    }
    if (n.op == op::constant && element == dtype::index) n.value = size_(n.value);
    n.type = type(element, grid_), n.a = scalar(n.a), n.b = scalar(n.b), n.c = scalar(n.c);
    return out.add(n);
  }
};

/// Integers, or the bits of doubles. Nothing if an index is out of range.
using outcome = std::optional<std::vector<i64>>;

/// Throws if the node is ill typed.
inline outcome run(graph& g, int id) {
  add_result(g, g.cast(id, is_float(g.element(id)) ? dtype::float64 : dtype::int64));
  validate(g);
  std::vector<i64> values(g.count(g.shape(id)));
  const argument result{reinterpret_cast<char*>(values.data()), nullptr, nullptr};
  try {
    support::run_reference(g, nullptr, &result);
  } catch (const ingot::error& e) {
    if (std::strstr(e.what(), "out of range") == nullptr) throw;
    return {};
  }
  return values;
}

inline outcome value_of_tensor(const trial& t, int id) {
  meaning m(t);
  return run(m.out, m.tensor(id));
}

/// In each iteration of the loops where `mask` holds.
inline outcome value_of_scalar(const trial& t, int id, int mask) {
  meaning m(t);
  return run(m.out, m.masked(mask, m.scalar(id), 0));
}

}  // namespace checker
