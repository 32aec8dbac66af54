// A gradient is asked for a slice that was taken after the value was computed.
// says: does not depend on this result
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function slope = [](const auto& x) { return grad(sum(x * x), slice<0, 0, 2>(x)); };

void call(const tensor<float, 5>& x) { (void)slope(x); }
