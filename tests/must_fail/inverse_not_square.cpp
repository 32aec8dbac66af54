// A matrix that is not square is inverted.
// says: must be square
#include <ingot/ingot.hpp>

using namespace ingot;

void call(const tensor<float, 3, 4>& a) { tensor x = inv(a); }
