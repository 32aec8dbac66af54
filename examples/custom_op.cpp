// A custom op: a one-pole filter written by hand, with a gradient that is written by hand too.
#include <cstdio>
#include <ingot/ingot.hpp>

using namespace ingot;

inline constexpr auto samples = dim<"samples", 4096>;
using signal_t = tensor<float, samples>;

// y[i] = x[i] + pole * y[i - 1]. A `scan` could say this too.
constexpr auto one_pole(const auto& x, const auto& pole) {
  const auto recur = [](auto y, auto in, auto a) {
    float last = 0;
    for (std::int64_t i = 0; i < in.size(); ++i) y(i) = last = in(i) + a() * last;
  };
  return custom_kernel<signal_t>(recur, x, pole);
}

// The gradient runs the same filter backwards in time.
constexpr function filter{[](const auto& x, const auto& pole) {
                            const auto y = one_pole(x, pole);
                            return save_for_backward(y, y, pole);
                          },
                          backward([](const auto& dy, const auto& y, const auto& pole) {
                            const auto dx = flip<0>(one_pole(flip<0>(dy), pole));
                            return std::pair{dx, sum(dx * pad<0, 1, -1>(y))};
                          }),
                          named<"filter">};

constexpr function fit = [](auto& pole, const auto& x, const auto& target) {
  pole -= 0.02 * grad(mse_loss(filter(x, pole), target), pole);
};

int main() {
  generator rng(0);
  signal_t noise(samples(1000));
  view<float, 1000>(noise.data()) = randn<float, 1000>(rng);
  const signal_t target = filter(noise, tensor<float>(0.6f));

  tensor<float> pole = 0;
  for (int step = 0; step < 200; ++step) fit(pole, noise, target);
  std::printf("pole: %.3f\n", pole());
}
