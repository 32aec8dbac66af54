// A bias has one element per row, where broadcasting needs one per column.
// says: broadcast
#include <ingot/ingot.hpp>

using namespace ingot;

void shift(const tensor<float, 8, 6>& x, const tensor<float, 8>& bias) {
  tensor y = sum<0>(exp(x - bias) / 3);
}
