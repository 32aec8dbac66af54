// A training step of an amplifier of one LSTM, through 1,024 samples of 32 recordings.
#include "training.hpp"

namespace bench {
namespace {

struct amplifier {
  nn::lstm<1, 20> rec;
  nn::linear<20, 1> out;
  constexpr auto operator()(const auto& x) const { return out(std::get<0>(rec(x))); }
};

constexpr function fit_step = [](auto& model, auto& opt, const auto& x, const auto& target) {
  const auto loss = mse_loss(model(x), target);
  opt.step(model, loss);
  return loss;
};

job fit(buffers& memory) {
  return training<amplifier>(memory, fit_step, input<1024, 32, 1>(memory, "x"),
                             input<1024, 32, 1>(memory, "labels"));
}

const entries all({{"train lstm 20, 1024 steps", "ingot", fit}}, describe_ingot());

}  // namespace
}  // namespace bench
