// For the build-time budget: ResNet-18, loaded and frozen.
#include "../../examples/models/resnet18.hpp"

#include <ingot/io.hpp>

float first_logit(const char* weights, const float* image) {
  const ingot::view<const float, 1, 3, 224, 224> x(image);
  models::resnet18 model;
  ingot::load(model, weights);
  return ingot::freeze(model, x)(x)(0, 0);
}
