// Resolves the calls in a graph: which are inlined and when, and what their gradients are.
//
// A call with a gradient of its own stays a node until the graph is differentiated, and a barrier
// stays one for good. A user's rules see their function's graph before it goes into another.
#pragma once

#include <ingot/rules/differentiate.hpp>
#include <ingot/rules/precision.hpp>

namespace ingot::detail {

/// How the bodies of callees are read.
struct resolution {
  bool user_rules = true;  ///< Without them the graph stays as written: a `vmap` is a loop, too.
  rule_log* log = nullptr;
};

/// The graph that a callee runs, differentiated. Unless `in_place`, its updates are further
/// results.
constexpr graph body_of(const callee& target, resolution how);

/// Keeps the last few bodies, since a model calls the same blocks again and again.
class callee_bodies {
  static constexpr int capacity = 4;
  struct entry {
    callee key{};
    graph body;
  };
  entry* entries_ = nullptr;
  int made_ = 0;

 public:
  const resolution how;

  constexpr explicit callee_bodies(resolution reading) : how(reading) {}
  callee_bodies(const callee_bodies&) = delete;
  callee_bodies& operator=(const callee_bodies&) = delete;
  constexpr ~callee_bodies() { delete[] entries_; }

  constexpr rule_log* log() const { return how.log; }

