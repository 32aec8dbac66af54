// Tests matching and building: what one table does to one node.
#include <doctest/doctest.h>

#include "rewrite/toy.hpp"

using namespace toy;

namespace {

struct fixture {
  terms t;
  int a = t.name(0), b = t.name(1), c = t.name(2);

  int applied(const rule& only, int root) {
    return apply_table(t, rules("one", only), {root, {}}).result;
  }
};

}  // namespace

TEST_CASE("an op set holds just its ops, in both of its halves") {
  const op_set<code> listed{code::plus, code::twice};
  const op_set<code> range{code{62}, code{63}, code{64}, code{65}};
  for (int i = 0; i < 128; ++i) {
    const auto what = static_cast<code>(i);
    CHECK(listed.has(what) == (what == code::plus || what == code::twice));
    CHECK(range.has(what) == (i >= 62 && i <= 65));
    CHECK(op_set<code>::all().has(what));
  }
}

TEST_CASE_FIXTURE(fixture, "wildcards carry operands into the replacement") {
  const rule rotate(choose(minus(x), twice(y), z), choose(z, plus(x, 3.0), y));
  CHECK(applied(rotate, t.make(code::choose, t.make(code::minus, a), t.make(code::twice, b), c)) ==
        t.make(code::choose, c, t.make(code::plus, a, t.integer(3)), b));
  CHECK(applied(rotate, t.make(code::choose, t.make(code::minus, a), b, c)) == 0);
}

TEST_CASE_FIXTURE(fixture, "a repeated wildcard matches only the same node") {
  const rule cancel(plus(x, minus(x)), 0.0);
  CHECK(applied(cancel, t.make(code::plus, a, t.make(code::minus, a))) == t.integer(0));
  CHECK(applied(cancel, t.make(code::plus, a, t.make(code::minus, b))) == 0);
}

TEST_CASE_FIXTURE(fixture, "a number matches what the context takes for it") {
  const rule unit(times(x, 1.0), x);
  CHECK(applied(unit, t.make(code::times, a, t.integer(1))) == a);
  CHECK(applied(unit, t.make(code::times, a, t.integer(2))) == 0);
  CHECK(applied(unit, t.make(code::times, a, t.name(1))) == 0);
}

TEST_CASE_FIXTURE(fixture, "op sets restrict both wildcards and operations") {
  const int two = t.integer(2), three = t.integer(3);
  CHECK(applied(folding, t.make(code::plus, two, three)) == t.integer(5));
  CHECK(applied(folding, t.make(code::times, two, three)) == t.integer(6));
  CHECK(applied(folding, t.make(code::choose, two, three, two)) == 0);
  CHECK(applied(folding, t.make(code::plus, two, a)) == 0);
  CHECK(applied(rule(twice(x), plus(x, x)), t.make(code::twice, a)) == t.make(code::plus, a, a));
}

TEST_CASE_FIXTURE(fixture, "a pattern ignores further operands, and needs those that it names") {
  const rule second(pattern::any_of({code::choose, code::minus}, x, y), y);
  CHECK(applied(second, t.make(code::choose, a, b, c)) == b);
  CHECK(applied(rule(pattern::any_of(code::minus, x, y), x), t.make(code::minus, a)) == 0);
}

TEST_CASE_FIXTURE(fixture, "a guard sees its two wildcards in order") {
  const rule sort(plus(x, y), plus(y, x),
                  {[](terms& in, int p, int q) { return in[p].value > in[q].value; }, 0, 1});
  CHECK(applied(sort, t.make(code::plus, b, a)) == t.make(code::plus, a, b));
  CHECK(applied(sort, t.make(code::plus, a, b)) == 0);
}

TEST_CASE_FIXTURE(fixture, "a builder reads the context, and may decline") {
  const rule substitute(pattern::wildcard(0, code::name), [](terms& in, const match& found) {
    const i64 bound = in.bindings[in[found[x]].value];
    return bound ? in.integer(bound) : 0;
  });
  t.bindings[1] = 42;
  CHECK(applied(substitute, b) == t.integer(42));
  CHECK(applied(substitute, a) == 0);
}

TEST_CASE_FIXTURE(fixture, "the first rule that changes the node wins, with bindings of its own") {
  const auto table = rules("order", rule(plus(x, x), 1.0), rule(plus(x, y), plus(x, y)),
                           rule(plus(y, x), x), rule(plus(x, y), 4.0));
  const firing fired = apply_table(t, table, {t.make(code::plus, a, b), {}});
  CHECK(fired.result == b);
  CHECK(fired.rule == 2);
}

TEST_CASE_FIXTURE(fixture, "a wildcard that the pattern does not bind is an error, unless given") {
  const rule loose(minus(x), plus(x, y));
  CHECK_THROWS_WITH_AS(rules("loose", folding, loose),
                       "ingot: rule 1 of \"loose\" uses a wildcard that its pattern does not bind",
                       ingot::error);
  const firing fired =
      apply_table(t, make_table("given", y.slots(), loose), {t.make(code::minus, a), {0, c}});
  CHECK(fired.result == t.make(code::plus, a, c));
}

TEST_CASE("a pattern holds 16 terms and refuses more") {
  pattern deep = x;
  while (deep.size < 16) deep = minus(deep);
  CHECK_THROWS_WITH_AS(minus(deep), "ingot: a pattern has at most 16 terms", ingot::error);
}
