// A body updates a detached tensor, as if it shared the weight's elements.
// says: new value
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function descend = [](auto& w) { detach(w) -= grad(sum(w * w), w); };

void call(tensor<float, 5>& w) { descend(w); }
