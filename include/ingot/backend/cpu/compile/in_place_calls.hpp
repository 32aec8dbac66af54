// Lets a barrier update its arguments where they lie, as a loop does its carries.
//
// Nothing is written before every check has passed, so the caller takes over the barrier's checks.
// Those of many calls are mostly one and the same, as for the position in each layer's cache.
#pragma once

#include <ingot/rules/resolve.hpp>

namespace ingot::detail {

/// What the calls of one barrier have in common.
struct barrier_updates {
  bool can_be_in_place = false;
  port_set updated{};
  list<int> positions;  ///< Of its results, once the updates come first.
  graph checks;         ///< Its body, with only the checks as outputs.

  constexpr explicit barrier_updates(callee target) {
    if (target.is != callee::part::forward) return;
    target.is = callee::part::in_place;
    checks = body_of(target, {});
    if (checks.inputs > port_set::capacity) return;
    int updates = 0;
    for (const int output : checks.outputs)
      if (const auto port = static_cast<int>(checks[output].value); port < checks.inputs)
        updated.insert(port), ++updates;
    if (updates == 0) return;
    for (const int output : checks.outputs) {
      const auto port = static_cast<int>(checks[output].value);
      positions.push(port < checks.inputs ? updated.count_below(port)
                                          : updates + port - checks.inputs);
    }
    can_be_in_place = keep_only_checks();
  }

 private:
  /// False if the caller would have to repeat real work for one.
  constexpr bool keep_only_checks() {
    inline_calls(checks, inlining::all_but_barriers, {});
    checks.outputs = {}, checks.literals = {};
    for (int id = 1; id < checks.size(); ++id) {
      const node n = checks[id];
      if ((n.op == op::call || n.op == op::custom) && checks.callees.data[n.value].throws)
        return false;
      if (n.op == op::check) checks.outputs.push(id);
    }
    compact(checks);
    checks.parameters = 0;
    for (int id = 1; id < checks.size(); ++id)
      if (const op code = checks[id].op;
          is_float(checks.element(id)) || code == op::literal || code == op::parameter)
        return false;
    return true;
  }
};

constexpr void update_in_place(graph& g) {
  for (int number = 0, count = g.callees.size; number < count; ++number) {
    callee target = g.callees.data[number];
    if (!is_barrier(target)) continue;
    const barrier_updates barrier(target);
    if (!barrier.can_be_in_place) continue;
    target.is = callee::part::in_place, target.throws = false, target.wanted = barrier.updated;

    list<int> renamed(g.size()), outputs;
    int* const now = renamed.data;
    const auto is_its_call = [&](const node& n) { return n.op == op::call && n.value == number; };
    for (int id = 1; id < renamed.size; ++id) {
      node n = g[id];
      if (n.op == op::result && is_its_call(g[n.a])) n.value = barrier.positions.data[n.value];
      n.a = now[n.a], n.b = now[n.b], n.c = now[n.c];
      if (is_its_call(n)) {
        list<int> operands = linked(g, n.a);
        for (const int check : call_site(g, barrier.checks, operands).splice())
          operands.push(check);
        n.a = link_operands(g, operands, false), n.value = callee_number(g, target);
      }
      now[id] = g.add(n);
    }
    for (const int output : g.outputs) outputs.push(now[output]);
    g.outputs = std::move(outputs);
    compact(g);
  }
}

}  // namespace ingot::detail
