// The layers that multiply or look up, with PyTorch's field names and layouts.
#pragma once

#include <ingot/function/walk.hpp>
#include <ingot/nn/element.hpp>
#include <ingot/ops/convolve.hpp>
#include <ingot/ops/network.hpp>
#include <ingot/ops/volume.hpp>

namespace ingot {
namespace detail {

struct absent {};

template <bool Present, class T, i64 Size>
using bias_if = std::conditional_t<Present, tensor<T, Size>, absent>;

struct linear_options {
  bool bias = true;
};

struct conv1d_layer_options {
  i64 stride = 1;
  pair_option padding = 0;
  i64 dilation = 1, groups = 1;
  bool bias = true;
};

struct conv2d_layer_options {
  pair_option stride = 1;
  padding_option padding = 0;
  pair_option dilation = 1;
  i64 groups = 1;
  bool bias = true;
};

struct conv3d_layer_options {
  triple_option stride = 1;
  volume_padding_option padding = 0;
  triple_option dilation = 1;
  i64 groups = 1;
  bool bias = true;
};

struct conv_transpose1d_layer_options {
  i64 stride = 1;
  pair_option padding = 0;
  i64 dilation = 1, groups = 1, output_padding = 0;
  bool bias = true;
};

struct conv_transpose2d_layer_options {
  pair_option stride = 1;
  padding_option padding = 0;
  pair_option dilation = 1;
  i64 groups = 1;
  pair_option output_padding = 0;
  bool bias = true;
};

struct prelu_options {
  double init = 0.25;
};

template <class T, i64 Size>
INGOT_DETAIL_TAGGED constexpr tensor<T, Size> all_of_value(double value) {
  tensor<T, Size> result;
  result = static_cast<T>(value);
  return result;
}

template <i64 In, i64 Out, i64 Groups>
constexpr i64 inputs_per_group() {
  constexpr bool divides = Groups > 0 && In % Groups == 0 && Out % Groups == 0;
  static_assert(divides, "ingot::nn: groups must divide a convolution's channels, in and out");
  return divides ? In / Groups : In;
}

struct embedding_op {
  template <class Table, class Ids>
  constexpr auto operator()(const Table& table, const Ids& ids) const {
    if constexpr (!are_indices<Ids>()) {
      return mistake{};
    } else {
      constexpr extent channels = extents_in<Table>.axis[1];
      const auto each_channel = repeat_axis<rank_of<Ids>, channels.size>(unsqueeze<-1>(ids));
      return primitive<form::reshape, dtype_of<Table>, shape_of<decltype(each_channel)>>(
          index_select<0>(table, flatten(ids)), each_channel);
    }
  }
};

}  // namespace detail

namespace nn {

/// y = x * transpose(weight) + bias, over the last axis.
template <std::int64_t In, std::int64_t Out,
          detail::linear_options Options = detail::linear_options{},
          detail::layer_element T = float>
struct linear {
  tensor<T, Out, In> weight;
  detail::bias_if<Options.bias, T, Out> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias) return ingot::linear(std::forward<X>(x), weight, bias);
    else return ingot::linear(std::forward<X>(x), weight);
  }
};

/// A convolution of [batch, In, length].
template <std::int64_t In, std::int64_t Out, std::int64_t Kernel,
          detail::conv1d_layer_options Options = detail::conv1d_layer_options{},
          detail::layer_element T = float>
struct conv1d {
  tensor<T, Out, detail::inputs_per_group<In, Out, Options.groups>(), Kernel> weight;
  detail::bias_if<Options.bias, T, Out> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias) return ingot::conv1d<how>(std::forward<X>(x), weight, bias);
    else return ingot::conv1d<how>(std::forward<X>(x), weight);
  }

 private:
  static constexpr detail::conv1d_options how{Options.stride, Options.padding, Options.dilation,
                                              Options.groups};
};

/// A convolution of [batch, In, height, width]. The kernel is `3` or `{3, 1}`.
template <std::int64_t In, std::int64_t Out, detail::pair_option Kernel,
          detail::conv2d_layer_options Options = detail::conv2d_layer_options{},
          detail::layer_element T = float>
