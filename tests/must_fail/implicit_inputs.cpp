// A body reads two globals, and the function does not allow it.
// says: add allow_implicit
// shows: "rescale"
// shows: tensor<float, 5>
// shows: tensor<double, 2, 5>
#include <ingot/ingot.hpp>

using namespace ingot;

tensor<float, 5> gain;
tensor<double, 2, 5> offsets;

constexpr function rescale{[](const auto& x) { return x * gain + offsets; }, named<"rescale">};

void call(const tensor<float, 5>& x) { rescale(x); }
