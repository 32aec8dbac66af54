// The norms that take their statistics from one sample's channels, singly or in groups.
#pragma once

#include <ingot/ops/network.hpp>

namespace ingot {
namespace detail {

/// One value for each channel, shaped to broadcast against `X`.
template <class X>
constexpr auto along_channels(const auto& values) {
  return regroup<1, 1, spliced(only_axis(extents_in<X>, -1), 0, 2, {})>(values);
}

template <class Input, class... Parameter>
constexpr bool one_for_each_channel() {
  constexpr bool fits = (matches({1, {extents_of<Input>.axis[1]}}, extents_of<Parameter>) && ...);
  static_assert(fits,
                "ingot: the weight and the bias of a group or instance norm must have one element "
                "for each channel");
  return fits;
}

/// A group becomes a row, which is the form that the CPU keeps channels-last after a convolution.
template <i64 Groups>
struct group_norm_formula {
  template <class X, class... Parameter>
  constexpr auto operator()(const X& x, const auto& eps, const Parameter&... parameter) const {
    constexpr extent channels = extents_in<X>.axis[1];
    constexpr bool splits = rank_of<X> >= 2 && splits_into(channels, Groups);
    static_assert(splits,
                  "ingot::group_norm: the input must be [batch, channels, ...], with a fixed "
                  "number of channels that the groups divide");
    if constexpr (!splits) {
      return mistake{};
    } else if constexpr (!one_for_each_channel<shape_of<X>, shape_of<Parameter>...>()) {
      return mistake{};
    } else {
      using norm = layer_norm_formula<1>;
      constexpr extents group = with_axis(extents_in<X>, 1, per_group(channels, Groups));
      const auto rows =
          regroup<1, rank_of<X>, extents{2, {Groups, product(group, 1, group.rank)}}, 2>(x);
      return norm::scaled(primitive<form::reshape, dtype_of<X>, shape_of<X>>(norm{}(rows, eps), x),
                          along_channels<X>(parameter)...);
    }
  }
};

struct instance_norm_formula {
  template <class X, class... Parameter>
  constexpr auto operator()(const X& x, const auto& eps, const Parameter&... parameter) const {
    static_assert(rank_of<X> >= 3,
                  "ingot::instance_norm: the input must have a batch, channels and at least one "
                  "more axis");
    if constexpr (rank_of<X> < 3) {
      return mistake{};
    } else if constexpr (!one_for_each_channel<shape_of<X>, shape_of<Parameter>...>()) {
      return mistake{};
    } else {
      using norm = layer_norm_formula<rank_of<X> - 2>;
      return norm::scaled(norm{}(x, eps), along_channels<X>(parameter)...);
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Gives mean 0 and variance 1 to each group of channels, in each sample of [batch, channels, ...].
template <std::int64_t Groups, expression X>
constexpr auto group_norm(X&& x, double eps = 1e-5) {
  return detail::lift<detail::real_op<detail::group_norm_formula<Groups>>>(std::forward<X>(x), eps);
}

/// Normalises each group, then scales and shifts each channel.
template <std::int64_t Groups, expression X, expression Weight, expression Bias>
constexpr auto group_norm(X&& x, Weight&& weight, Bias&& bias, double eps = 1e-5) {
  return detail::lift<detail::real_op<detail::group_norm_formula<Groups>>>(
      std::forward<X>(x), eps, std::forward<Weight>(weight), std::forward<Bias>(bias));
}

/// Gives mean 0 and variance 1 to each channel, in each sample of [batch, channels, ...].
template <expression X>
constexpr auto instance_norm(X&& x, double eps = 1e-5) {
  return detail::lift<detail::real_op<detail::instance_norm_formula>>(std::forward<X>(x), eps);
}

/// Normalises each channel, then scales and shifts it.
template <expression X, expression Weight, expression Bias>
constexpr auto instance_norm(X&& x, Weight&& weight, Bias&& bias, double eps = 1e-5) {
  return detail::lift<detail::real_op<detail::instance_norm_formula>>(
      std::forward<X>(x), eps, std::forward<Weight>(weight), std::forward<Bias>(bias));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
