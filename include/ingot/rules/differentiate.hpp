// Replaces each `grad` node by the graph that computes it, in reverse mode.
#pragma once

#include <ingot/rules/gradient.hpp>

namespace ingot::detail {

/// One sweep back from a scalar, which serves every gradient that is asked of it.
class reverse_sweep {
  graph& g_;
  list<bool> needed_;
  list<int> adjoint_;

  constexpr void pass_back(int id, int gradient) {
    match given{id, {}};
    given.bound[notation::out.terms[0].slot] = id;
    given.bound[notation::dout.terms[0].slot] = gradient;
    const node source = g_[id];
    const node partial = g_[apply_table(g_, notation::gradient_rules, given).result];
    contribute(source.a, partial.a), contribute(source.b, partial.b);
    contribute(source.c, partial.c);
  }

  constexpr void contribute(int id, int gradient) {
    if (!gradient || !needed_.data[id]) return;
    // Adding contributions at the expanded shape would hide each one's contraction in a sum.
    if (g_[id].op == op::expand) return pass_back(id, gradient);
    adjoint_.data[id] =
        adjoint_.data[id] ? g_.make(op::add, adjoint_.data[id], gradient) : gradient;
  }

 public:
  constexpr reverse_sweep(graph& g, int y, const list<int>& variables)
      : g_(g), needed_(y + 1), adjoint_(y + 1) {
    bool* const needed = needed_.data;
    for (const int variable : variables)
      if (variable && variable <= y) needed[variable] = true;
    for (int id = 1; id <= y; ++id) {
      const node& n = g.nodes.items.data[id];
      needed[id] =
          (needed[id] || needed[n.a] || needed[n.b] || needed[n.c]) && is_float(element_of(n.type));
    }
    contribute(y, g.number(1, y));
    for (int id = y; id > 0; --id)
      if (adjoint_.data[id] && g[id].a) pass_back(id, adjoint_.data[id]);
  }

  constexpr int gradient(int x) {
    return x < adjoint_.size && adjoint_[x] ? adjoint_[x] : g_.number(0, x);
  }
};

/// Inner gradients are resolved first, so an outer one sees ordinary nodes: any order works.
constexpr void differentiate(graph& g) {
  const int count = g.size();
  list<int> renamed(count), requests;
  int* const now = renamed.data;
  for (int id = 1; id < count; ++id)
    if (g.nodes.items.data[id].op == op::grad) requests.push(id);
  if (requests.size == 0) return;

  for (int id = 1; id < count; ++id) {
    if (now[id]) continue;
    const node n = g.nodes.items.data[id];
    if (n.op != op::grad) {
      now[id] = now[n.a] == n.a && now[n.b] == n.b && now[n.c] == n.c
                    ? id
                    : g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
      continue;
    }
    list<int> variables;
    for (const int request : requests)
      if (g[request].a == n.a) variables.push(now[g[request].b]);
    reverse_sweep sweep(g, now[n.a], variables);
    // A variable that comes later is not one that `y` depends on; it gets its zeros in its turn.
    for (const int request : requests)
      if (const node r = g[request]; r.a == n.a && now[r.b])
        now[request] = sweep.gradient(now[r.b]);
  }

  list<int> outputs;
  for (const int output : g.outputs) outputs.push(now[output]);
  g.outputs = std::move(outputs);
  compact(g);
}

}  // namespace ingot::detail
