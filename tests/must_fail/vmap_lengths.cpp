// The arguments of `vmap` have different numbers of samples.
// says: differ in length
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& a, const auto& b) {
  return vmap([](const auto& x, const auto& y) { return x * y; }, a, b) + 1;
};

void call(const tensor<float, 3, 2>& a, const tensor<float, 4, 2>& b) { f(a, b); }
