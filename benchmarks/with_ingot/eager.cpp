// Tiny products as eager statements, the only workloads that ingot builds with the peers' -march.
#include <algorithm>
#include <memory>

#include "support.hpp"

namespace bench {
namespace {

template <int N>
job product(buffers& memory) {
  struct operands {
    tensor<float, N, N> a, b, c;
  };
  const auto held = std::make_shared<operands>();
  held->a = input<N, N>(memory, "a");
  held->b = input<N, N>(memory, "b");
  job work = repeat([held] { held->c = matmul(held->a, held->b); });
  work.publish = [held, out = memory.output(N * N)] { std::copy_n(held->c.data(), N * N, out); };
  return work;
}

const entries all({{"eager matmul 4", "ingot", product<4>},
                   {"eager matmul 16", "ingot", product<16>}},
                  describe_ingot());

}  // namespace
}  // namespace bench
