// Products and convolutions on OpenCL, in buffers. Each call uploads its input and downloads its
// result, while the peers' stay on the device.
#include <ingot/opencl.hpp>

#include "support.hpp"

namespace bench {
namespace {

constexpr function multiply = [](const auto& l, const auto& r) { return matmul(l, r); };

template <int M, int K = M, int N = M>
job product(buffers& memory) {
  const auto a = input<M, K>(memory, "a");
  const auto b = input<K, N>(memory, "b");
  return into_output<M, N>(memory, prepare(opencl{}, multiply, a, b), a, b);
}

template <int Batch, int In, int Out, int Window, int Groups = 1>
job convolution(buffers& memory) {
  using layer =
      nn::conv2d<In, Out, Window, {.padding = Window / 2, .groups = Groups, .bias = false}>;
  const auto x = input<Batch, In, 56, 56>(memory, "x");
  return into_output<Batch, Out, 56, 56>(memory, freeze(opencl{}, read<layer>(memory), x), x);
}

const entries all(
    {
        {"opencl matmul 256", "ingot", product<256>},
        {"opencl matmul 200x500x330", "ingot", product<200, 500, 330>},
        {"opencl 3x3 32-32", "ingot", convolution<1, 32, 32, 3>},
        {"opencl 3x3 32-32, batch 2", "ingot", convolution<2, 32, 32, 3>},
        {"opencl depthwise 3x3 32", "ingot", convolution<1, 32, 32, 3, 32>},
        {"opencl 1x1 32-64", "ingot", convolution<1, 32, 64, 1>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
