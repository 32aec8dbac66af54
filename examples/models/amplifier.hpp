// An LSTM that imitates a guitar amplifier.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

struct amplifier {
  nn::lstm<1, 32> lstm;
  nn::linear<32, 1> out;

  /// From a signal, [1, time], to another of that shape.
  constexpr auto operator()(const auto& in) const {
    const auto [y, h, c] = lstm(transpose(in));
    return transpose(out(y));
  }
};

}  // namespace models
