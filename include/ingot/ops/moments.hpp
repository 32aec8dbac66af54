// The mean and the spread by which norms divide, at any magnitude and for nearly constant data.
#pragma once

#include <ingot/ops/read.hpp>

namespace ingot::detail {

/// Given a sum of squares, which may have overflowed: a power of two that brings the elements to
/// where neither their squares, nor the gradient of a root of those, leave the type's range. It is
/// 1 for all but huge elements.
template <class X>
constexpr auto shrinking_factor(const X& squares) {
  constexpr bool wide = std::same_as<dtype_of<X>, double>;
  constexpr double large = wide ? 0x1p512 : 0x1p64, huge = wide ? 0x1p1023 : 0x1p127;
  const auto if_large = lift<full_like_op>(squares, wide ? 0x1p-384 : 0x1p-48);
  return where(squares < large, 1, where(squares < huge, if_large, wide ? 0x1p-704 : 0x1p-88));
}

template <i64 Axes>
struct shrinking_factor_op {
  constexpr auto operator()(const auto& x) const {
    return shrinking_factor(reduce_axes<op::reduce_sum, Axes>(x * x));
  }
};

template <i64 Axes>
struct rough_mean_op {
  constexpr auto operator()(const auto& x, const auto& factor) const {
    return detach(averaging::over<Axes>(x) * factor);
  }
};

/// For terms that have been shrunk.
template <i64 Axes>
struct plain_mean_op {
  constexpr auto operator()(const auto& x) const {
    return reduce_axes<op::reduce_sum, Axes>(x) / count_along<Axes>(x);
  }
};

/// 1 / sqrt(mean square + eps), in the units of elements that were multiplied by `factor`. In those
/// `eps` may underflow, so where it stands alone the root is taken first.
struct inverse_spread_op {
  constexpr auto operator()(const auto& squares, const auto& eps, const auto& factor) const {
    const auto unit = where(squares == 0, 1, factor);
    return rsqrt(squares + eps * unit * unit) * (unit / factor);
  }
};

/// Of the elements times `factor`, with the reduced axes kept.
template <class Value, class Centred>
struct moments {
  Value factor, rough_mean, error_of_mean, variance;
  Centred centred;
};

/// Takes two passes over `x`, which is `float` or `double`. The second finds the rounding error of
/// the first one's mean beside the variance, so that equal elements are centred to exactly zero.
template <i64 Axes>
INGOT_DETAIL_TAGGED constexpr auto moments_of(const auto& x) {
  const auto factor = let(lift<shrinking_factor_op<Axes>>(x));
  const auto rough_mean = let(lift<rough_mean_op<Axes>>(x, factor));
  const auto shifted = x * factor - rough_mean;
  const auto error = let(lift<plain_mean_op<Axes>>(shifted));
  const auto variance =
      let(map<op::relu>(lift<plain_mean_op<Axes>>(shifted * shifted) - error * error));
  return moments<bare<decltype(factor)>, decltype(shifted - error)>{factor, rough_mean, error,
                                                                    variance, shifted - error};
}

}  // namespace ingot::detail
