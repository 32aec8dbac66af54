// ingot against itself: on ten times the batch.
#include "cnn.hpp"

namespace bench {
namespace {

/// Classifies 320 images, so many at a time.
template <int Batch>
job in_batches(buffers& memory) {
  constexpr int images = 320, pixels = 28 * 28;
  using batch = view<const float, Batch, 1, 28, 28>;
  const float* x = memory.input("x", images * pixels);
  float* y = memory.output(images * 10);
  cnn model;
  nn::init(model, 0);
  return repeat([=, net = freeze(model, batch(x))]() mutable {
    for (int i = 0; i < images; i += Batch)
      net.into(view<float, Batch, 10>(y + i * 10), batch(x + i * pixels));
  });
}

const entries all(
    {
        {"cnn, batch 320", "ingot", in_batches<320>},
        {"cnn, batch 320", "ten batches of 32", in_batches<32>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
