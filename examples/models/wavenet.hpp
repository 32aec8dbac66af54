// The standard WaveNet of Neural Amp Modeler, with its members in the order of a file's weights.
#pragma once

#include <ingot/ingot.hpp>
#include <tuple>

namespace models {

using namespace ingot;

template <int In, int Out, bool Bias>
using conv1x1 = nn::conv1d<In, Out, 1, {.bias = Bias}>;

template <int Channels, int Dilation>
struct wavenet_layer {
  nn::conv1d<Channels, Channels, 3, {.padding = {2 * Dilation, 0}, .dilation = Dilation}> conv;
  conv1x1<1, Channels, false> mixin;
  conv1x1<Channels, Channels, true> mix;

  constexpr void operator()(auto& x, auto& head, const auto& in) const {
    const auto z = tanh(conv(x) + mixin(in));
    head = head + z;
    x = x + mix(z);
  }
};

template <int Channels, int... Dilation>
using wavenet_layers = std::tuple<wavenet_layer<Channels, Dilation>...>;

template <int In, int Channels, int Out, bool HeadBias>
struct wavenet_array {
  conv1x1<In, Channels, false> rechannel;
  wavenet_layers<Channels, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512> layers;
  conv1x1<Channels, Out, HeadBias> to_head;

  constexpr auto operator()(const auto& below, const auto& head_below, const auto& in) const {
    auto x = let(rechannel(below));
    auto head = let(zeros_like(x) + head_below);
    std::apply([&](const auto&... layer) { (layer(x, head, in), ...); }, layers);
    return std::pair{x, let(to_head(head))};
  }
};

struct wavenet {
  wavenet_array<1, 16, 8, false> first;
  wavenet_array<16, 8, 1, true> second;
  tensor<float> head_scale;

  /// From a signal, [1, time], to another of that shape.
  constexpr auto operator()(const auto& in) const {
    const auto [x, head] = first(in, 0, in);
    return second(x, head, in).second * head_scale;
  }
};

}  // namespace models
