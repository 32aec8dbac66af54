// The network of fashion_mnist.cpp, which train.cpp saves and classifier.cpp loads.
#pragma once

#include <ingot/io.hpp>

struct mlp {
  ingot::nn::linear<784, 128> fc1;
  ingot::nn::linear<128, 10> fc2;
  constexpr auto operator()(const auto& x) const { return fc2(relu(fc1(x))); }
};
