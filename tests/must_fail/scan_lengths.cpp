// The sequences have different numbers of steps.
// says: differ in length
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& a, const auto& b) {
  const auto step = [](auto, const auto& x) { return std::tuple{none, std::get<0>(x)}; };
  return std::get<1>(scan(step, none, std::tuple{a, b}));
};

void call(const tensor<float, 3>& a, const tensor<float, 4>& b) { f(a, b); }
