// Runs a graph on Eigen, one node at a time.
#pragma once

#include <ingot/backend/eigen/contract.hpp>
#include <ingot/backend/eigen/fourier.hpp>
#include <ingot/backend/eigen/loop.hpp>
#include <ingot/backend/eigen/matrix.hpp>
#include <ingot/backend/eigen/pointwise.hpp>
#include <ingot/backend/interface.hpp>

#include <algorithm>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI {
namespace on_eigen {

/// One node of one call, with its operands computed.
struct step {
  const graph& g;
  const i64* sizes;
  const argument* arguments;
  node n;
  const array &a, &b, &c;

  tuple numbers(i64 id) const {
    tuple t = g.tuples.items.data[id];
    for (int i = 0; i < t.size; ++i) t.at[i] = value_of(t.at[i], sizes);
    return t;
  }
  tuple shape() const { return numbers(shape_id_of(n.type)); }
  dtype type() const { return element_of(n.type); }
  dtype type_of(int id) const { return element_of(g.nodes.items.data[id].type); }
  array port_layout() const { return laid_out(shape(), arguments[n.value].strides); }

  /// Rounds or wraps a whole block that was computed in the lanes of `from`.
  array finish(const array& x, dtype from) const {
    return cast_in_place(x.block.data(), x.block.size() / array::lane_bytes, from, type()), x;
  }
};

inline array expanded(array x, const tuple& shape) { return x.shape = shape, x; }

inline array filled(const step& s, i64 bits, dtype from) {
  const array x = zeroed({});
  copy_lane(x.lanes<i64>(), &bits);
  return expanded(s.finish(x, from), s.shape());
}

inline array iota(const step& s) {
  array x = zeroed(reduced_shape(s.shape(), ~(i64{1} << s.n.value)));
  for (i64 i = 0, end = x.count(), *lanes = x.lanes<i64>(); i < end; ++i) lanes[i] = i;
  return expanded(s.finish(x, dtype::int64), s.shape());
}

/// Computes once along an axis where no operand varies.
inline array pointwise(const step& s) {
  const tuple shape = s.shape();
  tuple varying = shape;
  for (int i = 0; i < shape.size; ++i)
    if (!s.a.strides.at[i] && !s.b.strides.at[i] && !s.c.strides.at[i])
      varying.at[i] = shape.at[i] != 0;
  const array out = zeroed(varying), a = packed(expanded(s.a, varying));
  const array b = s.n.b ? packed(expanded(s.b, varying)) : a;
  const array c = s.n.c ? packed(expanded(s.c, varying)) : a;
  const dtype from = s.type_of(s.n.op == op::where ? s.n.b : s.n.a);
  apply(s.n.op, is_float(from),
        {out.block.data(), a.block.data(), b.block.data(), c.block.data(), out.count()});
  return expanded(s.finish(out, from), shape);
}

inline array bitcast(const step& s) {
  const array bytes = zeroed(s.a.shape);
  store(s.type_of(s.n.a), bytes, bytes.block.data(), packed(s.a));
  return load(s.type(), bytes, bytes.block.data());
}

/// Only adding or dropping axes of size 1 is free, which is all that a broadcast needs.
inline array reshape(const step& s) {
  array x = laid_out(s.shape());
  const array row_major = x;
  if (x.count() != s.a.count()) fail("ingot: a reshape changes the number of elements");
  for (int i = 0, j = 0; i < x.shape.size; ++i) {
    if (x.shape.at[i] == 1) continue;
    while (j < s.a.shape.size && s.a.shape.at[j] == 1) ++j;
    if (j == s.a.shape.size || s.a.shape.at[j] != x.shape.at[i])
      return {x.shape, row_major.strides, 0, packed(s.a).block};
    x.strides.at[i] = s.a.strides.at[j++];
  }
  return {x.shape, x.strides, s.a.first, s.a.block};
}

/// The elements of `whole` that a slice with this result takes.
inline array part_of(const array& whole, const tuple& shape, const tuple& attribute) {
  const strided_part how = strided_part::from(attribute);
  array x = expanded(whole, shape);
  if (x.count() == 0) return x;
  const i64 axis = how.axis, start = how.start, other = how.other_axis,
            unit = whole.strides.at[axis];
  const i64 step = shape.at[axis] > 1 ? how.step : 0, slope = shape.at[other] > 1 ? how.slope : 0;
  const i64 along = step * (shape.at[axis] - 1), across = slope * (shape.at[other] - 1);
  if (start + lesser(along, 0) + lesser(across, 0) < 0 ||
      start + greater(along, 0) + greater(across, 0) >= whole.shape.at[axis])
    fail("ingot: a slice leaves its tensor");
  x.first += start * unit, x.strides.at[axis] = step * unit, x.strides.at[other] += slope * unit;
  return x;
}

inline array pad(const step& s) {
  const array out = zeroed(s.shape()), values = packed(s.a);
  i64 *to = out.lanes<i64>(), *from = values.lanes<i64>();
  part_of(out, s.a.shape, s.numbers(s.n.value)).for_each([=](i64 i, i64 at) {
    copy_lane(to + at, from + i);
  });
  return out;
}

/// Calls `visit(i, lane)` with the lane of `whole` that the `i`-th index in `b` names.
inline void for_each_indexed(const step& s, const array& whole, auto visit) {
  const array ids = packed(s.b);
  array rows = expanded(whole, ids.shape);
  const i64 limit = whole.shape.at[s.n.value], unit = std::exchange(rows.strides.at[s.n.value], 0);
  rows.for_each([&, id = ids.lanes<i64>(), lanes = whole.lanes<i64>()](i64 i, i64 at) {
    if (id[i] < 0 || id[i] >= limit) report_out_of_range(check_kind::index, id[i], limit);
    visit(i, lanes + (at + id[i] * unit));
  });
}

inline array gather(const step& s) {
  const array out = zeroed(s.b.shape);
  for_each_indexed(s, s.a, [to = out.lanes<i64>()](i64 i, i64* lane) { copy_lane(to + i, lane); });
  return out;
}

inline array scatter(const step& s) {
  const array out = packed(s.a), values = packed(s.c);
  for_each_indexed(s, out, [&, from = values.lanes<i64>()](i64 i, i64* lane) {
    if (s.n.op == op::scatter) copy_lane(lane, from + i);
    else apply(op::add, is_float(s.type()), {lane, lane, from + i, lane, 1});
  });
  return s.finish(out, s.type());
}

/// A row-major copy of `a` with `axes` outermost, seen through the axes that `a` has.
inline array with_outermost(const array& a, i64 axes) {
  tuple order{}, inverse{a.shape.size, {}};
  for (const i64 wanted : {1, 0})
    for (int i = 0; i < a.shape.size; ++i)
      if ((axes >> i & 1) == wanted) inverse.at[i] = order.size, order.at[order.size++] = i;
  return permuted(packed(permuted(a, order)), inverse);
}

/// The lane for 0, 1 or an infinity. For integers, an infinity is the end of the type's range.
inline i64 identity_for(dtype type, double x) {
  i64 lane = std::bit_cast<i64>(x);
  with_element(type, [&]<class T>(T) {
    using limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>)
      lane = x < 0 ? limits::min() : x > 1 ? limits::max() : x == 1;
  });
  return lane;
}

