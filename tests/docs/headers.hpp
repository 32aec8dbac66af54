// What every page of the manual may use without including it.
#pragma once

#include <ingot/io.hpp>
#include <iostream>
#include <vector>

/// The README's model.
struct mlp {
  ingot::nn::linear<784, 128> fc1;
  ingot::nn::linear<128, 10> fc2;
  constexpr auto operator()(const auto& x) const { return fc2(relu(fc1(x))); }
};
