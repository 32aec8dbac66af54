// half and bfloat16 against the definition of their formats, for every bit pattern and every tie.
#include <bit>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T>
constexpr int fraction_bits = std::same_as<T, half> ? 10 : 7;
template <class T>
constexpr int infinity_bits = 0x7fff >> fraction_bits<T> << fraction_bits<T>;

/// The value of a finite, positive pattern. That of infinity gives the next power of two.
template <class T>
double decoded(int pattern) {
  constexpr int digits = fraction_bits<T>, bias = std::same_as<T, half> ? 15 : 127;
  const int exponent = pattern >> digits, fraction = pattern % (1 << digits);
  return exponent == 0 ? std::ldexp(fraction, 1 - bias - digits)
                       : std::ldexp(fraction + (1 << digits), exponent - bias - digits);
}

template <class T>
int encoded(double value) {
  return std::bit_cast<std::uint16_t>(T(value));
}

}  // namespace

TEST_CASE_TEMPLATE("every bit pattern has its value as a float, and converts back", T, half,
                   bfloat16) {
  for (int pattern = 0; pattern < 0x10000; ++pattern) {
    INFO("pattern ", pattern);
    const int magnitude = pattern & 0x7fff;
    const float got = std::bit_cast<T>(static_cast<std::uint16_t>(pattern));
    if (magnitude > infinity_bits<T>) {
      REQUIRE(std::isnan(got));
      REQUIRE(std::isnan(static_cast<float>(T(double{got}))));
      REQUIRE(std::bit_cast<std::uint16_t>(T(got)) == pattern);
    } else {
      REQUIRE(std::abs(got) == (magnitude == infinity_bits<T> ? inf : decoded<T>(magnitude)));
      REQUIRE(std::signbit(got) == (pattern >= 0x8000));
      REQUIRE(encoded<T>(got) == pattern);
    }
  }
}

TEST_CASE_TEMPLATE("a tie rounds to even, and its neighbours to the nearer side", T, half,
                   bfloat16) {
  for (int low = 0; low < infinity_bits<T>; ++low) {
    INFO("above pattern ", low);
    const double tie = (decoded<T>(low) + decoded<T>(low + 1)) / 2;
    REQUIRE(encoded<T>(tie) == low + low % 2);
    REQUIRE(encoded<T>(-tie) == 0x8000 + low + low % 2);
    REQUIRE(encoded<T>(std::nextafter(tie, 0)) == low);
    REQUIRE(encoded<T>(std::nextafter(tie, inf)) == low + 1);
  }
}

TEST_CASE_TEMPLATE("values far out of range become zero or infinity", T, half, bfloat16) {
  CHECK(encoded<T>(1e300) == infinity_bits<T>);
  CHECK(encoded<T>(1e-300) == 0);
  CHECK(encoded<T>(-std::numeric_limits<double>::denorm_min()) == 0x8000);
}

TEST_CASE("conversions work at compile time, and from integers") {
  constexpr float tenth = half(0.1F), pi = bfloat16(3.14), odd = half(2049);
  CHECK(tenth == 0.0999755859375F);
  CHECK(pi == 3.140625F);
  CHECK(odd == 2048);
}
