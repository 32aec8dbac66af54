// Random tensors. Each element is a hash of the seed, the number of the draw and its own position,
// so every backend and instruction set gets the same bits.
#pragma once

#include <ingot/ops/counter.hpp>
#include <ingot/ops/index.hpp>
#include <ingot/ops/reduce.hpp>

namespace ingot {

/// The state of a stream of random tensors: `generator rng(seed)`.
struct generator {
  tensor<std::int64_t> seed;
  tensor<std::int64_t> draws = 0;
};

namespace detail {

/// An int64 for each element of `like`: SplitMix64, started from a key for this draw.
template <class Like>
constexpr auto random_bits(const auto& seed, const auto& draws, const Like& like) {
  constexpr auto golden_ratio = static_cast<i64>(0x9e3779b97f4a7c15);
  const auto key = map<op::scramble>(map<op::scramble>(seed + golden_ratio) + draws);
  const auto serial = cast<i64>(positions_along<0>(flatten(like)));
  return primitive<form::reshape, i64, shape_of<Like>>(
      map<op::scramble>(key + serial * golden_ratio), like);
}

/// In [0, 1), with as many digits as `T` has, so that converting to `T` cannot round up to 1.
template <class T>
constexpr auto uniform_from(const auto& bits) {
  constexpr int digits = std::same_as<T, double>  ? 53
                         : std::same_as<T, float> ? 24
                         : std::same_as<T, half>  ? 11
                                                  : 8;
  constexpr i64 steps = i64{1} << digits;
  using integer = std::conditional_t<std::same_as<T, double>, i64, std::int32_t>;
  return cast<element_t<widened(dtype_v<T>)>>(cast<integer>(bits) & (steps - 1)) *
         (1 / static_cast<double>(steps));
}

template <class T, class Shape, bool Normal>
struct random_op {
  constexpr auto operator()(const auto& seed, const auto& draws) const {
    static_assert(is_float(dtype_v<T>), "ingot: rand and randn need a floating-point type");
    using wide = element_t<widened(dtype_v<T>)>;
    const auto bits = random_bits(seed, draws, full_op<i64, Shape>{}(seed));
    if constexpr (Normal)  // Box and Muller's transform.
      return cast<T>(sqrt(-2 * log(1 - uniform_from<wide>(bits))) *
                     cos(6.283185307179586 * uniform_from<wide>(map<op::scramble>(bits))));
    else return cast<T>(uniform_from<T>(bits));
  }
};

struct dropout_op {
  /// For a C++ number, which the caller has checked and worked out the scale of.
  template <class X>
  constexpr auto operator()(const auto& seed, const auto& draws, const X& x, const auto& p,
                            const auto& scale) const {
    static_assert(is_float(element_type_of<X>),
                  "ingot::dropout: the elements must be floating-point");
    using wide = element_t<widened(element_type_of<X>)>;
    const auto kept = uniform_from<wide>(random_bits(seed, draws, x)) >= cast<wide>(p);
    return cast<dtype_of<X>>(cast<wide>(x) * where(kept, cast<wide>(scale), 0));
  }

  template <class X, class P>
  constexpr auto operator()(const auto& seed, const auto& draws, const X& x, const P& given) const {
    static_assert(rank_of<P> == 0,
                  "ingot::dropout: the probability must be a number or have rank 0");
    const auto unchecked = cast<element_t<widened(real_type_of<X>)>>(given);
    const auto invalid = cast<int>(!((unchecked >= 0) & (unchecked <= 1)));
    const auto p =
        unchecked +
        primitive<form::check, int, shape_of<P>, 1, static_cast<i64>(check_kind::probability)>(
            invalid);
    return (*this)(seed, draws, x, p, 1 / (1 - p));
  }
};

inline namespace INGOT_DETAIL_ABI {

/// The op on the generator's present state, which then moves on.
template <class Op, class... X>
constexpr auto draw(generator& rng, X&&... x) {
  auto result = lift<Op>(rng.seed, rng.draws, std::forward<X>(x)...);
  increment(rng.draws);
  return result;
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Uniform in [0, 1).
template <detail::element T, detail::extent... Dims>
constexpr auto rand(generator& rng) {
  static_assert(((Dims.size >= 0) && ...), "ingot: an extent cannot be negative");
  return detail::draw<detail::random_op<T, shape<Dims...>, false>>(rng);
}

/// Normal, with mean 0 and variance 1.
template <detail::element T, detail::extent... Dims>
constexpr auto randn(generator& rng) {
  static_assert(((Dims.size >= 0) && ...), "ingot: an extent cannot be negative");
  return detail::draw<detail::random_op<T, shape<Dims...>, true>>(rng);
}

/// Zeroes each element with probability `p`, and scales the others by 1 / (1 - p).
template <expression X, detail::operand Probability>
constexpr auto dropout(X&& x, Probability&& p, generator& rng) {
  if constexpr (detail::number<Probability>) {
    const auto chance = static_cast<double>(p);
    if (!(chance >= 0 && chance <= 1))
      detail::report_out_of_range(detail::check_kind::probability, 0, 0);
    return detail::draw<detail::dropout_op>(rng, std::forward<X>(x), chance,
                                            chance < 1 ? 1 / (1 - chance) : 0);
  } else {
    return detail::draw<detail::dropout_op>(rng, std::forward<X>(x), std::forward<Probability>(p));
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
