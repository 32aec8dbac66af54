// The network of fashion_mnist.cpp, with the two functions that page.js calls.
#include <ingot/io.hpp>

using namespace ingot;

namespace {

struct mlp {
  nn::linear<784, 128> fc1;
  nn::linear<128, 10> fc2;
  constexpr auto operator()(const auto& x) const { return softmax<1>(fc2(relu(fc1(x)))); }
};

struct classifier {
  tensor<float, 1, 784> picture;
  tensor<float, 1, 10> chances;
  program<tensor<float, 1, 10>(const tensor<float, 1, 784>&)> net;

  classifier() {
    mlp model;
    load(model, "weights.safetensors");  // the linker puts the file inside the module
    net = freeze(model, picture);
  }
};

classifier& only() {
  static classifier made;
  return made;
}

}  // namespace

/// Where the page writes 28 by 28 pixels, from 0 to 1.
extern "C" float* picture() { return only().picture.data(); }

/// The probability of each class.
extern "C" const float* classify() {
  auto& [in, out, net] = only();
  net.into(out, in);
  return out.data();
}
