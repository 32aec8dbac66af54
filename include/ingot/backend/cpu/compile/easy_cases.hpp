// Recognises where in a kernel an op on floats can do with fewer instructions.
#pragma once

#include <ingot/graph/sigmoid.hpp>

namespace ingot::detail {

/// Whether a float is a constant other than NaN.
constexpr bool is_plain_number(const graph& g, int id) {
  return g[id].op == op::constant && (g[id].value & INT64_MAX) <= i64{0x7ff} << 52;
}

/// Whether a float is clamped so that it cannot exceed `bound`.
constexpr bool is_at_most(const graph& g, int id, double bound) {
  const node n = g[id];
  if (n.op == op::constant)
    return is_plain_number(g, id) && std::bit_cast<double>(n.value) <= bound;
  if (n.op == op::round || n.op == op::floor) return is_at_most(g, n.a, bound);
  if (n.op == op::minimum) return is_at_most(g, n.b, bound) || is_at_most(g, n.a, bound);
  return n.op == op::maximum && is_at_most(g, n.b, bound) && is_at_most(g, n.a, bound);
}

/// Whether a float goes only into arithmetic, which makes a signalling NaN quiet.
constexpr bool is_only_computed_with(const graph& g, int id) {
  for (int user = id + 1; user < g.size(); ++user) {
    const node& n = g.nodes.items.data[user];
    if (n.a != id && n.b != id && n.c != id) continue;
    if (n.op == op::cast ? !is_only_computed_with(g, user)
                         : n.op == op::negate || !passes_nan(n.op))
      return false;
  }
  return true;
}

/// For a float that is a power of two, such as 32768, the bits of its reciprocal; or 0. A product
/// with that has the bits of the quotient.
constexpr i64 exact_reciprocal(const graph& g, int id) {
  const node n = g[id];
  const i64 exponent = (n.value >> 52 & 0x7ff) - 1023;
  const bool suits = n.op == op::constant && is_float(g.element(id)) &&
                     (n.value & ((i64{1} << 52) - 1)) == 0 && exponent >= -100 && exponent <= 100;
  return suits ? std::bit_cast<i64>(1 / std::bit_cast<double>(n.value)) : 0;
}

/// Whether this is x - max(x).
constexpr bool is_below_maximum(const graph& g, int id) {
  const node n = g[id];
  return n.op == op::subtract && g[n.b].op == op::reduce_max && g[n.b].a == n.a;
}

/// Knows the forms that softmax, the sigmoid and a Gaussian take.
constexpr bool is_never_positive(const graph& g, int id) {
  const node n = g[id], a = g[n.a];
  if (n.op == op::subtract) return is_below_maximum(g, id);
  if (n.op == op::negate) return a.op == op::abs || (a.op == op::multiply && a.a == a.b);
  return is_mirrored(g, id);
}

/// The x of a sigmoid whose `exp` nothing else needs; or 0.
constexpr int under_sigmoid(const graph& g, int id) {
  const int x = argument_of_sigmoid(g, id);
  if (!x) return 0;
  const node above = g[g[id].a];
  int uses = 0;
  for (int user = above.b + 1; user < g.size(); ++user) {
    const node n = g[user];
    for (const int part : {above.b, g[id].a, g[id].b})
      uses += n.a == part || n.b == part || n.c == part;
  }
  return uses == 4 ? x : 0;
}

/// The x of 1 + erf(x), as in `gelu` and the normal distribution; or 0.
constexpr int under_one_plus_erf(const graph& g, int id) {
  const node n = g[id];
  if (n.op != op::add) return 0;
  const int other = g.is_number(n.b, 1) ? n.a : g.is_number(n.a, 1) ? n.b : 0;
  return g[other].op == op::erf ? g[other].a : 0;
}

/// Whether a maximum may skip a NaN. That NaN also reaches sum(exp(x - max(x))), so it may if each
/// output that depends on the maximum is NaN wherever that sum is.
constexpr bool may_skip_nan(const graph& g, int maximum) {
  enum : std::uint8_t { unaffected, differs, holds_nan };
  list<int> states(g.size());
  int* const state = states.data;
  state[maximum] = differs;
  for (int id = maximum + 1; id < g.size(); ++id) {
    const node n = g[id];
    const i64 worst = greater(state[n.a], greater(state[n.b], state[n.c]));
    state[id] = static_cast<int>(passes_nan(n.op) ? worst : lesser(worst, differs));
    if (const int below = g[n.a].a; n.op == op::reduce_sum && g[n.a].op == op::exp &&
                                    g[below].b == maximum && is_below_maximum(g, below))
      state[id] = holds_nan;
  }
  for (const int store : g.outputs)
    if (state[g[store].a] == differs) return false;
  return true;
}

}  // namespace ingot::detail
