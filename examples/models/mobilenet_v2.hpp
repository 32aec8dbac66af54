// MobileNetV2, with the field names of timm.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

template <int In, int Out>
using pointwise = nn::conv2d<In, Out, 1, {.bias = false}>;

template <int Channels, int Stride>
using depthwise = nn::conv2d<Channels, Channels, 3,
                             {.stride = Stride, .padding = 1, .groups = Channels, .bias = false}>;

inline constexpr nn::relu6 relu6;

struct separable_block {
  depthwise<32, 1> conv_dw;
  nn::batch_norm<32> bn1;
  pointwise<32, 16> conv_pw;
  nn::batch_norm<16> bn2;

  constexpr auto operator()(const auto& x) const { return bn2(conv_pw(relu6(bn1(conv_dw(x))))); }
};

template <int In, int Out = In, int Stride = 1>
struct inverted {
  pointwise<In, 6 * In> conv_pw;
  nn::batch_norm<6 * In> bn1;
  depthwise<6 * In, Stride> conv_dw;
  nn::batch_norm<6 * In> bn2;
  pointwise<6 * In, Out> conv_pwl;
  nn::batch_norm<Out> bn3;

  constexpr auto operator()(const auto& x) const {
    const auto y = bn3(conv_pwl(relu6(bn2(conv_dw(relu6(bn1(conv_pw(x))))))));
    if constexpr (In == Out) return y + x;
    else return y;
  }
};

struct mobilenet_v2 {
  nn::conv2d<3, 32, 3, {.stride = 2, .padding = 1, .bias = false}> conv_stem;
  nn::batch_norm<32> bn1;
  nn::sequential<nn::sequential<separable_block>, nn::sequential<inverted<16, 24, 2>, inverted<24>>,
                 nn::sequential<inverted<24, 32, 2>, inverted<32>, inverted<32>>,
                 nn::sequential<inverted<32, 64, 2>, inverted<64>, inverted<64>, inverted<64>>,
                 nn::sequential<inverted<64, 96>, inverted<96>, inverted<96>>,
                 nn::sequential<inverted<96, 160, 2>, inverted<160>, inverted<160>>,
                 nn::sequential<inverted<160, 320>>>
      blocks;
  pointwise<320, 1280> conv_head;
  nn::batch_norm<1280> bn2;
  nn::linear<1280, 1000> classifier;

  /// From normalised images, [batch, 3, height, width], to logits.
  constexpr auto operator()(const auto& images) const {
    const auto features = blocks(relu6(bn1(conv_stem(images))));
    return classifier(mean<2, 3>(relu6(bn2(conv_head(features)))));
  }
};

}  // namespace models
