// The optimisers against PyTorch's formulas in double, and training as a whole.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

struct point {
  tensor<float, 19> position;
  tensor<i64> tag;
};

/// The gradient is `position - target`.
constexpr function approach = [](auto& model, auto& opt, const auto& target) {
  const auto offset = model.position - target;
  opt.step(model, sum(offset * offset) / 2);
};

/// Halves the rate after ten steps, and compares the position after each with `update`'s.
template <class Optimiser>
void check_steps(Optimiser opt, double rate, auto update) {
  point model{sample<tensor<float, 19>>(), 7};
  ref::array expected = read(model.position);
  for (int t = 1; t <= 20; ++t) {
    INFO("step ", t);
    if (t == 11) opt.lr = rate /= 2;
    const auto target = sample<tensor<float, 19>>();
    approach(model, opt, target);
    expected = update(expected, expected - read(target), rate);
    CHECK(agrees(model.position, expected, 2e-6));
  }
  CHECK(model.tag() == 7);
}

struct adam_formula {
  double beta1 = 0.9, beta2 = 0.999, eps = 1e-8, decay = 0, t = 0;
  ref::array m = 0, v = 0;

  ref::array operator()(const ref::array& p, const ref::array& g, double rate) {
    ++t;
    m = beta1 * m + (1 - beta1) * g;
    v = beta2 * v + (1 - beta2) * g * g;
    const ref::array root = ref::map(v / (1 - std::pow(beta2, t)), std::sqrt);
    return p * (1 - rate * decay) - rate * m / (1 - std::pow(beta1, t)) / (root + eps);
  }
};

struct residual_net {
  nn::linear<2, 16> stem;
  std::array<nn::linear<16, 16>, 1> blocks;
  nn::linear<16, 2> head;

  constexpr auto operator()(const auto& x) const {
    auto h = let(tanh(stem(x)));
    for (const auto& block : blocks) h = h + relu(block(h));
    return head(h);
  }
};

}  // namespace

TEST_CASE("sgd follows PyTorch, with and without momentum") {
  check_steps(optim::sgd<point>{}, 1e-3,
              [](const ref::array& p, const ref::array& g, double rate) { return p - rate * g; });
  ref::array velocity = 0;
  check_steps(optim::sgd<point>{.lr = 0.1F, .momentum = 0.9F}, 0.1,
              [&](const ref::array& p, const ref::array& g, double rate) {
                velocity = 0.9 * velocity + g;
                return p - rate * velocity;
              });
}

TEST_CASE("adam follows PyTorch, with its defaults and with other settings") {
  check_steps(optim::adam<point>{}, 1e-3, adam_formula{});
  check_steps(optim::adam<point>{.lr = 0.1F, .beta1 = 0.5F, .beta2 = 0.75F, .eps = 0.25F}, 0.1,
              adam_formula{.beta1 = 0.5, .beta2 = 0.75, .eps = 0.25});
}

TEST_CASE("adamw decays the weights apart from the gradient") {
  check_steps(optim::adamw<point>{.lr = 0.1F}, 0.1, adam_formula{.decay = 0.01});
}

TEST_CASE("an optimiser's state starts at zero, also for weights that start at one") {
  const optim::adam<nn::layer_norm<2>> opt;
  CHECK(holds(opt.exp_avg.weight, {0, 0}));
  CHECK(holds(opt.exp_avg_sq.weight, {0, 0}));
}

TEST_CASE("a step takes gradients, and every layer's come from the old weights") {
  constexpr function f = [](auto& m, auto& opt, const auto& x) {
    opt.step(m, grad(sum(m[1](m[0](x))), m));
  };
  using layers = std::array<nn::linear<1, 1, {.bias = false}>, 2>;
  layers m;
  m[0].weight = 2, m[1].weight = 3;
  optim::sgd<layers> opt{.lr = 0.5F};
  f(m, opt, tensor<float, 1>{10});
  CHECK(holds(m[0].weight, {-13}));
  CHECK(holds(m[1].weight, {-7}));
}

TEST_CASE("a network learns XOR without allocating, and a bad label costs it nothing") {
  constexpr function train = [](auto& m, auto& optimiser, const auto& x, const auto& y) {
    auto mistakes = cross_entropy(m(x), y);
    optimiser.step(m, mistakes);
    return mistakes;
  };
  static constexpr auto batch = dim<"batch", 64>;
  const float corners[] = {0, 0, 0, 1, 1, 0, 1, 1};
  i64 parity[] = {0, 1, 1, 0};
  const view<const float, batch, 2> points(corners, batch(4));
  const view<const i64, batch> labels(parity, batch(4));

  residual_net model;
  nn::init(model, 0);
  optim::adam<residual_net> opt{.lr = 0.02F};
  auto step = prepare(train, model, opt, points, labels);
  tensor<float> loss;
  const long allocated = allocations_in([&] {
    for (int i = 0; i < 300; ++i) step.into(loss, model, opt, points, labels);
  });
  CHECK(allocated == 0);
  CHECK(item(loss) < 0.01F);

  const ref::array before = read(model.head.weight);
  parity[3] = 2;
  CHECK(fails([&] { step.into(loss, model, opt, points, labels); }, {"label 2"}));
  CHECK(agrees(model.head.weight, before));
  CHECK(opt.steps() == 300);
  CHECK(holds(argmax<1>(model(points)), {0, 1, 1, 0}));
}
