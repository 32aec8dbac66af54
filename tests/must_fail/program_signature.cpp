// A program's signature has another argument than the function was prepared for.
// says: ingot::program:
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function total = [](const auto& x) { return sum(x); };

program<tensor<float>(view<const float, 6>)> make(const tensor<float, 5>& x) {
  return prepare(total, x);
}
