// A classifier of 28x28 images, with two convolutions.
#pragma once

#include "support.hpp"

namespace bench {

struct cnn {
  nn::conv2d<1, 16, 3, {.padding = 1}> conv1;
  nn::conv2d<16, 32, 3, {.padding = 1}> conv2;
  nn::linear<32 * 7 * 7, 10> fc;

  constexpr auto operator()(const auto& x) const {
    const auto halved = max_pool2d<{.kernel = 2}>(relu(conv1(x)));
    return fc(flatten<1>(max_pool2d<{.kernel = 2}>(relu(conv2(halved)))));
  }
};

}  // namespace bench
