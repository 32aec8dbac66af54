// Matrix products, with both operands changing or with one frozen.
#include "support.hpp"

namespace bench {
namespace {

constexpr function multiply = [](const auto& l, const auto& r) { return matmul(l, r); };

template <int M, int K = M, int N = M, int Threads = 1>
job product(buffers& memory) {
  const auto a = input<M, K>(memory, "a");
  const auto b = input<K, N>(memory, "b");
  return into_output<M, N>(memory, prepare(cpu{.threads = Threads}, multiply, a, b), a, b);
}

template <int K, int N>
struct projection {
  tensor<float, K, N> weight;
  constexpr auto operator()(const auto& x) const { return matmul(x, weight); }
};

template <int K, int N>
job frozen_product(buffers& memory) {
  const auto x = input<1, K>(memory, "x");
  return into_output<1, N>(memory, freeze(read<projection<K, N>>(memory), x), x);
}

const entries all(
    {
        {"matmul 64", "ingot", product<64>},
        {"matmul 256", "ingot", product<256>},
        {"matmul 1024", "ingot", product<1024>},
        {"matmul 200x500x330", "ingot", product<200, 500, 330>},
        {"frozen matmul 1x768x3072", "ingot", frozen_product<768, 3072>},
        {"matmul 1024, two threads", "ingot", product<1024, 1024, 1024, 2>},
        {"matmul 1024, two threads", "one thread", product<1024>},
        {"matmul 64, two threads", "ingot", product<64, 64, 64, 2>},
        {"matmul 64, two threads", "one thread", product<64>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
