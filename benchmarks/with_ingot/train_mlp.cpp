// A training step of a network with one hidden layer.
#include "training.hpp"

namespace bench {
namespace {

struct mlp {
  nn::linear<784, 128> fc1;
  nn::linear<128, 10> fc2;
  constexpr auto operator()(const auto& x) const { return fc2(relu(fc1(x))); }
};

const entries all({{"train mlp 784-128-10", "ingot", train<mlp, 64, 784>}}, describe_ingot());

}  // namespace
}  // namespace bench
