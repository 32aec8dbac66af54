// What keeps each `print` in its graph, and in its turn.
//
// A print reads a token and makes the next one. The first token is an implicit input, which the
// body updates to the last. So to every pass, call and scan it is just one more variable.
#pragma once

#include <ingot/expression/traced.hpp>

namespace ingot::detail {

using print_token = traced<bool, shape<>>;

INGOT_DETAIL_TAGGED inline argument describe_print_token(const void*) {
  static constexpr i64 no_sizes[1] = {};
  thread_local char token = 0;
  return {&token, no_sizes, nullptr};
}

inline constexpr implicit_operation print_token_operation{
    operation_of<origin::implicit, bool, shape<>>, false, &describe_print_token};

/// The port of a graph's token, or -1 if it prints nothing.
constexpr int port_of_print_token(const auto& g) {
  for (int i = 0; i < g.implicit_inputs.size; ++i)
    if (is_same_object(g.implicit_inputs.data[i].address, &print_token_operation))
      return g.inputs - g.implicit_inputs.size + i;
  return -1;
}

[[noreturn]] inline void print_needs_a_value_that_is_computed_from_an_argument() {
  fail("ingot::print: the value must be computed from an argument of the function");
}

/// The token for the next print in the body that `member` belongs to.
constexpr trace_node* last_print_token(const trace_node* member) {
  trace_arena* const body = member->arena->root();
  if (!body->pinned) print_needs_a_value_that_is_computed_from_an_argument();
  if (!body->printed) {
    body->printed = implicit_node(print_token_operation, &print_token_operation);
    trace_arena::join(body, body->printed->arena);
  }
  return body->printed;
}

constexpr void pass_print_token_on(trace_node* next) {
  trace_node*& token = next->arena->root()->printed;
  token = assigned<print_token>(token, next, &token);
}

}  // namespace ingot::detail
