// Each sample adds to a variable that all of them share.
// says: assigns to something that it captures
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& a) {
  auto total = let(a[0]);
  const auto add = [&](const auto& x) {
    total = total + x;
    return total;
  };
  return vmap(add, a);
};

void call(const tensor<float, 3, 2>& a) { f(a); }
