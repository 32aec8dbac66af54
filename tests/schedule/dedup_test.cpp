// Which kernels share one translation.
#include <doctest/doctest.h>

#include "schedule/fixture.hpp"
#include "schedule/dedup.hpp"

using namespace support;

namespace {

int duplicates_in(fixture& f) {
  f.plan();
  return check_duplicates(f.g, f.s);
}

}  // namespace

TEST_CASE("repeated layers are translated once, with fixed or run-time sizes, frozen or not") {
  for (const bool dynamic : {false, true})
    for (const bool frozen : {false, true}) {
      fixture f;
      const i64 rows = dynamic ? f.g.sizes.variable("n", {0, unlimited}) : 6;
      value x = input(f.g, {rows, 16});
      std::vector<value> weights;
      weights.reserve(5);
      for (int i = 0; i < 5; ++i) weights.push_back(input(f.g, {16, 16}, {.frozen = frozen}));
      for (const value& w : weights) x = softmax(linear(x, w), 0b10);
      result(total(x));
      // The first product reads an input, which is like any other buffer that changes.
      CHECK(duplicates_in(f) >= 7);
    }
}

TEST_CASE("kernels that differ in more than their buffers are no duplicates") {
  const auto duplicates_of = [](auto second, input_options options = {}) {
    fixture f;
    const value a = input(f.g, {8, 16}), b = input(f.g, {8, 16});
    const value c = input(f.g, {8, 16}), d = input(f.g, {8, 16}, options);
    result(linear(a, b) * 2), result(second(c, d));
    return duplicates_in(f);
  };
  const auto same = [](value c, value d) { return linear(c, d) * 2; };
  CHECK(duplicates_of(same) == 1);
  CHECK(duplicates_of(same, {.frozen = true}) == 0);
  CHECK(duplicates_of(same, {.strided = true}) == 0);
  CHECK(duplicates_of([](value c, value d) { return linear(c, d) * 3; }) == 0);
  CHECK(duplicates_of([](value c, value d) { return linear(c, d) + 2; }) == 0);
  CHECK(duplicates_of([](value c, value) { return linear(c, c) * 2; }) == 0);
  CHECK(duplicates_of([](value c, value d) { return transpose(linear(c, d) * 2); }) == 0);
  CHECK(duplicates_of(
            [](value c, value d) { return linear(slice(c, 0, -1, open_end, -1), d) * 2; }) == 0);
}

TEST_CASE("kernels that pick different elements of one row are duplicates, as an optimiser's are") {
  const auto duplicates_with = [](std::initializer_list<std::pair<i64, i64>> picks) {
    fixture f;
    const value rates = apply(op::contiguous, apply(op::exp, input(f.g, {9})));
    const auto pick = [&](i64 i) { return expand(slice(rates, 0, i, i + 1), {1, {20}}); };
    std::vector<value> sums;
    for (const auto& [first, second] : picks)
      sums.push_back(input(f.g, {20}) * pick(first) + pick(second));
    for (const value& each : sums) result(each);
    return duplicates_in(f);
  };
  CHECK(duplicates_with({{3, 4}, {0, 1}, {7, 8}}) == 2);
  CHECK(duplicates_with({{3, 4}, {3, 5}, {4, 3}}) == 0);
}
