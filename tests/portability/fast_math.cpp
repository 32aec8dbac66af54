// -ffast-math and its parts let the compiler regroup a sum and estimate a quotient. Functions must
// still be close, and keep their range. It also makes xsimd push options, and no instruction set
// may stay on after that.
#include <cmath>
#include <cstdio>
#include <ingot/ingot.hpp>

namespace {

bool is_right(double got, double exact, double least) {
  return got >= least && got <= 1 && std::abs(got - exact) < 1e-6;
}

}  // namespace

int main() try {
  using namespace ingot;
  const tensor x = (arange<float, 8192>() - 4096) / 100;
  const tensor chance = sigmoid(x), level = tanh(x), nearest = round(x);
  int wrong = 0;
  for (int i = 0; i < x.size(); ++i) {
    const double input = (i - 4096) / 100.0;
    wrong += !is_right(chance(i), 1 / (1 + std::exp(-input)), 0);
    wrong += !is_right(level(i), std::tanh(input), -1);
    wrong += nearest(i) != std::nearbyint(x(i));
  }
  std::printf("%d results are wrong or out of range\n", wrong);
  return wrong > 0 ? 1 : 0;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
