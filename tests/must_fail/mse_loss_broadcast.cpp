// A column of predictions is compared with a row of targets.
// says: mse_loss
#include <ingot/ingot.hpp>

using namespace ingot;

float loss(const tensor<float, 4, 1>& predicted, const tensor<float, 4>& target) {
  return item(mse_loss(predicted, target));
}