  /// Adds to `partials` for the operands that are `wanted`, given a gradient or 0 for each output.
  constexpr void pass_back(graph& g, int call, const list<int>& gradients, const list<bool>& wanted,
                           list<int>& partials);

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

/// The calls that `inline_calls` removes; each includes the one before.
enum class inlining : std::uint8_t { before_gradients, all_but_barriers, all };

constexpr bool is_inlined(const callee& c, inlining which) {
  if (which == inlining::all) return true;
  return !is_barrier(c) &&
         (which == inlining::all_but_barriers || (!c.of->has_backward && !c.of->backward_barrier));
}

constexpr void inline_calls(graph& g, inlining which, resolution how) {
  callee_bodies bodies(how);
  for (bool again = g.callees.size > 0; again;) {
    again = false;
    for (const node& n : g.nodes.items)
      again = again || (n.op == op::call && is_inlined(g.callees.data[n.value], which));
    if (!again) break;

    // Into a new table, so that a body's nodes stand where its call stood.
    const list<node> old = std::move(g.nodes.items);
    g.nodes = {}, g.nodes.items.push({});
    list<int> renamed(old.size), first_result(old.size), results(1), outputs;
    int* const now = renamed.data;
    for (int id = 1; id < old.size; ++id) {
      const node n = old.data[id];
      if (n.op == op::result && first_result[n.a])
        now[id] = results.data[first_result[n.a] + n.value];
      else now[id] = g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
      if (n.op != op::call || !is_inlined(g.callees.data[n.value], which)) continue;
      first_result[id] = results.size;
      call_site site(g, bodies(g.callees.data[n.value]), operands_of(g, now[id]));
      for (const int output : site.splice()) results.push(output);
    }
    for (const int output : g.outputs) outputs.push(now[output]);
    g.outputs = std::move(outputs);
    compact(g);
  }
}

constexpr void apply_user_rules(graph& g, resolution how) {
  if (how.user_rules && g.options.has_rules) g.options.apply_rules(g, how.log);
}

/// Leaves no `grad` node, and only the calls that `which` spares.
constexpr void resolve(graph& g, inlining which, resolution how = {}) {
  apply_precision(g);
  inline_calls(g, inlining::before_gradients, how);
  apply_user_rules(g, how);
  differentiate(g, callee_bodies(how), how.user_rules);
  inline_calls(g, which, how);
  if (how.user_rules && g.parameters > 0) batch_loops(g);
  apply_user_rules(g, how);
}

/// Gives every output a port after the inputs.
constexpr void return_outputs(graph& g, const list<int>& values) {
  list<port> inputs;
  for (int p = 0; p < g.inputs; ++p) inputs.push(g.ports[p]);
  g.ports = std::move(inputs), g.outputs = {};
  for (const int value : values) add_result(g, value);
  compact(g);
}

/// Turns a body into the one that computes the `wanted` gradients anew from its inputs.
constexpr void transpose_body(graph& g, const port_set& wanted, const port_set& given,
                              resolution how) {
  list<int> variables, gradients;
  for (int p = 0; p < g.inputs; ++p)
    if (wanted.has(p)) variables.push(g.add({op::input, g.ports[p].type, 0, 0, 0, p}));
  callee_bodies bodies(how);
  reverse_sweep sweep(g, g.size() - 1, variables, bodies);
  list<port> inputs;
  for (int p = 0; p < g.inputs; ++p) inputs.push(g.ports[p]);
  for (int i = 0; i < g.outputs.size; ++i)
    if (const node output = g[g.outputs[i]]; given.has(i))
      sweep.contribute(output.a, g.add({op::input, output.type, 0, 0, 0,
                                        inputs.push({output.type, 0, false, 0, false})}));
  g.inputs = inputs.size, g.ports = std::move(inputs);
  sweep.run();
  for (const int variable : variables) gradients.push(sweep.gradient(variable));
  return_outputs(g, gradients);
}

constexpr graph body_of(const callee& target, resolution how) {
  graph g = captured_body(target);
  resolve(g, inlining::before_gradients, how);
  list<int> values;
  bool updates = false;
  for (const int output : g.outputs)
    values.push(g[output].a), updates = updates || g[output].value < g.inputs;
  if (updates && target.is != callee::part::in_place) return_outputs(g, values);
  if (target.is == callee::part::derived_backward)
    transpose_body(g, target.wanted, target.given, how);
  g.options.has_rules = false;
  return g;
}

/// The outputs of a backward pass, which is a barrier or is inlined.
constexpr list<int> call_backward(graph& g, callee target, const graph& body,
                                  const list<int>& operands, bool as_barrier) {
  call_site site(g, body, operands);
  if (!as_barrier) return site.splice();
  target.throws = can_throw(body);
  const int call = site.add_call(target, true);
  list<int> outputs;
  while (outputs.size < body.outputs.size) outputs.push(site.result(call, outputs.size));
  return outputs;
}

constexpr void add_partial(graph& g, int& total, int more) {
  total = total ? g.make(op::add, total, more) : more;
}

/// The gradient that follows from the body, for the operands from `first_operand` on and the
/// outputs from `first_output` to `end_output`.
struct derived_part {
  int first_operand, first_output, end_output;
};

constexpr void pass_back_derived(graph& g, int call, const list<int>& gradients,
                                 const list<bool>& wanted, derived_part part, list<int>& partials,
                                 callee_bodies& bodies) {
  const callee forward = g.callees.data[g[call].value];
  callee target{forward.of, callee::part::derived_backward, false, {}, {}, {}, forward.precisions};
  const list<int> all = operands_of(g, call);
  list<int> operands;
  for (const int inputs = bodies(forward).inputs; operands.size < inputs;)
    operands.push(all[operands.size]);
  for (int i = part.first_operand; i < operands.size; ++i)
    if (wanted[i]) target.wanted.insert(i);
  for (int i = part.first_output; i < part.end_output && i < gradients.size; ++i)
    if (gradients[i]) target.given.insert(i), operands.push(gradients[i]);
  if (target.wanted == port_set{} || target.given == port_set{}) return;

  list<int> outputs;
  if (forward.is == callee::part::forward) {
    outputs = call_backward(g, target, bodies(target), operands, forward.of->backward_barrier);
  } else {  // A gradient of higher order is always inlined.
    graph body = body_of(forward, bodies.how);
    transpose_body(body, target.wanted, target.given, bodies.how);
    outputs = call_backward(g, target, body, operands, false);
  }
  g.recomputes = g.recomputes || is_barrier(forward);
  for (int i = 0, next = 0; next < outputs.size; ++i)
    if (target.wanted.has(i)) add_partial(g, partials[i], outputs[next++]);
}

/// What a custom backward takes. A saved value that is also an input or a result is taken as that,
/// so that a gradient of higher order goes through the custom backward again.
constexpr list<int> custom_operands(graph& g, int call, const list<int>& gradients,
                                    callee_bodies& bodies) {
  const callee forward = g.callees.data[g[call].value];
  const routine& r = *forward.of;
  const graph& body = bodies(forward);
  const list<int> given = operands_of(g, call);
  call_site site(g, body, given);
  list<int> operands;
  for (int i = 0; i < r.results; ++i)
    operands.push(i < gradients.size && gradients[i] ? gradients[i]
                                                     : g.number(0, site.result(call, i)));
  for (int i = 0; r.saved < 0 && i < r.arguments; ++i) operands.push(given[i]);
  for (int i = r.results; i < r.results + r.saved; ++i) {
    const int value = body[body.outputs[i]].a;
    int first = 0;
    while (body[body.outputs[first]].a != value) ++first;
    operands.push(body[value].op == op::input ? given.data[body[value].value]
                                              : site.result(call, first));
  }
  for (int i = body.inputs; i < given.size; ++i) operands.push(given[i]);
  return operands;
}

constexpr void callee_bodies::pass_back(graph& g, int call, const list<int>& gradients,
                                        const list<bool>& wanted, list<int>& partials) {
  callee_bodies& bodies = *this;
  const callee forward = g.callees.data[g[call].value];
  const routine& r = *forward.of;
  const int results = forward.is == callee::part::forward && r.has_backward ? r.results : 0;
  pass_back_derived(g, call, gradients, wanted, {0, results, gradients.size}, partials, bodies);
  bool has_gradient = false;
  for (int i = 0; i < results && i < gradients.size; ++i)
    has_gradient = has_gradient || gradients[i];
  if (!has_gradient) return;

  // A custom backward speaks for the arguments alone, not for implicit inputs.
  pass_back_derived(g, call, gradients, wanted, {r.arguments, 0, results}, partials, bodies);
  const callee target{forward.of, callee::part::custom_backward, false, {}, {}};
  const list<int> operands = custom_operands(g, call, gradients, bodies),
                  inputs = operands_of(g, call);
  const list<int> outputs = call_backward(g, target, bodies(target), operands, r.backward_barrier);
  for (int i = 0; i < r.arguments; ++i)
    if (wanted[i] && r.gradient_of[i] >= 0)
      add_partial(g, partials[i], conform(g, outputs[r.gradient_of[i]], g[inputs[i]].type));
}

}  // namespace ingot::detail
