// Tests that a dag gives equal nodes one id, and unequal nodes two.
#include <doctest/doctest.h>

#include <set>

#include "rewrite/toy.hpp"

using namespace toy;

TEST_CASE("an equal node gets the id that it had") {
  terms t;
  const int sum = t.make(code::plus, t.name(0), t.integer(2)), size = t.size();
  CHECK(t.make(code::plus, t.name(0), t.integer(2)) == sum);
  CHECK(t.size() == size);
}

TEST_CASE("every field tells nodes apart") {
  terms t;
  const std::set<int> ids{t.add({code::plus, 1, 1, 1, 1, 1}), t.add({code::times, 1, 1, 1, 1, 1}),
                          t.add({code::plus, 2, 1, 1, 1, 1}), t.add({code::plus, 1, 2, 1, 1, 1}),
                          t.add({code::plus, 1, 1, 2, 1, 1}), t.add({code::plus, 1, 1, 1, 2, 1}),
                          t.add({code::plus, 1, 1, 1, 1, 2})};
  CHECK(ids.size() == 7);
  CHECK_FALSE(ids.contains(0));
}

TEST_CASE("ids survive growth, even when every hash collides") {
  for (const i64 step : {1, -1000003}) {
    terms t;
    int wrong = 0;
    for (int round = 0; round < 2; ++round)
      for (int i = 1; i <= 2000; ++i) wrong += t.integer(i * step) != i;
    CHECK(wrong == 0);
    CHECK(t.size() == 2001);
  }
}

TEST_CASE("a dag that borrows its nodes finds them, and leaves them alone as it grows") {
  terms owner;
  const int seven = owner.integer(7);
  terms borrower;
  borrower.nodes.items = owner.nodes.items.borrow();
  CHECK(borrower.integer(7) == seven);
  const int nine = owner.integer(9), eight = borrower.integer(8);
  CHECK(owner[nine].value == 9);
  CHECK(borrower[eight].value == 8);
}
