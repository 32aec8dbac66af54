// Networks so small that a call takes microseconds at most.
#include <memory>

#include "support.hpp"

namespace bench {
namespace {

struct small_network {
  nn::linear<16, 64> fc1;
  nn::linear<64, 64> fc2;
  nn::linear<64, 4> fc3;
  constexpr auto operator()(const auto& x) const { return fc3(relu(fc2(relu(fc1(x))))); }
};

job network(buffers& memory) {
  const auto x = input<1, 16>(memory, "x");
  return into_output<1, 4>(memory, freeze(read<small_network>(memory), x), x);
}

/// Of the size that steers a legged robot.
struct policy_network {
  nn::linear<48, 512> fc1;
  nn::linear<512, 256> fc2;
  nn::linear<256, 128> fc3;
  nn::linear<128, 12> fc4;
  constexpr auto operator()(const auto& x) const { return fc4(elu(fc3(elu(fc2(elu(fc1(x))))))); }
};

job policy(buffers& memory) {
  const auto x = input<1, 48>(memory, "x");
  return into_output<1, 12>(memory, freeze(read<policy_network>(memory), x), x);
}

/// The network of examples/amp.cpp, on one sample.
struct amplifier {
  struct state {
    tensor<float, 32> h, c;
  };
  nn::lstm_cell<1, 32> lstm;
  nn::linear<32, 1> out;

  constexpr auto operator()(state& now, const auto& sample) const {
    const auto [h, c] = lstm(sample, now.h, now.c);
    now.h = h, now.c = c;
    return out(h);
  }
};

job lstm_step(buffers& memory) {
  const auto x = input<1>(memory, "x");
  view<float, 1> y(memory.output(1));
  const auto state = std::make_shared<amplifier::state>();
  auto step = freeze(read<amplifier>(memory), *state, x);
  job work = repeat([=]() mutable { step.into(y, *state, x); });
  work.restart = [=] { *state = {}; };
  return work;
}

const entries all(
    {
        {"network 16-64-64-4", "ingot", network},
        {"network 48-512-256-128-12", "ingot", policy},
        {"lstm step 1-32-1", "ingot", lstm_step},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
