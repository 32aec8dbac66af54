// The least that a user of ingot compiles: one eager statement.
#include <ingot/ingot.hpp>

int main() {
  const ingot::tensor<float, 64, 64> a, b, c;
  const ingot::tensor y = relu(matmul(a, b) + c);
  return y.data()[0] > 0 ? 1 : 0;
}
