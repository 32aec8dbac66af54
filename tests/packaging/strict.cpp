// Uses much of the core with no exceptions, no RTTI and many warnings, and ends with a bad label.
#include <cstdio>
#include <ingot/ingot.hpp>

using namespace ingot;

namespace {

constexpr auto batch = dim<"batch", 8>;

struct network {
  nn::conv2d<1, 4, 3, {.padding = 1}> conv;
  nn::batch_norm<4> bn;
  nn::linear<16, 3> fc;
};

constexpr function mix{[](const auto& x) { return attention<{.causal = true}>(x, x, x); },
                       precompile};

constexpr function train_step = [](auto& model, auto& opt, auto& rng, const auto& x,
                                   const auto& labels) {
  const auto image =
      max_pool2d<{.kernel = 2}>(gelu(model.bn(model.conv(cast<float>(x)), nn::training)));
  const auto loss = cross_entropy(model.fc(dropout(flatten<1>(mix(image)), 0.5, rng)), labels);
  opt.step(model, loss);
  return loss;
};

}  // namespace

int main() {
  network model;
  nn::init(model, 0);
  model.fc.weight = 0, model.fc.bias = 0;
  optim::adamw<network> opt;
  generator rng(0);
  const tensor<half, batch, 1, 4, 4> x(batch(2));
  tensor<std::int64_t, batch> labels(batch(2));
  auto step = prepare(cpu{.threads = 2}, train_step, model, opt, rng, x, labels);
  std::printf("%f\n", static_cast<double>(item(step(model, opt, rng, x, labels))));
  std::fflush(stdout);
  as_span(labels)[1] = 3;
  step(model, opt, rng, x, labels);
}
