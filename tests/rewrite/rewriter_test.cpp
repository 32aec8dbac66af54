// Tests rewriting a whole graph to a fixed point, at run time and at compile time.
#include <doctest/doctest.h>

#include "rewrite/toy.hpp"

using namespace toy;

namespace {

constexpr direction both[] = {direction::bottom_up, direction::top_down};

constexpr auto algebra = rules("algebra", folding, rule(times(x, 1.0), x), rule(times(x, 0.0), 0.0),
                               rule(plus(x, 0.0), x), rule(minus(minus(x)), x),
                               rule(twice(x), plus(x, x)), rule(choose(1.0, x, y), x));

/// a * (2 * 3 + -5) + --(b * 0), which is a.
constexpr bool reaches_fixed_point(direction order) {
  terms t;
  const int a = t.name(0), six = t.make(code::times, t.integer(2), t.integer(3));
  const int left = t.make(code::times, a, t.make(code::plus, six, t.integer(-5)));
  const int nothing = t.make(code::times, t.name(1), t.integer(0));
  const int right = t.make(code::minus, t.make(code::minus, nothing));
  return rewritten(t, algebra, t.make(code::plus, left, right), order) == a;
}

/// 0 + 1 + 1 + ...
constexpr i64 counted_to(int depth, direction order) {
  terms t;
  int sum = t.integer(0);
  for (int i = 0; i < depth; ++i) sum = t.make(code::plus, sum, t.integer(1));
  const int result = rewritten(t, algebra, sum, order);
  return t[result].value;
}

static_assert(reaches_fixed_point(direction::bottom_up));
static_assert(reaches_fixed_point(direction::top_down));
// Deeper than the compilers let constant evaluation recurse.
static_assert(counted_to(600, direction::bottom_up) == 600);
static_assert(counted_to(600, direction::top_down) == 600);

}  // namespace

TEST_CASE("rewriting goes on until no rule applies") {
  for (const direction order : both) CHECK(reaches_fixed_point(order));
}

TEST_CASE("a deep graph needs no deep call stack") {
  for (const direction order : both) CHECK(counted_to(200000, order) == 200000);
}

TEST_CASE("the inside of a replacement is rewritten too, as is a third operand") {
  for (const direction order : both) {
    terms t;
    const int a = t.name(0), eight = t.make(code::twice, t.make(code::twice, t.integer(2)));
    const int result = rewritten(t, algebra, t.make(code::choose, a, a, eight), order);
    CHECK(result == t.make(code::choose, a, a, t.integer(8)));
  }
}

TEST_CASE("a graph that no rule matches keeps its id, and gains no node") {
  for (const direction order : both) {
    terms t;
    const int root = t.make(code::plus, t.name(0), t.make(code::minus, t.name(1))), size = t.size();
    CHECK(rewritten(t, algebra, root, order) == root);
    CHECK(rewritten(t, algebra, 0, order) == 0);
    CHECK(t.size() == size);
  }
}

TEST_CASE("top down sees a node before its operands change, and bottom up after") {
  const auto table = rules("race", rule(minus(twice(x)), 1.0), rule(twice(x), x));
  terms t;
  const int a = t.name(0), root = t.make(code::minus, t.make(code::twice, a));
  CHECK(rewritten(t, table, root, direction::top_down) == t.integer(1));
  CHECK(rewritten(t, table, root, direction::bottom_up) == t.make(code::minus, a));
}

TEST_CASE("top down never visits an operand that a rule drops") {
  terms t;
  const int unused = t.make(code::plus, t.integer(2), t.integer(3)), a = t.name(0);
  const int root = t.make(code::choose, t.integer(1), a, unused);
  CHECK(rewritten(t, algebra, root, direction::top_down) == a);
  CHECK(t.firings == 0);
}

TEST_CASE("a shared node is rewritten once, and remembered while the graph grows") {
  for (const direction order : both) {
    terms t;
    rewriter<terms> rewrite(order);
    int power = t.integer(1);
    for (int i = 1; i <= 50; ++i) {
      power = t.make(code::plus, power, power);
      if (i % 25 != 0) continue;
      const int result = rewrite(t, algebra, power);
      CHECK(t[result].value == i64{1} << i);
      CHECK(t.firings == i);
    }
  }
}

TEST_CASE("what lies below an opaque op is left alone") {
  for (const direction order : both) {
    terms t;
    const int sum = t.make(code::plus, t.integer(2), t.integer(3));
    const int quoted = t.make(code::quote, sum), root = t.make(code::plus, sum, quoted);
    const int result = rewriter<terms>(order, code::quote)(t, algebra, root);
    CHECK(result == t.make(code::plus, t.integer(5), quoted));
  }
}

TEST_CASE("rules that never finish are an error that names the table and the rule") {
  rule endless = folding;
  SUBCASE("two forms that turn into each other") { endless = rule(plus(x, y), plus(y, x)); }
  SUBCASE("a node inside its own replacement") { endless = rule(plus(x, y), minus(plus(x, y))); }
  SUBCASE("an ever deeper operand") { endless = rule(plus(x, y), plus(minus(x), y)); }
  SUBCASE("an ever deeper result") { endless = rule(plus(x, y), minus(plus(y, minus(x)))); }
  SUBCASE("an ever wider result") {
    endless = rule(plus(x, y), times(plus(minus(x), y), plus(x, minus(y))));
  }
  for (const direction order : both) {
    terms t;
    const int root = t.make(code::quote, t.make(code::plus, t.name(0), t.name(1)));
    CHECK_THROWS_WITH_AS(
        rewritten(t, rules("endless", folding, endless), root, order),
        "ingot: the rewrite rules \"endless\" cycle; the last to fire was number 1", ingot::error);
  }
}
