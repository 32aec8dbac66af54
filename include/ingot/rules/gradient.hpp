// The gradient of each primitive op, by PyTorch's conventions at ties and corners.
#pragma once

#include <ingot/graph/fourier.hpp>
#include <ingot/rules/matrix_gradient.hpp>
#include <ingot/rules/notation.hpp>

namespace ingot::detail::notation {

/// Bound before a gradient rule is tried: the node itself, and the gradient with respect to it.
inline constexpr pattern out = pattern::wildcard(5), dout = pattern::wildcard(6);

template <class... Partial>
constexpr pattern partials(const Partial&... each) {
  return the(op::partials, each...);
}

constexpr int only_partial(graph& g, int id) { return g.make(op::partials, id); }

constexpr int undo_cast(graph& g, const match& found) {
  return only_partial(g, g.cast(found[dout], g.element(found[x])));
}

/// A product is several times as fast, and as good if the reciprocal is a normal number.
constexpr int undo_constant_divisor(graph& g, const match& found) {
  const node divisor = g[found[m]];
  const i64 exponent = (divisor.value >> 52 & 0x7ff) - 1023;
  if (exponent < -100 || exponent > 100 || size_of(element_of(divisor.type)) < 4) return 0;
  const i64 reciprocal = cast_constant(std::bit_cast<i64>(1 / std::bit_cast<double>(divisor.value)),
                                       dtype::float64, element_of(divisor.type));
  const int factor = g.add({op::constant, divisor.type, 0, 0, 0, reciprocal});
  const int by_x = g.make(op::multiply, found[dout], factor);
  return g.make(op::partials, by_x, g.make(op::negate, g.make(op::multiply, by_x, found.root)));
}

constexpr int undo_reshape(graph& g, const match& found) {
  return only_partial(g, reshape_to(g, found[dout], g.shape(found[x])));
}

/// Narrow floats are summed in float.
constexpr int sum_of(graph& g, int values, i64 axes) {
  const dtype element = g.element(values);
  return g.cast(reduce(g, op::reduce_sum, g.cast(values, widened(element)), axes), element);
}

constexpr int undo_expand(graph& g, const match& found) {
  return only_partial(
      g, sum_of(g, found[dout], differing_axes(g.shape(found[x]), g.shape(found.root))));
}

constexpr int undo_permute(graph& g, const match& found) {
  const tuple order = g.attribute(found.root);
  tuple inverse = order;
  for (int i = 0; i < order.size; ++i) inverse.at[order.at[i]] = i;
  return only_partial(g, permute(g, found[dout], inverse));
}

/// Slicing and padding are each other's transpose.
constexpr int undo_restride(graph& g, const match& found) {
  const node root = g[found.root];
  return only_partial(g, g.derive(root.op == op::slice ? op::pad : op::slice, found[dout],
                                  g.shape(found[x]), root.value));
}

constexpr int undo_gather(graph& g, const match& found) {
  return only_partial(g, opaque(g, op::scatter_add, g[found.root].value, g.number(0, found[x]),
                                found[y], found[dout]));
}

/// What `scatter` overwrites gets no gradient.
constexpr int undo_scatter(graph& g, const match& found) {
  const node root = g[found.root];
  const int by_base = root.op == op::scatter ? opaque(g, op::scatter, root.value, found[dout],
                                                      root.b, g.number(0, root.c))
                                             : found[dout];
  return g.make(op::partials, by_base, 0, gather(g, found[dout], root.b, root.value));
}

/// A running sum from the other end.
constexpr int undo_cumsum(graph& g, const match& found) {
  const i64 axis = g[found.root].value, size = g.shape(found.root).at[axis];
  const auto reversed = [&](int id) {
    return restride(g, op::slice, id, axis, {g.sizes.plus(size, -1), -1, size});
  };
  return only_partial(g, reversed(opaque(g, op::cumsum, axis, reversed(found[dout]))));
}

constexpr int undo_matrix_op(graph& g, const match& found) {
  return only_partial(g, matrix_gradient(g, found.root)(found[dout]));
}

/// Scales the bins of `samples` samples: by `paired` those that also stand for their mirror image.
constexpr int weigh_bins(graph& g, int bins, i64 samples, double alone, double paired) {
  const int at = iota(g, dtype::int32, g.tuples.intern({1, {2 * bins_for(samples)}}), 0);
  const auto position = [&](i64 i) { return g.add({op::constant, g[at].type, 0, 0, 0, i}); };
  const int is_paired = g.make(op::bit_and, g.make(op::less, position(1), at),
                               g.make(op::less, at, position(samples + samples % 2)));
  const int like = g.cast(at, g.element(bins));
  const int if_paired = g.number(paired, like), if_alone = g.number(alone, like);
  const int weights = g.make(op::where, is_paired, if_paired, if_alone);
  return g.make(op::multiply, bins, broadcast_to(g, weights, g.shape_id(bins)));
}

/// Each transform is the other's transpose, but for a weight on each bin.
constexpr int undo_fourier(graph& g, const match& found) {
  const i64 samples = samples_of(g, found.root);
  const auto size = static_cast<double>(samples);
  if (g[found.root].op == op::rfft) {
    const int weighed = weigh_bins(g, found[dout], samples, size, size / 2);
    return only_partial(g, fourier(g, op::irfft, weighed, samples));
  }
  const int bins = fourier(g, op::rfft, found[dout], samples);
  return only_partial(g, weigh_bins(g, bins, samples, 1 / size, 2 / size));
}

constexpr int undo_graft(graph& g, const match& found) {
  return g.make(op::partials, 0, found[dout]);
}

/// Divides by the larger side first, since x * x + y * y overflows and underflows early.
constexpr int undo_atan2(graph& g, const match& found) {
  const int nothing = g.number(0, found.root), unit = g.number(1, found.root);
  const int longer =
      g.make(op::detach, g.make(op::maximum, g.make(op::abs, found[x]), g.make(op::abs, found[y])));
  const int at_origin = g.make(op::equal, longer, nothing);
  const int zero_or_infinite = g.make(op::equal, g.make(op::add, longer, longer), longer);
  const int scale = g.make(op::where, zero_or_infinite, unit, longer);
  const int u = g.make(op::divide, found[x], scale), v = g.make(op::divide, found[y], scale);
  const int square = g.make(op::add, g.make(op::multiply, u, u), g.make(op::multiply, v, v));
  const int factor =
      g.make(op::divide,
             g.make(op::divide, found[dout], g.make(op::where, at_origin, unit, square)), scale);
  return g.make(op::partials, g.make(op::multiply, factor, v),
                g.make(op::multiply, factor, g.make(op::negate, u)));
}

constexpr int undo_sum(graph& g, const match& found) {
  return only_partial(g, broadcast_to(g, found[dout], g.shape_id(found[x])));
}

/// Elements that tie share the gradient. If the result is NaN, the NaNs do.
constexpr int undo_extreme(graph& g, const match& found) {
  const int source = found[x], full = g.shape_id(source);
  const int is_best = g.make(op::equal, source, broadcast_to(g, found.root, full));
  const dtype element = g.element(source), wide = widened(element);
  const int ties = g.cast(is_best, wide);
  const int one_each =
      g.make(op::where, g.make(op::equal, source, source), ties, g.number(1, ties));
  const int share = g.make(op::divide, g.cast(found[dout], wide),
                           reduce(g, op::reduce_sum, one_each, g[found.root].value));
  return only_partial(
      g, g.cast(g.make(op::multiply, one_each, broadcast_to(g, share, full)), element));
}

/// The product of the other elements, found without dividing by a zero.
constexpr int undo_product(graph& g, const match& found) {
  const int source = found[x], full = g.shape_id(source);
  const i64 axes = g[found.root].value;
  const auto across = [&](op code, int values) {
    return broadcast_to(g, reduce(g, code, values, axes), full);
  };
  const int nothing = g.number(0, source), unit = g.number(1, source);
  const int is_zero = g.make(op::equal, source, nothing);
  const int nonzero = g.make(op::where, is_zero, unit, source);
  // With one other zero the answer is that zero itself, which keeps second derivatives right.
  const auto of_others = [&](int values) {
    return g.make(op::subtract, across(op::reduce_sum, values), values);
  };
  const int other_zeros = of_others(g.cast(is_zero, g.element(source)));
  const int the_zero = of_others(g.make(op::where, is_zero, source, nothing));
  const int factor =
      g.make(op::where, g.make(op::equal, other_zeros, nothing), unit,
             g.make(op::where, g.make(op::equal, other_zeros, unit), the_zero, nothing));
  const int rest = g.make(op::divide, across(op::reduce_prod, nonzero), nonzero);
  return only_partial(g, g.make(op::multiply, broadcast_to(g, found[dout], full),
                                g.make(op::multiply, rest, factor)));
}

/// Needs more terms than a pattern holds. The guards keep 0^0 and 0^y from giving NaN.
constexpr int undo_pow(graph& g, const match& found) {
  const int base = found[x], power = found[y];
  const int nothing = g.number(0, base);
  const int lowered = g.make(op::pow, base, g.make(op::subtract, power, g.number(1, base)));
  const int by_base = g.make(op::where, g.make(op::equal, power, nothing), nothing,
                             g.make(op::multiply, power, lowered));
  const int flat =
      g.make(op::bit_and, g.make(op::equal, base, nothing), g.make(op::less_equal, nothing, power));
  const int by_power =
      g.make(op::where, flat, nothing, g.make(op::multiply, found.root, g.make(op::log, base)));
  return g.make(op::partials, g.make(op::multiply, found[dout], by_base),
                g.make(op::multiply, found[dout], by_power));
}

/// `winner` gets all of the gradient, and half of it on a tie.
constexpr int share_for(graph& g, int gradient, int loser, int winner) {
  const int halved = g.make(op::multiply, gradient, g.number(0.5, gradient));
  return g.make(op::where, g.make(op::less, winner, loser), g.number(0, gradient),
                g.make(op::where, g.make(op::equal, winner, loser), halved, gradient));
}

constexpr int undo_choice(graph& g, const match& found) {
  const int if_x_greater = share_for(g, found[dout], found[y], found[x]);
  const int if_y_greater = share_for(g, found[dout], found[x], found[y]);
  return g[found.root].op == op::maximum ? g.make(op::partials, if_x_greater, if_y_greater)
                                         : g.make(op::partials, if_y_greater, if_x_greater);
}

inline constexpr double ln_2 = 0.6931471805599453, two_over_root_pi = 1.1283791670955126;

// clang-format off
inline constexpr auto gradient_rules = make_table("gradient", (out * dout).slots(),
    rule(-x,                 partials(-dout)),
    rule(x + y,              partials(dout, dout)),
    rule(x - y,              partials(dout, -dout)),
    rule(x * y,              partials(dout * y, dout * x)),
    rule(x / m,              undo_constant_divisor),
    rule(x / y,              partials(dout / y, -(dout * (out / y)))),
    rule(x % y,              partials(dout, -(dout * floor_div(x, y)))),
    rule(where(z, x, y),     partials(dout, where(z, dout, zero), where(z, zero, dout))),
    rule(the(op::abs, x),    partials(where(x < zero, -dout, where(zero < x, dout, zero)))),
    rule(the(op::relu, x),   partials(where(out <= zero, zero, dout))),
    rule(the(op::sqrt, x),   partials(dout / (out + out))),
    rule(the(op::exp, x),    partials(dout * out)),
    rule(the(op::exp2, x),   partials(dout * out * ln_2)),
    rule(the(op::expm1, x),  partials(dout * the(op::exp, x))),
    rule(the(op::log, x),    partials(dout / x)),
    rule(the(op::log2, x),   partials(dout / (x * ln_2))),
    rule(the(op::log1p, x),  partials(dout / (x + one))),
    rule(the(op::sin, x),    partials(dout * the(op::cos, x))),
    rule(the(op::cos, x),    partials(-(dout * the(op::sin, x)))),
    rule(the(op::tanh, x),   partials(dout * (one - out * out))),
    rule(the(op::erf, x),    partials(dout * (the(op::exp, -(x * x)) * two_over_root_pi))),
    rule(the(op::atan2, x, y),                        undo_atan2),
    rule(the(op::pow, x, y),                          undo_pow),
    rule(any({op::maximum, op::minimum}, x, y),       undo_choice),
    rule(any({op::mark, op::contiguous}, x),          partials(dout)),
    rule(the(op::graft, x, y),                        undo_graft),
    rule(the(op::cast, x),                            undo_cast),
    rule(the(op::reshape, x),                         undo_reshape),
    rule(the(op::expand, x),                          undo_expand),
    rule(the(op::permute, x),                         undo_permute),
    rule(any({op::slice, op::pad}, x),                undo_restride),
    rule(the(op::gather, x, y),                       undo_gather),
    rule(any({op::scatter, op::scatter_add}, x, y, z), undo_scatter),
    rule(the(op::cumsum, x),                          undo_cumsum),
    rule(any({op::solve, op::solve_lower, op::solve_upper, op::cholesky, op::det}, x), undo_matrix_op),
    rule(any({op::rfft, op::irfft}, x),               undo_fourier),
    rule(the(op::reduce_sum, x),                      undo_sum),
    rule(the(op::reduce_prod, x),                     undo_product),
    rule(any({op::reduce_max, op::reduce_min}, x),    undo_extreme));
// clang-format on

/// Whether the sweep knows what to do with an op. It goes through calls by itself.
constexpr bool has_gradient_or_says_so(const op_traits& row) {
  const bool computes = is_pointwise(row.code) || is_movement(row.code) || is_reduction(row.code) ||
                        is_opaque(row.code) || is_identity(row.code);
  return !computes ||
         has_no_gradient(row.code) != (gradient_rules.by_root[static_cast<int>(row.code)] != 0);
}
static_assert(
    [] {
      for (const op_traits& row : op_table::rows)
        if (!has_gradient_or_says_so(row)) return false;
      return true;
    }(),
    "each primitive needs either a gradient rule or the flag no_gradient");

}  // namespace ingot::detail::notation
