// A gradient is asked for a weight that was decayed after the loss read it.
// says: ingot::grad:
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function decay_first = [](auto& w, const auto& x) {
  auto loss = mean(w * x);
  w = w * 0.99f;
  return grad(loss, w);
};

void call(tensor<float, 5>& w, const tensor<float, 5>& x) { decay_first(w, x); }
