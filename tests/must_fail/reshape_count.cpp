// A reshape asks for more elements than there are.
// says: ingot::reshape:
#include <ingot/ingot.hpp>

using namespace ingot;

void as_image(const tensor<float, 784>& pixels) { tensor image = reshape<32, 32>(pixels); }
