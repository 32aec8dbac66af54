// Queries and keys differ in depth.
// says: ingot::attention:
#include <ingot/ingot.hpp>

using namespace ingot;

void attend(const tensor<float, 4, 8>& q, const tensor<float, 4, 6>& k) {
  tensor y = attention(q, k, k);
}
