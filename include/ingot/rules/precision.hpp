// Applies a snapshot's precision, as nodes that narrow each weight, store it and widen it again.
//
// This comes before differentiation, so that a backward pass reads the same rounded weights. The
// products stay sums of floats; a backend may notice that their factors are scaled integers.
#pragma once

#include <ingot/rules/find_weights.hpp>

namespace ingot::detail {

/// The elements that share a scale, which spans `axes` or a part of one axis. With a scale for each
/// output SmolLM2's perplexity rises by over 1%, and shorter groups slow the integer microkernels.
constexpr i64 group_size(const tuple& shape, i64 axes) {
  const i64 whole = part_count(shape, axes);
  if (!std::has_single_bit(static_cast<u64>(axes)) || shape.size == max_rank) return whole;
  return whole % 128 == 0 ? 128 : whole % 64 == 0 ? 64 : whole;
}

/// `shape` with one axis, a bit of `axes`, cut into pieces that lie along the next.
constexpr tuple split_axis(const tuple& shape, i64 axes, i64 piece) {
  tuple result{};
  for (int i = 0; i < shape.size; ++i)
    if (axes >> i & 1) result.push(shape.at[i] / piece), result.push(piece);
    else result.push(shape.at[i]);
  return result;
}

/// For each four weights along an axis that `most_in_four_weights` speaks of, the larger of its
/// sums.
constexpr int sums_of_fours(graph& g, int weights, i64 axes) {
  const int eights = reshape_to(g, weights, split_axis(g.shape(weights), axes, 8));
  const int axis = std::countr_zero(static_cast<u64>(axes)) + 1;
  int sum = 0, sizes = 0;
  for (const i64 first : {0, 1, 4, 5}) {
    const int term = restride(g, op::slice, eights, axis, {first, 2, 2});
    sum = sum ? g.make(op::add, sum, term) : term;
    sizes = sizes ? g.make(op::add, sizes, g.make(op::abs, term)) : g.make(op::abs, term);
  }
  return g.make(op::multiply, g.make(op::add, sizes, g.make(op::abs, sum)), g.number(0.5, sum));
}

/// A value with each group along one more axis, or along `axes` as they were.
struct grouped {
  int value;
  i64 axes;

  /// `each` has one element for each group.
  constexpr int repeated(graph& g, int each) const {
    return broadcast_to(g, each, g.shape_id(value));
  }

