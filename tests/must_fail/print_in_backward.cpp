// A custom backward prints, which nothing would keep.
// says: a custom backward cannot print
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function same{[](const auto& x) { return x * 1; },
                        backward([](const auto& dy, const auto&) { return print("dy", dy), dy; })};

void call(const tensor<float, 3>& x) { same(x); }
