// A scale factor that is no whole number.
// says: a whole scale factor
#include <ingot/ingot.hpp>

using namespace ingot;

void enlarge(const tensor<float, 1, 3, 8, 8>& x) {
  tensor y = interpolate<{.scale_factor = 1.5}>(x);
}
