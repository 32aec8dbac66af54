// An op outside a function would have to download the image unseen.
// says: an op cannot take an image
#include <ingot/opencl.hpp>

using namespace ingot;

void use(const image<float, 1, 4, 2, 2>& x) { relu(x); }
