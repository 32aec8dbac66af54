// An expression is assigned to a view of const elements.
// says: const
#include <ingot/ingot.hpp>

using namespace ingot;

void scale(view<const float, 4> samples, const tensor<float, 4>& gain) { samples = gain * 2; }
