// A negative axis counts back past the first one.
// says: axis
#include <ingot/ingot.hpp>

using namespace ingot;

void centre(const tensor<float, 4, 5, 6>& x) { tensor y = mean<-4>(x); }
