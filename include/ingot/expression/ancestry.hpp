// What a traced value was computed from, and what its gradient would reach.
#pragma once

#include <ingot/expression/traced.hpp>
#include <ingot/graph/scan.hpp>

namespace ingot::detail {

/// Whether a variable holds the result of an op. One that started as an argument never counts, so
/// that it can be unused in each of several steps.
constexpr bool is_result_of_op(const trace_node& variable) {
  const trace_node* first = &variable;
  while (first->previous) first = first->previous;
  if (first->what->kind <= origin::implicit) return false;
  if (variable.what->kind == origin::assign) return variable.a->what->kind != origin::number;
  return variable.what->kind >= origin::apply;
}

/// Sets `search` in `y` and in all that it was computed from.
constexpr void mark_ancestors(trace_node* y, int search) {
  list<trace_node*> pending;
  for (pending.push(y); pending.size > 0;) {
    trace_node* n = pending.data[--pending.size];
    if (!n || std::exchange(n->search, search) == search) continue;
    pending.push(n->a), pending.push(n->what->kind == origin::assign ? nullptr : n->b);
    pending.push(n->c);
  }
}

/// For each input of a function, whether the gradient of one of its outputs reaches it.
constexpr list<bool> inputs_reached(const routine& target, i64 output) {
  const graph g = target.body();
  list<bool> reached(g.size()), inputs(g.inputs);
  reached[g.outputs.data[output]] = true;
  for (int id = g.size() - 1; id > 0; --id) {
    const node& n = g.nodes.items.data[id];
    if (!reached.data[id] || !is_float(element_of(n.type)) || n.op == op::detach) continue;
    if (n.op == op::input) {
      inputs.data[n.value] = true;
    } else if (n.op == op::result && g[n.a].op == op::call) {
      const list<int> operands = operands_of(g, n.a);
      const list<bool> inner = inputs_reached(*g.callees.data[g[n.a].value].of, n.value);
      for (int i = 0; i < inner.size; ++i) reached[operands[i]] |= inner[i];
    } else {
      reached.data[n.op == op::graft ? 0 : n.a] = reached.data[n.b] = reached.data[n.c] = true;
    }
  }
  if (target.has_backward && output < target.results)
    for (int i = 0; i < target.arguments; ++i) inputs[i] = target.gradient_of[i] >= 0;
  return inputs;
}

/// The values that get a gradient from `y`, even if that is zero. In PyTorch, those are the ones
/// whose `grad` is not None. It is valid until the next one is made.
class gradient_reach {
  trace_node* mark_;
  list<const void*> globals_;

  static constexpr bool takes_only_sizes_from_b(const trace_node& n) {
    return n.what->kind == origin::assign || is_form(n, form::expand) ||
           is_form(n, form::reshape) || is_form(n, form::unfold);
  }

 public:
  constexpr explicit gradient_reach(trace_node* y) : mark_(y->arena->add(*y->what)) {
    list<trace_node*> pending;
    for (pending.push(y); pending.size > 0;) {
      trace_node* n = pending.data[--pending.size];
      if (!is_float(n->what->type) || std::exchange(n->caller, mark_) == mark_) continue;
      if (n->what->kind == origin::implicit) globals_.push(n->address);
      if (n->what->kind == origin::parameter) {
        if (n->written) pending.push(n->a), pending.push(n->written);
        continue;
      }
      if (n->what->kind == origin::result && n->a->what->kind == origin::scan) {
        const trace_node* link = n->value < n->a->value ? n->a->b : n->a->c;
        for (i64 i = 0; i < n->value; ++i) link = link->b;
        pending.push(link->a);
        continue;
      }
      if (n->what->kind == origin::result) {
        const routine& target = *static_cast<const call_operation&>(*n->a->what).target;
        const trace_node* link = n->a->a;
        for (const bool reached : inputs_reached(target, n->value)) {
          if (reached) pending.push(link->a);
          link = link->b;
        }
        continue;
      }
      const bool skips_a =
          is_form(*n, form::identity) && n->what->attribute[0] != static_cast<i64>(op::contiguous);
      if (n->a && !skips_a) pending.push(n->a);
      if (n->b && !takes_only_sizes_from_b(*n)) pending.push(n->b);
      if (n->c) pending.push(n->c);
    }
  }

  /// A global gets a new node wherever it is read, so it is known by its address.
  constexpr bool includes(const trace_node& x) const {
    if (x.what->kind == origin::implicit)
      for (const void* address : globals_)
        if (is_same_object(address, x.address)) return true;
    return x.caller == mark_;
  }
};

}  // namespace ingot::detail
