// Matrix products with OpenBLAS.
#include <cblas.h>

#include "../harness/contender.hpp"

namespace bench {
namespace {

template <int M, int K = M, int N = M>
job product(buffers& memory) {
  const float *a = memory.input("a", M * K), *b = memory.input("b", K * N);
  float* c = memory.output(M * N);
  return repeat([=] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, M, N, K, 1, a, K, b, N, 0, c, N);
  });
}

const entries all(
    {
        {"matmul 64", "OpenBLAS", product<64>},
        {"matmul 256", "OpenBLAS", product<256>},
        {"matmul 1024", "OpenBLAS", product<1024>},
        {"matmul 200x500x330", "OpenBLAS", product<200, 500, 330>},
    },
    std::string("OpenBLAS: ") + openblas_get_config());

#ifdef BENCH_AVX2
template <int K, int N>
job frozen_product(buffers& memory) {
  const float *x = memory.input("x", K), *weight = memory.input("weight", K * N);
  float* y = memory.output(N);
  return repeat([=] { cblas_sgemv(CblasRowMajor, CblasTrans, K, N, 1, weight, N, x, 1, 0, y, 1); });
}

const entries on_avx2({{"frozen matmul 1x768x3072", "OpenBLAS", frozen_product<768, 3072>}});
#endif

}  // namespace
}  // namespace bench
