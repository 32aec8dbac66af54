// Matrix products with Eigen, which stands in for oneDNN and ONNX Runtime on AVX2.
#include "eigen.hpp"

namespace bench {
namespace {

using any_matrix = matrix<Dynamic, Dynamic>;

template <int M, int K = M, int N = M>
job product(buffers& memory) {
  const auto a = any_matrix::MapAligned(memory.input("a", M * K), M, K);
  const auto b = any_matrix::MapAligned(memory.input("b", K * N), K, N);
  auto c = any_matrix::MapAligned(memory.output(M * N), M, N);
  return repeat([=]() mutable { c.noalias() = a * b; });
}

template <int K, int N, int Order>
job frozen_product(buffers& memory) {
  const Eigen::Matrix<float, Dynamic, Dynamic, Order> weight =
      any_matrix::Map(memory.input("weight", K * N), K, N);
  const auto x = Eigen::RowVectorXf::MapAligned(memory.input("x", K), K);
  auto y = Eigen::RowVectorXf::MapAligned(memory.output(N), N);
  return repeat([=]() mutable { y.noalias() = x * weight; });
}

const entries all(
    {
        {"matmul 64", "Eigen", product<64>},
        {"matmul 256", "Eigen", product<256>},
        {"matmul 1024", "Eigen", product<1024>},
        {"matmul 200x500x330", "Eigen", product<200, 500, 330>},
        {"frozen matmul 1x768x3072", "Eigen, row-major", frozen_product<768, 3072, RowMajor>},
        {"frozen matmul 1x768x3072", "Eigen, column-major", frozen_product<768, 3072, ColMajor>},
    },
    describe_eigen());

}  // namespace
}  // namespace bench
