// What it costs a small product that an operand's place is known only at run time.
#include "support.hpp"

namespace bench {
namespace {

constexpr int side = 16, rows = 256, columns = 64, first_row = 40;

job at_run_time(buffers& memory) {
  constexpr function multiply = [](const auto& l, const auto& r, const auto& start) {
    return matmul(l, narrow<0, side>(r, start));
  };
  const auto a = input<side, side>(memory, "a");
  const auto b = input<rows, columns>(memory, "b");
  return into_output<side, columns>(memory, prepare(multiply, a, b, first_row), a, b, first_row);
}

job fixed(buffers& memory) {
  constexpr function multiply = [](const auto& l, const auto& r) {
    return matmul(l, slice<0, first_row, first_row + side>(r));
  };
  const auto a = input<side, side>(memory, "a");
  const auto b = input<rows, columns>(memory, "b");
  return into_output<side, columns>(memory, prepare(multiply, a, b), a, b);
}

const entries all({{"matmul 16x16x64 on narrow", "ingot", at_run_time},
                   {"matmul 16x16x64 on narrow", "the same on slice", fixed}},
                  describe_ingot());

}  // namespace
}  // namespace bench
