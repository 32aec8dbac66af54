// One step of a Kalman filter with 12 states and 6 measurements.
#include "support.hpp"

namespace bench {
namespace {

constexpr function predict_and_update = [](const auto& f, const auto& q, const auto& h,
                                           const auto& r, const auto& x, const auto& p,
                                           const auto& z) {
  const auto predicted = matmul(f, x);
  const auto spread = matmul(matmul(f, p), transpose(f)) + q;
  const auto seen = matmul(h, spread);
  const auto gain = transpose(solve(matmul(seen, transpose(h)) + r, seen));
  return std::tuple{predicted + matmul(gain, z - matmul(h, predicted)),
                    spread - matmul(gain, seen)};
};

job kalman_step(buffers& memory) {
  const auto f = input<12, 12>(memory, "f"), q = input<12, 12>(memory, "q"),
             p = input<12, 12>(memory, "p");
  const auto h = input<6, 12>(memory, "h");
  const auto r = input<6, 6>(memory, "r");
  const auto x = input<12>(memory, "x");
  const auto z = input<6>(memory, "z");
  float* const out = memory.output(144 + 12);
  view<float, 12, 12> next_p(out);
  view<float, 12> next_x(out + 144);
  auto step = prepare(predict_and_update, f, q, h, r, x, p, z);
  return repeat([=]() mutable { step.into(std::tie(next_x, next_p), f, q, h, r, x, p, z); });
}

const entries all({{"kalman step 12x6", "ingot", kalman_step}}, describe_ingot());

}  // namespace
}  // namespace bench
