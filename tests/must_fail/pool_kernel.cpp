// A pool's kernel is larger than the image.
// says: kernel is larger
#include <ingot/ingot.hpp>

using namespace ingot;

void shrink(const tensor<float, 3, 2, 8>& x) { tensor y = max_pool2d<{.kernel = 3}>(x); }