/// Folds the far half of the rows onto the near half until one is left: a pairwise sum.
inline array reduce(const step& s, op combine, double identity) {
  const bool real = is_float(s.type());
  const array rows = with_outermost(s.a, s.n.value);
  const array out = packed(filled(s, identity_for(s.type(), identity), s.type()));
  const i64 width = out.count();
  i64 *lanes = rows.lanes<i64>(), *result = out.lanes<i64>();
  for (i64 n = width ? rows.count() / width : 0; n > 0; n = n > 1 ? n - n / 2 : 0)
    if (n == 1) apply(combine, real, {result, result, lanes, lanes, width});
    else apply(combine, real, {lanes, lanes, lanes + (n - n / 2) * width, lanes, n / 2 * width});
  return s.finish(out, s.type());
}

inline array cumsum(const step& s) {
  const array out = with_outermost(s.a, i64{1} << s.n.value);
  const i64 count = out.count(), width = count ? count / out.shape.at[s.n.value] : 0;
  for (i64 *lanes = out.lanes<i64>(), *row = lanes + width; row != lanes + count; row += width)
    apply(op::add, is_float(s.type()), {row, row - width, row, row, width});
  return s.finish(out, s.type());
}

inline array argsort(const step& s) {
  const array keys = packed(s.a), out = zeroed(s.shape());
  const i64 length = keys.shape.at[s.n.value], kept = out.shape.at[s.n.value];
  const array positions = zeroed({1, {length}});
  i64* const order = positions.lanes<i64>();
  for (i64 row = 0; row * kept < out.count(); ++row) {
    const i64* const key = keys.lanes<i64>() + row * length;
    for (i64 i = 0; i < length; ++i) order[i] = i;
    std::partial_sort(order, order + kept, order + length,
                      [key](i64 a, i64 b) { return key[a] != key[b] ? key[a] < key[b] : a < b; });
    for (i64 i = 0; i < kept; ++i) out.lanes<i64>()[row * kept + i] = order[i];
  }
  return out;
}

