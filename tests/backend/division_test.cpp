// Floored division, remainders and integer powers, against wider scalar arithmetic.
#include <bit>
#include <random>

#include "support/guarded.hpp"
#include "support/isa.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T>
struct operand_pairs {
  tensor<T, cols> a, b;

  /// Every pair of the `edges`. Then runs in which the operands have some number of bits each,
  /// since one large lane sends a whole vector another way.
  operand_pairs(const std::vector<T>& edges, auto with_bits) {
    std::vector<T> first, second;
    for (const T x : edges)
      for (const T y : edges) first.push_back(x), second.push_back(y);
    for (int above = 1; above <= 8 * int{sizeof(T)}; ++above)
      for (int below = 1; below <= 8 * int{sizeof(T)}; ++below)
        for (int i = 0; i < 41; ++i) {
          const auto [x, y] = with_bits(above, below);
          first.push_back(x), second.push_back(y);
        }
    a.resize(cols(std::ssize(first))), b.resize(cols(std::ssize(first)));
    std::ranges::copy(first, a.data()), std::ranges::copy(second, b.data());
  }
};

std::mt19937_64 random_bits;
i64 signed_with(int bits) { return static_cast<i64>(random_bits()) >> (64 - bits); }

}  // namespace

TEST_CASE_TEMPLATE("integers divide and take powers exactly", T, std::uint8_t, std::int16_t,
                   std::int32_t, i64) {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::array{floor_div(a, b), remainder(a, b), trunc_div(a, b), pow(a, b)};
  };
  using limits = std::numeric_limits<T>;
  const operand_pairs<T> given(
      {limits::min(), T(limits::min() + 1), T(-2), T(-1), 0, 1, 2, 3, limits::max()},
      [](int above, int below) {
        const auto x = T(signed_with(above)), y = T(signed_with(below));
        // Half lie at or beside a multiple of the divisor.
        const auto multiple = static_cast<std::uint64_t>(y > 0 ? x / y * y : x);
        return std::pair{random_bits() % 2 ? x : T(multiple + random_bits() % 3 - 1), y};
      });
  const auto got = f(given.a, given.b);
  int wrong[4] = {};
  for (i64 i = 0; i < given.a.size(); ++i) {
    const i64 a = given.a(i), b = given.b(i);
    // Unsigned, so that the one quotient that overflows wraps.
    const auto bits = [](i64 x) { return static_cast<std::uint64_t>(x); };
    const std::uint64_t truncated = b == -1 ? -bits(a) : bits(b ? a / b : 0);
    const std::uint64_t floored =
        truncated - (truncated * bits(b) != bits(a) && b && (a < 0) != (b < 0));
    std::uint64_t power = b >= 0 || a == 1 || a == -1;
    for (int bit = 63; bit >= 0; --bit)
      power *= power * (b >> bit & 1 ? static_cast<std::uint64_t>(a) : 1);
    const T expected[] = {T(floored), T(b ? bits(a) - floored * bits(b) : 0), T(truncated),
                          T(power)};
    for (int k = 0; k < 4; ++k) wrong[k] += got[k](i) != expected[k];
  }
  for (const int count : wrong) CHECK(count == 0);
}

TEST_CASE_TEMPLATE("floats divide by Python's rules, to the bit", T, float, double) {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::array{floor_div(a, b), remainder(a, b)};
  };
  using limits = std::numeric_limits<T>;
  std::vector<T> edges;
  for (const T x : {T(0), T(0.1), T(1), T(3), limits::denorm_min(), limits::min(), limits::max(),
                    limits::infinity(), limits::quiet_NaN()})
    edges.insert(edges.end(), {x, -x});
  const operand_pairs<T> given(edges, [](int above, int below) {
    const T y = T(signed_with(below)) / 1000, multiple = T(signed_with(above)) * y;
    const T near[] = {multiple, std::nextafter(multiple, T(0)), multiple * (1 + limits::epsilon()),
                      T(signed_with(above)) / 77};
    return std::pair{near[random_bits() % 4], y};
  });
  const auto got = f(given.a, given.b);
  const auto same = [](T x, T y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  int wrong_quotients = 0, wrong_remainders = 0;
  for (i64 i = 0; i < given.a.size(); ++i) {
    const T a = given.a(i), b = given.b(i), rest = std::fmod(a, b);
    const bool wraps = rest != 0 && (rest < 0) != (b < 0);
    const T times = std::round((a - rest) / b - T(wraps));
    wrong_quotients += !same(got[0](i), b == 0       ? a / b
                                        : times == 0 ? std::copysign(T(0), a / b)
                                                     : times);
    wrong_remainders += !same(got[1](i), wraps ? rest + b : rest);
  }
  CHECK(wrong_quotients == 0);
  CHECK(wrong_remainders == 0);
}

TEST_CASE_TEMPLATE("a division by a power of two has the quotient's bits", T, float, double) {
  using limits = std::numeric_limits<T>;
  constexpr function f = [](const auto& x) { return std::tuple{x / 32768, x / -0.25}; };
  const tensor<T, 5> x{T(0.1), limits::max(), limits::min() * T(1.7), T(-0.0), limits::infinity()};
  const auto [small, large] = f(x);
  for (int i = 0; i < 5; ++i) {
    CHECK(small(i) == (sizeof(T) == 4 ? as_flushed(x(i) / 32768) : x(i) / 32768));
    CHECK(large(i) == x(i) / T(-0.25));
    CHECK(std::signbit(small(i)) == std::signbit(x(i)));
  }
}
