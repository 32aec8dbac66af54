// `std::swap` of two views would lose one of their values.
// says: cannot run at compile time
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function exchange = [](auto& a, auto& b) { std::swap(a, b); };

void call(view<float, 4> a, view<float, 4> b) { exchange(a, b); }
