// A backward returns one gradient for two inputs.
// says: ingot::backward: return one gradient for each input
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function scale{
    [](const auto& x, const auto& gain) { return x * gain; },
    backward([](const auto& dy, const auto&, const auto& gain) { return dy * gain; })};
constexpr function slope = [](const auto& x) { return grad(sum(scale(x, x)), x); };

void call(const tensor<float, 5>& x) { slope(x); }
