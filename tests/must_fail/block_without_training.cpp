// The block's batch norm would stay in inference mode while the model trains.
// says: does not take nn::training
#include <ingot/ingot.hpp>

using namespace ingot;

struct block {
  nn::batch_norm<2> bn;
  constexpr auto operator()(const auto& x) const { return relu(bn(x)); }
};

void train(nn::sequential<block>& model, const tensor<float, 4, 2>& x) { model(x, nn::training); }
