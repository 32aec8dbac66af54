// The next carry is longer than the first.
// says: changes the shape of the carry
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& first, const auto& xs) {
  const auto step = [](const auto& h, const auto& x) { return std::tuple{concat<0>(h, x), x}; };
  const auto [last, ys] = scan(step, first, xs);
  return last + sum(ys);
};

void call(const tensor<float, 2>& first, const tensor<float, 5, 2>& xs) { f(first, xs); }
