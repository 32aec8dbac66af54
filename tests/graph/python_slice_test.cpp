// Tests slices of static and run-time axes against the rules of Python's `slice.indices`.
#include <doctest/doctest.h>

#include <ingot/graph/build.hpp>

#include "support/interpreter.hpp"

using namespace support;

namespace {

constexpr i64 huge = std::numeric_limits<i64>::max();

std::vector<i64> as_python_would(i64 n, i64 start, i64 stop, i64 step) {
  const i64 lowest = step < 0 ? -1 : 0, highest = step < 0 ? n - 1 : n;
  const auto adjust = [&](i64 end, i64 if_open) {
    return end == open_end ? if_open : end < 0 ? std::max(end + n, lowest) : std::min(end, highest);
  };
  start = adjust(start, step < 0 ? highest : lowest);
  stop = adjust(stop, step < 0 ? lowest : highest);
  std::vector<i64> taken;
  for (i64 i = start; step < 0 ? i > stop : i < stop; i += step) taken.push_back(i);
  return taken;
}

/// `size_for` makes the size of the axis out of a table and its value.
void expect_python(auto size_for) {
  std::vector<i64> ends{open_end, -huge, huge};
  for (i64 end = -7; end <= 7; ++end) ends.push_back(end);
  for (i64 n = 0; n <= 6; ++n)
    for (const i64 start : ends)
      for (const i64 stop : ends)
        for (const i64 step : {-9, -3, -2, -1, 1, 2, 3, 9}) {
          INFO("range(", n, ")[", start, ":", stop, ":", step, "]");
          size_table s;
          const progression along = python_slice(s, size_for(s, n), start, stop, step);
          const size_values size(s.terms, {n});
          std::vector<i64> taken(size(along.length));
          for (i64 i = 0; i < std::ssize(taken); ++i) taken[i] = size(along.start) + i * along.step;
          REQUIRE(taken == as_python_would(n, start, stop, step));
        }
}

}  // namespace

TEST_CASE("a slice of a static axis takes what Python's does") {
  expect_python([](size_table&, i64 n) { return n; });
}

TEST_CASE("a slice of a run-time axis takes what Python's does") {
  expect_python([](size_table& s, i64) { return s.variable("n", {0, unlimited}); });
  expect_python([](size_table& s, i64) { return s.variable("n", {0, 6}); });
}

TEST_CASE("a whole or reversed run-time axis provably keeps its size") {
  size_table s;
  const i64 n = s.variable("n", {0, unlimited});
  CHECK(python_slice(s, n, 0, open_end, 1).length == n);
  CHECK(python_slice(s, n, -1, open_end, -1).length == n);
}
