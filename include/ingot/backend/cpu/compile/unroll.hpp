// Unrolls short axes: a value of shape [N, 3] becomes three parts of shape [N].
//
// Indices along those axes are then constants, so slices, joins, masks and sums over them turn into
// plain wiring and arithmetic, and the scheduler fuses the parts like any other values. A value in
// memory is read through `pick`s, and written by a `join`. With no long axis the parts are single
// numbers, and the result is straight-line code.
#pragma once

#include <ingot/backend/cpu/compile/known_parts.hpp>
#include <ingot/backend/cpu/compile/short_axes.hpp>
#include <ingot/graph/call.hpp>

namespace ingot::detail {

class unroller {
  graph old_;
  graph& g_;
  list<unrolled_axes> axes_;
  list<int> first_part_;  ///< For each old node with unrolled axes, its place in `parts_`.
  list<int> parts_;
  list<int> whole_;  ///< For each old node, the new one with its shape; 0 until there is one.

  constexpr int typed(op code, dtype element, const tuple& shape, i64 value) {
    return g_.add({code, make_type(element, g_.tuples.intern(shape)), 0, 0, 0, value});
  }

  constexpr int moved(op code, int a, const tuple& shape, i64 value = 0) {
    if (g_[a].op == op::constant && code != op::pad)
      return typed(op::constant, g_.element(a), shape, g_[a].value);
    return g_.derive(code, a, shape, value);
  }

  constexpr int reshaped(int a, const tuple& shape) {
    if (g_.shape(a) == shape) return a;
    if (g_[a].op == op::reshape) return reshaped(g_[a].a, shape);
    return moved(op::reshape, a, shape);
  }

  constexpr int whole(int id) {
    if (!id || whole_.data[id]) return whole_.data[id];
    const list<int> parts(parts_.data + first_part_[id],
                          static_cast<int>(part_count(old_.shape(id), axes_[id].split)));
    return whole_[id] = g_.add(
               {op::join, old_[id].type, link_operands(g_, parts, false), 0, 0, axes_[id].split});
  }

  /// The part of an old node at `indices`, whichever axes that node is split along.
  constexpr int part(int id, tuple indices) {
    if (!id) return 0;
    const tuple shape = old_.shape(id);
    const i64 proper = proper_axes(shape), wanted = picked_axes(indices) & proper,
              own = axes_.data[id].split;
    int source = 0;
    if (own && !(own & ~wanted)) {
      source = parts_.data[first_part_.data[id] + part_number(shape, own, indices)];
      if (own == wanted) return source;
      indices = without_axes(indices, own | ~proper);
    } else {
      source = whole(id);
      if (!wanted) return reshaped(source, part_shape(shape, 0));
      for (int i = 0; i < shape.size; ++i)
        if (!(wanted >> i & 1)) indices.at[i] = every_index;
    }
    return moved(op::pick, source, part_shape(shape, wanted), g_.tuples.intern(indices));
  }

  /// The number of an axis among those that are not `gone`.
  static constexpr i64 renumbered(i64 axis, i64 gone) {
    return std::popcount(static_cast<u64>(~gone & ((i64{1} << axis) - 1)));
  }

  constexpr int permuted_part(int id, const tuple& indices, const tuple& shape) {
    const tuple order = old_.attribute(id), below = in_order(indices, inverse_of(order));
    const i64 gone = picked_axes(below) | ~proper_axes(old_.shape(old_[id].a));
    tuple rest{};
    bool in_place = true;
    for (int i = 0; i < order.size; ++i) {
      if (gone >> order.at[i] & 1) continue;
      in_place = in_place && renumbered(order.at[i], gone) == rest.size;
      rest.push(renumbered(order.at[i], gone));
    }
    const int source = part(old_[id].a, below);
    return in_place ? source : moved(op::permute, source, shape, g_.tuples.intern(rest));
  }

  /// For a slice or a pad.
  constexpr int restrided_part(int id, tuple indices, const tuple& shape) {
    const node n = old_[id];
    const tuple to = old_.shape(id), from = old_.shape(n.a);
    strided_part how = old_.part(id);
    const i64 gone = (picked_axes(indices) | ~proper_axes(to)) & ~(i64{1} << how.axis);
    if (how.sheared && (gone >> how.other_axis & 1)) {
      const i64 shift = g_.sizes.times(how.slope, greater(indices.at[how.other_axis], 0));
      how = {how.axis, g_.sizes.plus(how.start, shift), how.step, 0, 0, false};
    }

    i64& index = indices.at[how.axis];
    if (to.at[how.axis] == 1 && (axes_[n.a].wanted >> how.axis & 1) && !how.sheared &&
        is_static(how.start))
      index = 0;
    if (index == every_index) {
      const int source = reshaped(part(n.a, indices), without_axes(from, gone));
      how.axis = renumbered(how.axis, gone), how.other_axis = renumbered(how.other_axis, gone);
      return reshaped(moved(n.op, source, without_axes(to, gone), g_.tuples.intern(how.packed())),
                      shape);
    }
    const i64 distance = index - how.start;
    index = n.op == op::slice ? how.start + how.step * index : distance / how.step;
    const bool inside =
        index >= 0 && index < from.at[how.axis] && (n.op == op::slice || distance % how.step == 0);
    return inside ? part(n.a, indices) : typed(op::constant, old_.element(id), shape, 0);
  }

