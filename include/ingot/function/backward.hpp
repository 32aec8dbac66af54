// A function's own gradient: checks it against the inputs, and captures it as a body of its own.
#pragma once

#include <ingot/function/capture.hpp>

namespace ingot::detail {

/// The same nesting as a result, of traced values.
template <class X>
struct traced_nesting {
  using type = traced_for<X>;
};
template <template <class...> class Tuple, class... X>
  requires tuple_like<Tuple<X...>>
struct traced_nesting<Tuple<X...>> {
  using type = Tuple<typename traced_nesting<X>::type...>;
};
template <class X, std::size_t N>
struct traced_nesting<std::array<X, N>> {
  using type = std::array<typename traced_nesting<X>::type, N>;
};

template <class Result>
constexpr auto traced_from(trace_node* const* nodes) {
  const auto next = [&]<class X>(std::type_identity<X>) { return X(*nodes++); };
  return build_nested<typename traced_nesting<Result>::type>(next);
}

template <class X>
constexpr void push_nodes(list<trace_node*>& nodes, const X& x) {
  for_each_leaf([&](const auto& leaf) { nodes.push(node_of(leaf)); }, x);
}

struct leaf_facts {
  bool is_number, is_float;
  const extents* shape;
};

template <class X>
constexpr void list_leaves(list<leaf_facts>& leaves) {
  if constexpr (std::same_as<X, none_t>) {
    list_leaves<int>(leaves);
  } else if constexpr (operand<X>) {
    using value = traced_for<X>;
    leaves.push({value::weak, is_float(element_type_of<value>), &extents_in<value>});
  } else if constexpr (nested<X>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (list_leaves<field_t<X, I>>(leaves), ...);
    }(field_indices<X>());
  }
}

/// The tensors among what a backward returns, as a flat tuple.
template <class X>
constexpr auto tensors_among(const X& x) {
  if constexpr (expression<X>) {
    return std::tuple<X>(x);
  } else if constexpr (nested<X>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple_cat(tensors_among(field<I>(x))...);
    }(field_indices<X>());
  } else {
    if constexpr (number<X>)
      if (x != 0) fail("ingot::backward: write none for an input that takes no gradient");
    return std::tuple<>{};
  }
}

/// With several results, `Fn` takes their gradients in the same nesting, or else one by one.
template <class Fn, class Result>
struct backward_body {
  template <class Gradient, class... Saved>
  static constexpr auto call(const Gradient& given, const Saved&... saved) {
    list<trace_node*> nodes;
    push_nodes(nodes, given);
    const auto dy = traced_from<Result>(nodes.data);
    if constexpr (std::is_invocable_v<const Fn&, decltype(dy)&, const Saved&...>) {
      return Fn{}(dy, saved...);
    } else {
      return std::apply(
          [&]<class... Each>(const Each&... each) {
            constexpr bool callable =
                std::is_invocable_v<const Fn&, const Each&..., const Saved&...>;
            static_assert(callable,
                          "ingot::backward: the gradient takes dy, and then each input or each "
                          "value of save_for_backward");
            if constexpr (callable) return Fn{}(each..., saved...);
            else return mistake{};
          },
          tensors_among(dy));
    }
  }

  constexpr auto operator()(const auto& dy, const auto&... saved) const {
    return tensors_among(call(dy, saved...));
  }
};

/// Which result of a backward belongs to each input; -1 if none does.
template <int Inputs>
struct gradient_map {
  int of[Inputs + 1]{};
  bool right_count = false, right_shapes = true;
};

/// A backward returns something for every input, or only for the floating-point tensors.
template <class Returned, class... Input>
constexpr auto map_gradients() {
  list<leaf_facts> inputs, gradients;
  (list_leaves<Input>(inputs), ...);
  list_leaves<Returned>(gradients);
  gradient_map<(0 + ... + leaf_count<Input>)> map;
  int next = 0, tensors = 0;
  for (int i = 0; i < inputs.size; ++i) {
    map.of[i] = -1;
    if (gradients.size != inputs.size && (inputs[i].is_number || !inputs[i].is_float)) continue;
    ++next;
    if (next > gradients.size || gradients[next - 1].is_number) continue;
    if (inputs[i].is_float)
      map.of[i] = tensors,
      map.right_shapes &= matches(*inputs[i].shape, *gradients[next - 1].shape);
    ++tensors;
  }
  map.right_count = next == gradients.size;
  return map;
}

