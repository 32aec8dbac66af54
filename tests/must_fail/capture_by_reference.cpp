// A body captures a local tensor by reference.
// says: captures by reference
// shows: unbuilt_closure
#include <ingot/ingot.hpp>

using namespace ingot;

void call(const tensor<float, 5>& x) {
  const tensor<float, 5> gain;
  const function rescale{[&](const auto& v) { return v * gain; }, allow_implicit};
  rescale(x);
}
