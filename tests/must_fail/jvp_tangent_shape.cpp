// The tangent has the shape of the value, not of the variable.
// says: that of jvp the shape of the variable
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function f = [](const auto& w, const auto& x) {
  return jvp(matmul(w, x), x, matmul(w, x)) * 2;
};

void call(const tensor<float, 3, 2>& w, const tensor<float, 2>& x) { f(w, x); }
