// Ten steps of each optimiser against PyTorch's, with a batch norm and clipping; and resuming.
#include "nn/recorded.hpp"
#include "support/folder.hpp"

using namespace ingot;
using namespace support;

namespace {

struct as_rows {
  constexpr auto operator()(const auto& x) const { return flatten<1>(x); }
};
using network = nn::sequential<nn::conv2d<2, 4, 3, {.bias = false}>, nn::batch_norm<4>, nn::relu6,
                               as_rows, nn::linear<36, 3>>;

constexpr function train_step = [](auto& model, auto& opt, const auto& x, const auto& labels) {
  auto g = grad(cross_entropy(model(x, nn::training), labels), model);
  const auto norm = clip_grad_norm(g, 2);
  opt.step(model, g);
  return norm;
};

/// Gives the norm of each step's gradients.
tensor<float, 10> train(network& model, auto& opt, int first, int end) {
  const auto [images, labels] =
      recorded<std::pair<tensor<float, 10, 6, 2, 5, 5>, tensor<i64, 10, 6>>>("data");
  tensor<float, 10> norms;
  for (int i = first; i < end; ++i)
    norms(i) = item(train_step(model, opt, view<const float, 6, 2, 5, 5>(&images(i, 0, 0, 0, 0)),
                               view<const i64, 6>(&labels(i, 0))));
  return norms;
}

template <class Optimiser>
void check_optimiser(const std::string& name, const Optimiser& fresh) {
  auto model = recorded<network>("start"), interrupted = model;
  Optimiser opt = fresh;
  CHECK(agrees(train(model, opt, 0, 10), read(recorded<tensor<float, 10>>(name + ".norms")), 1e-5));
  check_same(model, recorded<network>(name + ".model"), 1e-5);

  const scratch_folder folder;
  Optimiser before = fresh, after;
  train(interrupted, before, 0, 4);
  save(interrupted, folder / "model.safetensors"), save(before, folder / "opt.npz");
  network resumed;
  load(resumed, folder / "model.safetensors"), load(after, folder / "opt.npz");
  train(resumed, after, 4, 10);
  check_same(resumed, model, 0), check_same(after, opt, 0);
}

}  // namespace

TEST_CASE("SGD with momentum") {
  check_optimiser("sgd", optim::sgd<network>{.lr = 0.05F, .momentum = 0.9F});
}
TEST_CASE("Adam") { check_optimiser("adam", optim::adam<network>{.lr = 0.02F}); }
TEST_CASE("AdamW") {
  check_optimiser("adamw", optim::adamw<network>{.lr = 0.02F, .weight_decay = 0.1F});
}
