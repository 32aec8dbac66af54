// Strides reach past the last element.
// says: ingot::as_strided:
#include <ingot/ingot.hpp>

using namespace ingot;

void pairs(const tensor<float, 6>& x) { tensor y = as_strided<shape<2, 2>, strides<5, 1>>(x); }
