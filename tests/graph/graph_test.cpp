// Tests building, compacting and keeping a graph.
#include <doctest/doctest.h>

#include <algorithm>

#include "graph/builder.hpp"
#include "support/interpreter.hpp"

using namespace support;

TEST_CASE("compacting drops unused nodes, and keeps the ports and the values") {
  graph g;
  const value unused = input(g, {2}), x = input(g, {2});
  apply(op::exp, unused + x);
  result(where(x < x.filled(0), -x, x));
  compact(g);
  CHECK(g.size() == 1 + 6);
  CHECK(g.ports.size == 3);
  CHECK(interpret(g, {{}, {{9, 9}, {-1, 2}}})[2] == elements{1, 2});
}

TEST_CASE("a compacted graph still gives an equal node its old id") {
  graph g;
  const value x = input(g, {2});
  apply(op::exp, x);
  result(-x);
  compact(g);
  const int size = g.size();
  CHECK((-x).id == g[g.outputs[0]].a);
  CHECK(g.size() == size);
}

TEST_CASE("a kept graph comes back whole, and is not changed by what borrows it") {
  graph g;
  const i64 n = g.sizes.variable("n", {0, 9}), m = g.sizes.variable("m", {0, 9});
  const value x = input(g, {n});
  result(x + input(g, {m}));
  const auto kept = kept_graph<64>::of(g);
  graph changed = kept.borrow();
  result(pad({&changed, x.id}, 0, 1, 1));
  compact(changed);

  const graph again = kept.borrow();
  CHECK(graph_text(again) == graph_text(g));
  CHECK(again.requirements.size == 1);
  CHECK(interpret(again, {{2, 2}, {{1, 2}, {10, 20}}})[2] == elements{11, 22});
}

TEST_CASE("broadcasting aligns the last axes") {
  graph g;
  const value column = input(g, {2, 1}), row = input(g, {3});
  result(column + row);
  CHECK(interpret(g, {{}, {{10, 20}, {1, 2, 3}}})[2] == elements{11, 12, 13, 21, 22, 23});
}

TEST_CASE("two run-time sizes that meet are required to agree, once") {
  graph g;
  const i64 n = g.sizes.variable("n", {0, 9}), m = g.sizes.variable("m", {0, 9});
  const value x = input(g, {n}), y = input(g, {m});
  result(x + x);
  CHECK(g.requirements.size == 0);
  result((x + y) * (y - x));
  REQUIRE(g.requirements.size == 1);
  CHECK(g.requirements[0].is == requirement::kind::same_size);
  CHECK(std::minmax(g.requirements[0].a, g.requirements[0].b) == std::minmax(n, m));
}

TEST_CASE("a constant is cast as an element would be") {
  const auto from_real = [](double x, dtype to) {
    return cast_constant(std::bit_cast<i64>(x), dtype::float64, to);
  };
  CHECK(from_real(-2.9, dtype::int32) == -2);
  CHECK(from_real(1e30, dtype::int32) == 2147483647);
  CHECK(from_real(not_a_number, dtype::int64) == 0);
  CHECK(from_real(0.25, dtype::boolean) == 1);
  CHECK(std::bit_cast<double>(from_real(0.1, dtype::float32)) == double{0.1F});
  CHECK(cast_constant(300, dtype::int64, dtype::uint8) == 44);
  CHECK(std::bit_cast<double>(cast_constant(2049, dtype::int64, dtype::float16)) == 2048);
}