struct conv2d {
  tensor<T, Out, detail::inputs_per_group<In, Out, Options.groups>(), Kernel.first, Kernel.second>
      weight;
  detail::bias_if<Options.bias, T, Out> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias) return ingot::conv2d<how>(std::forward<X>(x), weight, bias);
    else return ingot::conv2d<how>(std::forward<X>(x), weight);
  }

 private:
  static constexpr detail::conv2d_options how{Options.stride, Options.padding, Options.dilation,
                                              Options.groups};
};

/// A convolution of [batch, In, depth, height, width]. The kernel is `3` or `{1, 3, 3}`.
template <std::int64_t In, std::int64_t Out, detail::triple_option Kernel,
          detail::conv3d_layer_options Options = detail::conv3d_layer_options{},
          detail::layer_element T = float>
struct conv3d {
  tensor<T, Out, detail::inputs_per_group<In, Out, Options.groups>(), Kernel.depth,
         Kernel.plane.first, Kernel.plane.second>
      weight;
  detail::bias_if<Options.bias, T, Out> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias) return ingot::conv3d<how>(std::forward<X>(x), weight, bias);
    else return ingot::conv3d<how>(std::forward<X>(x), weight);
  }

 private:
  static constexpr detail::conv3d_options how{Options.stride, Options.padding, Options.dilation,
                                              Options.groups};
};

/// A transposed convolution of [batch, In, length].
template <std::int64_t In, std::int64_t Out, std::int64_t Kernel,
          detail::conv_transpose1d_layer_options Options = detail::conv_transpose1d_layer_options{},
          detail::layer_element T = float>
struct conv_transpose1d {
  tensor<T, In, detail::inputs_per_group<Out, In, Options.groups>(), Kernel> weight;
  detail::bias_if<Options.bias, T, Out> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias)
      return ingot::conv_transpose1d<how>(std::forward<X>(x), weight, bias);
    else return ingot::conv_transpose1d<how>(std::forward<X>(x), weight);
  }

 private:
  static constexpr detail::conv_transpose1d_options how{
      Options.stride, Options.padding, Options.dilation, Options.groups, Options.output_padding};
};

/// A transposed convolution of [batch, In, height, width]. The kernel is `3` or `{3, 1}`.
template <std::int64_t In, std::int64_t Out, detail::pair_option Kernel,
          detail::conv_transpose2d_layer_options Options = detail::conv_transpose2d_layer_options{},
          detail::layer_element T = float>
struct conv_transpose2d {
  tensor<T, In, detail::inputs_per_group<Out, In, Options.groups>(), Kernel.first, Kernel.second>
      weight;
  detail::bias_if<Options.bias, T, Out> bias;

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    if constexpr (Options.bias)
      return ingot::conv_transpose2d<how>(std::forward<X>(x), weight, bias);
    else return ingot::conv_transpose2d<how>(std::forward<X>(x), weight);
  }

 private:
  static constexpr detail::conv_transpose2d_options how{
      Options.stride, Options.padding, Options.dilation, Options.groups, Options.output_padding};
};

/// Replaces each index, in a tensor of any shape, by its row of the weight.
template <std::int64_t Count, std::int64_t Channels, detail::layer_element T = float>
struct embedding {
  tensor<T, Count, Channels> weight;

  template <expression Ids>
  INGOT_DETAIL_TAGGED constexpr auto operator()(Ids&& ids) const {
    return detail::lift<detail::embedding_op>(weight, std::forward<Ids>(ids));
  }
};

/// A leaky ReLU that learns its slope: one, or one for each channel of [batch, Slopes, ...].
template <std::int64_t Slopes = 1, detail::prelu_options Options = detail::prelu_options{},
          detail::layer_element T = float>
struct prelu {
  tensor<T, Slopes> weight = detail::all_of_value<T, Slopes>(Options.init);

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::prelu(std::forward<X>(x), weight);
  }
};

}  // namespace nn
}  // namespace ingot
