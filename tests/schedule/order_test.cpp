// Tests when the caller's tensors are written: after checks and readers, or else through a copy.
#include <doctest/doctest.h>

#include "schedule/fixture.hpp"

using namespace support;

TEST_CASE_FIXTURE(fixture, "an update that reads each element where it writes it is in place") {
  const value x = input(g, {4, 6}, {.strided = true});
  update(x, softmax(x * 2, 0b10));
  CHECK(plan() == "row");
}

TEST_CASE_FIXTURE(fixture, "an update that reads other elements is staged") {
  const value x = input(g, {4, 4});
  SUBCASE("transposed") { update(x, transpose(x)); }
  SUBCASE("reversed") { update(x, x + slice(x, 0, -1, open_end, -1)); }
  SUBCASE("shifted") { update(x, pad(slice(x, 1, 0, 3), 1, 1, 0)); }
  SUBCASE("repeated") { update(x, x - slice(x, 0, 0, 1)); }
  CHECK(plan() == "map copy");
}

TEST_CASE_FIXTURE(fixture, "a product into one of its factors is staged") {
  const value x = input(g, {10, 10});
  update(x, matmul(x, input(g, {10, 10})));
  CHECK(plan() == "contraction copy");
}

TEST_CASE_FIXTURE(fixture, "a product is added in place, even transposed") {
  const value x = input(g, {10, 10}), a = input(g, {10, 10});
  update(x, x + transpose(matmul(a, a)));
  CHECK(plan() == "contraction");
}

TEST_CASE_FIXTURE(fixture, "an update waits for a later reader of the old value") {
  const value x = input(g, {4, 6});
  update(x, x + 1);
  result(sum(x, 0b01));
  CHECK(plan() == "row map");
}

TEST_CASE_FIXTURE(fixture, "a swap stages one side") {
  const value x = input(g, {4}), y = input(g, {4});
  update(x, y), update(y, x);
  CHECK(plan() == "map map copy");
}

TEST_CASE_FIXTURE(fixture, "a write waits for a check that it does not depend on") {
  const value calls = input(g, {}), table = input(g, {5, 3}), ids = indices({4, 1}, 5);
  update(calls, calls + 1);
  result(gather(table, ids, 0));
  CHECK(plan() == "check map map");
}

TEST_CASE_FIXTURE(fixture, "a write from a kernel that a check needs is staged") {
  const value state = input(g, {4}), table = input(g, {5}), next = apply(op::sin, state);
  update(state, next);
  result(gather(table, cast(next + 2, dtype::int64), 0));
  CHECK(plan() == "map check map copy");
  CHECK(s.uses[0].written == 3);
}

TEST_CASE_FIXTURE(fixture, "indices that are updated are first used as they were") {
  const value ids = indices({4}, 5), table = input(g, {5});
  update(ids, ids + 100);
  result(gather(table, ids, 0));
  plan();
  CHECK(s.uses[0].written > s.uses[2].written);
}

TEST_CASE_FIXTURE(fixture, "a port's use tells an input read in the result's order from others") {
  const value same = input(g, {4, 4}), turned = input(g, {4, 4}), both = input(g, {4, 4});
  input(g, {4, 4});
  result(same + transpose(turned) + both * transpose(both));
  REQUIRE(plan() == "map");
  const port_use out = s.uses[4];
  CHECK(out.written == 0);
  CHECK(s.uses[0].order == out.order);
  CHECK(s.uses[1].order != out.order);
  CHECK(s.uses[2].order != out.order);
  CHECK(s.uses[2].last_read == 0);
  CHECK(s.uses[3].last_read == -1);
}
