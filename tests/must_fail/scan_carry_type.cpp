// A count meets floats, outside a body.
// says: changes the element type of the carry
#include <ingot/ingot.hpp>

using namespace ingot;

void call(const tensor<int>& first, const tensor<float, 5>& xs) {
  scan([](const auto& h, const auto& x) { return std::tuple{h + x, x}; }, first, xs);
}
