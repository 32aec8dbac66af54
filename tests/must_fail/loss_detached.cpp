// The only way from the loss to the parameters is through `detach`.
// says: does not depend on any parameter
#include <ingot/ingot.hpp>

using namespace ingot;

using model = nn::linear<4, 1>;

constexpr function slope = [](const auto& m, const auto& x) {
  return grad(sum(detach(m(x))), m)[m.weight];
};

void call(const model& m, const tensor<float, 4>& x) { (void)slope(m, x); }
