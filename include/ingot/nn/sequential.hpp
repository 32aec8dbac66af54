// `nn::sequential`: layers that run one after another.
#pragma once

#include <ingot/core/nested.hpp>
#include <ingot/nn/norm.hpp>

#include <tuple>

namespace ingot {
namespace detail {

template <class Layer>
concept layer = std::is_class_v<Layer>;

template <class Layer, class X, class... Mode>
concept takes_mode =
    sizeof...(Mode) > 0 && requires(Layer& layer, const X& x, Mode... mode) { layer(x, mode...); };

template <class X>
inline constexpr bool is_batch_norm = false;
template <i64 Channels, batch_norm_options Options, class T>
inline constexpr bool is_batch_norm<nn::batch_norm<Channels, Options, T>> = true;

template <class X>
inline constexpr bool holds_batch_norm = false;
template <nested X>
inline constexpr bool holds_batch_norm<X> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (is_batch_norm<X> || ... || holds_batch_norm<field_t<X, I>>);
}(field_indices<X>());

template <class Layer, class X, class... Mode>
constexpr bool passes_mode() {
  if constexpr (sizeof...(Mode) > 0 && !takes_mode<Layer, X, Mode...>)
    static_assert(
        !holds_batch_norm<Layer>,
        "ingot::nn::sequential: a layer holds a batch norm but does not take nn::training; "
        "give it an operator()(x, decltype(nn::training))");
  return takes_mode<Layer, X, Mode...>;
}

}  // namespace detail

namespace nn {

/// Its layers are named 0, 1, and so on, and `std::get<I>` gives each.
template <detail::layer... Layer>
struct sequential : detail::tuple_base<Layer...> {
  using detail::tuple_base<Layer...>::tuple_base;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x) const {
    return run<0>(*this, x);
  }

  /// Passes `nn::training` to each layer that takes it.
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x, detail::training_t mode) {
    return run<0>(*this, x, mode);
  }
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x, detail::training_t mode) const {
    return run<0>(*this, x, mode);
  }

 private:
  template <std::size_t I, class X, class... Mode>
  INGOT_DETAIL_TAGGED static constexpr auto run(auto& self, const X& x, Mode... mode) {
    // The layer is asked without its constness, so that a const one cannot fall back to inference.
    if constexpr (I == sizeof...(Layer)) return x;
    else if constexpr (detail::passes_mode<std::tuple_element_t<I, std::tuple<Layer...>>, X,
                                           Mode...>())
      return run<I + 1>(self, std::get<I>(self)(x, mode...), mode...);
    else return run<I + 1>(self, std::get<I>(self)(x), mode...);
  }
};

}  // namespace nn
}  // namespace ingot

template <class... Layer>
struct std::tuple_size<ingot::nn::sequential<Layer...>> : std::tuple_size<std::tuple<Layer...>> {};

template <std::size_t I, class... Layer>
struct std::tuple_element<I, ingot::nn::sequential<Layer...>>
    : std::tuple_element<I, std::tuple<Layer...>> {};