inline array check(const step& s) {
  const range_check how = range_check::from(s.numbers(s.n.value));
  const array values = packed(s.a);
  cast_in_place(values.block.data(), values.count(), s.type(), dtype::int64);
  values.for_each([&, lanes = values.lanes<i64>()](i64 i, i64) {
    if (lanes[i] < 0 || lanes[i] >= how.limit) report_out_of_range(how.kind, lanes[i], how.limit);
  });
  return s.a;
}

/// `value_of_node` gives the operands, which the kernel gets in their own element types.
inline array by_hand(const step& s, auto value_of_node) {
  std::vector<array> buffers{zeroed(s.shape())};
  for (int link = s.n.a; link; link = s.g.nodes.items.data[link].b) {
    const int id = s.g.nodes.items.data[link].a;
    const array& bytes = buffers.emplace_back(zeroed(value_of_node(id).shape));
    store(s.type_of(id), bytes, bytes.block.data(), packed(value_of_node(id)));
  }
  std::vector<argument> views;
  views.reserve(buffers.size());
  for (const array& each : buffers) views.push_back({each.block.data(), each.shape.at, nullptr});
  s.g.callees.data[s.n.value].of->by_hand(views.data());
  return load(s.type(), buffers[0], views[0].data);
}

/// The primitives that are not in the pointwise table.
inline array compute(const step& s) {
  constexpr double infinity = HUGE_VAL;
  const i64 value = s.n.value;
  if (is_on_matrices(s.n.op)) return s.finish(on_each_matrix(s.n.op, s.a), s.type());
  // clang-format off
  switch (s.n.op) {
    case op::input:       return load(s.type(), s.port_layout(), s.arguments[value].data);
    case op::literal:     return load(s.type(), laid_out(s.shape()), s.g.literals.data + value);
    case op::constant:    return filled(s, value, s.type());
    case op::size:        return filled(s, value_of(value, s.sizes), dtype::int64);
    case op::iota:        return iota(s);
    case op::bitcast:     return bitcast(s);
    case op::reshape:     return reshape(s);
    case op::expand:      return expanded(s.a, s.shape());
    case op::permute:     return permuted(s.a, s.numbers(value));
    case op::slice:       return part_of(s.a, s.shape(), s.numbers(value));
    case op::pad:         return pad(s);
    case op::gather:      return gather(s);
    case op::reduce_sum:  return reduce(s, op::add, 0);
    case op::reduce_prod: return reduce(s, op::multiply, 1);
    case op::reduce_max:  return reduce(s, op::maximum, -infinity);
    case op::reduce_min:  return reduce(s, op::minimum, infinity);
    case op::cumsum:      return cumsum(s);
    case op::argsort:     return argsort(s);
    case op::rfft:        return s.finish(rfft(s.a, s.shape()), s.type());
    case op::irfft:       return s.finish(irfft(s.a, s.shape()), s.type());
    case op::scatter:
    case op::scatter_add: return scatter(s);
    case op::check:       return check(s);
    case op::detach:
    case op::graft:
    case op::mark:
    case op::contiguous:
    case op::store:       return s.a;
    default:              return pointwise(s);
  }
  // clang-format on
}

