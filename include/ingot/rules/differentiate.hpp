// Replaces each `grad` node by the graph that computes it, in reverse mode.
#pragma once

#include <ingot/graph/call.hpp>
#include <ingot/rules/apply.hpp>
#include <ingot/rules/gradient.hpp>

namespace ingot::detail {

/// How the bodies of callees are read.
struct resolution {
  bool user_rules = true;
  rule_log* log = nullptr;
};

/// The graph that a callee runs: differentiated, and with its updates as further results. Calls and
/// gradients need each other, so resolve.hpp defines it.
constexpr graph body_of(const callee& target, resolution how);

/// Keeps the last few bodies, since a model calls the same blocks again and again.
class body_cache {
  static constexpr int capacity = 4;
  struct entry {
    callee key{};
    graph body;
  };
  entry* entries_ = nullptr;
  int made_ = 0;

 public:
  const resolution how;

  constexpr explicit body_cache(resolution reading) : how(reading) {}
  body_cache(const body_cache&) = delete;
  body_cache& operator=(const body_cache&) = delete;
  constexpr ~body_cache() { delete[] entries_; }

  /// Valid until the next call.
  constexpr const graph& operator()(const callee& key) {
    for (int i = 0; i < made_ && i < capacity; ++i)
      if (entries_[i].key == key) return entries_[i].body;
    if (made_ == 0) entries_ = new entry[capacity];
    entry& fresh = entries_[made_++ % capacity];
    fresh.key = key, fresh.body = body_of(key, how);
    return fresh.body;
  }
};

/// Adds to `partials` for the operands that are `wanted`, given a gradient or 0 for each output.
constexpr void pass_back_call(graph& g, int call, const list<int>& gradients,
                              const list<bool>& wanted, list<int>& partials, body_cache& bodies);

/// One sweep back from some nodes, which serves every gradient that is asked of them.
class reverse_sweep {
  graph& g_;
  body_cache bodies_;
  list<bool> needed_;
  list<int> adjoint_;
  list<int> results_;  ///< Those `result` nodes that have an adjoint.

  constexpr void pass_back(int id, int gradient) {
    match given{id, {}};
    given.bound[notation::out.terms[0].slot] = id;
    given.bound[notation::dout.terms[0].slot] = gradient;
    const node source = g_[id];
    const firing fired = apply_table(g_, notation::gradient_rules, given);
    if (bodies_.how.log && fired.result)
      bodies_.how.log->push(describe_rule(notation::gradient_rules, fired.rule));
    const node partial = g_[fired.result];
    contribute(source.a, partial.a), contribute(source.b, partial.b);
    contribute(source.c, partial.c);
  }

  constexpr void pass_through_call(int call) {
    list<int> gradients;
    for (const int id : results_)
      if (const node result = g_[id]; result.a == call) {
        gradients.grow_to(static_cast<int>(result.value) + 1);
        gradients.data[result.value] = adjoint_[id];
      }
    if (gradients.size == 0) return;
    const list<int> operands = operands_of(g_, call);
    list<bool> wanted;
    for (const int id : operands) wanted.push(needed_[id]);
    list<int> partials(operands.size);
    pass_back_call(g_, call, gradients, wanted, partials, bodies_);
    for (int i = 0; i < operands.size; ++i) contribute(operands[i], partials[i]);
  }

 public:
  /// No node after `last` gets a gradient.
  constexpr reverse_sweep(graph& g, int last, const list<int>& variables, resolution how)
      : g_(g), bodies_(how), needed_(last + 1), adjoint_(last + 1) {
    bool* const needed = needed_.data;
    for (const int variable : variables)
      if (variable && variable <= last) needed[variable] = true;
    for (int id = 1; id <= last; ++id) {
      const node& n = g.nodes.items.data[id];
      needed[id] =
          (needed[id] || (n.op != op::detach && (needed[n.a] || needed[n.b] || needed[n.c]))) &&
          is_float(element_of(n.type));
    }
  }

  constexpr void contribute(int id, int gradient) {
    if (!gradient || !needed_.data[id]) return;
    // Adding contributions at the expanded shape would hide each one's contraction in a sum.
    if (g_[id].op == op::expand) return pass_back(id, gradient);
    adjoint_.data[id] =
        adjoint_.data[id] ? g_.make(op::add, adjoint_.data[id], gradient) : gradient;
  }

  constexpr void run() {
    for (int id = adjoint_.size - 1; id > 0; --id) {
      const op code = g_.nodes.items.data[id].op;
      if (code == op::call && needed_.data[id]) pass_through_call(id);
      if (!adjoint_.data[id] || code < op::cast) continue;
      if (code == op::result) results_.push(id);
      else if (code == op::custom) g_.faults.opaque_gradient = true;
      else pass_back(id, adjoint_.data[id]);
    }
  }

  constexpr int gradient(int x) {
    return x < adjoint_.size && adjoint_[x] ? adjoint_[x] : g_.number(0, x);
  }
};

/// Inner gradients are resolved first, so an outer one sees ordinary nodes: any order works.
constexpr void differentiate(graph& g, resolution how = {}) {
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
    reverse_sweep sweep(g, now[n.a], variables, how);
    sweep.contribute(now[n.a], g.number(1, now[n.a]));
    sweep.run();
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

// It defines what is declared above, and needs the rest.
#include <ingot/rules/resolve.hpp>
