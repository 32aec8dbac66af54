// What a capture collects: its inputs, its results, and the inputs that it assigned to.
#pragma once

#include <ingot/core/list.hpp>
#include <ingot/core/precision.hpp>
#include <ingot/expression/traced.hpp>

namespace ingot::detail {

class tracer {
 public:
  struct input_record {
    trace_node* node;
    trace_node* final_value;  ///< Null unless the body assigned to it.
    bool strided, frozen;
    precision rounds_to;
  };

  list<input_record> inputs;
  list<trace_node*> results;

  constexpr tracer() : arena_(new trace_arena) { arena_->pinned = true; }
  tracer(const tracer&) = delete;
  tracer& operator=(const tracer&) = delete;
  constexpr ~tracer() { trace_arena::destroy(arena_); }

  template <class T, class Shape>
  constexpr trace_node* input(int position, bool strided, bool frozen = false,
                              precision rounds_to = precision::full) {
    inputs.grow_to(position + 1);
    inputs[position] = {
        arena_->add(operation_of<origin::input, T, Shape>, nullptr, nullptr, nullptr, position),
        nullptr, strided, frozen, rounds_to};
    return inputs[position].node;
  }

  /// A number that lives as long as the tracer.
  constexpr trace_node* constant(number auto value) {
    trace_node* fresh = node_of(value);
    trace_arena::join(arena_, fresh->arena);
    return fresh;
  }

  constexpr void add_result(trace_node* value) {
    trace_arena::join(arena_, value->arena);
    results.push(value);
  }

  constexpr const trace_arena& arena() const { return *arena_; }

 private:
  trace_arena* arena_;
};

}  // namespace ingot::detail
