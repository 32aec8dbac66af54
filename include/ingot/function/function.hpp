// `function`: a body that is captured as one graph at compile time.
#pragma once

#include <ingot/function/call.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// Only a program folds a frozen value; to a direct call it is a const one.
template <class Argument>
constexpr decltype(auto) thawed(Argument&& given) {
  if constexpr (!is_frozen<bare<Argument>>) return std::forward<Argument>(given);
  else if constexpr (number<typename bare<Argument>::passed_as>) return item(*given.value);
  else return *given.value;
}

/// An argument of a call from another body, in the form that it would have in a capture.
template <class Argument>
class inlined_argument {
  using stand_in = typename parameter_t<Argument>::stand_in;
  static constexpr bool is_converted = operand<Argument> && !is_traced<Argument>;

  std::remove_reference_t<Argument>& given_;
  trace_handle alive_;
  std::conditional_t<is_converted, bare<stand_in>, bool> converted_;

  constexpr auto convert() {
    if constexpr (is_converted) {
      alive_.reset(node_of(given_));
      if constexpr (number<Argument>)
        return bare<stand_in>(assigned<bare<stand_in>>(nullptr, alive_.node));
      else return bare<stand_in>(alive_.node);
    } else return false;
  }

 public:
  constexpr explicit inlined_argument(std::remove_reference_t<Argument>& given)
      : given_(given), converted_(convert()) {}
  inlined_argument(const inlined_argument&) = delete;
  inlined_argument& operator=(const inlined_argument&) = delete;

  constexpr ~inlined_argument() {
    if constexpr (is_converted && !std::is_const_v<stand_in> &&
                  !std::is_const_v<std::remove_reference_t<Argument>>)
      if (converted_.trace_.node != alive_.node) {
        if (node_of(given_) != alive_.node)
          fail("ingot: the body writes to a tensor that overlaps another argument");
        given_ = converted_;
      }
  }

  /// Joins the arenas of a call's operands, so that a result lives as long as any of them.
  constexpr void join(trace_arena*& shared) const {
    if constexpr (operand<Argument>) {
      trace_arena* own = alive_.node ? alive_.node->arena : nullptr;
      if constexpr (is_traced<Argument>) own = given_.trace_.node->arena;
      shared = shared ? trace_arena::join(shared, own) : own;
    }
  }

  constexpr auto& get() {
    if constexpr (is_converted) return static_cast<stand_in&>(converted_);
    else if constexpr (is_traced<Argument> && std::is_lvalue_reference_v<Argument>) return given_;
    else return static_cast<stand_in&>(given_);
  }
};

template <class Body, class... Argument>
constexpr auto call_inlined(inlined_argument<Argument>&&... arguments) {
  [[maybe_unused]] trace_arena* shared = nullptr;
  (arguments.join(shared), ...);
  return call_body<Body>(arguments.get()...);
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
    if constexpr ((detail::is_frozen<detail::bare<Argument>> || ...)) {
      return (*this)(detail::thawed(std::forward<Argument>(arguments))...);
    } else if constexpr ((detail::is_traced<Argument> || ...)) {
      const auto returned =
          detail::call_inlined<Body>(detail::inlined_argument<Argument>(arguments)...);
      if constexpr (expression<decltype(returned)>) return let(returned);
      else if constexpr (!std::same_as<decltype(returned), const std::tuple<>>) return returned;
    } else {
      using captured = decltype(detail::capture_for<Body, Argument...>());
      if constexpr (detail::is_mistake<captured>) {
        return detail::mistake{};
      } else {
        using result = typename captured::result;
        if (INGOT_DETAIL_CAPTURING)
          return detail::as_result<result>(
              detail::call_inlined<Body>(detail::inlined_argument<Argument>(arguments)...));
        return detail::fresh_result<result>(
            [&](result& out) { into(out, std::forward<Argument>(arguments)...); });
      }
    }
  }

  /// Writes the results to existing tensors or views, which may overlap the arguments.
  template <class Out, class... Argument>
  void into(Out&& out, Argument&&... arguments) const {
    using captured = decltype(detail::capture_for<Body, Argument...>());
    if constexpr ((detail::is_frozen<detail::bare<Argument>> || ...))
      into(out, detail::thawed(std::forward<Argument>(arguments))...);
    else if constexpr (!detail::is_mistake<captured>)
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
      using compiled = detail::cpu_compiled<detail::source_of<captured>>;
      constexpr statistics result =
          detail::static_statistics<compiled>(std::make_integer_sequence<int, compiled::kernels>{});
      return result;
    }
  }
};

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
