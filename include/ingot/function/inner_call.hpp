// A call of a function from another body. The callee is captured by itself, once for each
// signature, so it means the same however it is called.
#pragma once

#include <ingot/function/backward.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// What a body returned, as tensors that stand for the same values.
template <class Result, class Returned>
constexpr auto as_result(const Returned& returned) {
  list<trace_node*> nodes;
  push_nodes(nodes, returned);
  int next = 0;
  const auto stand_in = [&]<class X>(std::type_identity<X>) {
    return access::stand_in<X>(nodes[next++]);
  };
  if constexpr (!std::same_as<Result, std::tuple<>>) return build_nested<Result>(stand_in);
}

/// The captured graph of a function that has a backward also returns what it saves.
template <class Definition>
struct with_saved : Definition {
  static constexpr bool keeps_saved = true;
};

/// For a call whose query offsets are computed by kernels.
template <class Definition>
struct with_masks : Definition {
  static constexpr bool sizes_from_data = false;
};

/// A traced value is always writable here, so that a const and a variable share one signature.
template <class Argument>
using callee_parameter =
    std::conditional_t<is_traced<Argument>, leaf_parameter<bare<Argument>, false>,
                       parameter_t<Argument>>;

template <class Definition, class... Parameter>
struct callee_of {
  static constexpr bool has_backward = Definition::template has<option_kind::backward>;
  using captured =
      capture<std::conditional_t<has_backward, with_saved<Definition>, Definition>, Parameter...>;
  using result = typename captured::result;
  static constexpr const auto& kept = source_of<captured>::value;

  static constexpr bool has_masked_form = takes_sizes(kept.borrow());

  static constexpr routine info = [] {
    routine r{.name = Definition::name::chars,
              .body = &borrow_snug<source_of<captured>>,
              .arguments = kept.inputs - kept.implicit_inputs.size,
              .results = leaf_count<result>,
              .barrier = Definition::template has<option_kind::precompile>,
              .backward_barrier = Definition::template has<option_kind::precompile_backward>,
              .has_backward = has_backward};
    if constexpr (has_backward) {
      using gradient = typename custom_gradient<Definition, Parameter...>::type;
      r.backward = &borrow_snug<source_of<typename gradient::captured>>;
      r.saved = gradient::saved, r.gradient_of = gradient::map.of;
    }
    if constexpr (has_masked_form)
      r.masked = &callee_of<with_masks<Definition>, Parameter...>::info;
    return r;
  }();

  /// The output that holds the new value of an input, or -1.
  static constexpr int update_of(int input) {
    for (int i = 0; i < kept.outputs.size; ++i)
      if (kept.nodes.data[kept.outputs.data[i]].value == input) return i;
    return -1;
  }

  /// Captures lie in the closure that is called, so it is traced to find them.
  static constexpr void push_implicit(list<trace_node*>& operands,
                                      const typename Definition::body& closure) {
    const auto push = [&](const graph& g) {
      for (const implicit_input& each : g.implicit_inputs)
        operands.push(implicit_node(*each.kind, each.address));
    };
    if constexpr (has_no_captures<typename Definition::body>) push(kept.borrow());
    else push(captured::run(closure));
    if constexpr (has_backward) push(info.backward());
  }
};

[[noreturn]] inline void the_function_assigns_to_an_argument_that_is_const() {
  fail("ingot: the function assigns to an argument that is const or a temporary");
}

template <class Definition, class... Argument>
constexpr auto call_as_node(const typename Definition::body& closure, Argument&&... arguments) {
  using target = callee_of<Definition, callee_parameter<Argument>...>;
  list<trace_node*> operands;
  (push_nodes(operands, arguments), ...);
  target::push_implicit(operands, closure);
  constexpr int token = port_of_print_token(target::kept);
  if constexpr (token >= 0) operands[token] = last_print_token(record_chain(operands));
  trace_node* const call = record_call(call_operation_of<target::info>, operands);
  const auto result = [&](const operation& what, int position) {
    return call->arena->add(what, call, nullptr, nullptr, position);
  };
  if constexpr (token >= 0)
    pass_print_token_on(
        result(operation_of<origin::result, bool, shape<>>, target::update_of(token)));

  int input = 0;
  [[maybe_unused]] const auto update = [&]<class Leaf>(Leaf& leaf) {
    operands[input]->is_replaced |= target::kept.ports.data[input].reassigned;
    const int position = target::update_of(input++);
    if (position < 0) return;
    if constexpr (writes_through<Leaf> ||
                  (!std::is_const_v<Leaf> && (is_traced<Leaf> || is_writable<Leaf>))) {
      copy(leaf, traced_for<Leaf>(result(
                     operation_of<origin::result, dtype_of<Leaf>, shape_of<Leaf>>, position)));
      operands[input - 1] = node_of(leaf);
    } else {
      the_function_assigns_to_an_argument_that_is_const();
    }
  };
  (for_each_leaf(update, arguments), ...);

  // The callee took its arguments to be apart, so none may have changed through another.
  [[maybe_unused]] const trace_node* const* expected = operands.data;
  [[maybe_unused]] const auto check = [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (is_traced<Leaf>) call->value += access::node(leaf) != *expected;
    else if constexpr (is_stored<Leaf>)
      call->value += access::is_readable(leaf) && access::node(leaf) != *expected;
    ++expected;
  };
  (for_each_leaf(check, arguments), ...);

  int position = 0;
  const auto next = [&]<class X>(std::type_identity<X>) {
    return X(result(operation_of<origin::result, dtype_of<X>, shape_of<X>>, position++));
  };
  if (leaf_count<typename target::result> == 0)
    static_cast<void>(trace_handle(call));  // Or nothing would free it.
  return build_nested<typename traced_nesting<typename target::result>::type>(next);
}

/// Whether every argument that the callee assigns to is a variable. If not, the user has been told.
template <class Definition, class... Argument>
constexpr bool assigns_only_to_variables() {
  constexpr bool allowed = [] {
    using target = callee_of<Definition, callee_parameter<Argument>...>;
    bool all = true;
    int input = 0;
    [[maybe_unused]] const auto check = [&](const auto& changeable) {
      for (const bool each : changeable) all = (target::update_of(input++) < 0 || each) && all;
    };
    (check(changeable_inputs<Argument>()), ...);
    return all;
  }();
  static_assert(allowed,
                "ingot: the called function assigns to an argument that is const or a temporary");
  return allowed;
}

/// What the body returns, as values of the caller's trace.
template <class Definition, class... Argument>
constexpr auto call_from_body(const typename Definition::body& closure, Argument&&... arguments) {
  if constexpr (!(is_valid_argument<Argument>() && ...)) return mistake{};
  else if constexpr (!is_valid_function<Definition, callee_parameter<Argument>...>())
    return mistake{};
  else if constexpr (!is_captured_whole<capture<Definition, callee_parameter<Argument>...>>)
    return mistake{};
  else if constexpr (!assigns_only_to_variables<Definition, Argument...>()) return mistake{};
  else return call_as_node<Definition>(closure, std::forward<Argument>(arguments)...);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
