// The rows of a literal have no braces of their own.
// says: braces
#include <ingot/ingot.hpp>

using namespace ingot;

const tensor<float, 2, 2> flat{1, 2, 3, 4};
