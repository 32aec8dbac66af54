// A U-Net of four levels, whose convolutions are each followed by a group norm and a SiLU.
#pragma once

#include <ingot/ingot.hpp>

namespace bench {

using namespace ingot;

/// Of one image, `[Channels, Side, Side]`.
template <int Channels, int Side, int Groups = 8>
struct group_norm {
  tensor<float, Channels> weight, bias;

  constexpr auto operator()(const auto& x) const {
    const auto normalised = reshape<1, Channels, Side, Side>(layer_norm(reshape<Groups, -1>(x)));
    return normalised * reshape<Channels, 1, 1>(weight) + reshape<Channels, 1, 1>(bias);
  }
};

template <int In, int Out, int Side>
struct double_convolution {
  nn::conv2d<In, Out, 3, {.padding = 1}> conv1;
  group_norm<Out, Side> norm1;
  nn::conv2d<Out, Out, 3, {.padding = 1}> conv2;
  group_norm<Out, Side> norm2;

  constexpr auto operator()(const auto& x) const {
    return silu(norm2(conv2(silu(norm1(conv1(x))))));
  }
};

template <int Width, int Side>
struct unet {
  double_convolution<3, Width, Side> down1;
  double_convolution<Width, 2 * Width, Side / 2> down2;
  double_convolution<2 * Width, 4 * Width, Side / 4> down3;
  double_convolution<4 * Width, 8 * Width, Side / 8> bottom;
  double_convolution<12 * Width, 4 * Width, Side / 4> up3;
  double_convolution<6 * Width, 2 * Width, Side / 2> up2;
  double_convolution<3 * Width, Width, Side> up1;
  nn::conv2d<Width, 2, 1> head;

  static constexpr auto halved(const auto& x) { return max_pool2d<{.kernel = 2}>(x); }
  static constexpr auto joined(const auto& coarse, const auto& skip) {
    return concat<1>(upsample_nearest2d<2>(coarse), skip);
  }

  constexpr auto operator()(const auto& image) const {
    const auto first = down1(image);
    const auto second = down2(halved(first));
    const auto third = down3(halved(second));
    const auto coarse = up3(joined(bottom(halved(third)), third));
    return head(up1(joined(up2(joined(coarse, second)), first)));
  }
};

}  // namespace bench
