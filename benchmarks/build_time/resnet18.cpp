// For the build-time budget: ResNet-18, frozen.
#include "../../examples/models/resnet18.hpp"

float first_logit(const float* image) {
  const ingot::view<const float, 1, 3, 224, 224> x(image);
  models::resnet18 model;
  ingot::nn::init(model, 0);
  return ingot::freeze(model, x)(x)(0, 0);
}
