// The state lacks the axis of the layers.
// says: a recurrent layer's state
#include <ingot/ingot.hpp>

using namespace ingot;

void run(const nn::gru<3, 5>& layer, const tensor<float, 7, 3>& x, const tensor<float, 5>& h) {
  layer(x, h);
}
