// Tests that index arithmetic keeps its value when simplified, and that reshapes find their
// element.
#include <doctest/doctest.h>

#include <ingot/rules/index.hpp>

#include "graph/builder.hpp"
#include "support/random_graph_calls.hpp"

using namespace support;

namespace {

int loop(graph& g, int which, i64 extent) {
  return g.add({op::loop, index_type, index_constant(g, extent), 0, 0, which});
}

/// Every node's value, with the loops at `counters`.
elements evaluate(const graph& g, const size_values& size, const tuple& counters) {
  elements values(g.size());
  for (int id = 1; id < g.size(); ++id) {
    const node n = g[id];
    const auto a = static_cast<i64>(values[n.a]), b = static_cast<i64>(values[n.b]);
    values[id] = static_cast<double>(n.op == op::constant ? size(n.value)
                                     : n.op == op::loop
                                         ? counters.at[n.value]
                                         : scalar_result(n.op, dtype::int64, dtype::int64, a, b));
  }
  return values;
}

/// Indices that take negative values, or do not, over two loops.
std::vector<int> sample_indices(graph& g, const tuple& extents) {
  const int i = loop(g, 0, extents.at[0]), j = loop(g, 1, extents.at[1]);
  const auto by = [&](op code, int a, i64 k) { return g.make(code, a, index_constant(g, k)); };
  return {i, j, by(op::add, i, -3), by(op::add, by(op::multiply, j, -2), 1)};
}

std::vector<tuple> shapes_with(i64 count, int most_axes) {
  std::vector<tuple> all;
  if (count == 1) all.emplace_back();
  for (i64 last = 1; last <= count && most_axes > 0; ++last)
    if (count % last == 0)
      for (tuple shape : shapes_with(count / last, most_axes - 1))
        shape.push(last), all.push_back(shape);
  return all;
}

tuple loops_over(graph& g, const tuple& shape) {
  tuple indices{};
  for (int i = 0; i < shape.size; ++i)
    indices.push(shape.at[i] == 1 ? index_constant(g, 0) : loop(g, i, shape.at[i]));
  return indices;
}

/// Whether each element keeps its row-major position through `reindex`, and `flatten` finds it.
bool keeps_positions(index_graph& g, const tuple& from, const tuple& to, i64 dim = 0) {
  const tuple moved_to = g.reindex(loops_over(g, from), from, to);
  const int flat = g.flatten(moved_to, to, 0, to.size);
  const size_values size(g.sizes.terms, {dim});
  bool kept = true;
  for_each_index(size(from), [&](const tuple& counters, i64 position) {
    const elements values = evaluate(g, size, counters);
    tuple index = moved_to;
    for (int i = 0; i < index.size; ++i) index.at[i] = static_cast<i64>(values[index.at[i]]);
    kept = kept && offset_of(index, size(to)) == position &&
           values[flat] == static_cast<double>(position);
  });
  return kept;
}

}  // namespace

TEST_CASE("a random index keeps its value when simplified, and stays within its range") {
  for (int seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    index_graph g;
    const i64 dim = g.sizes.variable("n", {0, roll.one_in(2) ? unlimited : 4});
    const tuple extents = tuple_of({roll.between(2, 12), roll.one_in(2) ? dim : 3});
    std::vector<std::pair<int, int>> pool;  // As written, and simplified.
    for (const int id : sample_indices(g, extents)) pool.emplace_back(id, id);
    for (int step = 0; step < 10; ++step) {
      const auto x = pool[roll.one_in(2) ? pool.size() - 1 : roll.below(std::ssize(pool))];
      const op code = roll.among({op::add, op::multiply, op::floor_divide, op::remainder});
      const bool is_signed = code == op::add || code == op::multiply;
      const int k = index_constant(g, roll.among<i64>({2, 3, 4, 6, dim, is_signed ? -2 : 1}));
      const auto y =
          code == op::add && !roll.one_in(3) ? pool[roll.below(std::ssize(pool))] : std::pair(k, k);
      const int written = g.make(code, x.first, y.first);
      pool.emplace_back(written, g.index(code, x.second, y.second));
    }

    const size_values size(g.sizes.terms, {roll.between(1, 4)});
    for_each_index(size(extents), [&](const tuple& counters, i64) {
      const elements values = evaluate(g, size, counters);
      for (const auto& [written, simplified] : pool) {
        const auto wanted = static_cast<i64>(values[written]);
        const interval range = range_of(g, simplified);
        if (values[simplified] != values[written] || wanted < range.low || wanted > range.high)
          FAIL(graph_text(g), tuple_text(tuple_of({written, simplified})), tuple_text(counters));
      }
    });
  }
}

TEST_CASE("a reshape between any two shapes keeps each element's position") {
  for (const i64 count : {1, 7, 12, 16})
    for (const tuple& from : shapes_with(count, 4))
      for (const tuple& to : shapes_with(count, 3)) {
        index_graph g;
        REQUIRE_MESSAGE(keeps_positions(g, from, to), tuple_text(from), " to ", tuple_text(to));
      }
}

TEST_CASE("a reshape keeps each element's position wherever a run-time dim stands") {
  for (const tuple& from : shapes_with(6, 3))
    for (const tuple& to : shapes_with(6, 3))
      for_each_index(tuple_of({from.size, to.size, 3}), [&](const tuple& choice, i64) {
        index_graph g;
        const i64 dim = g.sizes.variable("n", {0, unlimited});
        tuple a = from, b = to;
        a.at[choice.at[0]] = g.sizes.times(dim, a.at[choice.at[0]]);
        b.at[choice.at[1]] = g.sizes.times(dim, b.at[choice.at[1]]);
        REQUIRE_MESSAGE(keeps_positions(g, a, b, choice.at[2] + 1), tuple_text(from), " to ",
                        tuple_text(to), " with the dim at ", tuple_text(choice));
      });
}

TEST_CASE("unflattening and flattening again leaves no arithmetic") {
  for (const tuple& shape : shapes_with(24, 4)) {
    CAPTURE(tuple_text(shape));
    index_graph g;
    const tuple line = tuple_of({24}), counter = loops_over(g, line);
    CHECK(g.flatten(g.reindex(counter, line, shape), shape, 0, shape.size) == counter.at[0]);
  }
}

TEST_CASE("flattening and unflattening again leaves no arithmetic") {
  for (const tuple& shape : shapes_with(24, 4)) {
    CAPTURE(tuple_text(shape));
    index_graph g;
    const tuple line = tuple_of({24}), counters = loops_over(g, shape);
    CHECK(g.reindex(g.reindex(counters, shape, line), line, shape) == counters);
  }
}
