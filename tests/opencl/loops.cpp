// Loops, derivatives and small matrices on OpenCL. Expected values are worked by hand or by loops.
#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto steps = dim<"steps">;

/// y[t] = x[t] + a * y[t - 1]
constexpr auto one_pole(const auto& x, const auto& a) {
  const auto step = [&](const auto& last, const auto& now) {
    const auto next = now + a * last;
    return std::tuple{next, next};
  };
  return std::get<1>(scan(step, zeros_like(a), x));
}

}  // namespace

TEST_CASE("a scan of any length, and its gradient") {
  constexpr function filter = [](const auto& x, const auto& a) {
    const auto y = one_pole(x, a);
    return std::tuple{y, grad(sum(y), a)};
  };
  const tensor<float> a(0.5F);
  auto program = prepare(opencl{}, filter, tensor<float, steps>(steps(1)), a);
  for (const int length : {3, 0, 20}) {
    const auto x = sample<tensor<float, steps>>(steps(length));
    const auto [y, da] = program(x, a);
    double last = 0, slope = 0, total = 0;
    for (int t = 0; t < length; ++t) {
      slope = last + 0.5 * slope, last = x(t) + 0.5 * last, total += slope;
      CHECK(y(t) == doctest::Approx(last));
    }
    CHECK(item(da) == doctest::Approx(total));
  }
}

TEST_CASE("a scan in a scan, with carries that swap") {
  constexpr function rows_of = [](const auto& x, const auto& a) {
    const auto step = [&](const auto& state, const auto& row) {
      const auto [older, newer] = state;
      return std::tuple{std::tuple{newer, older + one_pole(row, a)}, newer};
    };
    const auto zero = zeros<float, 2>();
    return std::get<1>(scan<{.reverse = true}>(step, std::tuple{zero, zero}, x));
  };
  const tensor<float, 4, 2> x{{9, 9}, {4, 0}, {0, 1}, {2, 2}};
  const tensor<float> a(0.5F);
  CHECK(holds(prepare(opencl{}, rows_of, x, a)(x, a), {6, 5, 0, 1, 2, 3, 0, 0}));
}

TEST_CASE("a Jacobian for each sample, and a solve") {
  constexpr function newton = [](const auto& points) {
    const auto step = [](const auto& p) {
      const auto y = stack<0>(p[0] * p[1] - 6, p[0] + p[1] - 5);
      return p - solve(jacobian(y, p), y);
    };
    return vmap(step, points);
  };
  const tensor<float, 2, 2> points{{1, 0}, {0, 2}};
  CHECK(holds(prepare(opencl{}, newton, points)(points), {-1, 6, 3, 2}));
}
