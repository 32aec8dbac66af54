// Layers, with PyTorch's field names and layouts.
#pragma once

#include <ingot/function/walk.hpp>
#include <ingot/ops/contract.hpp>
#include <ingot/ops/network.hpp>

namespace ingot {
namespace detail {

struct absent {};

struct linear_options {
  bool bias = true;
};

}  // namespace detail

namespace nn {

/// y = x * transpose(weight) + bias, over the last axis.
template <std::int64_t In, std::int64_t Out,
          detail::linear_options Options = detail::linear_options{}>
struct linear {
  tensor<float, Out, In> weight;
  std::conditional_t<Options.bias, tensor<float, Out>, detail::absent> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias) return ingot::linear(std::forward<X>(x), weight, bias);
    else return ingot::linear(std::forward<X>(x), weight);
  }
};

/// Normalises the last axis, then scales and shifts it.
template <std::int64_t Channels>
struct layer_norm {
  tensor<float, Channels> weight = unit();
  tensor<float, Channels> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::layer_norm(std::forward<X>(x), weight, bias);
  }

 private:
  INGOT_DETAIL_TAGGED static constexpr tensor<float, Channels> unit() {
    tensor<float, Channels> result;
    result = 1;
    return result;
  }
};

}  // namespace nn
}  // namespace ingot
