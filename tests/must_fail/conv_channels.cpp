// A convolution's weight is for another number of channels.
// says: convolution's weight must be
#include <ingot/ingot.hpp>

using namespace ingot;

void blur(const tensor<float, 1, 3, 8, 8>& x, const tensor<float, 4, 2, 3, 3>& w) {
  tensor y = relu(conv2d(x, w));
}
