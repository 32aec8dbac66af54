// Prints what `explain` says of a convolution that unrolls into a long kernel. It fails if wrong.
#include <cstdio>
#include <ingot/ingot.hpp>
#include <numeric>

int main() {
  using namespace ingot;
  constexpr function filter = [](const auto& x, const auto& w) { return conv2d(x, w); };
  tensor<float, 3, 40, 40> x;
  std::iota(x.data(), x.data() + x.size(), 0.F);
  tensor<float, 1, 3, 7, 7> w;
  w(0, 2, 5, 1) = 2;
  auto program = prepare(filter, x, w);
  std::puts(explain(program).c_str());
  return program(x, w)(0, 30, 33) != 2 * x(2, 35, 34);
}
