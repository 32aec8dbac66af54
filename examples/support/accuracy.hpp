// Scores a classifier on a part of Fashion-MNIST.
#pragma once

#include <ingot/ingot.hpp>

#include "dataset.hpp"

/// The share of the images whose largest logit is that of their label.
double accuracy(auto& net, dataset& data) {
  double correct = 0;
  for (int i = 0; i < data.batches(); ++i) {
    const auto [images, labels] = data.load_batch(i);
    correct += ingot::item(ingot::sum(ingot::argmax<1>(net(images)) == labels));
  }
  return correct / data.size();
}
