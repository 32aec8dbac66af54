// Runs a body in constant evaluation, on stand-ins for its arguments, to get its graph.
#pragma once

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

/// A body that returns nothing gives an empty tuple.
template <class Body, class... X>
constexpr auto call_body(X&&... x) {
  if constexpr (std::is_void_v<decltype(Body{}(x...))>) return Body{}(x...), std::tuple<>{};
  else return Body{}(x...);
}

/// Makes each leaf of a stand-in the next input.
template <class Parameter>
struct input_maker {
  tracer& t;

  template <class X>
  constexpr X operator()(std::type_identity<X>) {
    if constexpr (is_traced<X>)
      return X(
          t.input<dtype_of<X>, shape_of<X>>(t.inputs.size, Parameter::strided, Parameter::frozen));
    else
      return access::stand_in<X>(t.input<dtype_of<X>, shape_of<X>>(
          t.inputs.size, storage_of<X>::strided, Parameter::frozen));
  }
};

template <class Parameter>
constexpr auto make_stand_in(tracer& t) {
  input_maker<Parameter> maker{t};
  return build_nested<std::remove_const_t<typename Parameter::stand_in>>(maker);
}

template <class Body, class... Parameter>
struct capture {
  using returned = decltype(call_body<Body>(std::declval<typename Parameter::stand_in&>()...));
  using result = typename result_type<returned>::type;

  /// Makes one stand-in at each level of the recursion, so that the inputs are numbered in order.
  template <class... Ready>
  static constexpr void trace(tracer& t, Ready&... ready) {
    if constexpr (sizeof...(Ready) < sizeof...(Parameter)) {
      using next = typename nth<sizeof...(Ready), Parameter...>::type;
      auto stand_in = make_stand_in<next>(t);
      trace(t, ready..., static_cast<typename next::stand_in&>(stand_in));
    } else {
      const returned values = call_body<Body>(ready...);
      for_each_leaf([&](const auto& leaf) { t.add_result(access::node(leaf)); }, values);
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

  static constexpr bool try_trace() {
    tracer t;
    trace(t);
    return true;
  }

  static constexpr graph run() {
    tracer t;
    trace(t);
    return importer(t).g;
  }
};

template <class Capture>
concept runs_at_compile_time = requires { typename std::bool_constant<Capture::try_trace()>; };

/// The capture of `Body` for these arguments, or `mistake` once the user has been told why not. No
/// later pass runs after a mistake.
template <class Body, class... Argument>
constexpr auto capture_for() {
  if constexpr (!(is_valid_argument<Argument>() && ...) || !std::is_empty_v<Body>) {
    return mistake{};
  } else {
    using captured = capture<Body, parameter_t<Argument>...>;
    if constexpr (holds_mistake<typename captured::result>) {
      return mistake{};
    } else if constexpr (constexpr bool traceable = runs_at_compile_time<captured>; traceable) {
      return std::conditional_t<is_sound<source_of<captured>>(), captured, mistake>{};
    } else {
      static_assert(traceable,
                    "ingot: the body cannot run at compile time: it calls a function that is not "
                    "constexpr, uses a tensor or variable that is not an argument, reads data, has "
                    "a parameter that is not auto, or is too large; the next error shows where");
      [[maybe_unused]] constexpr bool traced_to_the_end = captured::try_trace();
      return mistake{};
    }
  }
}

}  // namespace ingot::detail