  /// Stores `x` in bytes, `steps` of which make `reach`. Returns those as floats, and their scales.
  constexpr std::pair<int, int> stored(graph& g, int x, int reach, double steps) const {
    const int count = g.number(steps, reach), least = g.number(0x1p-120, reach);
    const int factor = g.make(op::divide, count, g.make(op::maximum, reach, least));
    const int integers = g.make(op::round, g.make(op::multiply, x, repeated(g, factor)));
    const int bytes = g.make(op::contiguous, g.cast(integers, dtype::int8));
    const int widened = g.cast(bytes, dtype::float32);
    return {widened, repeated(g, g.make(op::contiguous, g.make(op::divide, reach, count)))};
  }
};

constexpr grouped in_groups(graph& g, int x, i64 axes) {
  const tuple shape = g.shape(x);
  const i64 size = group_size(shape, axes);
  if (size == part_count(shape, axes)) return {x, axes};
  return {reshape_to(g, x, split_axis(shape, axes, size)), 2 * axes};
}

/// The nearest multiples of a scale for each group.
constexpr int weights_through_int8(graph& g, int x, const rounded_operand& how) {
  const grouped all = in_groups(g, x, how.axes);
  const tuple shape = g.shape(x);
  const bool leaves_room =
      how.meets_integers && group_size(shape, how.axes) % 64 == 0 && shape.size < max_rank;
  int sizes = g.make(op::abs, all.value);
  if (leaves_room) {
    tuple fours = g.shape(all.value);
    fours.at[std::countr_zero(static_cast<u64>(all.axes))] /= 4;
    sizes = reshape_to(g, sums_of_fours(g, x, how.axes), fours);
  }
  // Each of the four may be rounded up by a half.
  const auto [integers, scales] =
      all.stored(g, all.value, reduce(g, op::reduce_max, sizes, all.axes),
                 leaves_room ? most_in_four_weights - 2 : 127);
  return reshape_to(g, g.make(op::multiply, integers, scales), shape);
}

/// The same around the middle of each group's range. An activation's outliers mostly have one sign,
/// so that takes two thirds off MiniLM's error. In a group with a NaN or an infinity, none is
/// finite.
constexpr int rows_through_int8(graph& g, int x, i64 axes) {
  const grouped all = in_groups(g, x, axes);
  const int high = reduce(g, op::reduce_max, all.value, all.axes);
  const int low = reduce(g, op::reduce_min, all.value, all.axes);
  const int half_of = g.number(0.5, high);
  const int middle =
      g.make(op::add, g.make(op::multiply, high, half_of), g.make(op::multiply, low, half_of));
  const int reach =
      g.make(op::maximum, g.make(op::subtract, high, middle), g.make(op::subtract, middle, low));
  const auto [integers, scales] =
      all.stored(g, g.make(op::subtract, all.value, all.repeated(g, middle)), reach, 127);
  const int offsets = all.repeated(g, g.make(op::contiguous, middle));
  return reshape_to(g, g.make(op::multiply_add, integers, scales, offsets), g.shape(x));
}

/// `x` in float, after rounding.
constexpr int rounded_value(graph& g, int x, const rounded_operand& how) {
  const dtype narrow = element_for(how.to);
  if (how.is_activation) return rows_through_int8(g, g.cast(x, dtype::float32), how.axes);
  if (narrow == dtype::int8) return weights_through_int8(g, g.cast(x, dtype::float32), how);
  return g.cast(g.make(op::contiguous, g.cast(x, narrow)), dtype::float32);
}

/// `x`, behind a check that all of it is finite after rounding.
constexpr int checked_to_fit(graph& g, int x, precision to) {
  const int size = g.make(op::abs, g.cast(x, dtype::float32));
  const int peak = reshape_to(g, reduce(g, op::reduce_max, size, proper_axes(g.shape(x))), {});
  const int limit = g.number(convert<float>(overflow_of(to)), peak);
  const int fits = g.make(op::less, peak, limit);
  const int one = size_node(g, 1), fault = g.make(op::where, fits, size_node(g, 0), one);
  const int checked = g.derive(op::check, g.make(op::contiguous, fault), {},
                               g.tuples.intern({2, {1, static_cast<i64>(check_kind::weight)}}));
  return g.make(op::where, broadcast_to(g, g.make(op::less, checked, one), g.shape_id(x)), x,
                g.number(0, x));
}

/// The operand `id` of `how.user`, with `rounded` in place of `how.value`, and the gradient that it
/// had. `now` has the nodes that stand for the old ones.
constexpr int with_rounding(graph& g, int id, const rounded_operand& how, int rounded,
                            const int* now) {
  const node n = g[id];
  if (n.op == op::expand && id != how.value)
    return broadcast_to(g, with_rounding(g, n.a, how, rounded, now), shape_id_of(n.type));
  const auto moved = [&](auto& self, int at) -> int {
    const node step = g[at];
    if (at == how.value) return rounded;
    if (!is_movement(step.op)) return self(self, step.a);
    const int type = make_type(dtype::float32, shape_id_of(step.type));
    return g.add({step.op, type, self(self, step.a), 0, 0, step.value});
  };
  return g.make(op::graft, g.cast(moved(moved, id), element_of(n.type)), now[id]);
}

constexpr void apply_precision(graph& g) {
  if (!has_precision(g)) return;
  const weight_search search(g);
  list<int> renamed(g.size()), outputs;
  int* const now = renamed.data;
  const rounded_operand* next = search.found.begin();
  for (int id = 1; id < renamed.size; ++id) {
    const node old = g[id];
    node n{old.op, old.type, now[old.a], now[old.b], now[old.c], old.value};
    if (n.op == op::call) n.value = callee_number(g, search.callee_of(id));
    for (; next != search.found.end() && next->user == id; ++next) {
      int value = now[next->value];
      if (!next->is_activation && search.is_computed(next->value))
        value = checked_to_fit(g, value, next->to);
      value = rounded_value(g, value, *next);
      if (n.op == op::gather) {
        n.a = with_rounding(g, old.a, *next, value, now);
        continue;
      }
      const node terms = g[old.a];
      node changed = g[n.a];
      const bool is_first = search.is_live(terms.a) == next->is_activation;
      (is_first ? changed.a : changed.b) =
          with_rounding(g, is_first ? terms.a : terms.b, *next, value, now);
      n.a = g.add(changed);
    }
    now[id] = g.add(n);
  }
  for (const int output : g.outputs) outputs.push(now[output]);
  g.outputs = std::move(outputs);
  g.ports.own();
  for (port& p : g.ports) p.rounds_to = precision::full;
  compact(g);
}

}  // namespace ingot::detail
