// A weight in PyTorch's [out, in] layout is passed to matmul without a transpose.
// says: ingot::matmul:
#include <ingot/ingot.hpp>

using namespace ingot;

void layer(const tensor<float, 32, 100>& x, const tensor<float, 10, 100>& weight) {
  tensor y = relu(matmul(x, weight));
}
