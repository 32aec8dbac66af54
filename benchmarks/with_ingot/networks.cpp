// Networks so small that a call takes well under a microsecond.
#include <memory>

#include "../../examples/models/amplifier.hpp"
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

job lstm_step(buffers& memory) {
  const auto x = input<1>(memory, "x");
  view<float, 1> y(memory.output(1));
  const auto state = std::make_shared<models::amplifier::memory>();
  auto step = freeze(read<models::amplifier>(memory), *state, x);
  job work = repeat([=]() mutable { step.into(y, *state, x); });
  work.restart = [=] { *state = {}; };
  return work;
}

const entries all(
    {
        {"network 16-64-64-4", "ingot", network},
        {"lstm step 1-32-1", "ingot", lstm_step},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
