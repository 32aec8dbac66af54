// A graph of OPS plain ops, each with a constant of its own, checked against a loop in double.
#include <cmath>
#include <ingot/ingot.hpp>
using namespace ingot;

#ifndef OPS
#define OPS 3000
#endif

constexpr int ops_in_step = 6;

constexpr auto step(const auto& x, const auto& y, int i) {
  const float rate = 0.25F + static_cast<float>(i) / 4096;
  return (x * rate + y) / (x * x + 1) - rate;
}

constexpr function chain = [](const auto& start, const auto& y) {
  auto x = let(start);
  for (int i = 0; i < OPS / ops_in_step; ++i) x = step(x, y, i);
  return x;
};

int main() {
  tensor<float, 64> x, y;
  for (int j = 0; j < 64; ++j) x(j) = 0.5F, y(j) = static_cast<float>(j) / 128;
  const tensor result = chain(x, y);
  for (int j = 0; j < 64; ++j) {
    double expected = x(j);
    for (int i = 0; i < OPS / ops_in_step; ++i) expected = step(expected, double{y(j)}, i);
    if (!(std::abs(result(j) - expected) < 1e-5)) return 1;
  }
}
