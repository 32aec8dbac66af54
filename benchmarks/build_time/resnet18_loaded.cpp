// For the budgets of build time and size: ResNet-18, loaded and frozen.
#include "../../examples/models/resnet18.hpp"

#include <ingot/io.hpp>

int main(int, char** arguments) {
  const ingot::tensor<float, 1, 3, 224, 224> x;
  models::resnet18 model;
  ingot::load(model, arguments[1]);
  return ingot::freeze(model, x)(x)(0, 0) > 0 ? 0 : 1;
}
