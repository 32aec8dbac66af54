// A backward forgets to sum the gradient of a broadcast input.
// says: ingot::backward: a gradient differs in shape
// shows: shape<5>
// shows: shape<3, 5>
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function shift{
    [](const auto& x, const auto& bias) { return x + bias; },
    backward([](const auto& dy, const auto&, const auto&) { return std::tuple(dy, dy); })};
constexpr function slope = [](const auto& x, const auto& bias) {
  return grad(sum(shift(x, bias)), bias);
};

void call(const tensor<float, 3, 5>& x, const tensor<float, 5>& bias) { slope(x, bias); }
