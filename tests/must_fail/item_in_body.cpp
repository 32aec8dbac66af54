// A function's body branches on the value of a tensor.
// explains: item
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function halve_if_large = [](const auto& x) {
  auto y = let(x);
  if (item(max(x)) > 1) y = y / 2;
  return y;
};

void call(const tensor<float, 5>& x) { halve_if_large(x); }
