// Prints what the compiler made of a function; with an argument, as a drawing for Graphviz.
#include <cstdio>
#include <ingot/ingot.hpp>

using namespace ingot;

inline constexpr auto n = dim<"n">;

constexpr function squash{[](const auto& x) { return tanh(x); }, precompile, named<"squash">};
constexpr function energy{[](const auto& x) { return sum(pow(squash(x * 3), 2)); },
                          named<"energy">};

int main(int argc, char**) {
  const auto compiled = prepare(energy, tensor<float, n>(n(100)));
  std::fputs((argc > 1 ? to_dot(compiled) : explain(compiled)).c_str(), stdout);
}
