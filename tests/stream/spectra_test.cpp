// Models that work on short frames stream in blocks of any size.
#include <ingot/eigen.hpp>

#include "support/allocations.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto frames = dim<"frames">;

template <bool Centre>
struct denoiser {
  nn::gru<9, 9> rnn;

  constexpr auto operator()(const auto& x) const {
    const auto window = hann_window<float, 16>() + (Centre ? 0 : 0.5);
    const auto spectrum = stft<{.n_fft = 16, .hop_length = 4, .center = Centre}>(x, window);
    const auto power = sum<-1>(spectrum * spectrum);
    const auto mask = sigmoid(transpose(std::get<0>(rnn(transpose(log1p(power))))));
    return istft<{.n_fft = 16, .hop_length = 4, .center = Centre}>(spectrum * unsqueeze<-1>(mask),
                                                                   window);
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a mask from a GRU between stft and istft", Model, denoiser<true>,
                   denoiser<false>) {
  Model model;
  nn::init(model, 1);
  const auto signal = sample<tensor<float, frames>>(frames(200));
  const ref::reals whole = read(freeze(eigen{}, model, signal)(signal)).values;

  auto live = stream(model, tensor<float, frames>(frames(6)));
  // The first sample of a frame waits for its last.
  REQUIRE(live.latency() == 15);
  ref::reals expected(15);
  expected.insert(expected.end(), whole.begin(), whole.begin() + 160 - 15);
  for (const int longest : {1, 9, 40}) {
    tensor<float, 160> out;
    float* const first = out.data();
    CHECK(allocations_in([&] {
            live.reset();
            for (i64 at = 0, n = 0; at < 160; at += n) {
              n = std::min<i64>(draw(longest + 1), 160 - at);
              live.into(view<float, frames>(first + at, frames(n)),
                        view<const float, frames>(signal.data() + at, frames(n)));
            }
          }) == 0);
    CHECK(compare_values(read(out).values, expected, 1e-4));
  }
}
