// The model is a global, and the loss does not reach it.
// says: does not depend on any parameter
#include <ingot/ingot.hpp>

using namespace ingot;

nn::linear<4, 1> layer;

constexpr function slope{[](const auto& x) { return grad(sum(x), layer)[layer.weight]; },
                         allow_implicit};

tensor<float, 1, 4> call(const tensor<float, 4>& x) { return slope(x); }
