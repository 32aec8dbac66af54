// Outside a body, x[i] is assigned to as if it were an element.
// says: x(i, j) = value
#include <ingot/ingot.hpp>

using namespace ingot;

void set(tensor<float, 5>& x) { x[2] = 1; }
