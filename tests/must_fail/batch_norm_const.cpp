// A const model would otherwise train with its batch norm in inference mode.
// says: cannot be const
#include <ingot/ingot.hpp>

using namespace ingot;

void train(const nn::sequential<nn::relu, nn::batch_norm<2>>& model, const tensor<float, 4, 2>& x) {
  model(x, nn::training);
}
