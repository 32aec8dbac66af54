// An LSTM that imitates a guitar amplifier, one sample at a time.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

struct amplifier {
  struct memory {
    tensor<float, 32> h, c;
  };

  nn::lstm_cell<1, 32> lstm;
  nn::linear<32, 1> out;

  constexpr auto operator()(memory& state, const auto& sample) const {
    const auto [h, c] = lstm(sample, state.h, state.c);
    state.h = h;
    state.c = c;
    return out(h);
  }
};

}  // namespace models
