// Tests that expressions reach their simplest form when the rules work together.
#include <doctest/doctest.h>

#include <ingot/graph/validate.hpp>
#include <ingot/rules/simplify.hpp>

#include "graph/builder.hpp"
#include "support/interpreter.hpp"

using namespace support;

namespace {

/// Between them, `x` and `y` hold every pair of awkward numbers.
struct operands {
  value x, y;  ///< [3, 3, 9]
  value row;   ///< [1, 1, 9]
  value ints;  ///< [9]
  value strided;
};

using expression = value (*)(const operands&);

struct example {
  int line;
  expression before, after;
};

operands declare(graph& g) {
  return {input(g, {3, 3, 9}), input(g, {3, 3, 9}), input(g, {1, 1, 9}),
          input(g, {9}, {dtype::int32}), input(g, {9}, {.strided = true})};
}

call awkward_call() {
  const elements awkward{0.0, -0.0, 1, -1, 2.5, 1e308, infinity, -infinity, not_a_number};
  call given{{}, {{}, {}, awkward, {0, 1, -1, 2, -7, 8, 100, 2147483647, -2147483647}, awkward}};
  for (const double a : awkward)
    for (const double b : awkward) given.inputs[0].push_back(a), given.inputs[1].push_back(b);
  return given;
}

/// The same for graphs that differ only in the numbering of their nodes.
std::string formula(const graph& g, int id) {
  if (!id) return "";
  std::string text = node_text(g, id);
  for (std::size_t at = 0; (at = text.find('%')) != std::string::npos;)
    text.erase(at, text.find(' ', at) - at);
  return text + "(" + formula(g, g[id].a) + formula(g, g[id].b) + formula(g, g[id].c) + ")";
}

value wide(value v) { return expand(v, tuple_of({3, 3, 9})); }
value truth(value like, bool x) { return (like < like).filled(x); }

/// Built directly, since the builders fold these themselves.
value raw(op code, value v, std::initializer_list<i64> shape) {
  return v.with(v.g->derive(code, v.id, tuple_of(shape)));
}

#define BECOMES(before, after)                                           \
  example {                                                              \
    __LINE__, []([[maybe_unused]] const operands& v) { return before; }, \
        []([[maybe_unused]] const operands& v) { return after; }         \
  }
#define STAYS(both) BECOMES(both, both)

const example examples[] = {
    BECOMES(apply(op::detach, variable(v.x)), v.x),
    BECOMES(apply(op::contiguous, reshape(v.x, tuple_of({81}))), reshape(v.x, tuple_of({81}))),
    STAYS(apply(op::contiguous, v.strided)),
    STAYS(apply(op::contiguous, -v.x)),

    BECOMES((v.x.filled(2) * 3 + 1 - v.x.filled(4)) / v.x.filled(2), v.x.filled(1.5)),
    BECOMES(v.x.filled(-2) * 0, v.x.filled(-0.0)),
    BECOMES(apply(op::equal, v.x.filled(2), v.x.filled(3)), truth(v.x, false)),
    BECOMES(v.x.filled(2) + v.x, v.x + 2),
    BECOMES(v.x.filled(1) * v.x, v.x),
    BECOMES(v.x / v.x.filled(1), v.x),
    BECOMES(v.x - v.x.filled(0), v.x),
    BECOMES(v.ints + 0, v.ints),
    STAYS(v.x + 0),
    STAYS(v.x - v.x.filled(-0.0)),
    STAYS(v.x * 0),
    STAYS(v.x - v.x),
    STAYS(v.x / v.x),
    STAYS(v.x.filled(0) - v.x),
    STAYS(v.x.filled(1) / v.x),
    STAYS(apply(op::equal, v.x, v.x)),
    BECOMES(-(-v.x), v.x),
    BECOMES(v.x + -v.y, v.x - v.y),
    BECOMES(v.x - -v.y, v.x + v.y),
    BECOMES(where(v.x < v.y, v.x, v.x), v.x),
    BECOMES(where(truth(v.x, true), v.x, v.y), v.x),
    BECOMES(where(truth(v.x, false), v.x, v.y), v.y),
    BECOMES(apply(op::pow, v.x, v.x.filled(1)), v.x),
    BECOMES(apply(op::pow, v.x, v.x.filled(2)), v.x* v.x),
    STAYS(apply(op::pow, v.x, v.x.filled(0.5))),

    BECOMES(cast(v.x.filled(-2.5), dtype::int32), cast(v.x, dtype::int32).filled(-2)),
    BECOMES(slice(transpose(v.x.filled(-0.0)), 1, 0, 3), slice(v.x, 2, 0, 3).filled(-0.0)),
    STAYS(pad(v.x.filled(1), 0, 1, 1)),
    STAYS(cast(cast(v.x, dtype::float32), dtype::float64)),
    BECOMES(apply(op::cast, v.x), v.x),
    BECOMES(raw(op::expand, v.x, {3, 3, 9}), v.x),
    BECOMES(raw(op::reshape, raw(op::reshape, v.x, {81}), {9, 9}), raw(op::reshape, v.x, {9, 9})),
    BECOMES(wide(expand(v.row, tuple_of({1, 3, 9}))), wide(v.row)),
    BECOMES(transpose(transpose(v.x)), v.x),
    BECOMES(transpose(permute(v.x, tuple_of({1, 0, 2}))), permute(v.x, tuple_of({1, 2, 0}))),
    BECOMES(transpose(v.row), reshape(v.row, tuple_of({1, 9, 1}))),
    STAYS(permute(v.x, tuple_of({1, 0, 2}))),
    BECOMES(pad(slice(v.x, 2, 0, 9), 1, 0, 0), v.x),
    STAYS(slice(v.x, 2, 0, 8)),
    STAYS(slice(v.x, 2, -1, open_end, -1)),

    BECOMES(apply(op::exp, wide(v.row)) * wide(v.row), wide(apply(op::exp, v.row) * v.row)),
    BECOMES(v.x.filled(1) < wide(v.row), wide(v.row.filled(1) < v.row)),
    STAYS(wide(v.row) + v.x),
    STAYS(wide(v.row) + wide(slice(v.x, 0, 0, 1))),
    BECOMES(sum(wide(v.row), 0b010),
            expand(sum(expand(v.row, tuple_of({1, 3, 9})), 0b010), tuple_of({3, 1, 9}))),
    STAYS(sum(wide(v.row), 0b011)),
};

}  // namespace

TEST_CASE("each example takes its simplest form, and keeps every bit of its value") {
  for (const example& e : examples) {
    INFO("the example on line ", e.line);
    graph g, wanted;
    result(e.before(declare(g)));
    result(e.after(declare(wanted)));
    const auto before = interpret(g, awkward_call());
    simplify(g);
    CHECK_NOTHROW(validate(g));
    CHECK(formula(g, g.outputs[0]) == formula(wanted, wanted.outputs[0]));
    CHECK(difference(interpret(g, awkward_call()), before) == "");
  }
}
