// One variable of a Jacobian is an integer.
// says: needs a floating-point value and variable
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& x, const auto& k) {
  const auto [by_x, by_k] = jacobian(x * k, x, k);
  return by_x + by_k;
};

void call(const tensor<float, 2>& x, const tensor<int, 2>& k) { f(x, k); }
