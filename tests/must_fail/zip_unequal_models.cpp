// Two models of different depth are walked together.
// says: structure
#include <ingot/ingot.hpp>

using namespace ingot;

void copy_weights(std::array<nn::linear<2, 2>, 3>& to,
                  const std::array<nn::linear<2, 2>, 2>& from) {
  for_each_parameter([](auto& a, const auto& b) { a = b; }, to, from);
}