/// Node `id`, with only the operands that its value needs. A sum of products gets the two factors.
inline node as_run(const graph& g, int id) {
  node n = g.nodes.items.data[id];
  if (const factors both = factors_of(g, id)) n.a = both.left, n.b = both.right;
  if (n.op == op::graft) n.b = 0;
  return n;
}

}  // namespace on_eigen

/// Runs a graph that has no `grad` node. `sizes` has the value of each term of its size table, and
/// `arguments` the memory of each port. Nothing is written until every result has been computed,
/// so a failure changes nothing, and results may lie on top of inputs.
inline void run_on_eigen(const on_eigen::outlined& whole, const i64* sizes,
                         const argument* arguments) {
  using namespace on_eigen;
  const graph& g = *whole.g;
  struct entry {
    array value;
    std::vector<array> results;  ///< Of a loop.
    int readers = 0;
  };
  std::vector<entry> storage(static_cast<std::size_t>(g.nodes.items.size));
  entry* const of = storage.data();
  const auto step_for = [&](int id) {
    const node n = as_run(g, id);
    return step{g, sizes, arguments, n, of[n.a].value, of[n.b].value, of[n.c].value};
  };

  for (const int id : g.outputs) ++of[id].readers;
  for (int id = g.nodes.items.size - 1; id > 0; --id)
    if (const node n = as_run(g, id); of[id].readers)
      ++of[n.a].readers, ++of[n.b].readers, ++of[n.c].readers;

  for (int id = 1; id < g.nodes.items.size; ++id) {
    if (!of[id].readers) continue;
    const step s = step_for(id);
    if (s.n.op == op::operand) continue;  // It keeps its operands alive.
    if (s.n.op == op::call) {
      std::vector<array> operands;  // Not by `operands_of`: see outlined.hpp.
      for (int link = s.n.a; link; link = g.nodes.items.data[link].b)
        operands.push_back(of[g.nodes.items.data[link].a].value);
      of[id].results = run_loop(run_on_eigen, *whole.bodies[s.n.value],
                                g.callees.data[s.n.value].loop, sizes, operands);
      continue;
    }
    of[id].value = s.n.op == op::result   ? of[s.n.a].results[static_cast<std::size_t>(s.n.value)]
                   : s.n.op == op::custom ? by_hand(s, [&](int x) { return of[x].value; })
                   : s.n.op == op::reduce_sum && s.n.b
                       ? s.finish(contract(s.a, s.b, s.n.value, is_float(s.type())), s.type())
                       : compute(s);
    for (const int operand : {s.n.a, s.n.b, s.n.c})
      if (--of[operand].readers == 0) of[operand].value = {};
  }

  for (const int id : g.outputs) of[id].value = packed(of[id].value);
  // Updates go first, so that a result which lies on top of an updated input is what remains.
  for (const bool results : {false, true})
    for (const int id : g.outputs)
      if (const step s = step_for(id); (s.n.value >= g.inputs) == results)
        store(s.type(), s.port_layout(), arguments[s.n.value].data, of[id].value);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
