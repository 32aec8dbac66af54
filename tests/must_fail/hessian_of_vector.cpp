// The value of a Hessian has an axis.
// says: hessian: the value must have rank 0
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& x) { return hessian(x * x, x); };

void call(const tensor<float, 2>& x) { f(x); }
