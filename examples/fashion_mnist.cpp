// Trains a 784-128-10 network on Fashion-MNIST with Adam, and tests it.
#include <cstdio>
#include <ingot/ingot.hpp>

#include "support/accuracy.hpp"
#include "support/dataset.hpp"
#include "support/progress_bar.hpp"

using namespace ingot;

struct mlp {
  nn::linear<784, 128> fc1;
  nn::linear<128, 10> fc2;
  constexpr auto operator()(const auto& x) const { return fc2(relu(fc1(x))); }
};

// The compiler differentiates this body and fuses it, Adam included, into a few kernels.
constexpr function train_step = [](auto& model, auto& opt, const auto& x, const auto& labels) {
  auto loss = cross_entropy(model(x), labels);
  opt.step(model, loss);
  return loss;
};

void train(mlp& model, dataset& data, int epochs) {
  optim::adam<mlp> opt;
  opt.lr = 1e-3f;
  tensor<float> loss;
  const auto example = data.load_batch(0);
  auto step = prepare(train_step, model, opt, example.images, example.labels);

  for (int epoch = 1; epoch <= epochs; ++epoch) {
    data.shuffle();
    progress_bar bar(epoch, data.size());
    for (int i = 0; i < data.batches(); ++i) {
      const auto [images, labels] = data.load_batch(i);  // up to 64 of each
      step.into(loss, model, opt, images, labels);       // allocates nothing
      bar.advance(labels.size(), item(loss));
    }
  }
}

int main(int argc, char** argv) try {
  const char* folder = argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist";
  dataset training(folder, "train"), test(folder, "t10k");
  std::printf("instruction set: %s\n", std::string(cpu_isa()).c_str());

  mlp model;
  nn::init(model, /*seed=*/0);
  train(model, training, /*epochs=*/5);
  auto net = freeze(model, test.load_batch(0).images);  // packs the weights once
  std::printf("test accuracy: %.2f%% of %d images\n", 100 * accuracy(net, test), test.size());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "fashion_mnist: %s\n", failure.what());
  return 1;
}
