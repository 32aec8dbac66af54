// Tests the loops and the scalar arithmetic that a kernel is lowered to.
#include <doctest/doctest.h>

#include "schedule/fixture.hpp"

using namespace support;

TEST_CASE_FIXTURE(fixture, "axes of size 1 get no loop, and reduced ones are marked") {
  result(sum(input(g, {3, 1, 5}), 0b001));
  plan();
  REQUIRE(kernels[0].loop_count == 2);
  CHECK(kernels[0].loops[0].reduced);
  CHECK_FALSE(kernels[0].loops[1].reduced);
  CHECK(kernels[0].loops[1].extent == 5);
}

TEST_CASE_FIXTURE(fixture, "a flattened permutation splits its loop and needs no division") {
  i64 rows = 5;
  SUBCASE("static") {}
  SUBCASE("with a run-time dim") { rows = g.sizes.variable("n", {0, unlimited}); }
  const value x = permute(input(g, {2, 3, rows}), tuple_of({2, 1, 0}));
  result(reshape(x, tuple_of({g.count(x.shape())})));
  plan();
  CHECK(kernels[0].loop_count == 3);
  CHECK(count(0, op::floor_divide) + count(0, op::remainder) == 0);
}

TEST_CASE_FIXTURE(fixture, "a padded input is one masked load") {
  result(pad(input(g, {4}), 0, 1, 2));
  plan();
  CHECK(count(0, op::load) == 1);
  CHECK(count(0, op::where) == 0);
}

TEST_CASE_FIXTURE(fixture, "padding stays zero around an op that does not keep zero") {
  result(pad(apply(op::exp, input(g, {4})), 0, 1, 2));
  plan();
  CHECK(count(0, op::where) == 1);
}

TEST_CASE_FIXTURE(fixture, "a slice inside the padding needs no mask") {
  result(slice(pad(input(g, {4}), 0, 2, 2), 0, 2, 6));
  plan();
  CHECK(count(0, op::less) == 0);
}

TEST_CASE_FIXTURE(fixture, "a slice of nothing but padding loads nothing") {
  result(slice(pad(input(g, {4}), 0, 2, 2), 0, 0, 2));
  plan();
  CHECK(count(0, op::load) == 0);
}

TEST_CASE_FIXTURE(fixture, "a sum over an empty axis reads no memory") {
  result(sum(reshape(transpose(input(g, {3, 0})), tuple_of({3, 0})), 0b10));
  plan();
  CHECK(count(0, op::load) == 0);
}

TEST_CASE_FIXTURE(fixture, "a sum over an empty slice of a tensor that has elements reads none") {
  const value nothing = slice(slice(input(g, {2, 1}), 0, 1, 1), 1, 0, 0);
  result(sum(reshape(nothing, tuple_of({5, 0})), 0b10));
  plan();
  CHECK(count(0, op::load) == 0);
}

TEST_CASE_FIXTURE(fixture, "a product fuses into the sum that is its only user") {
  const value x = input(g, {4}), y = input(g, {4});
  result(y - x * 3 + (x * y - x));
  plan();
  CHECK(count(0, op::multiply_add) == 2);
}

TEST_CASE_FIXTURE(fixture, "a product with two users is rounded for both") {
  const value scaled = input(g, {2, 4}) * 3;
  result(scaled - reduce(op::reduce_max, scaled, 0b10));
  plan();
  CHECK(count(0, op::multiply_add) == 0);
}
