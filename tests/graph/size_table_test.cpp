// Tests symbolic sizes against the same arithmetic on numbers.
#include <doctest/doctest.h>

#include "support/random_graph_calls.hpp"

using namespace support;

namespace {

struct fixture {
  size_table s;
  i64 n = s.variable("n", {0, unlimited}), m = s.variable("m", {0, 6});
};

/// A size, and the number that it should stand for.
struct twin {
  i64 size, number;
};

twin combined(size_table& s, int how, twin x, twin y) {
  switch (how) {
    case 0:
      return {s.plus(x.size, y.size), x.number + y.number};
    case 1:
      return {s.minus(x.size, y.size), x.number - y.number};
    case 2:
      return {s.least(x.size, y.size), std::min(x.number, y.number)};
    case 3:
      return {s.most(x.size, y.size), std::max(x.number, y.number)};
    case 4:
      return {s.rounded_up(x.size, 4), (x.number + 3) & ~i64{3}};
    case 5:
    case 6:
      // n / n is 1 by design, even where n is 0.
      return y.number ? twin{s.over(x.size, y.size), floored_quotient(x.number, y.number)} : x;
    default:
      return {s.times(x.size, y.size), x.number * y.number};
  }
}

}  // namespace

TEST_CASE("a random expression has the value, the range and the factors that the table claims") {
  for (int seed = 0; seed < 5000; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    fixture f;
    size_table& s = f.s;
    const std::vector<i64> dims{roll.below(13), roll.below(7)};
    std::vector<twin> pool{{f.n, dims[0]}, {f.m, dims[1]}};
    for (const i64 k : {roll.between(-4, 6), roll.between(0, 4)}) pool.push_back({k, k});

    for (int step = 0; step < 12; ++step) {
      const twin x = pool[roll.below(std::ssize(pool))], y = pool[roll.below(std::ssize(pool))];
      if (s.divides(y.size, x.size)) REQUIRE((y.number ? x.number % y.number : x.number) == 0);
      const twin made = combined(s, roll.below(9), x, y);
      REQUIRE(size_values(s.terms, dims)(made.size) == made.number);
      REQUIRE(s.range(made.size).low <= made.number);
      REQUIRE(s.range(made.size).high >= made.number);
      if (std::abs(made.number) > 10000) break;
      pool.push_back(made);
    }
  }
}

TEST_CASE("static sizes add no term") {
  size_table s;
  CHECK(s.most(s.over(s.times(s.plus(3, 4), 5), 2), s.least(s.minus(1, 9), 0)) == 17);
  CHECK(s.terms.size == 0);
}

TEST_CASE_FIXTURE(fixture, "equal expressions are the same size") {
  CHECK(s.plus(n, m) == s.plus(m, n));
  CHECK(s.times(s.times(n, 2), s.times(3, m)) == s.times(s.times(m, n), 6));
  CHECK(s.plus(s.plus(n, 3), -3) == n);
  CHECK(s.minus(n, n) == 0);
  CHECK(s.times(n, 0) == 0);
  CHECK(s.over(s.times(n, 12), 4) == s.times(n, 3));
  CHECK(s.over(s.times(s.times(n, m), 12), s.times(m, 12)) == n);
}

TEST_CASE_FIXTURE(fixture, "bounds settle a minimum or a maximum") {
  CHECK(s.least(m, 6) == m);
  CHECK(s.most(m, 6) == 6);
  CHECK(s.most(n, 0) == n);
  CHECK(s.least(m, 5) != m);
}

TEST_CASE("a named dim is one variable, and each unnamed one is new") {
  // A table points to the names, so they outlive it.
  const extent named = ingot::dim<"batch", 32>, namesake = named, other = ingot::dim<"bat">;
  const extent unnamed = extent::unnamed(0);
  size_table s;
  const i64 batch = s.variable(named);
  CHECK(s.variable(namesake) == batch);
  CHECK(s.variable(other) != batch);
  CHECK(s.variable(unnamed) != s.variable(unnamed));
  CHECK(s.range(batch).high == 32);
}

TEST_CASE_FIXTURE(fixture, "a size that overflows is an error that names its dim") {
  s.times(n, n);
  for (const i64 large : {i64{1} << 30, i64{1} << 40})
    CHECK_THROWS_WITH_AS(size_values(s.terms, {large, 0}),
                         "ingot: a size computed from dim \"n\" overflows", ingot::error);
}
