// `function`: a body that is captured as one graph at compile time.
#pragma once

#include <ingot/function/call.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// The capture of `Body` for these arguments, or `mistake` once the user has been told why not.
template <class Body, class... Argument>
constexpr auto capture_for() {
  if constexpr (!(is_valid_argument<Argument>() && ...) || !std::is_empty_v<Body>) {
    return mistake{};
  } else {
    using captured = capture<Body, parameter_t<Argument>...>;
    if constexpr (decltype(can_compile<captured>())::value)
      return captured{};
    else
      return mistake{};
  }
}

/// Calls a body from another one, with the same constness as a call from outside has.
template <class Body, class... Argument>
constexpr auto call_inlined(Argument&&... arguments) {
  return call_body<Body>(static_cast<std::conditional_t<std::is_lvalue_reference_v<Argument>,
                                                        Argument, const Argument&>>(arguments)...);
}

/// What a body returned, as tensors that stand for the same values.
template <class Result, class Returned>
constexpr auto as_result(const Returned& returned) {
  list<trace_node*> nodes;
  for_each_leaf([&](const auto& leaf) { nodes.push(access::node(leaf)); }, returned);
  int next = 0;
  const auto stand_in = [&]<class X>(std::type_identity<X>) {
    return access::stand_in<X>(nodes[next++]);
  };
  if constexpr (!std::same_as<Result, std::tuple<>>) return build_nested<Result>(stand_in);
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Compiles its body once for each set of argument types. It is immutable, so any thread may call
/// it.
template <class Body>
class function {
  static_assert(std::is_empty_v<Body>,
                "ingot: the body of a function cannot capture; pass the values as arguments");

 public:
  constexpr function(Body) {}

  /// Returns fresh tensors. Called from another body, it is inlined there.
  template <class... Argument>
  constexpr auto operator()(Argument&&... arguments) const {
    if constexpr ((detail::is_traced<Argument> || ...)) {
      const auto returned = detail::call_inlined<Body>(std::forward<Argument>(arguments)...);
      if constexpr (expression<decltype(returned)>)
        return let(returned);
      else if constexpr (!std::same_as<decltype(returned), const std::tuple<>>)
        return returned;
    } else {
      using captured = decltype(detail::capture_for<Body, Argument...>());
      if constexpr (detail::is_mistake<captured>) {
        return detail::mistake{};
      } else {
        using result = typename captured::result;
        if (INGOT_DETAIL_CAPTURING)
          return detail::as_result<result>(
              detail::call_inlined<Body>(std::forward<Argument>(arguments)...));
        return detail::fresh_result<result>(
            [&](result& out) { into(out, std::forward<Argument>(arguments)...); });
      }
    }
  }

  /// Writes the results to existing tensors or views, which may overlap the arguments.
  template <class Out, class... Argument>
  void into(Out&& out, Argument&&... arguments) const {
    using captured = decltype(detail::capture_for<Body, Argument...>());
    if constexpr (!detail::is_mistake<captured>)
      if constexpr (detail::holds_results<typename captured::result, Out>())
        detail::call_once(
            captured{}, std::index_sequence_for<Argument...>{}, out,
            detail::in_memory<detail::parameter_t<Argument>>(std::forward<Argument>(arguments))...);
  }

  /// What a call with arguments of these types costs, as a constant expression.
  template <class... Argument>
  constexpr auto stats() const {
    using captured = decltype(detail::capture_for<Body, Argument&...>());
    if constexpr (detail::is_mistake<captured>) {
      return statistics{};
    } else {
      using compiled = detail::cpu_compiled<detail::body_source<captured>>;
      constexpr statistics result =
          detail::static_statistics<compiled>(std::make_integer_sequence<int, compiled::kernels>{});
      return result;
    }
  }
};

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