  /// Spells out the unrolled axes of a reduction, and leaves the others to a loop.
  constexpr int reduced_part(int id, tuple indices, const tuple& shape) {
    const node n = old_[id];
    const tuple from = old_.shape(n.a);
    const i64 spelled = n.value & axes_[n.a].wanted,
              looped = n.value & ~spelled & proper_axes(from);
    const i64 terms = part_count(from, spelled),
              gone = picked_axes(indices) | spelled | ~proper_axes(from);
    const bool adds_floats = n.op == op::reduce_sum && is_float(old_.element(id));
    const bool fuses = spelled && adds_floats && factors_of(old_, id);
    const op combiner = combiner_of(n.op);

    int total = 0, chain = 0;
    // As in a loop, a sum of negative zeros is a positive one.
    const bool is_sparse = adds_floats && has_structural_zeros(old_, n.a);
    if (spelled && adds_floats && (fuses || !looped) && !is_sparse)
      chain = typed(op::constant, old_.element(id), without_axes(from, gone), 0);
    for (i64 t = 0; t < terms; ++t) {
      const tuple own = part_at(from, spelled, t);
      for (int i = 0; i < from.size; ++i)
        if (spelled >> i & 1) indices.at[i] = own.at[i];
      const int term = part(n.a, indices);
      const node product = g_[term];
      const auto combined = [&](int a, int b) {
        return is_sparse ? pointwise_part(g_, {op::add, product.type, a, b, 0, drops_zeros})
                         : g_.make(combiner, a, b);
      };
      chain = !chain ? term
              : fuses && product.op == op::multiply && !(is_sparse && is_zero(g_, chain))
                  ? g_.make(op::multiply_add, product.a, product.b, chain)
                  : combined(term, chain);
      if ((t + 1) % tuning::short_axes::longest_chain == 0 || t + 1 == terms)
        total = total ? combined(chain, total) : chain, chain = 0;
    }
    i64 rest = 0;
    for (int i = 0; i < from.size; ++i) rest |= (looped >> i & 1) << renumbered(i, gone);
    return reshaped(reduce(g_, n.op, total, rest), shape);
  }

  /// For a node that is not split itself.
  constexpr bool reads_parts(int id) const {
    const node n = old_[id];
    const unrolled_axes source = axes_[n.a];
    if (is_reduction(n.op)) return source.split || (source.wanted & n.value);
    return n.op == op::slice && (source.split || (source.wanted >> old_.part(id).axis & 1));
  }

  constexpr int make_part(int id, i64 number) {
    const node n = old_[id];
    const tuple to = old_.shape(id), indices = part_at(to, axes_.data[id].split, number);
    if (is_pointwise(n.op)) {
      const int a = part(n.a, indices), b = part(n.b, indices), c = part(n.c, indices);
      return pointwise_part(
          g_, {n.op, make_type(element_of(n.type), g_.shape_id(a)), a, b, c, n.value});
    }
    const tuple shape = part_shape(to, axes_.data[id].split), from = old_.shape(n.a);
    const i64 gone = axes_.data[id].split | ~proper_axes(to);
    switch (n.op) {
      case op::iota:
        if (!(gone >> n.value & 1))
          return typed(op::iota, old_.element(id), shape, renumbered(n.value, gone));
        return typed(
            op::constant, old_.element(id), shape,
            cast_constant(greater(indices.at[n.value], 0), dtype::int64, old_.element(id)));
      case op::reshape:
        return reshaped(part(n.a, part_at(from, axes_below(old_, n, axes_[id].split), number)),
                        shape);
      case op::expand: {
        int source = part(n.a, indices);
        const tuple aligned = without_axes(from, gone);
        if (aligned == shape) return source;
        // The lanes would take the same interleaved data apart again for each repeat.
        if (g_[source].op == op::pick && aligned.at[aligned.size - 1] != 1)
          source = g_.make(op::contiguous, source);
        return moved(op::expand, reshaped(source, aligned), shape);
      }
      case op::permute:
        return permuted_part(id, indices, shape);
      case op::slice:
      case op::pad:
        return restrided_part(id, indices, shape);
      default:
        return reduced_part(id, indices, shape);
    }
  }

 public:
  constexpr unroller(graph& g, list<unrolled_axes> axes)
      : g_(g), axes_(std::move(axes)), first_part_(g.size()), whole_(g.size()) {
    // Into a new table, so that the parts stand where their value stood.
    old_.nodes = std::move(g.nodes), old_.tuples.items = g.tuples.items.borrow();
    old_.tuples.items.own();
    g.nodes = {}, g.nodes.items.push({});
    for (int id = 1; id < old_.size(); ++id) {
      const node n = old_[id];
      if (axes_.data[id].split) {
        first_part_[id] = parts_.size;
        for (i64 i = 0, count = part_count(old_.shape(id), axes_[id].split); i < count; ++i)
          parts_.push(make_part(id, i));
      } else if (axes_.data[n.a].wanted && reads_parts(id)) {
        whole_[id] = reshaped(make_part(id, 0), old_.shape(id));
      } else {
        const int a = whole(n.a), b = whole(n.b);
        const bool has_buffer = n.op == op::contiguous && g[underlying(g, a)].op == op::join;
        whole_.data[id] = has_buffer            ? a
                          : n.op == op::reshape ? reshaped(a, old_.shape(id))
                                                : g.add({n.op, n.type, a, b, whole(n.c), n.value});
      }
    }
    list<int> outputs;
    for (const int output : g.outputs) outputs.push(whole_[output]);
    g.outputs = std::move(outputs), g.unrolled = true;
    compact(g);
  }
};

constexpr bool has_short_axes(const graph& g) { return choose_short_axes(g).size > 0; }

constexpr void unroll_short_axes(graph& g) {
  if (list<unrolled_axes> axes = choose_short_axes(g); axes.size > 0)
    const unroller pass(g, std::move(axes));
}

}  // namespace ingot::detail
