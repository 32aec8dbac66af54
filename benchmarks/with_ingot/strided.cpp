// Maps that read an operand transposed, or every other element of it.
#include "support.hpp"

namespace bench {
namespace {

constexpr int side = 500;

job transposed(buffers& memory) {
  constexpr function add = [](const auto& l, const auto& r) { return transpose(l) + r; };
  const auto a = input<side, side>(memory, "a"), b = input<side, side>(memory, "b");
  return into_output<side, side>(memory, prepare(add, a, b), a, b);
}

job sliced(buffers& memory) {
  constexpr function add = [](const auto& l, const auto& r) {
    return slice<1, 0, 2 * side, 2>(l) + r;
  };
  const auto a = input<side, 2 * side>(memory, "a");
  const auto b = input<side, side>(memory, "b");
  return into_output<side, side>(memory, prepare(add, a, b), a, b);
}

const entries all({{"transposed sum 500x500", "ingot", transposed},
                   {"sliced sum 500x500", "ingot", sliced}},
                  describe_ingot());

}  // namespace
}  // namespace bench
