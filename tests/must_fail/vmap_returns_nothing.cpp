// The function of `vmap` has no result.
// says: the function must return a tensor
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& a) { return vmap([](const auto&) {}, a); };

void call(const tensor<float, 3, 2>& a) { f(a); }
