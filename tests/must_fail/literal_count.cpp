// A literal has fewer values than the tensor has elements.
// says: count
#include <ingot/ingot.hpp>

using namespace ingot;

void fill() { tensor<float, 4> x{1, 2, 3}; }
