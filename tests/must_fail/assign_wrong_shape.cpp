// A transposed value is assigned to a tensor of the original shape.
// says: shape
#include <ingot/ingot.hpp>

using namespace ingot;

void turn(tensor<float, 3, 7>& x) { x = transpose(x); }