/// The compiler's message lists the template arguments.
template <class Gradients, class... Input>
constexpr bool are_gradients_of() {
  constexpr auto map = map_gradients<Gradients, Input...>();
  static_assert(map.right_count,
                "ingot::backward: return one gradient for each input, with none for an input "
                "that takes no gradient");
  static_assert(!map.right_count || map.right_shapes,
                "ingot::backward: a gradient differs in shape from its input");
  return map.right_count && map.right_shapes;
}

template <class Parameter>
struct read_only : Parameter {
  using stand_in = const typename Parameter::stand_in;
  static constexpr bool frozen = false;
};
template <class T, class Shape, bool Strided>
struct read_only<leaf_parameter<traced_view<T, Shape>, Strided>>
    : leaf_parameter<const traced<T, Shape>, Strided> {};

template <class Definition, class... Parameter>
struct custom_gradient {
  using result = typename capture<Definition, Parameter...>::result;
  using body =
      backward_body<typename Definition::template option<option_kind::backward>::type, result>;
  using own = std::conditional_t<
      Definition::template has<option_kind::allow_implicit>,
      definition<body, typename Definition::name, flag_option<option_kind::allow_implicit>>,
      definition<body, typename Definition::name>>;

  template <int Count, class... Saved>
  struct taking {
    static constexpr int saved = Count;
    using captured = capture<own, nested_parameter<const result>, Saved...>;
    using returned = decltype(body::call(std::declval<const result&>(),
                                         std::declval<typename Saved::stand_in&>()...));
    static constexpr auto map = map_gradients<returned, bare<typename Parameter::stand_in>...>();

    /// If not, the user has been told why.
    static constexpr bool is_valid() {
      if constexpr (holds_mistake<returned>) return false;
      else if constexpr (!are_gradients_of<returned, bare<typename Parameter::stand_in>...>())
        return false;
      else if constexpr (!can_capture<own, nested_parameter<const result>, Saved...>())
        return false;
      else {
        constexpr bool is_silent = port_of_print_token(source_of<captured>::value) < 0;
        static_assert(is_silent,
                      "ingot::print: a custom backward cannot print; print the gradient where grad "
                      "returns it");
        return is_silent;
      }
    }
  };

  template <class R, class... Saved>
  static auto given(const saving<R, Saved...>*)
      -> taking<sizeof...(Saved), leaf_parameter<const traced_for<Saved>, false>...>;
  static auto given(const void*) -> taking<-1, read_only<Parameter>...>;

  using type = decltype(given(
      std::declval<std::add_pointer_t<decltype(std::declval<const typename Definition::body&>()(
          std::declval<typename Parameter::stand_in&>()...))>>()));
};

template <class Source>
constexpr bool try_rules() {
  graph g = Source::value.borrow();
  resolve(g, inlining::all_but_barriers);
  return true;
}

/// Whether the function's own rules come to an end. If not, the user has been told.
template <class Definition, class Source>
constexpr bool rules_end() {
  if constexpr (Definition::template has<option_kind::rules>) {
    constexpr bool ends = requires { typename std::bool_constant<try_rules<Source>()>; };
    static_assert(ends,
                  "ingot::rule: the rules cycle, since a replacement is matched again without end "
                  "(or the graph is too large; build with " INGOT_DETAIL_LIMIT_FLAGS ")");
    return ends;
  } else {
    return true;
  }
}

template <class Definition, class... Parameter>
constexpr bool is_valid_function() {
  if constexpr (!can_capture<Definition, Parameter...>()) return false;
  else if constexpr (!rules_end<Definition, source_of<capture<Definition, Parameter...>>>())
    return false;
  else if constexpr (Definition::template has<option_kind::backward>)
    return custom_gradient<Definition, Parameter...>::type::is_valid();
  else return true;
}

/// The capture of a function for these arguments, or `mistake` once the user has been told why not.
template <class Definition, class... Argument>
constexpr auto capture_for() {
  if constexpr (!(is_valid_argument<Argument>() && ...)) {
    return mistake{};
  } else if constexpr (!is_valid_function<Definition, parameter_t<Argument>...>()) {
    return mistake{};
  } else {
    using captured = capture<Definition, parameter_t<Argument>...>;
    return std::conditional_t<resolves<source_of<captured>>(), captured, mistake>{};
  }
}

}  // namespace ingot::detail
