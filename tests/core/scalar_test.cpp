// The conversions and divisions of single numbers, which are defined for every input.
#include <ingot/core/scalar.hpp>

#include "support/compare.hpp"

using namespace ingot::detail;
using support::inf;
using support::qnan;

namespace {

using int32_limits = std::numeric_limits<std::int32_t>;
using int64_limits = std::numeric_limits<i64>;

}  // namespace

TEST_CASE("a float goes toward zero, saturates, and gives 0 for NaN") {
  CHECK(convert<std::int32_t>(-2.9F) == -2);
  CHECK(convert<std::int32_t>(2147483520.F) == 2147483520);
  CHECK(convert<std::int32_t>(0x1p31F) == int32_limits::max());
  CHECK(convert<std::int32_t>(-2147483648.5) == int32_limits::min());
  CHECK(convert<std::int32_t>(qnan) == 0);
  CHECK(convert<i64>(0x1p63) == int64_limits::max());
  CHECK(convert<i64>(-inf) == int64_limits::min());
  CHECK(convert<std::int16_t>(ingot::half(-7.5)) == -7);
}

TEST_CASE("a narrow integer wraps") {
  CHECK(convert<std::uint8_t>(-1) == 255);
  CHECK(convert<std::int8_t>(200) == -56);
  CHECK(convert<std::uint8_t>(300.7) == 44);
}

TEST_CASE("everything but zero is true") {
  CHECK(convert<bool>(0.25));
  CHECK(convert<bool>(256));
  CHECK(convert<bool>(qnan));
  CHECK_FALSE(convert<bool>(ingot::half(-0.0)));
}

TEST_CASE("a double overflows to an infinite float at compile time too") {
  constexpr float above = convert<float>(0x1.ffffffp127), below = convert<float>(-0x1.fffffefp127);
  CHECK(above == inf);
  CHECK(below == std::numeric_limits<float>::lowest());
}

TEST_CASE("floored division agrees with the floor of the real quotient") {
  for (int a = -9; a <= 9; ++a)
    for (const int b : {-4, -3, -1, 1, 2, 5}) {
      INFO(a, " by ", b);
      const auto quotient = static_cast<i64>(std::floor(1.0 * a / b));
      CHECK(floored_quotient(a, b) == quotient);
      CHECK(floored_remainder(a, b) == a - quotient * b);
    }
}

TEST_CASE("no division traps") {
  CHECK(floored_quotient(-5, 0) == 0);
  CHECK(floored_remainder(-5, 0) == 0);
  CHECK(floored_quotient(int64_limits::min(), -1) == int64_limits::min());
  CHECK(floored_remainder(int64_limits::min(), -1) == 0);
}

TEST_CASE("each pair of element types promotes as in torch.promote_types") {
  // bool, uint8, int8, int16, int32, int64, half, bfloat16, float, double
  const std::string order = "?BbsilhHfd";
  const char* const table[] = {"?BbsilhHfd", "BBssilhHfd", "bsbsilhHfd", "ssssilhHfd",
                               "iiiiilhHfd", "llllllhHfd", "hhhhhhhffd", "HHHHHHfHfd",
                               "fffffffffd", "dddddddddd"};
  for (int a = 0; a < 10; ++a)
    for (int b = 0; b < 10; ++b)
      CHECK(order[static_cast<int>(promoted(static_cast<dtype>(a), static_cast<dtype>(b)))] ==
            table[a][b]);
}
