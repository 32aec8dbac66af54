// ingot against itself: on a second thread, and on ten times the batch.
#include "cnn.hpp"

namespace bench {
namespace {

constexpr function multiply = [](const auto& l, const auto& r) { return matmul(l, r); };

template <int N, int Threads>
job product(buffers& memory) {
  const auto a = input<N, N>(memory, "a"), b = input<N, N>(memory, "b");
  return into_output<N, N>(memory, prepare(cpu{.threads = Threads}, multiply, a, b), a, b);
}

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
        {"matmul 1024, two threads", "ingot", product<1024, 2>},
        {"matmul 1024, two threads", "one thread", product<1024, 1>},
        {"matmul 64, two threads", "ingot", product<64, 2>},
        {"matmul 64, two threads", "one thread", product<64, 1>},
        {"cnn, batch 320", "ingot", in_batches<320>},
        {"cnn, batch 320", "ten batches of 32", in_batches<32>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
