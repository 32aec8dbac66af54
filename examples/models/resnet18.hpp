// ResNet-18, with the field names of torchvision and timm.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

template <int In, int Out, int Kernel, int Stride = 1>
using plain_conv =
    nn::conv2d<In, Out, Kernel, {.stride = Stride, .padding = Kernel / 2, .bias = false}>;

template <int In, int Out, int Stride = Out / In>
struct basic_block {
  plain_conv<In, Out, 3, Stride> conv1;
  nn::batch_norm<Out> bn1;
  plain_conv<Out, Out, 3> conv2;
  nn::batch_norm<Out> bn2;
  std::conditional_t<In == Out, nn::identity,
                     nn::sequential<plain_conv<In, Out, 1, Stride>, nn::batch_norm<Out>>>
      downsample;

  constexpr auto operator()(const auto& x) const {
    const auto shortcut = downsample(x);
    return relu(bn2(conv2(relu(bn1(conv1(x))))) + shortcut);
  }
};

template <int In, int Out>
using stage = nn::sequential<basic_block<In, Out>, basic_block<Out, Out>>;

struct resnet18 {
  plain_conv<3, 64, 7, 2> conv1;
  nn::batch_norm<64> bn1;
  stage<64, 64> layer1;
  stage<64, 128> layer2;
  stage<128, 256> layer3;
  stage<256, 512> layer4;
  nn::linear<512, 1000> fc;

  /// From normalised images, [batch, 3, height, width], to logits.
  constexpr auto operator()(const auto& images) const {
    const auto stem = relu(bn1(conv1(images)));
    const auto pooled = max_pool2d<{.kernel = 3, .stride = 2, .padding = 1}>(stem);
    return fc(mean<2, 3>(layer4(layer3(layer2(layer1(pooled))))));
  }
};

}  // namespace models
