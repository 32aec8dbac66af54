// A body passes its const argument to a precompiled function that assigns to it.
// says: assigns to an argument that is const
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function decay{[](auto& w) { w = w * 0.99f; }, precompile};
constexpr function step = [](const auto& w) {
  decay(w);
  return sum(w);
};

void call(const tensor<float, 5>& x) { step(x); }
