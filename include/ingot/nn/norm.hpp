// The layers that normalise.
#pragma once

#include <ingot/nn/buffer.hpp>
#include <ingot/nn/layers.hpp>
#include <ingot/ops/channel_norm.hpp>
#include <ingot/ops/counter.hpp>
#include <ingot/ops/network.hpp>
#include <ingot/ops/read.hpp>

namespace ingot {
namespace detail {

struct training_t {};

struct layer_norm_options {
  double eps = 1e-5;
};

struct rms_norm_options {
  double eps = 0x1p-23;  ///< The machine epsilon of float, as in PyTorch.
};

struct batch_norm_options {
  double eps = 1e-5, momentum = 0.1;
};

struct group_norm_options {
  double eps = 1e-5;
  bool affine = true;
};

struct instance_norm_options {
  double eps = 1e-5;
  bool affine = false;
};

template <bool Present, class T, i64 Size>
INGOT_DETAIL_TAGGED constexpr bias_if<Present, T, Size> ones_if() {
  if constexpr (Present) return all_of_value<T, Size>(1);
  else return {};
}

struct rms_norm_formula {
  template <class X, class Weight>
  constexpr auto operator()(const X& x, const auto& eps, const Weight& weight) const {
    constexpr bool fits = layer_norm_shapes<shape_of<X>, shape_of<Weight>>(1);
    static_assert(fits,
                  "ingot::nn::rms_norm: the input's last axis must have the layer's channels");
    if constexpr (!fits) {
      return mistake{};
    } else {
      constexpr i64 last = i64{1} << (rank_of<X> - 1);
      const auto factor = shrinking_factor_op<last>{}(x);
      const auto shrunk = x * factor;
      return shrunk * inverse_spread_op{}(plain_mean_op<last>{}(shrunk * shrunk), eps, factor) *
             weight;
    }
  }
};

/// A batch norm works along all the axes but this one.
template <class X>
inline constexpr i64 all_but_channels = ((i64{1} << rank_of<X>)-1) & ~i64{2};

template <class X, i64 Channels, bool Training>
constexpr bool batch_norm_takes() {
  constexpr bool fits = rank_of<X> >= 2 && extents_in<X>.axis[1].is(Channels);
  constexpr extent values = product(with_axis(extents_in<X>, 1, 1), 0, rank_of<X>);
  constexpr bool enough = !fits || !Training || !(values.is(0) || values.is(1));
  static_assert(fits || is_mistake<X>,
                "ingot::nn::batch_norm: the input must be [batch, channels, ...]");
  static_assert(enough, "ingot::nn::batch_norm: training needs more than one value per channel");
  return fits && enough;
}

/// Moves a running statistic toward a batch's. `Correction` makes a variance unbiased.
template <int Correction>
struct running_average_op {
  template <class Old, class X>
  constexpr auto operator()(const Old& old, const auto& batch, const auto& momentum,
                            const X& x) const {
    using wide = element_t<widened(element_type_of<Old>)>;
    const auto count = cast<wide>(count_along<all_but_channels<X>>(x));
    auto value = let(cast<wide>(flatten(detach(batch))));
    if constexpr (!shape_facts<shape_of<X>>::fixed)
      value = value + primitive<form::check, int, shape<>, 1, static_cast<i64>(check_kind::batch)>(
                          cast<int>(count < 2));
    if constexpr (Correction > 0) value = value * (count / (count - Correction));
    return (1 - momentum) * in_full_precision(old) + momentum * value;
  }
};

/// With fixed statistics it is one multiply-add, whose factors `freeze` works out once.
struct batch_norm_formula {
  template <class X>
  constexpr auto operator()(const X& x, const auto& centre, const auto& variance, const auto& eps,
                            const auto& weight, const auto& bias) const {
    const auto scale = weight * rsqrt(in_full_precision(variance) + eps);
    return x * along_channels<X>(scale) + along_channels<X>(bias - centre * scale);
  }
};

/// Scales and shifts a batch that was centred on its own mean, and converts it to `T`.
template <class T>
struct trained_batch_norm_op {
  template <class X>
  constexpr auto operator()(const X& centred, const auto& inverse_spread, const auto& weight,
                            const auto& bias) const {
    return cast<T>(centred * (along_channels<X>(weight) * inverse_spread) +
                   along_channels<X>(bias));
  }
};

}  // namespace detail

namespace nn {

/// As the last argument of a layer, asks for its behaviour in training.
inline constexpr detail::training_t training{};

/// Normalises the last axis, then scales and shifts it.
template <std::int64_t Channels, detail::layer_norm_options Options = detail::layer_norm_options{},
          detail::layer_element T = float>
struct layer_norm {
  tensor<T, Channels> weight = detail::all_of_value<T, Channels>(1);
  tensor<T, Channels> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::layer_norm(std::forward<X>(x), weight, bias, Options.eps);
  }
};

/// Divides the last axis by its root mean square, then scales it.
template <std::int64_t Channels, detail::rms_norm_options Options = detail::rms_norm_options{},
          detail::layer_element T = float>
struct rms_norm {
  tensor<T, Channels> weight = detail::all_of_value<T, Channels>(1);

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return detail::lift<detail::real_op<detail::rms_norm_formula>>(std::forward<X>(x),
                                                                   double{Options.eps}, weight);
  }
};

