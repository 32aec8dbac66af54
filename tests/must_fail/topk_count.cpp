// The last axis has only 4 elements.
// says: K must lie between 0 and the extent of the axis
#include <ingot/ingot.hpp>

using namespace ingot;

void call(const tensor<float, 8, 4>& x) {
  const auto [values, indices] = topk<5>(x);
  tensor y = values + indices;
}
