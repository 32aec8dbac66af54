// A gradient would have to flow through a hand-written kernel.
// says: ingot::grad: a custom_kernel has no gradient
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr auto reverse = [](auto out, auto in) {
  for (int i = 0; i < 5; ++i) out(i) = in(4 - i);
};
constexpr function slope = [](const auto& x) {
  return grad(sum(custom_kernel<tensor<float, 5>>(reverse, x) * x), x);
};

void call(const tensor<float, 5>& x) { slope(x); }
