// A streamed model removes the mean of the whole signal.
// says: a sum, mean, norm or matrix product over time
#include <ingot/ingot.hpp>

using namespace ingot;

struct centred {
  constexpr auto operator()(const auto& x) const { return x - mean(x); }
};

void call(tensor<float, 64>& block) {
  auto live = stream(centred{}, block);
  live.into(block, block), live.reset(), live.latency();
}
