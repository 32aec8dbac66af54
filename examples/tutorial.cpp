// The program of docs/tutorial.md: from a first tensor to a trained model that is ready to ship.
#include <cstdio>
#include <ingot/ingot.hpp>

using namespace ingot;

void tensors() {
  const tensor<float, 2, 3> a{{1, 2, 3}, {4, 5, 6}};
  const tensor b = relu(a * 2 + 1);  // one kernel, run here
  std::printf("b(1, 2) = %g\n", b(1, 2));
}

constexpr function slope = [](const auto& x) { return grad(x * x, x); };

struct curve {
  nn::linear<1, 32> hidden;
  nn::linear<32, 1> out;
  constexpr auto operator()(const auto& x) const { return out(tanh(hidden(x))); }
};

constexpr function train_step = [](auto& model, auto& opt, auto& rng) {
  const auto x = rand<float, 64, 1>(rng) * 4 - 2;
  auto loss = mse_loss(model(x), sin(2 * x));
  opt.step(model, loss);
  return loss;
};

curve train() {
  curve model;
  nn::init(model, /*seed=*/0);
  optim::adam<curve> opt;
  generator rng(1);
  for (int step = 0; step < 5000; ++step) {
    opt.lr = step < 4000 ? 1e-2f : 1e-3f;
    const float loss = item(train_step(model, opt, rng));
    if (step % 1000 == 0) std::printf("loss %.5f\n", loss);
  }
  return model;
}

inline constexpr auto points = dim<"points", 100>;

void predict(const curve& model) {
  const float in[] = {-1, 0.25, 1.5};
  float out[3];
  const view<const float, points, 1> x(in, points(3));
  auto net = freeze(model, x);
  net.into(view<float, points, 1>(out, points(3)), x);
  for (int i = 0; i < 3; ++i) std::printf("%5.2f %5.2f\n", in[i], out[i]);
}

int main() {
  tensors();
  std::printf("slope = %g\n", item(slope(tensor<float>(3))));
  predict(train());
}
