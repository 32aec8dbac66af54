// Activation functions, written in the public language.
#pragma once

#include <ingot/ops/reduce.hpp>

namespace ingot {
namespace detail {

/// Computes `Formula` in float or double, and returns the type of the first operand if it is a
/// float.
template <class Formula>
struct real_op {
  template <class X, class... Rest>
  constexpr auto operator()(const X& x, const Rest&... rest) const {
    constexpr dtype type = real_type_of<X>;
    return lift<cast_op<element_t<type>>>(
        Formula{}(cast_op<element_t<widened(type)>>{}(x), rest...));
  }
};

/// Never takes exp of a positive number, so neither it nor its gradient overflows.
struct sigmoid_formula {
  constexpr auto operator()(const auto& x) const {
    const auto e = exp(where(x < 0, x, -x));
    return where(x < 0, e, 1) / (1 + e);
  }
};

struct silu_formula {
  constexpr auto operator()(const auto& x) const { return x * sigmoid_formula{}(x); }
};

struct gelu_formula {
  constexpr auto operator()(const auto& x) const {
    return x * 0.5 * (1 + erf(x * 0.7071067811865476));
  }
};

/// (1 + tanh(u)) / 2 is sigmoid(2u), which is cheaper and keeps its accuracy in the negative tail.
struct gelu_tanh_formula {
  constexpr auto operator()(const auto& x) const {
    constexpr double twice_root_two_over_pi = 1.5957691216057308;
    const auto cubic = [&](const auto& square) {
      return x * (square * (0.044715 * twice_root_two_over_pi) + twice_root_two_over_pi);
    };
    // Far from zero the sigmoid is flat, and an infinite square times that slope would be NaN.
    const auto square = x * x;
    return x * sigmoid_formula{}(graft(cubic(square), cubic(where(square < 1e4, square, 1e4))));
  }
};

/// Unlike `clamp`, it passes no gradient at its two corners.
struct hardsigmoid_formula {
  constexpr auto operator()(const auto& x) const {
    const auto line = (x + 3) * (1. / 6);
    return graft(minimum(map<op::relu>(line), 1), where(abs(x) < 3, line, 0));
  }
};

/// The gradient keeps the flat parts out of the product, where an infinity would make it NaN.
struct hardswish_formula {
  constexpr auto operator()(const auto& x) const {
    const auto bend = where(abs(x) < 3, x, 0);
    return graft(x * hardsigmoid_formula{}(x),
                 where(abs(x) < 3, bend * (bend + 3) * (1. / 6), where(x <= -3, 0, x)));
  }
};

/// tanh(log(1 + e)) is (e^2 + 2e) / (e^2 + 2e + 2), so one exp is enough. For a positive x both are
/// divided by e^2, so that nothing overflows.
struct mish_formula {
  constexpr auto operator()(const auto& x) const {
    const auto e = exp(where(x < 0, x, -x));
    const auto top = where(x < 0, e * (e + 2), 1 + 2 * e);
    return x * (top / (top + where(x < 0, 2, 2 * e * e)));
  }
};

struct leaky_relu_formula {
  constexpr auto operator()(const auto& x, const auto& slope) const {
    return where(x > 0, x, x * slope);
  }
};

struct prelu_formula {
  /// The slope's gradient leaves out the positive elements, or an infinite one would make it NaN.
  static constexpr auto with_slope(const auto& x, const auto& slope) {
    return graft(leaky_relu_formula{}(x, slope), where(x > 0, x, where(x > 0, 0, x) * slope));
  }

