// The step returns only its carry.
// says: the step must return
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& first, const auto& xs) {
  return std::get<0>(scan([](const auto& h, const auto& x) { return h + x; }, first, xs));
};

void call(const tensor<float>& first, const tensor<float, 5>& xs) { f(first, xs); }
