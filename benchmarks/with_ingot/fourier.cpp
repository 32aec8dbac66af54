// The Fourier transform of one frame of real samples.
#include "support.hpp"

namespace bench {
namespace {

constexpr function spectrum = [](const auto& x) { return rfft(x); };

template <int N>
job transform(buffers& memory) {
  const auto x = input<N>(memory, "x");
  return into_output<N / 2 + 1, 2>(memory, prepare(spectrum, x), x);
}

const entries all({{"rfft 512", "ingot", transform<512>}}, describe_ingot());

}  // namespace
}  // namespace bench
