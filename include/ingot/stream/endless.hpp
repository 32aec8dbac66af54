// What becomes of a graph's sizes, and of what it computes from them, if its signal never ends.
#pragma once

#include <ingot/rules/simplify.hpp>
#include <ingot/stream/timing.hpp>

namespace ingot::detail {

/// The sizes of a graph whose only run-time dim is time, when that is very long.
class endless_sizes {
  struct limit {
    i64 value;
    frame_rate rate;
  };
  list<limit> terms_;

  constexpr limit limit_of(i64 size) const {
    return is_static(size) ? limit{size, {0, 1}} : terms_.data[term_of(size)];
  }

  constexpr limit evaluate(const size_term& t) const {
    using kind = size_term::kind;
    if (t.is == kind::variable) return {length, {1, 1}};
    const limit a = limit_of(t.a), b = limit_of(t.b);
    if (t.is == kind::least) return a.value < b.value ? a : b;
    if (t.is == kind::most) return a.value < b.value ? b : a;
    if (t.is == kind::sum) {
      const i64 frames = a.rate.frames * b.rate.samples + b.rate.frames * a.rate.samples;
      return {a.value + b.value, frame_rate{frames, a.rate.samples}.scaled(1, b.rate.samples)};
    }
    // Only a value with two time axes has such a size, and that is refused.
    if (a.rate.frames != 0 && b.rate.frames != 0) return a;
    if (t.is == kind::quotient)
      return {floored_quotient(a.value, greater(b.value, 1)),
              a.rate.scaled(1, greater(b.value, 1))};
    return {a.value * b.value,
            a.rate.frames != 0 ? a.rate.scaled(b.value, 1) : b.rate.scaled(a.value, 1)};
  }

 public:
  /// Beyond any offset in a model, with room to be multiplied by the size of a frame.
  static constexpr i64 length = i64{1} << 34;
  static constexpr int no_axis = -1, several_axes = -2;

  constexpr explicit endless_sizes(const size_table& sizes) {
    for (const size_term& t : sizes.terms) terms_.push(evaluate(t));
  }

  constexpr bool grows(i64 size) const { return limit_of(size).rate.frames != 0; }
  constexpr frame_rate rate(i64 size) const { return limit_of(size).rate; }
  /// For a size that does not grow, the number that it comes to.
  constexpr i64 settled(i64 size) const { return limit_of(size).value; }

  constexpr tuple settled(tuple sizes) const {
    for (int i = 0; i < sizes.size; ++i)
      if (sizes.at[i] >= first_symbol) sizes.at[i] = settled(sizes.at[i]);
    return sizes;
  }

  constexpr int time_axis(const tuple& shape) const {
    int found = no_axis;
    for (int i = 0; i < shape.size; ++i)
      if (shape.at[i] >= first_symbol && grows(shape.at[i]))
        found = found == no_axis ? i : several_axes;
    return found;
  }

  /// The elements of the axes from `first` to `end`, none of which is time.
  constexpr i64 count(const tuple& shape, int first, int end) const {
    i64 product = 1;
    for (int i = first; i < end; ++i) product *= settled(shape.at[i]);
    return product;
  }
};

constexpr int count_dims(const graph& g) {
  int dims = 0;
  for (const size_term& t : g.sizes.terms) dims += t.is == size_term::kind::variable;
  return dims;
}

/// How fast a node's largest value grows with the signal, if it is a `leaf` times a whole number,
/// give or take a constant. Otherwise 0.
constexpr frame_rate growth_of(const graph& g, int id, op leaf) {
  const node n = g[id];
  if (n.op == leaf)
    return endless_sizes(g.sizes).rate(leaf == op::size ? n.value : g.shape(id).at[n.value]);
  const bool by_constant = g[n.b].op == op::constant;
  if (n.op == op::multiply && by_constant && !is_float(g.element(id)))
    return growth_of(g, n.a, leaf).scaled(g[n.b].value, 1);
  const bool offsets = (n.op == op::add || n.op == op::subtract) && by_constant;
  const bool passes = offsets || n.op == op::cast || n.op == op::expand || n.op == op::reshape;
  return passes ? growth_of(g, n.a, leaf) : frame_rate{0, 1};
}

namespace notation {

/// Every position lies before the end, which removes what is joined on there, and the short last
/// windows of a pool.
constexpr int before_the_end(graph& g, const match& found) {
  const frame_rate end = growth_of(g, found[y], op::size);
  if (end.frames <= 0 || growth_of(g, found[x], op::iota) != end) return 0;
  return g[found.root].op == op::minimum ? found[x] : g.number(1, found.root);
}

/// Splits each pad that both spreads frames out and has taps in two, since a stage can do either.
constexpr int spread_then_shear(graph& g, const match& found) {
  const node pad = g[found.root];
  const strided_part how = g.part(found.root);
  const i64 length = g.shape(found.root).at[how.axis];
  if (!how.sheared || how.step == 1 || is_static(length)) return 0;
  const int spread = restride(g, op::pad, pad.a, how.axis, {0, how.step, length});
  return restride(g, op::pad, spread, how.axis, {how.start, 1, length},
                  {how.other_axis, how.slope});
}

inline constexpr auto endless_rules =
    joined(simplify_rules, rules("stream", rule(any({op::less, op::minimum}, x, y), before_the_end),
                                 rule(the(op::pad, x), spread_then_shear)));

}  // namespace notation

/// For a graph with no calls and no gradients left.
constexpr void rewrite_for_stream(graph& g) { rewrite_outputs(g, notation::endless_rules); }

}  // namespace ingot::detail
