// An amplifier of one recurrent layer, on a block of samples. Its state goes on to the next block.
#include <memory>

#include "support.hpp"

namespace bench {
namespace {

constexpr int samples = 64;

template <int Hidden>
struct with_lstm {
  struct state {
    tensor<float, 1, Hidden> h, c;
  };
  nn::lstm<1, Hidden> rec;
  nn::linear<Hidden, 1> out;

  constexpr auto operator()(state& now, const auto& x) const {
    const auto [y, h, c] = rec(x, now.h, now.c);
    now.h = h, now.c = c;
    return out(y);
  }
};

template <int Hidden>
struct with_gru {
  struct state {
    tensor<float, 1, Hidden> h;
  };
  nn::gru<1, Hidden> rec;
  nn::linear<Hidden, 1> out;

  constexpr auto operator()(state& now, const auto& x) const {
    const auto [y, h] = rec(x, now.h);
    now.h = h;
    return out(y);
  }
};

template <class Model>
job block(buffers& memory) {
  const auto x = input<samples, 1>(memory, "x");
  view<float, samples, 1> y(memory.output(samples));
  const auto state = std::make_shared<typename Model::state>();
  auto run = freeze(read<Model>(memory), *state, x);
  job work = repeat([=]() mutable { run.into(y, *state, x); });
  work.restart = [=] { *state = {}; };
  return work;
}

const entries all(
    {
        {"lstm 12, 64 samples", "ingot", block<with_lstm<12>>},
        {"lstm 20, 64 samples", "ingot", block<with_lstm<20>>},
        {"lstm 40, 64 samples", "ingot", block<with_lstm<40>>},
        {"gru 12, 64 samples", "ingot", block<with_gru<12>>},
        {"gru 20, 64 samples", "ingot", block<with_gru<20>>},
        {"gru 40, 64 samples", "ingot", block<with_gru<40>>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
