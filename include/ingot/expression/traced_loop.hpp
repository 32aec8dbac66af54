// Records a scan in a trace, and carries the variables around it that its step assigns to.
//
// Those show only once the step has run. Each then gets a parameter in place of its value, and the
// step runs again, since only so can a read of the variable be told from a read of an older copy.
#pragma once

#include <ingot/expression/traced.hpp>

namespace ingot::detail {

constexpr trace_node* record_result(const operation& what, trace_node* of, int position) {
  return of->arena->add(what, of, nullptr, nullptr, position);
}

class traced_loop {
  struct variable {
    trace_node** holder;
    trace_node* after_one_step;
    trace_node* carried;  ///< An assignment of its parameter.
  };

  trace_arena* arena_ = new trace_arena;
  list<trace_node*> carries_, slices_, outputs_;
  list<trace_node*> earlier_;  ///< The assignments from before the step.
  list<variable> variables_;
  u64 earlier_steps_ = 0;

  constexpr trace_node* held(trace_node* value) {
    trace_arena::join(value->arena, arena_);
    return value;
  }

  constexpr list<trace_node*> assignments() const {
    list<trace_node*> all;
    for (const trace_arena* part = arena_->root(); part; part = part->next)
      for (trace_node* n = part->nodes; n; n = n->next)
        if (n->variable) all.push(n);
    return all;
  }

  /// Makes `value` the next value of a variable that held `previous`.
  static constexpr trace_node* assign(const variable& to, trace_node* value, trace_node* previous) {
    trace_node* const made = record(*to.after_one_step->what, value);
    made->previous = previous, made->variable = to.holder;
    return *to.holder = made;
  }

  /// Adds a carry for a variable, unless it turned out to be one of the step's own.
  constexpr bool close(const variable& each, list<trace_node*>& nexts) {
    trace_node* first = each.after_one_step;
    const trace_node* now = *each.holder;
    for (; now && first && now != each.carried; now = now->previous) first = first->previous;
    if (!first || now != each.carried) return false;
    each.carried->a->a = each.carried->previous = first;
    carries_.push(each.carried->a), nexts.push(*each.holder);
    return true;
  }

 public:
  /// Only temporaries may hold the operands, until an op joins a result to an argument.
  constexpr traced_loop() { arena_->holders = 1; }

  constexpr trace_node* add_carry(const operation& what, trace_node* first) {
    return carries_[carries_.push(record(what, held(first)))];
  }
  constexpr trace_node* add_slice(const operation& what, trace_node* whole) {
    trace_node* const made = slices_[slices_.push(record(what, held(whole)))];
    made->value = 1;
    return made;
  }
  constexpr trace_node* add_output(trace_node* value) {
    return outputs_[outputs_.push(held(value))];
  }

  constexpr void begin_step() { earlier_ = assignments(), earlier_steps_ = arena_->root()->steps; }

  /// Whether the step has to run again.
  constexpr bool carry_assigned_variables() {
    trace_node* const mark = slices_[0];
    for (trace_node* n : earlier_) n->caller = mark;
    for (trace_node* n : assignments())
      if (n->caller != mark && INGOT_DETAIL_IS_KNOWN(*n->variable == n) && *n->variable == n)
        variables_.push({n->variable, n, nullptr});
    for (variable& each : variables_)
      each.carried =
          assign(each, record(operation_of<origin::parameter, float, shape<>>, each.after_one_step),
                 nullptr);
    if (variables_.size == 0) return false;
    outputs_.size = 0, arena_->root()->steps = earlier_steps_;
    return true;
  }

  /// The scan's node. The variables that it carries come after the step's own carries.
  constexpr trace_node* finish(const operation& what) {
    const int own = carries_.size;
    list<trace_node*> outputs;
    list<variable> carried;
    for (int k = 0; k < own; ++k) outputs.push(outputs_[k]);
    for (const variable& each : variables_)
      if (close(each, outputs)) carried.push(each);
    for (int k = own; k < outputs_.size; ++k) outputs.push(outputs_[k]);

    list<trace_node*> parameters;
    for (trace_node* carry : carries_) carry->written = outputs[parameters.push(carry)];
    for (trace_node* slice : slices_) slice->written = slice->a, parameters.push(slice);
    trace_node* const made =
        record(what, slices_[0], record_chain(parameters), record_chain(outputs));
    made->value = carries_.size;
    for (const variable& each : carried)
      if (each.holder == &arena_->root()->printed) made->written = each.carried->a;
    for (int k = 0; k < carried.size; ++k)
      assign(carried[k], record_result(operation_of<origin::result, float, shape<>>, made, own + k),
             carried[k].carried->previous);
    arena_->root()->has_scan = true;
    return made;
  }
};

}  // namespace ingot::detail
