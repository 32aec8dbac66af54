// Random tensors and dropout: their distributions, and how the generator moves on.
#include <algorithm>
#include <numbers>

#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr i64 many = 200'000;

/// Kolmogorov and Smirnov's statistic, times the root of the count. It passes 1.95 once in 1,000.
double distance_from(ref::reals values, double (*cdf)(double)) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return inf;
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  double worst = 0;
  for (double below = 0; const double value : values)
    worst = std::max({worst, cdf(value) - below / count, (below + 1) / count - cdf(value)}),
    ++below;
  return worst * std::sqrt(count);
}

double uniform_cdf(double x) { return x; }
double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Of two uniform samples, in standard deviations.
double correlation(const ref::reals& a, const ref::reals& b, std::size_t lag) {
  double total = 0;
  for (std::size_t i = lag; i < a.size(); ++i) total += (a[i] - 0.5) * (b[i - lag] - 0.5);
  return std::abs(total) * 12 / std::sqrt(static_cast<double>(a.size()));
}

std::uint64_t finalised(std::uint64_t z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

}  // namespace

TEST_CASE("rand is uniform, and randn is normal") {
  generator rng(1);
  CHECK(distance_from(read(rand<float, many>(rng)).values, uniform_cdf) < 1.95);
  CHECK(distance_from(read(rand<double, many>(rng)).values, uniform_cdf) < 1.95);
  CHECK(distance_from(read(randn<float, many>(rng)).values, normal_cdf) < 1.95);
  CHECK(distance_from(read(randn<double, many>(rng)).values, normal_cdf) < 1.95);
}

TEST_CASE("a narrow float never rounds up to 1") {
  generator rng(2);
  CHECK(holds(max(rand<half, many>(rng)), {1 - 0x1p-11}));
  CHECK(holds(max(rand<bfloat16, many>(rng)), {1 - 0x1p-8}));
}

TEST_CASE("neighbouring elements, draws and seeds are uncorrelated") {
  generator rng(3), next_seed(4);
  const auto first = read(rand<float, many>(rng)).values;
  const auto second = read(rand<float, many>(rng)).values;
  const auto other = read(rand<float, many>(next_seed)).values;
  for (const std::size_t lag : {0U, 1U}) {
    CHECK(correlation(first, first, lag + 1) < 4);
    CHECK(correlation(first, second, lag) < 4);
    CHECK(correlation(second, other, lag) < 4);
  }
}

TEST_CASE("the stream is the documented one, so a saved generator resumes it") {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15, seed = 0xfedcba9876543210;
  generator rng(seed);
  rng.draws = 7;
  const std::uint64_t key = finalised(finalised(seed + golden_ratio) + 7);
  ref::reals expected;
  for (std::uint64_t i = 0; i < 38; ++i)
    expected.push_back(static_cast<double>(finalised(key + i * golden_ratio) & 0xffffff) * 0x1p-24);
  CHECK(agrees(rand<float, 2, 19>(rng), {{2, 19}, expected}));
  CHECK(rng.draws() == 8);
}

TEST_CASE("a body draws what eager code would, and moves the caller's generator on") {
  constexpr function two_draws = [](auto& rng, const auto& x) {
    const auto first = rand<float, rows, 3>(rng);
    return std::tuple{first + x, rand<float, 5>(rng)};
  };
  generator in_body(5), eager(5);
  for (int call = 0; call < 2; ++call) {
    const auto [first, second] = two_draws(in_body, tensor<float, rows, 3>(rows(4)));
    CHECK(agrees(first, read(rand<float, 4, 3>(eager))));
    CHECK(agrees(second, read(rand<float, 5>(eager))));
  }
  CHECK(in_body.draws() == 4);
}

TEST_CASE("dropout zeroes its share, scales the rest, and its gradient has the same mask") {
  constexpr function dropped = [](const auto& x, const auto& p, auto& rng) {
    const auto y = dropout(x, p, rng);
    return std::tuple{y, grad(sum(y), x)};
  };
  generator rng(6);
  matrix<float> x(rows(1000), cols(200));
  x = 3;
  const auto [y, dx] = dropped(x, 0.25, rng);
  const auto values = read(y).values;
  const auto zeros = std::count(values.begin(), values.end(), 0);
  CHECK(std::abs(zeros - many / 4) < 800);  // four standard deviations
  CHECK(std::count(values.begin(), values.end(), 4) == many - zeros);
  CHECK(agrees(dx, read(y) / 3, 1e-7));

  CHECK(agrees(std::get<0>(dropped(x, 0.0, rng)), read(x)));
  CHECK(agrees(std::get<0>(dropped(x, 1.0, rng)), read(x) * 0));
  for (const double p : {-0.1, 1.5, qnan}) {
    CHECK(fails([&] { dropped(x, p, rng); }, {"dropout", "[0, 1]"}));
    CHECK(fails([&] { dropout(x, p, rng); }, {"dropout", "[0, 1]"}));
  }
  CHECK(rng.draws() == 3);
}
