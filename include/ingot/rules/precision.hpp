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

/// `x`, of floats, as the nearest multiples of a 127th of their group's largest magnitude. In a
/// group that has a NaN or an infinity, none is finite.
constexpr int through_int8(graph& g, int x, i64 axes) {
  const tuple shape = g.shape(x);
  if (const i64 group = group_size(shape, axes); group < part_count(shape, axes)) {
    tuple grouped{};
    for (int i = 0; i < shape.size; ++i)
      if (axes >> i & 1) grouped.push(shape.at[i] / group), grouped.push(group);
      else grouped.push(shape.at[i]);
    x = reshape_to(g, x, grouped), axes *= 2;
  }
  const auto repeated = [&](int id) { return broadcast_to(g, id, g.shape_id(x)); };
  const int peak = reduce(g, op::reduce_max, g.make(op::abs, x), axes);
  const int steps = g.number(127, peak), least_divisor = g.number(0x1p-120, peak);
  const int factor = g.make(op::divide, steps, g.make(op::maximum, peak, least_divisor));
  const int integers = g.make(op::round, g.make(op::multiply, x, repeated(factor)));
  const int stored = g.make(op::contiguous, g.cast(integers, dtype::int8));
  const int scales = g.make(op::contiguous, g.make(op::divide, peak, steps));
  return reshape_to(g, g.make(op::multiply, g.cast(stored, dtype::float32), repeated(scales)),
                    shape);
}

/// `x` in float, after rounding. A scale spans `axes`.
constexpr int rounded_to(graph& g, int x, i64 axes, precision to) {
  if (element_for(to) == dtype::int8) return through_int8(g, g.cast(x, dtype::float32), axes);
  return g.cast(g.make(op::contiguous, g.cast(x, element_for(to))), dtype::float32);
}

/// `x`, behind a check that all of it is finite after rounding.
constexpr int checked_to_fit(graph& g, int x, precision to) {
  const int size = g.cast(g.make(op::abs, x), dtype::float64);
  const int peak = reshape_to(g, reduce(g, op::reduce_max, size, proper_axes(g.shape(x))), {});
  const int fits = g.make(op::less, peak, g.number(overflow_of(to), peak));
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
      value = rounded_to(g, value, next->axes, next->to);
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
