// Tiny products of Eigen's fixed-size matrices.
#include <memory>

#include "eigen.hpp"

namespace bench {
namespace {

template <int N, bool Lazy>
job product(buffers& memory) {
  struct operands {
    matrix<N, N> a, b, c;
  };
  const auto held = std::make_shared<operands>();
  held->a = matrix<N, N>::Map(memory.input("a", N * N));
  held->b = matrix<N, N>::Map(memory.input("b", N * N));
  job work = repeat([held] {
    if constexpr (Lazy) held->c.noalias() = held->a.lazyProduct(held->b);
    else held->c.noalias() = held->a * held->b;
  });
  work.publish = [held, out = memory.output(N * N)] { matrix<N, N>::Map(out) = held->c; };
  return work;
}

const entries all(
    {
        {"eager matmul 4", "Eigen", product<4, false>},
        {"eager matmul 4", "Eigen, lazy", product<4, true>},
        {"eager matmul 16", "Eigen", product<16, false>},
        {"eager matmul 16", "Eigen, lazy", product<16, true>},
    },
    describe_eigen());

}  // namespace
}  // namespace bench
