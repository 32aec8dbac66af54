// Tests that long chains and wide fans are cut into kernels that the CPU backend has room for.
#include <doctest/doctest.h>

#include <ingot/backend/cpu/compile/pipeline.hpp>

#include "schedule/fixture.hpp"

using namespace support;

namespace {

void expect_room(fixture& f) {
  f.plan();
  for (int k = 0; k < f.s.kernels.size; ++k) REQUIRE_FALSE(translate(f.g, f.s, k).overflows);
}

/// Applies `step` to a [4, 6] tensor a number of times that grows from a few to many.
void expect_room_for(auto step) {
  for (const int length : {6, 12, 24, 48, 100}) {
    CAPTURE(length);
    fixture f;
    value x = input(f.g, {4, 6});
    for (int i = 0; i < length; ++i) x = step(x);
    result(x);
    expect_room(f);
  }
}

value another(value like, dtype element = dtype::float64) {
  return input(*like.g, like.shape(), {element});
}

}  // namespace

TEST_CASE("a sum of many inputs fits") {
  expect_room_for([](value x) {
    const value weight = another(x);
    return x * 0.5 + weight * another(x);
  });
}

TEST_CASE("a choice among many inputs fits") {
  expect_room_for([](value x) {
    const value condition = another(x, dtype::boolean);
    return where(condition, another(x), x);
  });
}

TEST_CASE("a concatenation of many inputs fits") {
  expect_room_for([](value x) { return concat(x, input(*x.g, {1, 6}), 0); });
}

TEST_CASE("many shifts fit") {
  expect_room_for([](value x) { return transpose(pad(slice(x, 0, 0, -1), 0, 1, 0) + 1); });
}

TEST_CASE("many shuffles fit") {
  expect_room_for([](value x) { return reshape(transpose(x), x.shape()); });
}

TEST_CASE("many gathers fit") {
  expect_room_for([](value x) { return gather(x, another(x, dtype::int64), 1); });
}

TEST_CASE("many reductions, each of which needs the last, fit") {
  expect_room_for([](value x) { return reduce(op::reduce_max, input(*x.g, {4, 6}) + x, 0b10); });
}

TEST_CASE("many softmaxes fit") {
  expect_room_for([](value x) { return softmax(x, 0b10); });
}

TEST_CASE("many layer norms fit") {
  expect_room_for([](value x) { return layer_norm(x, 0b10, 0.25) * input(*x.g, {6}); });
}

TEST_CASE("many normalisations across rows fit") {
  expect_room_for([](value x) { return layer_norm(x, 0b01, 0.25); });
}

TEST_CASE("the gradient of a few layer norms fits") {
  for (int length = 1; length <= 8; ++length) {
    CAPTURE(length);
    fixture f;
    const value x = variable(input(f.g, {4, 6}));
    value y = x;
    for (int i = 0; i < length; ++i) y = apply(op::maximum, layer_norm(y, 0b10, 0.25), another(x));
    result(grad(total(y * y), x));
    expect_room(f);
  }
}

TEST_CASE_FIXTURE(fixture, "a chain fits though each pass over its columns computes it again") {
  value x = input(g, {4, 64});
  for (int i = 0; i < 20; ++i) x = x + another(x);
  for (int i = 0; i < 4; ++i) x = layer_norm(x, 0b01, 0.25);
  result(x);
  expect_room(*this);
}

TEST_CASE("a kernel with too many values is split") {
  // Each shuffle takes several divisions. Moves that two anchors share count towards no cone.
  for (const int users : {1, 2}) {
    CAPTURE(users);
    fixture f;
    value x = input(f.g, {2, 3, 5, 7, 4});
    for (int i = 0; i < 45; ++i) x = reshape(permute(x, {5, {4, 2, 0, 3, 1}}), x.shape());
    result(x);
    if (users == 2) result(reduce(op::reduce_max, x, 0b1));
    f.plan();
    REQUIRE(translate(f.g, f.s, 0).overflows);

    const schedule split = schedule_that_fits(f.g, 1, false, true);
    CHECK(split.kernels.size > f.s.kernels.size);
    for (int k = 0; k < split.kernels.size; ++k) CHECK_FALSE(translate(f.g, split, k).overflows);
  }
}
