// Turns each outermost scan into a call, and its body into a graph of its own, for a backend to
// run.
//
// The call's operands are the first carries, what is sliced, and what the body reads from outside.
// Those are the body's inputs too, and it updates the carries in place. The call's results are the
// last carries, and then the body's results, stacked.
#pragma once

#include <ingot/graph/scan.hpp>
#include <ingot/graph/widening.hpp>

namespace ingot::detail {

inline constexpr routine loop_routine{.name = "scan", .barrier = true};

/// The part of a scan that its used results need.
class live_scan {
  const graph& g_;
  list<bool> open_;  ///< Depends on a parameter of this scan, or of one in its body.

  /// Costs nothing where it is read, and would take memory as an operand.
  static constexpr bool is_free(op code) {
    return (is_leaf(code) && code != op::input && code != op::literal) || code == op::operand ||
           (is_movement(code) && code != op::gather && code != op::pad);
  }

  /// A mask such as that of a join, which the body can decide if it sees how it is made.
  constexpr bool compares_positions(const node& n) const {
    const auto is_position = [&](op code) {
      return code == op::iota || code == op::constant || code == op::size;
    };
    return is_comparison(n.op) && is_position(g_[n.a].op) && is_position(g_[n.b].op);
  }

  constexpr void mark_body(int end) {
    for (int id = end - 1; id > 0; --id) {
      const node& n = g_.nodes.items.data[id];
      if (!reached.data[id] || !is_inside(id)) continue;
      reached.data[n.a] = reached.data[n.b] = reached.data[n.c] = true;
      if (n.op != op::scan) continue;
      const list<bool> deeper = inside_of(g_, linked(g_, n.b), id);
      for (int i = 1; i < id; ++i) open_.data[i] = open_.data[i] || deeper.data[i];
    }
  }

 public:
  const scan_node whole;
  list<bool> reached;
  list<int> carries, slices;  ///< Positions among its parameters.
  list<int> sums, stacks;     ///< `result` nodes.
  list<int> captures;

  constexpr bool is_inside(int id) const {
    const node& n = g_.nodes.items.data[id];
    const bool is_zeros = n.op == op::contiguous && g_.is_number(n.a, 0);  // Of a sparse term.
    return open_.data[id] || is_free(n.op) || compares_positions(n) || is_zeros ||
           (is_pointwise(n.op) && stays_narrow(g_, id));
  }

  /// What the body computes for a `result` node.
  constexpr int value_for(int result) const {
    const scan_result which = scan_result::from(g_[result].value);
    return (which.is == yield::history ? whole.parameters : whole.outputs)[which.output];
  }

  /// `used` says which nodes after the scan are.
  constexpr live_scan(const graph& g, int scan, const list<bool>& used)
      : g_(g), whole(scan_node::at(g, scan)), reached(scan) {
    open_ = inside_of(g, whole.parameters, scan);
    for (int id = scan + 1; id < used.size; ++id) {
      if (g.nodes.items.data[id].a != scan || !used.data[id]) continue;
      const scan_result which = scan_result::from(g[id].value);
      reached[which.is == yield::last ? whole.parameters[which.output] : value_for(id)] = true;
      if (which.is != yield::last) (which.is == yield::summed ? sums : stacks).push(id);
    }
    for (bool grew = true; std::exchange(grew, false);) {
      mark_body(scan);
      for (int k = 0; k < whole.carries; ++k)
        if (reached[whole.parameters[k]] && !std::exchange(reached[whole.outputs[k]], true))
          grew = true;
    }
    for (int k = 0; k < whole.parameters.size; ++k)
      if (reached[whole.parameters[k]]) (k < whole.carries ? carries : slices).push(k);
    for (int id = 1; id < scan; ++id)
      if (reached.data[id] && !is_inside(id)) captures.push(id);
  }

  constexpr bool throws() const {
    for (int id = 1; id < reached.size; ++id)
      if (const node n = g_[id]; reached[id] && is_inside(id) &&
                                 (n.op == op::check || ((n.op == op::call || n.op == op::custom) &&
                                                        g_.callees.data[n.value].throws)))
        return true;
    return false;
  }

