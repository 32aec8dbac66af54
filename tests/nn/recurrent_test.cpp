// The layers that run over a sequence, against PyTorch's.
#include "nn/check_layer.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto steps = dim<"steps">;
constexpr auto batch = dim<"batch">;

constexpr auto flattened = [](auto& layer, const auto&... x) {
  return std::apply([](const auto&... each) { return concat<0>(flatten(each)...); }, layer(x...));
};

}  // namespace

TEST_CASE("an LSTM, from zeros and from a given state") {
  check_layer<nn::lstm<3, 5>, tensor<float, steps, 3>>("plain_lstm", flattened);
  using state = tensor<float, 4, 2, 4>;
  check_layer<nn::lstm<3, 4, {.layers = 2, .bidirectional = true}>, tensor<float, 6, 2, 3>, state,
              state>("deep_lstm", flattened);
}

TEST_CASE("a GRU, from zeros and from a given state") {
  check_layer<nn::gru<3, 9, {.layers = 3}>, tensor<float, steps, batch, 3>>("deep_gru", flattened);
  check_layer<nn::gru<2, 5, {.bidirectional = true}>, tensor<float, 4, 2>, tensor<float, 2, 5>>(
      "both_gru", flattened);
}

TEST_CASE("PyTorch's names hold inside a model and an optimiser") {
  struct model {
    nn::gru<1, 1, {.layers = 2}> rnn;
  };
  std::string names;
  for_each_tensor([&](std::string_view name, const auto&) { (names += name) += ' '; },
                  optim::adam<model>{});
  CHECK(names.find("exp_avg.rnn.weight_ih_l0 ") != std::string::npos);
  CHECK(names.find("exp_avg_sq.rnn.bias_hh_l1 ") != std::string::npos);
}
