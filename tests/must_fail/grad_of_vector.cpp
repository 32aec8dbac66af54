// A gradient is asked of a loss that was not reduced to rank 0.
// says: ingot::grad:
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function slope = [](const auto& w, const auto& x) { return grad(sum<1>(w * x), w); };

void call(const tensor<float, 3, 5>& w, const tensor<float, 5>& x) { slope(w, x); }
