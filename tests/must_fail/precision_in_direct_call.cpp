// A direct call would not round the weights.
// says: only a program rounds
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function apply = [](const auto& w, const auto& x) { return linear(x, w); };

auto run(const tensor<float, 2, 2>& w) { return apply(frozen<precision::int8>(w), w); }
