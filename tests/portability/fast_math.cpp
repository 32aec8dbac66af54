// -ffast-math lets the compiler estimate a quotient. Bounded functions must still keep their range.
#include <cstdio>
#include <ingot/ingot.hpp>

int main() try {
  using namespace ingot;
  const tensor x = (arange<float, 8192>() - 4096) / 100;
  const tensor chance = sigmoid(x), level = tanh(x);
  int outside = 0;
  for (int i = 0; i < x.size(); ++i)
    outside += chance(i) < 0 || chance(i) > 1 || level(i) < -1 || level(i) > 1;
  std::printf("%d results are out of range\n", outside);
  return outside > 0 ? 1 : 0;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
