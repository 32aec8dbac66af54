// What is exact on the host is exact on a device, whatever errors OpenCL allows it.
#include <bit>
#include <cfloat>
#include <random>

#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n">;
constexpr int lanes = 16;
using floats = std::vector<float>;

/// Compares bits. A device may flush subnormal numbers, so those are left out.
verdict matches(const float* got, const floats& a, const floats& b, auto expected) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto wanted = static_cast<float>(expected(a[i], b[i]));
    if (std::fpclassify(wanted) == FP_SUBNORMAL || (std::isnan(wanted) && std::isnan(got[i])))
      continue;
    if (std::bit_cast<int>(got[i]) != std::bit_cast<int>(wanted))
      return failure("%a, not %a, for %a and %a", got[i], wanted, a[i], b[i]);
  }
  return {};
}

/// Runs `f` on each pair, in a kernel of scalars and in one of vectors.
void check_pairs(const auto& f, floats a, floats b, auto expected) {
  const auto rows = static_cast<i64>(a.size() / lanes + 1);
  a.resize(rows * lanes, a[0]), b.resize(rows * lanes, b[0]);
  const auto check = [&](auto x) {
    auto y = x;
    std::ranges::copy(a, x.data()), std::ranges::copy(b, y.data());
    CHECK(matches(prepare(opencl{}, f, x, y)(x, y).data(), a, b, expected));
  };
  check(tensor<float, n>(n(rows * lanes)));
  check(tensor<float, n, lanes>(n(rows)));
}

struct pairs {
  floats a, b;

  void add(float x, float y) { a.push_back(x), b.push_back(y); }

  static float any_normal(std::mt19937& bits) {
    for (;;)
      if (const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(bits())); std::isnormal(x))
        return x;
  }

  static pairs of_every_kind() {
    pairs all;
    const float special[] = {
        0.F,           -0.F,    1,       -1,       3,         0.1F, 0x1.fffffep0F,
        0x1.000002p0F, FLT_MIN, FLT_MAX, INFINITY, -INFINITY, NAN};
    for (const float x : special)
      for (const float y : special) all.add(x, y);
    std::mt19937 bits(1);
    for (int i = 1; i <= 4000; ++i) {
      const float x = any_normal(bits), whole = static_cast<float>(i);
      all.add(x, any_normal(bits)), all.add(x, x), all.add(whole * whole, whole);
      // Its quotient, and the root of the next, lie very near the middle between two floats.
      const double middle = 1 + static_cast<double>(bits() >> 8 | 1) * 0x1p-24;
      all.add(static_cast<float>(middle * whole), whole),
          all.add(static_cast<float>(middle * middle), 1);
    }
    return all;
  }

  /// Multiples, and the floats on either side of them.
  static pairs near_whole_quotients() {
    pairs all;
    for (const float y : {3.F, -7.F, 0.1F, 49.F, 0.3F})
      for (int i = -300; i <= 300; ++i) {
        const float x = y * static_cast<float>(i * i * i % 4'000'037);
        if (x != 0)
          all.add(x, y), all.add(std::nextafter(x, 0.F), y), all.add(std::nextafter(x, 2 * x), y);
      }
    return all;
  }
};

}  // namespace

TEST_CASE("division and the square root are correctly rounded") {
  const auto [a, b] = pairs::of_every_kind();
  constexpr function quotient = [](const auto& x, const auto& y) { return x / y; };
  constexpr function root = [](const auto& x, const auto&) { return sqrt(x); };
  check_pairs(quotient, a, b, [](float x, float y) { return x / y; });
  check_pairs(root, a, b, [](float x, float) { return std::sqrt(x); });
}

TEST_CASE("whole quotients and remainders are not off by one") {
  const auto [a, b] = pairs::near_whole_quotients();
  constexpr function truncated = [](const auto& x, const auto& y) { return trunc_div(x, y); };
  constexpr function floored = [](const auto& x, const auto& y) { return floor_div(x, y); };
  constexpr function rest = [](const auto& x, const auto& y) { return abs(remainder(x, y)); };
  // A double holds enough digits of these quotients to floor them exactly.
  const auto exact = [](double x, double y) { return std::floor(x / y); };
  check_pairs(truncated, a, b, [](float x, float y) { return std::trunc(x / y); });
  check_pairs(floored, a, b, exact);
  check_pairs(rest, a, b, [&](double x, double y) { return std::abs(x - exact(x, y) * y); });
}

TEST_CASE("trunc_div of narrow floats gives PyTorch's values, here and on the cpu") {
  constexpr function f = [](const auto& x, const auto& y) {
    return std::tuple(trunc_div(x, 1.0001), trunc_div(x, y));
  };
  const tensor<bfloat16, 2> x{3, -3}, y{1, 1};
  const tensor<half, 3> u{3, 2047, 1000}, v{1.001, 1.001, 1.001};
  CHECK(holds(std::get<0>(prepare(opencl{}, f, x, y)(x, y)), {2, -2}));
  const auto [by_number, by_tensor] = prepare(opencl{}, f, u, v)(u, v);
  CHECK(holds(by_number, {2, 2046, 999}));
  CHECK(holds(by_tensor, {2, 2045, 999}));
  CHECK(holds(trunc_div(u, 1.0001), {2, 2046, 999}));
}

TEST_CASE("whole powers, and the logarithms of powers of two, are exact") {
  constexpr function power = [](const auto& x, const auto& y) { return pow(x, y); };
  constexpr function two_to = [](const auto&, const auto& y) { return exp2(y); };
  constexpr function bits_of = [](const auto& x, const auto&) { return log2(x); };
  pairs twos, powers;
  for (int i = -126; i <= 127; ++i) twos.add(std::ldexp(1.F, i), static_cast<float>(i));
  twos.add(0, -INFINITY), twos.add(INFINITY, INFINITY), twos.add(INFINITY, 1e30F),
      twos.add(NAN, NAN);
  check_pairs(two_to, twos.a, twos.b, [](float x, float) { return x; });
  check_pairs(bits_of, twos.a, twos.b, [](double x, double) { return std::log2(x); });

  for (int base = -20; base <= 20; ++base)
    for (int i = 0; i < 30 && std::pow(std::abs(base), i) < 0x1p24; ++i)
      powers.add(static_cast<float>(base), static_cast<float>(i));
  for (int i = -40; i <= 40; ++i) powers.add(0.125F, static_cast<float>(i));
  for (const float x : {0.F, -0.F, 1.F, -1.F, INFINITY, -INFINITY, NAN})
    for (const float y : {0.F, 3.F, -3.F, 0.5F, 64.F, 1e30F, INFINITY, -INFINITY, NAN})
      powers.add(x, y);
  check_pairs(power, powers.a, powers.b, [](double x, double y) { return std::pow(x, y); });
}

TEST_CASE("a product with two users is rounded for both") {
  constexpr function f = [](const auto& x, const auto& y) {
    const auto product = x * y;
    return std::tuple(sum(product), product - max(product));
  };
  const tensor<float, 2> x{0.1F, -0.1F}, y{1e9F / 3, 1e9F / 3};
  const auto [total, gaps] = prepare(opencl{}, f, x, y)(x, y);
  CHECK(total() == 0);
  CHECK(gaps(0) == 0);
}
