// 14 has a factor of 7.
// says: a product of 2, 3 and 5
#include <ingot/ingot.hpp>

using namespace ingot;

void call(const tensor<float, 3, 14>& x) { tensor y = irfft<14>(rfft(x)); }