/// Normalises groups of channels in each sample of [batch, Channels, ...].
template <std::int64_t Groups, std::int64_t Channels,
          detail::group_norm_options Options = detail::group_norm_options{},
          detail::layer_element T = float>
struct group_norm {
  detail::bias_if<Options.affine, T, Channels> weight =
      detail::ones_if<Options.affine, T, Channels>();
  detail::bias_if<Options.affine, T, Channels> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.affine)
      return ingot::group_norm<Groups>(std::forward<X>(x), weight, bias, Options.eps);
    else return ingot::group_norm<Groups>(std::forward<X>(x), Options.eps);
  }
};

/// Normalises each channel in each sample of [batch, Channels, ...]. It keeps no running
/// statistics.
template <std::int64_t Channels,
          detail::instance_norm_options Options = detail::instance_norm_options{},
          detail::layer_element T = float>
struct instance_norm {
  detail::bias_if<Options.affine, T, Channels> weight =
      detail::ones_if<Options.affine, T, Channels>();
  detail::bias_if<Options.affine, T, Channels> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.affine)
      return ingot::instance_norm(std::forward<X>(x), weight, bias, Options.eps);
    else return ingot::instance_norm(std::forward<X>(x), Options.eps);
  }
};

/// Normalises each channel of [batch, Channels, ...], then scales and shifts it.
template <std::int64_t Channels, detail::batch_norm_options Options = detail::batch_norm_options{},
          detail::layer_element T = float>
struct batch_norm {
  tensor<T, Channels> weight = detail::all_of_value<T, Channels>(1);
  tensor<T, Channels> bias;
  buffer<T, Channels> running_mean;
  buffer<T, Channels> running_var = detail::all_of_value<T, Channels>(1);
  buffer<std::int64_t> num_batches_tracked;

  /// Uses the running statistics.
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (!detail::batch_norm_takes<X, Channels, false>()) return detail::mistake{};
    else
      return detail::lift<detail::real_op<detail::batch_norm_formula>>(
          std::forward<X>(x), running_mean, running_var, double{Options.eps}, weight, bias);
  }

  /// Uses the batch's statistics, and updates the running ones.
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x, detail::training_t) {
    using namespace detail;
    if constexpr (!batch_norm_takes<X, Channels, true>()) {
      return mistake{};
    } else {
      using Result = element_t<real_type_of<X>>;
      const auto input = let(cast<element_t<widened(dtype_v<Result>)>>(std::forward<X>(x)));
      const auto of = moments_of<all_but_channels<X>>(input);
      const double momentum = Options.momentum;
      running_mean = lift<running_average_op<0>>(
          running_mean, (of.rough_mean + of.error_of_mean) / of.factor, momentum, input);
      running_var = lift<running_average_op<1>>(running_var, of.variance / of.factor / of.factor,
                                                momentum, input);
      increment(num_batches_tracked);
      return lift<trained_batch_norm_op<Result>>(
          of.centred, lift<inverse_spread_op>(of.variance, double{Options.eps}, of.factor), weight,
          bias);
    }
  }

  template <expression X>
  constexpr auto operator()(X&&, detail::training_t) const {
    static_assert(detail::is_mistake<X>,
                  "ingot::nn::batch_norm: training updates the running statistics, so the layer "
                  "cannot be const");
    return detail::mistake{};
  }
};

}  // namespace nn
}  // namespace ingot
