// No variable of a Jacobian played a part in its value.
// says: does not depend on this result of an op
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& x) { return jacobian(x * x, x + 1, x + 2); };

void call(const tensor<float, 2>& x) { f(x); }