  /// The place of a `result` node among the results of the call.
  constexpr int position_of(int result) const {
    const scan_result which = scan_result::from(g_[result].value);
    const bool is_last = which.is == yield::last, is_sum = which.is == yield::summed;
    const list<int>& among = is_last ? carries : is_sum ? sums : stacks;
    int i = 0;
    while (among[i] != (is_last ? which.output : result)) ++i;
    return i + (is_last ? 0 : carries.size) + (is_last || is_sum ? 0 : sums.size);
  }
};

/// The nodes that the outputs need, outside of any body.
constexpr list<bool> used_outside_loops(const graph& g) {
  list<bool> used(g.size());
  for (const int output : g.outputs) used[output] = true;
  for (int id = g.size() - 1; id > 0; --id) {
    const node& n = g.nodes.items.data[id];
    if (!used.data[id]) continue;
    if (n.op != op::scan) {
      used.data[n.a] = used.data[n.b] = used.data[n.c] = true;
      continue;
    }
    const live_scan loop(g, id, used);
    for (const int k : loop.carries) used[loop.whole.operands[k]] = true;
    for (const int k : loop.slices) used[loop.whole.operands[k]] = true;
    for (const int capture : loop.captures) used[capture] = true;
  }
  return used;
}

/// `g` with calls for its scans. Each callee names its scan's node in `g`.
constexpr graph without_loops(const graph& g) {
  graph out = g.borrow();
  out.nodes = {}, out.nodes.items.push({}), out.outputs = {}, out.parameters = 0;
  const list<bool> used = used_outside_loops(g);
  list<int> renamed(g.size());
  int* const now = renamed.data;
  for (int id = 1; id < g.size(); ++id) {
    const node n = g[id];
    if (!used.data[id] || now[id]) continue;
    if (n.op != op::scan) {
      now[id] = out.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
      continue;
    }
    const live_scan loop(g, id, used);
    list<int> operands;
    for (const int k : loop.carries) operands.push(now[loop.whole.operands[k]]);
    for (const int sum : loop.sums) operands.push(out.add({op::constant, g[sum].type, 0, 0, 0, 0}));
    for (const int k : loop.slices) operands.push(now[loop.whole.operands[k]]);
    for (const int capture : loop.captures) operands.push(now[capture]);
    const loop_form form{id, loop.carries.size + loop.sums.size, loop.slices.size, loop.whole.steps,
                         loop.whole.order == step_order::reverse};
    const int call = out.add(
        {op::call, link_type, link_operands(out, operands, true), 0, 0,
         callee_number(out, {&loop_routine, callee::part::loop, loop.throws(), {}, {}, form})});
    for (int user = id + 1; user < g.size(); ++user)
      if (g.nodes.items.data[user].a == id && used.data[user])
        now[user] = out.add({op::result, g[user].type, call, 0, 0, loop.position_of(user)});
  }
  for (const int output : g.outputs) out.outputs.push(now[output]);
  return out;
}

/// `total + term`, or 0 unless the term is sparse, as the gradient of a table's row is. Then it is
/// added in place, so that a step does not go through the whole table.
constexpr int with_sparse_term(graph& g, int total, int term) {
  const node n = g[term];
  if (n.op == op::scatter_add && g.is_number(g[n.a].a, 0))
    return opaque(g, op::scatter_add, n.value, reshape_to(g, total, g.shape(term)), n.b, n.c);
  if (n.op == op::reshape) return with_sparse_term(g, total, n.a);
  const int first = n.op == op::add ? with_sparse_term(g, total, n.b) : 0;
  return first ? with_sparse_term(g, first, n.a) : 0;
}

/// One step of a scan of `g`. It has only the run-time sizes that it uses: see `size_term::a`.
constexpr graph body_of_loop(const graph& g, int scan) {
  const live_scan loop(g, scan, used_outside_loops(g));
  graph body;
  body.options.name = loop_routine.name, body.options.fuses_products = g.options.fuses_products;
  body.parameters = g.parameters, body.recomputes = g.recomputes;
  call_site from(body, g, {}, size_mapping(g.sizes.terms, body.sizes));
  const auto input_like = [&](int id) {
    const int type = from.type_of(g[id].type);
    body.ports.push({type, 0, false, 0, false});
    return body.add({op::input, type, 0, 0, 0, body.inputs++});
  };

  list<int> renamed(scan), totals;
  int* const now = renamed.data;
  const list<int>& parameters = loop.whole.parameters;
  for (const int k : loop.carries) now[parameters[k]] = input_like(parameters[k]);
  for (const int sum : loop.sums) totals.push(input_like(sum));
  for (const int k : loop.slices) now[parameters[k]] = input_like(parameters[k]);
  for (const int capture : loop.captures) now[capture] = input_like(capture);
  for (int id = 1; id < scan; ++id)
    if (const node n = g[id]; loop.reached.data[id] && !now[id])
      now[id] =
          body.add({n.op, from.type_of(n.type), now[n.a], now[n.b], now[n.c], from.value_of(n)});

  for (const int stack : loop.stacks) add_result(body, now[loop.value_for(stack)]);
  int port = 0;
  for (const int k : loop.carries) add_update(body, port++, now[loop.whole.outputs[k]]);
  for (int i = 0; i < totals.size; ++i) {
    const int term = now[loop.value_for(loop.sums[i])];
    const int sparse = with_sparse_term(body, totals[i], term);
    add_update(
        body, port++,
        sparse ? reshape_to(body, sparse, body.shape(term)) : body.make(op::add, totals[i], term));
  }
  return body;
}

}  // namespace ingot::detail
