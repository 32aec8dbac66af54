// A loop as part of a graph.
//
// Its body is ordinary nodes, which read `parameter` leaves. What reads none lies outside the loop,
// so nothing has to be captured or hoisted, and every rewrite works inside a body as it does
// elsewhere. Two scans have all their parameters in common or none, and one that shares them never
// lies in the other's body.
#pragma once

#include <ingot/graph/call.hpp>

namespace ingot::detail {

enum class step_order : std::uint8_t { forward, reverse, any };

/// What a `result` node takes from one output of a scan's body.
enum class yield : std::uint8_t {
  last,     ///< A carry, after the last step.
  history,  ///< A carry as each step found it, along a new axis 0.
  stacked,  ///< Another output, along a new axis 0.
  summed    ///< Another output, added up over the steps.
};

/// The `value` of a scan's `result`.
struct scan_result {
  static constexpr int kinds = 4;

  int output;
  yield is;

  static constexpr scan_result from(i64 value) {
    return {static_cast<int>(value / kinds), static_cast<yield>(value % kinds)};
  }
  constexpr i64 packed() const { return i64{output} * kinds + static_cast<int>(is); }
};

/// The nodes of a chain of `operand` links.
constexpr list<int> linked(const graph& g, int link) {
  list<int> all;
  for (; link; link = g[link].b) all.push(g[link].a);
  return all;
}

/// A `scan` node, taken apart. In each list the carries come first.
struct scan_node {
  list<int> operands;    ///< What the carries start as; then what is sliced along axis 0.
  list<int> parameters;  ///< One for each operand. There is at least one.
  list<int> outputs;     ///< The next carries; then what each step yields.
  int carries = 0;
  i64 steps = 0;  ///< A size.
  step_order order = step_order::forward;

  static constexpr scan_node at(const graph& g, int id) {
    const node n = g[id];
    const tuple t = g.attribute(id);
    return {linked(g, n.a), linked(g, n.b),
            linked(g, n.c), static_cast<int>(t.at[0]),
            t.at[1],        static_cast<step_order>(t.at[2])};
  }

  constexpr int add_to(graph& g) const {
    const int a = link_operands(g, operands, false), b = link_operands(g, parameters, false),
              c = link_operands(g, outputs, false);
    return g.add({op::scan, link_type, a, b, c,
                  g.tuples.intern({3, {carries, steps, static_cast<i64>(order)}})});
  }

  /// `id` is this scan's node.
  constexpr int result(graph& g, int id, int output, yield is) const;
};

constexpr int new_parameter(graph& g, int type) {
  return g.add({op::parameter, type, 0, 0, 0, g.parameters++});
}

/// The type of one slice along axis 0.
constexpr int type_of_slice(graph& g, int type) {
  const tuple whole = g.shape_of_type(type);
  tuple rest{};
  for (int i = 1; i < whole.size; ++i) rest.push(whole.at[i]);
  return make_type(element_of(type), g.tuples.intern(rest));
}

/// The type of `count` values along a new axis 0.
constexpr int type_of_stack(graph& g, int type, i64 count) {
  const tuple each = g.shape_of_type(type);
  if (each.size == max_rank) fail("ingot: a value with 8 axes cannot be kept for each step");
  tuple whole{1, {count}};
  for (int i = 0; i < each.size; ++i) whole.push(each.at[i]);
  return make_type(element_of(type), g.tuples.intern(whole));
}

constexpr int scan_node::result(graph& g, int id, int output, yield is) const {
  const int each = g[outputs[output]].type;
  const bool stacks = is == yield::history || is == yield::stacked;
  return g.add({op::result, stacks ? type_of_stack(g, each, steps) : each, id, 0, 0,
                scan_result{output, is}.packed()});
}

/// Extends `varies` to all below `end` that is computed from what it has, which are `parameters`
/// of one scan, or values in its body.
constexpr void mark_dependents(const graph& g, const list<int>& parameters, int end,
                               list<bool>& varies) {
  const node* const all = g.nodes.items.data;
  bool* const is = varies.data;
  int first = end;
  for (const int id : parameters) first = id < first ? id : first;
  for (int id = first; id < end; ++id) {
    const node& n = all[id];
    if (n.op == op::scan && all[n.b].a == parameters.data[0]) continue;  // It binds them itself.
    is[id] = is[id] || is[n.a] || is[n.b] || is[n.c];
  }
}

/// For each node below `end`, whether it depends on the parameters of a scan.
constexpr list<bool> inside_of(const graph& g, const list<int>& parameters, int end) {
  list<bool> inside(end);
  for (const int id : parameters) inside.data[id] = true;
  mark_dependents(g, parameters, end, inside);
  return inside;
}

/// Computes `values` anew, with each node of `parameters` replaced by the one of `others`.
constexpr void substitute(graph& g, const list<int>& parameters, const list<int>& others,
                          list<int>& values) {
  const int end = g.size();
  const list<bool> inside = inside_of(g, parameters, end);
  list<int> renamed(end);
  int* const now = renamed.data;
  for (const int id : values) now[id] = id;
  for (int id = end - 1; id > 0; --id)
    if (const node& n = g.nodes.items.data[id]; now[id] && inside.data[id])
      now[n.a] = n.a, now[n.b] = n.b, now[n.c] = n.c;
  for (int i = 0; i < parameters.size; ++i) now[parameters[i]] = others[i];
  for (int id = 1; id < end; ++id)
    if (const node n = g[id]; now[id] && inside.data[id] && n.op != op::parameter)
      now[id] = g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
  for (int& id : values) id = now[id];
}

/// Whether an output depends on a parameter other than through a result of its scan.
constexpr bool has_free_parameter(const graph& g) {
  int unbound = 0;
  for (int id = 1; id < g.size(); ++id) {
    unbound += g[id].op == op::parameter;
    if (g[id].op != op::scan) continue;
    const list<int> parameters = linked(g, g[id].b);
    const list<bool> inside = inside_of(g, parameters, g.size());
    unbound -= parameters.size;
    for (const int output : g.outputs)
      if (inside[output]) return true;
  }
  return unbound > 0;
}

}  // namespace ingot::detail