  template <class X, class W>
  constexpr auto operator()(const X& x, const W& weight) const {
    constexpr extent slopes = extents_in<W>.axis[0];
    constexpr bool shared = rank_of<W> == 0 || (rank_of<W> == 1 && slopes.is(1));
    constexpr bool fits =
        shared || (rank_of<W> == 1 && rank_of<X> > 1 && matches(slopes, extents_in<X>.axis[1]));
    static_assert(fits,
                  "ingot::prelu: the weight must have one element, or one for each channel along "
                  "axis 1 of the input");
    if constexpr (!fits) {
      return mistake{};
    } else if constexpr (shared) {
      return with_slope(x, reshape<>(weight));
    } else {
      constexpr extents after_channels{rank_of<X> - 2, {1, 1, 1, 1, 1, 1}};
      return with_slope(x, regroup<1, 1, after_channels>(weight));
    }
  }
};

// In these two the branch that is not taken gets a harmless input, or its gradient would be 0 *
// inf.

struct elu_formula {
  constexpr auto operator()(const auto& x, const auto& alpha) const {
    // With 0 in place of -1, Intel's OpenCL compiler takes a minimum, and loses the sign of -0.
    return where(x > 0, x, alpha * expm1(where(x > 0, -1, x)));
  }
};

struct softplus_formula {
  constexpr auto operator()(const auto& x, const auto& beta, const auto& threshold) const {
    const auto scaled = x * beta;
    return where(scaled > threshold, x, log1p(exp(where(scaled > threshold, 0, scaled))) / beta);
  }
};

struct selu_formula {
  constexpr auto operator()(const auto& x) const {
    constexpr double alpha = 1.6732632423543772, scale = 1.0507009873554805;
    return scale * elu_formula{}(x, alpha);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// maximum(x, 0), with no gradient at 0.
template <expression X>
constexpr auto relu(X&& x) {
  return detail::map<detail::op::relu>(std::forward<X>(x));
}

/// 1 / (1 + exp(-x)).
template <expression X>
constexpr auto sigmoid(X&& x) {
  return detail::lift<detail::real_op<detail::sigmoid_formula>>(std::forward<X>(x));
}

/// x * sigmoid(x).
template <expression X>
constexpr auto silu(X&& x) {
  return detail::lift<detail::real_op<detail::silu_formula>>(std::forward<X>(x));
}

/// x times the normal distribution's CDF at x.
template <expression X>
constexpr auto gelu(X&& x) {
  return detail::lift<detail::real_op<detail::gelu_formula>>(std::forward<X>(x));
}

/// The approximation of `gelu` by tanh.
template <expression X>
constexpr auto gelu_tanh(X&& x) {
  return detail::lift<detail::real_op<detail::gelu_tanh_formula>>(std::forward<X>(x));
}

/// clamp((x + 3) / 6, 0, 1).
template <expression X>
constexpr auto hardsigmoid(X&& x) {
  return detail::lift<detail::real_op<detail::hardsigmoid_formula>>(std::forward<X>(x));
}

/// x * hardsigmoid(x).
template <expression X>
constexpr auto hardswish(X&& x) {
  return detail::lift<detail::real_op<detail::hardswish_formula>>(std::forward<X>(x));
}

/// x * tanh(softplus(x)).
template <expression X>
constexpr auto mish(X&& x) {
  return detail::lift<detail::real_op<detail::mish_formula>>(std::forward<X>(x));
}

/// 1.0507 * elu(x, 1.6733), which keeps mean 0 and variance 1.
template <expression X>
constexpr auto selu(X&& x) {
  return detail::lift<detail::real_op<detail::selu_formula>>(std::forward<X>(x));
}

/// x where it is positive, and slope * x elsewhere.
template <expression X, detail::op_input Slope = detail::constant_t<0.01>>
constexpr auto leaky_relu(X&& x, Slope&& slope = {}) {
  return detail::lift<detail::real_op<detail::leaky_relu_formula>>(std::forward<X>(x),
                                                                   std::forward<Slope>(slope));
}

/// `leaky_relu` with one slope in `weight`, or one for each channel of [batch, channels, ...].
template <expression X, expression Weight>
constexpr auto prelu(X&& x, Weight&& weight) {
  return detail::lift<detail::real_op<detail::prelu_formula>>(std::forward<X>(x),
                                                              std::forward<Weight>(weight));
}

/// x where it is positive, and alpha * (exp(x) - 1) elsewhere.
template <expression X, detail::op_input Alpha = detail::constant_t<1>>
constexpr auto elu(X&& x, Alpha&& alpha = {}) {
  return detail::lift<detail::real_op<detail::elu_formula>>(std::forward<X>(x),
                                                            std::forward<Alpha>(alpha));
}

/// log(1 + exp(beta * x)) / beta; x itself where beta * x is over the threshold.
template <expression X, detail::op_input Beta = detail::constant_t<1>,
          detail::op_input Threshold = detail::constant_t<20>>
constexpr auto softplus(X&& x, Beta&& beta = {}, Threshold&& threshold = {}) {
  return detail::lift<detail::real_op<detail::softplus_formula>>(
      std::forward<X>(x), std::forward<Beta>(beta), std::forward<Threshold>(threshold));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
