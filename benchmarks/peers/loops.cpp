// The maps with a strided operand, as loops written by hand.
#include "../harness/contender.hpp"

namespace bench {
namespace {

constexpr int side = 500;

/// Element (i, j) of the first operand is at `i * Down + j * Across`.
template <int Down, int Across>
void add(const float* __restrict a, const float* __restrict b, float* __restrict y) {
  for (int i = 0; i < side; ++i)
    for (int j = 0; j < side; ++j) y[i * side + j] = a[i * Down + j * Across] + b[i * side + j];
}

template <int Elements, int Down, int Across>
job strided(buffers& memory) {
  const float *a = memory.input("a", Elements), *b = memory.input("b", side * side);
  float* y = memory.output(side * side);
  return repeat([=] { add<Down, Across>(a, b, y); });
}

const entries all({
    {"transposed sum 500x500", "a loop", strided<side * side, 1, side>},
    {"sliced sum 500x500", "a loop", strided<2 * side * side, 2 * side, 2>},
});

}  // namespace
}  // namespace bench
