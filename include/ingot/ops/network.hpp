// Normalisations and losses, written in the public language.
#pragma once

#include <ingot/ops/activation.hpp>
#include <ingot/ops/index.hpp>
#include <ingot/ops/moments.hpp>

namespace ingot {
namespace detail {

template <bool Log>
struct normalised_exp {
  template <i64 Axes>
  static constexpr auto over(const auto& x) {
    const auto shifted = x - peak<Axes>(x);
    const auto e = exp(shifted);
    const auto total = reduce_axes<op::reduce_sum, Axes>(e);
    if constexpr (Log) return shifted - log(total);
    else return e * (1 / total);
  }
};

template <int Axis>
using softmax_formula = reduction_op<normalised_exp<false>, true, Axis>;
template <int Axis>
using log_softmax_formula = reduction_op<normalised_exp<true>, true, Axis>;

template <class Input, class... Parameter>
constexpr bool layer_norm_shapes(int axes) {
  return axes > 0 && axes <= Input::rank &&
         (matches(spliced(extents_of<Input>, 0, Input::rank - axes, {}), extents_of<Parameter>) &&
          ...);
}

/// Over the last `Count` axes.
template <int Count>
struct layer_norm_formula {
  template <class X, class... Parameter>
  constexpr auto operator()(const X& x, const auto& eps, const Parameter&... parameter) const {
    constexpr bool fits = layer_norm_shapes<shape_of<X>, shape_of<Parameter>...>(Count);
    static_assert(
        fits,
        "ingot::layer_norm: the weight and the bias must have the shape of the input's last axes");
    if constexpr (!fits) {
      return mistake{};
    } else {
      constexpr i64 axes = ((i64{1} << Count) - 1) << (rank_of<X> - Count);
      const auto of = moments_of<axes>(x);
      return scaled(of.centred * inverse_spread_op{}(of.variance, eps, of.factor), parameter...);
    }
  }

  static constexpr auto scaled(const auto& x) { return x; }
  static constexpr auto scaled(const auto& x, const auto& weight, const auto&... bias) {
    return ((x * weight) + ... + bias);
  }
};

struct cross_entropy_formula {
  template <class Logits, class Labels>
  constexpr auto operator()(const Logits& logits, const Labels& labels) const {
    constexpr int classes = rank_of<Logits> > 1;
    constexpr bool fits =
        rank_of<Logits> > 0 &&
        matches(reduced(extents_in<Logits>, 1 << classes, false), extents_in<Labels>);
    static_assert(fits,
                  "ingot::cross_entropy: the labels must have the shape of the logits without "
                  "their class axis");
    if constexpr (!fits || !are_indices<Labels>()) {
      return mistake{};
    } else {
      const auto each_class = positions_along<classes>(logits);
      const auto valid = cast<dtype_of<decltype(each_class)>>(
          checked_against<classes, check_kind::label>(labels, logits));
      const auto chosen =
          where(unsqueeze<classes>(valid) == each_class, log_softmax_formula<classes>{}(logits), 0);
      const auto weight = weight_of_each<(i64{1} << rank_of<Labels>)-1>(labels);
      return sum(sum<classes>(chosen) * weight) /
             (sum(cast<dtype_of<Logits>>(valid >= 0)) * -weight);
    }
  }
};

struct mse_op {
  template <class X, class Target>
  constexpr auto operator()(const X& x, const Target& target) const {
    constexpr dtype common = common_dtype<X, Target>();
    constexpr dtype type = is_float(common) ? common : dtype::float32;
    using wide = cast_op<element_t<widened(type)>>;
    const auto difference = wide{}(x)-wide{}(target);
    // [N, 1] against [N] would compare every prediction with every target.
    static_assert(
        is_mistake<decltype(difference)> ||
            matches(extents_in<decltype(difference)>, extents_in<X>),
        "ingot::mse_loss: the target must have the shape of the prediction, or broadcast to it");
    if constexpr (is_mistake<decltype(difference)>) {
      return mistake{};
    } else {
      constexpr i64 all = (i64{1} << rank_of<decltype(difference)>)-1;
      return cast_op<element_t<type>>{}(drop_axes<all>(mean_square<all>(difference)));
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// exp(x) / sum(exp(x)) along an axis, safe for large inputs.
template <int Axis = -1, expression X>
constexpr auto softmax(X&& x) {
  return detail::lift<detail::real_op<detail::softmax_formula<Axis>>>(std::forward<X>(x));
}

/// log(softmax(x)), without the underflow.
template <int Axis = -1, expression X>
constexpr auto log_softmax(X&& x) {
  return detail::lift<detail::real_op<detail::log_softmax_formula<Axis>>>(std::forward<X>(x));
}

/// Gives the last axis mean 0 and variance 1.
template <expression X>
constexpr auto layer_norm(X&& x, double eps = 1e-5) {
  return detail::lift<detail::real_op<detail::layer_norm_formula<1>>>(std::forward<X>(x), eps);
}

/// Normalises over the axes that the weight has, then scales and shifts.
template <expression X, expression Weight, expression Bias>
constexpr auto layer_norm(X&& x, Weight&& weight, Bias&& bias, double eps = 1e-5) {
  using formula = detail::layer_norm_formula<detail::rank_of<Weight>>;
  return detail::lift<detail::real_op<formula>>(
      std::forward<X>(x), eps, std::forward<Weight>(weight), std::forward<Bias>(bias));
}

/// The mean of -log_softmax at each label. Classes lie along axis 1; a label of -100 is skipped.
template <expression Logits, expression Labels>
constexpr auto cross_entropy(Logits&& logits, Labels&& labels) {
  return detail::lift<detail::real_op<detail::cross_entropy_formula>>(std::forward<Logits>(logits),
                                                                      std::forward<Labels>(labels));
}

/// The mean of the squared differences.
template <expression X, expression Target>
constexpr auto mse_loss(X&& x, Target&& target) {
  return detail::lift<detail::mse_op>(std::forward<X>(x), std::forward<Target>(target));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
