// An `attend` node: a product, a softmax along its rows and a second product, as one op.
//
// Each operand keeps the shape that it had there, broadcasts included. Leaving out axes of size 1,
// and the one that only its own product has, all those shapes are the scores': rows, and then keys.
#pragma once

#include <ingot/graph/scan.hpp>

namespace ingot::detail {

/// What happens to each score between the first product and the softmax. `keep` and `drop` take a
/// mask, and put their `fill` where that is false, and where it is true.
enum class score_op : std::uint8_t { add, subtract, multiply, divide, tanh, keep, drop };

struct score_step {
  score_op does;
  int operand, fill;  ///< The fill is a constant. So is whatever a step has no use for.
};

struct attend_node {
  static constexpr int fields = 3, most_steps = max_rank - fields;

  int queries = 0, keys = 0, values = 0;
  int scale = 0;            ///< One number, which multiplies the scores before any step.
  int first = 0, last = 0;  ///< For each row, in int64, the keys outside of which it sees none.
  list<score_step> steps;
  i64 depth_axis = 0, output_axis = 0;  ///< Of the queries and keys, and of the values.
  bool spares_blind_rows = false;       ///< A row that sees no key gets zeros, not NaN.

  static constexpr attend_node at(const graph& g, int id) {
    const list<int> all = linked(g, g[id].a);
    const tuple t = g.attribute(id);
    attend_node found{all[0], all[1], all[2],  all[3],  all[4],
                      all[5], {},     t.at[0], t.at[1], t.at[2] != 0};
    for (int i = fields, next = 6; i < t.size; ++i, next += 2)
      found.steps.push({static_cast<score_op>(t.at[i]), all[next], all[next + 1]});
    return found;
  }

  constexpr int add_to(graph& g, int type) const {
    list<int> all;
    tuple t{fields, {depth_axis, output_axis, spares_blind_rows}};
    for (const int id : {queries, keys, values, scale, first, last}) all.push(id);
    for (const score_step& step : steps)
      t.push(static_cast<i64>(step.does)), all.push(step.operand), all.push(step.fill);
    return g.add({op::attend, type, link_operands(g, all, false), 0, 0, g.tuples.intern(t)});
  }
};

/// `values`, of which there is one for each axis of `shape`, without those of the axes of size 1
/// and of the axis `skipped`.
constexpr tuple along_proper_axes(const tuple& values, const tuple& shape, i64 skipped = -1) {
  tuple kept{};
  for (int i = 0; i < shape.size; ++i)
    if (shape.at[i] != 1 && i != skipped) kept.push(values.at[i]);
  return kept;
}

}  // namespace ingot::detail
