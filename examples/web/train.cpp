// Trains the page's network on this machine: train FOLDER WEIGHTS.safetensors
#include <cstdio>

#include "../support/dataset.hpp"
#include "mlp.hpp"

using namespace ingot;

constexpr function learn = [](auto& model, auto& opt, const auto& x, const auto& labels) {
  opt.step(model, cross_entropy(model(x), labels));
};

int main(int argc, char** argv) try {
  if (argc != 3) return std::fputs("usage: train FOLDER WEIGHTS.safetensors\n", stderr), 2;
  dataset pictures(argv[1], "train");
  mlp model;
  nn::init(model, /*seed=*/0);
  optim::adam<mlp> opt;
  for (int epoch = 0; epoch < 5; ++epoch) {
    pictures.shuffle();
    for (int i = 0; i < pictures.batches(); ++i) {
      const auto [images, labels] = pictures.load_batch(i);
      learn(model, opt, images, labels);
    }
  }
  save(model, argv[2]);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "train: %s\n", failure.what());
  return 1;
}
