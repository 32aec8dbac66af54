// The helper would write to a view, but the program was captured for a tensor, which it copies.
// says: treats a view and a tensor differently
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function halve = [](auto x) { x *= 0.5F; };
constexpr function process = [](auto& x) {
  halve(x);
  return sum(x);
};

float call(tensor<float, 4>& example, view<float, 4> passed) {
  return item(prepare(process, example)(passed));
}
