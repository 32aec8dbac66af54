// A variable that was declared first, and then given a slice that the value was not computed from.
// says: does not depend
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function partial = [](const auto& x) {
  tensor<float, 2> front;
  front = slice<0, 0, 2>(x);
  return grad(sum(x * x), front);
};

tensor<float, 2> call(const tensor<float, 4>& x) { return partial(x); }
