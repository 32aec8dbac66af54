// An image without its batch has its rows where the channels belong.
// says: batch, channels
#include <ingot/ingot.hpp>

using namespace ingot;

void normalise(const nn::batch_norm<3>& norm, const tensor<float, 3, 8, 8>& x) { norm(x); }
