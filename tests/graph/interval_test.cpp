// Tests interval arithmetic against every pair of members.
#include <doctest/doctest.h>

#include <ingot/graph/interval.hpp>

#include <cmath>
#include <vector>

using namespace ingot::detail;

namespace {

std::vector<interval> small_intervals() {
  std::vector<interval> all;
  for (i64 low = -5; low <= 5; ++low)
    for (i64 high = low; high <= 5; ++high) all.push_back({low, high});
  return all;
}

interval hull(interval x, interval y, auto combine) {
  interval result{unlimited, -unlimited};
  for (i64 a = x.low; a <= x.high; ++a)
    for (i64 b = y.low; b <= y.high; ++b)
      result = {lesser(result.low, combine(a, b)), greater(result.high, combine(a, b))};
  return result;
}

bool same(interval x, interval y) { return x.low == y.low && x.high == y.high; }

}  // namespace

TEST_CASE("sums, differences and products are as tight as can be") {
  for (const interval x : small_intervals())
    for (const interval y : small_intervals()) {
      INFO(x.low, "..", x.high, " and ", y.low, "..", y.high);
      REQUIRE(same(x + y, hull(x, y, [](i64 a, i64 b) { return a + b; })));
      REQUIRE(same(x + -y, hull(x, y, [](i64 a, i64 b) { return a - b; })));
      REQUIRE(same(x * y, hull(x, y, [](i64 a, i64 b) { return a * b; })));
    }
}

TEST_CASE("a quotient holds every result, and is tight for one positive divisor") {
  for (const interval x : small_intervals())
    for (const interval y : small_intervals()) {
      INFO(x.low, "..", x.high, " over ", y.low, "..", y.high);
      const interval exact = hull(x, y, [](double a, double b) {
        return b == 0 ? 0 : static_cast<i64>(std::floor(a / b));
      });
      REQUIRE((x / y).low <= exact.low);
      REQUIRE((x / y).high >= exact.high);
      if (y.low == y.high && y.low > 0) REQUIRE(same(x / y, exact));
    }
}

TEST_CASE("an end without a limit never gains one") {
  const interval natural{0, unlimited};
  CHECK(same(natural + interval{-7, -7}, {-7, unlimited}));
  CHECK(same(-natural + interval{7, 7}, {-unlimited, 7}));
  CHECK(same(natural + -natural, interval::all()));
  CHECK(same(natural / interval{4, 4}, natural));
  CHECK(same(-natural / interval{4, 4}, -natural));
  CHECK(same(natural * interval{-2, -2}, -natural));
  CHECK(same(natural * interval{0, 0}, {0, 0}));
}

TEST_CASE("a result that would overflow has no limit") {
  const interval large{1, unlimited - 1};
  CHECK(same(large * large, {1, unlimited}));
  CHECK(same(large * -large, {-unlimited, -1}));
  CHECK(same(large + large, {2, unlimited}));
}
