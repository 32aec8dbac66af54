// Fourier transforms with FFTW, by the plan that it measures to be fastest.
#include <fftw3.h>

#include <algorithm>
#include <memory>

#include "../harness/contender.hpp"

namespace bench {
namespace {

template <int N>
job transform(buffers& memory) {
  // Measuring overwrites the input, which the contenders share, so it is put back.
  auto* const x = const_cast<float*>(memory.input("x", N));
  auto* const bins = reinterpret_cast<fftwf_complex*>(memory.output(2 * (N / 2 + 1)));
  const std::vector<float> kept(x, x + N);
  const std::shared_ptr<fftwf_plan_s> plan(fftwf_plan_dft_r2c_1d(N, x, bins, FFTW_MEASURE),
                                           fftwf_destroy_plan);
  std::ranges::copy(kept, x);
  return repeat([=] { fftwf_execute(plan.get()); });
}

const entries all({{"rfft 512", "FFTW", transform<512>}}, std::string("FFTW: ") + fftwf_version);

}  // namespace
}  // namespace bench
