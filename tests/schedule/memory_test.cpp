// Tests where values live: slots that are reused, and what is computed once from frozen inputs.
#include <doctest/doctest.h>

#include "schedule/fixture.hpp"

using namespace support;

namespace {

constexpr input_options frozen{.frozen = true};

value stored(value x) { return apply(op::contiguous, x); }

}  // namespace

TEST_CASE_FIXTURE(fixture, "a chain of layers takes turns in two slots") {
  value x = input(g, {9, 8});
  const value w = input(g, {8, 8});
  for (int i = 0; i < 10; ++i) x = apply(op::tanh, linear(x, w));
  result(x);
  plan();
  REQUIRE(s.slots.size == 2);
  for (const slot& piece : s.slots) CHECK(piece.bytes == 9 * 8 * 8);
}

TEST_CASE_FIXTURE(fixture, "a value keeps its slot until its last reader") {
  const value first = stored(-input(g, {4, 4}));
  value x = first;
  for (int i = 0; i < 5; ++i) x = stored(transpose(x) + 1);
  result(transpose(x) + transpose(first));
  plan();
  CHECK(s.slots.size == 3);
}

TEST_CASE_FIXTURE(fixture, "a shared slot fits each of its values at every run-time size") {
  const i64 n = g.sizes.variable("n", {0, unlimited});
  const value column_sums = sum(stored(-input(g, {n, 2})), 0b01);
  result(sum(stored(column_sums * input(g, {10, 2})), 0b01));
  plan();
  REQUIRE(s.slots.size == 2);
  CHECK(size_values(s.sizes, {1})(s.slots[0].bytes) == 10 * 2 * 8);
  CHECK(size_values(s.sizes, {50})(s.slots[0].bytes) == 50 * 2 * 8);
}

TEST_CASE_FIXTURE(fixture, "a value that is a result is read back from there") {
  const value x = input(g, {10, 10}), product = matmul(x, x);
  result(product), result(sum(product, 0b01));
  CHECK(plan() == "contraction row");
  CHECK(s.slots.size == 0);
}

TEST_CASE_FIXTURE(fixture, "work on frozen inputs alone is done early") {
  const value x = input(g, {4, 6}), w = input(g, {4, 6}, frozen);
  result(x * softmax(w, 0b10));
  CHECK(plan() == "early-row map");
  REQUIRE(s.slots.size == 1);
  CHECK(s.slots[0].early);
  CHECK(count(1, op::exp) == 0);
}

TEST_CASE_FIXTURE(fixture, "a frozen input that is only moved needs no early kernel") {
  const value x = input(g, {6, 4});
  result(x + transpose(input(g, {4, 6}, frozen)));
  CHECK(plan() == "map");
}

TEST_CASE_FIXTURE(fixture, "a result that is all frozen is still delivered by each call") {
  result(apply(op::exp, input(g, {4}, frozen)));
  CHECK(plan() == "early-map map");
}

TEST_CASE_FIXTURE(fixture, "frozen work on a run-time shape waits for the call") {
  const value x = input(g, {g.sizes.variable("n", {0, 8}), 3}), w = input(g, {3}, frozen);
  result(x + sum(expand(w, x.shape()), 0b01));
  plan();
  CHECK(s.early_kernels == 0);
}

TEST_CASE_FIXTURE(fixture, "frozen indices are checked early") {
  const value table = input(g, {5});
  result(gather(table, input(g, {4}, {.element = dtype::int64, .frozen = true}), 0));
  CHECK(plan() == "early-check map");
}

TEST_CASE_FIXTURE(fixture, "only a product with a frozen factor gets a buffer to pack it in") {
  const value x = input(g, {10, 10});
  result(matmul(matmul(x, x), input(g, {10, 10}, frozen)));
  REQUIRE(plan() == "contraction contraction");
  CHECK(s.kernels[0].packed == -1);
  REQUIRE(s.kernels[1].packed >= s.first_slot());
  CHECK(s.slots[s.kernels[1].packed - s.first_slot()].early);
}
