// Replaces each `grad` node by the graph that computes it, in reverse mode.
#pragma once

#include <ingot/graph/call.hpp>
#include <ingot/graph/sigmoid.hpp>
#include <ingot/rules/apply.hpp>
#include <ingot/rules/derivatives.hpp>
#include <ingot/rules/gradient.hpp>
#include <ingot/rules/scan_gradient.hpp>

namespace ingot::detail {

/// What a sweep needs to get through a call, for a graph that has none. See `callee_bodies`.
struct no_callees {
  static constexpr rule_log* log() { return nullptr; }
  static void pass_back(graph&, int, const list<int>&, const list<bool>&, list<int>&) {
    fail("ingot: a graph with calls has to be differentiated by resolve()");
  }
};

/// One sweep back from some nodes, which serves every gradient that is asked of them.
template <class Callees>
class reverse_sweep {
  graph& g_;
  Callees& callees_;
  list<bool> needed_;
  list<int> adjoint_;
  list<int> results_;  ///< Those `result` nodes that have an adjoint.
  list<bool> body_;    ///< For a sweep through one step of a scan, the nodes that it goes through.

  constexpr void pass_back(int id, int gradient) {
    // As PyTorch does. Through its primitives, it would keep four values and divide twice more.
    if (const int x = argument_of_sigmoid(g_, id)) {
      const int slope = g_.make(op::multiply, g_.make(op::subtract, g_.number(1, id), id), id);
      return contribute(x, g_.make(op::multiply, gradient, slope));
    }
    match given{id, {}};
    given.bound[notation::out.terms[0].slot] = id;
    given.bound[notation::dout.terms[0].slot] = gradient;
    const node source = g_[id];
    const firing fired = apply_table(g_, notation::gradient_rules, given);
    if (rule_log* log = callees_.log(); log && fired.result)
      log->push(describe_rule(notation::gradient_rules, fired.rule));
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
    if (g_[call].op == op::scan)
      return scan_gradient<reverse_sweep>(g_, *this, call, std::move(gradients)).pass_back();
    const list<int> operands = operands_of(g_, call);
    list<bool> wanted;
    for (const int id : operands) wanted.push(needed_[id]);
    list<int> partials(operands.size);
    callees_.pass_back(g_, call, gradients, wanted, partials);
    for (int i = 0; i < operands.size; ++i) contribute(operands[i], partials[i]);
  }

  constexpr reverse_sweep(graph& g, Callees& callees, list<bool> body, list<bool> needed)
      : g_(g),
        callees_(callees),
        needed_(std::move(needed)),
        adjoint_(needed_.size),
        body_(std::move(body)) {}

 public:
  /// A sweep that stops where it leaves `body`. Both lists must outlive it.
  constexpr reverse_sweep within(const list<bool>& body, const list<bool>& needed) const {
    return {g_, callees_, body.borrow(), needed.borrow()};
  }

  constexpr bool needs(int id) const { return needed_.data[id]; }
  /// 0 if nothing has contributed.
  constexpr int adjoint(int id) const { return adjoint_.data[id]; }

  /// No node after `last` gets a gradient.
  constexpr reverse_sweep(graph& g, int last, const list<int>& variables, Callees& callees)
      : g_(g), callees_(callees), needed_(last + 1), adjoint_(last + 1) {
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
      if (body_.size && !body_.data[id]) continue;
      if ((code == op::call || code == op::scan) && needed_.data[id]) pass_through_call(id);
      if (!adjoint_.data[id] || is_leaf(code)) continue;
      if (code == op::result) results_.push(id);
      else if (code == op::custom) g_.faults.opaque_gradient = true;
      else pass_back(id, adjoint_.data[id]);
    }
  }

  constexpr int gradient(int x) {
    return x < adjoint_.size && adjoint_[x] ? adjoint_[x] : g_.number(0, x);
  }
};

/// Inner gradients are resolved first, so an outer one sees ordinary nodes: any order works. With
/// `batches`, it also sees a `vmap` as batched nodes where that is possible.
template <class Callees = no_callees>
constexpr void differentiate(graph& g, Callees&& callees = {}, bool batches = true) {
  const int count = g.size();
  list<int> renamed(count), requests;
  int* const now = renamed.data;
  for (int id = 1; id < count; ++id)
    if (g.nodes.items.data[id].op == op::grad) requests.push(id);
  if (requests.size == 0) return;

  using sweep = reverse_sweep<std::remove_reference_t<Callees>>;
  derivatives<sweep, Callees> of(g, callees, batches);
  for (int id = 1; id < count; ++id) {
    if (now[id]) continue;
    const node n = g.nodes.items.data[id];
    if (n.op != op::grad) {
      now[id] = now[n.a] == n.a && now[n.b] == n.b && now[n.c] == n.c
                    ? id
                    : g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
      if (n.op == op::scan && batches) replace_by_batch(g, id, renamed);
      continue;
    }
    const auto kind = static_cast<derivative_kind>(n.value);
    if (kind == derivative_kind::jvp) {
      now[id] = of.jvp(now[n.a], now[n.b], now[n.c]);
      continue;
    }
    // A variable that comes later is not one that `y` depends on; it gets its zeros in its turn.
    list<int> alike, variables;
    for (const int request : requests)
      if (const node r = g[request];
          r.a == n.a && r.c == n.c && r.value == n.value && now[r.b] && !now[request])
        alike.push(request), variables.push(now[r.b]);
    list<int> results;
    if (kind == derivative_kind::jacobian) results = of.jacobians(now[n.a], variables);
    else results = of.vjps(now[n.a], variables, n.c ? now[n.c] : g.number(1, now[n.a]));
    for (int i = 0; i < alike.size; ++i) now[alike[i]] = results[i];
  }

  list<int> outputs;
  for (const int output : g.outputs) outputs.push(now[output]);
  g.outputs = std::move(outputs);
  compact(g);
}

}  // namespace ingot::detail
