// The right-hand side has more rows than the matrix.
// says: the right-hand side must be
#include <ingot/ingot.hpp>

using namespace ingot;

void call(const tensor<float, 3, 3>& a, const tensor<float, 4>& b) { tensor x = solve(a, b); }
