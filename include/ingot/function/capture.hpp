// Runs a body in constant evaluation, on stand-ins for its arguments, to get its graph.
#pragma once

#include <ingot/function/implicit.hpp>
#include <ingot/function/options.hpp>
#include <ingot/function/parameters.hpp>

namespace ingot::detail {

/// What the caller gets for what a body returns: the same nesting, of tensors.
template <class X>
struct result_type {
  static_assert(expression<X>,
                "ingot: a body must return nothing, a tensor, or std::tuple, std::pair or "
                "std::array of tensors");
  using type = mistake;
};
template <expression X>
struct result_type<X> {
  using type = std::conditional_t<is_mistake<X>, mistake, tensor_for<X>>;
};
template <class... X>
struct result_type<std::tuple<X...>> {
  using type = std::tuple<typename result_type<bare<X>>::type...>;
};
template <class A, class B>
struct result_type<std::pair<A, B>> {
  using type = std::pair<typename result_type<bare<A>>::type, typename result_type<bare<B>>::type>;
};
template <class X, std::size_t N>
struct result_type<std::array<X, N>> {
  using type = std::array<typename result_type<bare<X>>::type, N>;
};

template <class X>
inline constexpr bool holds_mistake = is_mistake<X>;
template <tuple_like X>
inline constexpr bool holds_mistake<X> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (holds_mistake<field_t<X, I>> || ...);
}(field_indices<X>());

/// A body that returns nothing gives an empty tuple. What it saves follows its result, if wanted.
template <bool KeepSaved = false, class Body, class... X>
constexpr auto call_body(const Body& body, X&&... x) {
  if constexpr (std::is_void_v<decltype(body(x...))>) {
    return body(x...), std::tuple<>{};
  } else if constexpr (!is_saving<bare<decltype(body(x...))>>) {
    return body(x...);
  } else {
    const auto both = body(x...);
    if constexpr (KeepSaved) return std::make_pair(both.result, both.saved);
    else return both.result;
  }
}

/// Makes each leaf of a stand-in the next input.
template <class Parameter>
struct input_maker {
  tracer& t;

  template <class X>
  constexpr X operator()(std::type_identity<X>) {
    if constexpr (is_traced<X>)
      return X(t.input<dtype_of<X>, shape_of<X>>(t.inputs.size, Parameter::strided,
                                                 Parameter::frozen, precision_of<Parameter>));
    else
      return access::stand_in<X>(t.input<dtype_of<X>, shape_of<X>>(
          t.inputs.size, storage_of<X>::strided, Parameter::frozen, precision_of<Parameter>));
  }
};

template <class Parameter>
constexpr auto make_stand_in(tracer& t) {
  input_maker<Parameter> maker{t};
  return build_nested<std::remove_const_t<typename Parameter::stand_in>>(maker);
}

template <class Definition, class... Parameter>
struct capture {
  using body = typename Definition::body;
  using result = typename result_type<decltype(call_body(
      std::declval<const body&>(), std::declval<typename Parameter::stand_in&>()...))>::type;

  /// Makes one stand-in at each level of the recursion, so that the inputs are numbered in order.
  template <class... Ready>
  static constexpr void trace(auto&& t, const body& closure, Ready&... ready) {
    if constexpr (sizeof...(Ready) < sizeof...(Parameter)) {
      using next = typename nth<sizeof...(Ready), Parameter...>::type;
      auto stand_in = make_stand_in<next>(t);
      trace(t, closure, ready..., static_cast<typename next::stand_in&>(stand_in));
    } else {
      const auto values = call_body<Definition::keeps_saved>(closure, ready...);
      for_each_leaf([&](const auto& leaf) { t.add_result(node_of(leaf)); }, values);
      [[maybe_unused]] tracer::input_record* input = t.inputs.data;
      (for_each_leaf(
           [&](const auto& leaf) {
             if (access::node(leaf) != input->node) input->final_value = access::node(leaf);
             ++input;
           },
           ready),
       ...);
    }
  }

  /// The number of nodes that it records, which is at least 1.
  static constexpr int try_trace() {
    tracer t;
    trace(t, closure_stand_in<body>());
    return 1 + t.arena().size;
  }

  static constexpr graph run(const body& closure = closure_stand_in<body>()) {
    tracer t;
    trace(t, closure);
    graph g = importer(t, Definition::sizes_from_data).g;
    g.options.name = Definition::name::chars;
    if constexpr (Definition::template has<option_kind::rules>)
      g.options.has_rules = true,
      g.options.apply_rules = &Definition::template option<option_kind::rules>::apply;
    return g;
  }
};

/// 0 if the body cannot run at compile time.
template <class Capture, int Size = Capture::try_trace()>
constexpr int try_to_trace(int) {
  return Size;
}
template <class Capture>
constexpr int try_to_trace(...) {
  return 0;
}
template <class Capture>
inline constexpr int size_of_trace = try_to_trace<Capture>(0);

/// The inputs alone, for a body that is past the compiler's limits. See `hollowing_pass`.
template <class... Parameter>
struct inputs_only {
  static constexpr graph run() {
    tracer t;
    (static_cast<void>(make_stand_in<Parameter>(t)), ...);
    return importer(t).g;
  }
};

template <class Capture>
inline constexpr bool is_captured_whole =
    is_within_limits<kept_graph, Capture, 3 * size_of_trace<Capture>>();

template <class Definition, class... Parameter>
struct source_of<capture<Definition, Parameter...>> {
  using captured = capture<Definition, Parameter...>;
  static constexpr auto value =
      keep<kept_graph,
           std::conditional_t<is_captured_whole<captured>, captured, inputs_only<Parameter...>>>();
};

/// Whether a body can be captured. If not, the user has been told why, and no later pass runs.
template <class Definition, class... Parameter>
constexpr bool can_capture() {
  using captured = capture<Definition, Parameter...>;
  if constexpr (holds_mistake<typename captured::result>) {
    return false;
  } else if constexpr (constexpr bool traceable = size_of_trace<captured> > 0; !traceable) {
    constexpr bool captures = !std::is_empty_v<typename Definition::body>;
    static_assert(traceable || !captures,
                  "ingot: the body cannot run at compile time: it captures by reference (capture "
                  "tensors by value, with allow_implicit), "
                  "captures a number (pass it), calls a function that is not constexpr, reads "
                  "data, or is too large (build with " INGOT_DETAIL_LIMIT_FLAGS
                  "); the next error shows where");
    static_assert(
        traceable || captures,
        "ingot: the body cannot run at compile time: it calls a function that is not "
        "constexpr, reads a variable or writes a tensor that is not an argument, reads data, has "
        "a parameter that is not auto, or is too large (build with " INGOT_DETAIL_LIMIT_FLAGS
        "); the next error shows where");
    // The compiler says where it stops, and lists each call on the way.
    static_assert((captured::trace(tracer{}, closure_stand_in<typename captured::body>()), true));
    return false;
  } else if constexpr (constexpr int implicit = source_of<captured>::value.implicit_inputs.size;
                       implicit > int{port_of_print_token(source_of<captured>::value) >= 0} &&
                       !Definition::template has<option_kind::allow_implicit>) {
    return decltype(implicit_rejection<typename Definition::name, source_of<captured>>(
        std::make_integer_sequence<int, implicit>{}))::value;
  } else {
    return is_sound<source_of<captured>>();
  }
}

}  // namespace ingot::detail
