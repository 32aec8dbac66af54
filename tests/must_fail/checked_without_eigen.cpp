// A function is checked, and the backend that checks it is not included.
// says: needs <ingot/eigen.hpp>
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function twice{[](const auto& x) { return x * 2; }, checked};

void call(const tensor<float, 5>& x) { twice(x); }
