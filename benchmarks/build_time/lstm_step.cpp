// A training step of an LSTM through STEPS samples. A few of them must lower the loss.
#include <ingot/ingot.hpp>
using namespace ingot;

#ifndef STEPS
#define STEPS 1024
#endif

struct amplifier {
  nn::lstm<1, 20> rec;
  nn::linear<20, 1> out;
  constexpr auto operator()(const auto& x) const { return out(std::get<0>(rec(x))); }
};

constexpr function train_step = [](auto& model, auto& opt, const auto& x, const auto& target) {
  const auto loss = mse_loss(model(x), target);
  opt.step(model, loss);
  return loss;
};

int main() {
  static amplifier model;
  static optim::adam<amplifier> opt;
  static tensor<float, STEPS, 32, 1> x;
  nn::init(model, 0);
  for (int i = 0; i < STEPS * 32; ++i) x.data()[i] = static_cast<float>(i % 7) / 7;

  auto step = prepare(train_step, model, opt, x, x);
  const float first = item(step(model, opt, x, x));
  for (int i = 0; i < 3; ++i) step(model, opt, x, x);
  return item(step(model, opt, x, x)) < first ? 0 : 1;
}
