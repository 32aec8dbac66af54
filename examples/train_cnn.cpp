// Trains a small convolutional network on Fashion-MNIST, and resumes from its checkpoint.
#include <charconv>
#include <cstdio>
#include <ingot/io.hpp>

#include "support/accuracy.hpp"
#include "support/dataset.hpp"
#include "support/progress_bar.hpp"

using namespace ingot;

constexpr const char* usage = R"(usage: train_cnn CHECKPOINT [EPOCHS [FOLDER]]
Trains until CHECKPOINT, which is written after each epoch, has had EPOCHS (by default 2).
FOLDER holds the four .gz files of Fashion-MNIST.
)";

struct pool {
  constexpr auto operator()(const auto& x) const { return max_pool2d<{.kernel = 2}>(x); }
};
struct as_images {
  constexpr auto operator()(const auto& x) const { return reshape<-1, 1, 28, 28>(x); }
};
struct as_rows {
  constexpr auto operator()(const auto& x) const { return flatten<1>(x); }
};

template <int In, int Out>
using stage = nn::sequential<nn::conv2d<In, Out, 3, {.padding = 1, .bias = false}>,
                             nn::batch_norm<Out>, nn::relu, pool>;
using cnn =
    nn::sequential<as_images, stage<1, 16>, stage<16, 32>, as_rows, nn::linear<32 * 7 * 7, 10>>;

/// Everything that a resumed run needs to go on exactly as an uninterrupted one would.
struct checkpoint {
  cnn model;
  optim::adam<cnn> opt;
  tensor<std::int64_t> epochs;
};

constexpr function train_step = [](auto& model, auto& opt, const auto& x, const auto& labels) {
  const auto loss = cross_entropy(model(x, nn::training), labels);
  opt.step(model, loss);
  return loss;
};

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4 || argv[1][0] == '-') return std::fputs(usage, stderr), 2;
  const std::string_view wanted = argc > 2 ? argv[2] : "2";
  int epochs = 0;
  if (const auto [end, problem] = std::from_chars(wanted.begin(), wanted.end(), epochs);
      problem != std::errc{} || end != wanted.end())
    return std::fputs(usage, stderr), 2;
  const char* folder = argc > 3 ? argv[3] : "/usr/share/datasets/fashion-mnist";
  dataset training(folder, "train"), test(folder, "t10k");

  checkpoint run;
  nn::init(run.model, /*seed=*/0);
  if (std::filesystem::exists(argv[1])) load(run, argv[1]);
  else save(run, argv[1]);  // finds a bad path now, not after an epoch

  const auto example = training.load_batch(0);
  auto step = prepare(train_step, run.model, run.opt, example.images, example.labels);
  tensor<float> loss;
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    training.shuffle();  // for the finished epochs too, so that the later ones get the same order
    if (epoch <= run.epochs()) continue;
    progress_bar bar(epoch, training.size());
    for (int i = 0; i < training.batches(); ++i) {
      const auto [images, labels] = training.load_batch(i);
      step.into(loss, run.model, run.opt, images, labels);
      bar.advance(labels.size(), item(loss));
    }
    run.epochs = epoch;
    save(run, argv[1]);
  }
  auto net = freeze(run.model, test.load_batch(0).images);  // packs the weights once
  std::printf("test accuracy: %.2f%% of %d images\n", 100 * accuracy(net, test), test.size());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "train_cnn: %s\n", failure.what());
  return 1;
}
