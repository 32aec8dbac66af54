// Runs the network in a browser, behind the two functions that page.js calls.
#include "mlp.hpp"

using namespace ingot;

namespace {

constexpr function chances_of = [](const auto& model, const auto& x) {
  return softmax<1>(model(x));
};

struct classifier {
  tensor<float, 1, 784> picture;
  tensor<float, 1, 10> chances;
  program<tensor<float, 1, 10>(const tensor<float, 1, 784>&)> net;

  classifier() {
    mlp model;
    load(model, "weights.safetensors");  // the linker puts the file inside the module
    net = prepare(chances_of, frozen(model), picture);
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
