// What a `function` can be told, and what a body returns to save values for its backward pass.
#pragma once

#include <ingot/core/concepts.hpp>

#include <tuple>

namespace ingot {
namespace detail {

enum class option_kind : std::uint8_t {
  name,
  allow_implicit,
  precompile,
  precompile_backward,
  backward,
  rules,
  fallback,
  checked
};

template <option_kind Kind>
struct flag_option {
  static constexpr option_kind ingot_option = Kind;
};

template <text Name>
struct name_option : flag_option<option_kind::name> {
  static constexpr const char* chars = Name.chars;
};

template <class Fn>
struct backward_option : flag_option<option_kind::backward> {
  using type = Fn;
};

template <class Predicate>
struct fallback_option : flag_option<option_kind::fallback> {
  INGOT_DETAIL_MAY_BE_EMPTY Predicate predicate;
};

template <class X>
concept function_option = requires { X::ingot_option; };

struct no_option {};

/// The option of one kind, or `Otherwise`.
template <option_kind Kind, class Otherwise, class... Option>
struct option_of {
  using type = Otherwise;
};
template <option_kind Kind, class Otherwise, class First, class... Rest>
struct option_of<Kind, Otherwise, First, Rest...>
    : std::conditional_t<First::ingot_option == Kind, std::type_identity<First>,
                         option_of<Kind, Otherwise, Rest...>> {};

/// A body with its options, as a type.
template <class Body, class... Option>
struct definition {
  template <option_kind Kind>
  static constexpr bool has = ((Option::ingot_option == Kind) || ...);
  template <option_kind Kind, class Otherwise = no_option>
  using option = typename option_of<Kind, Otherwise, Option...>::type;

  using body = Body;
  using name = option<option_kind::name, name_option<"function">>;
  static constexpr bool keeps_saved = false, sizes_from_data = true;
};

template <class Result, class... Saved>
struct saving {
  Result result;
  std::tuple<Saved...> saved;
};

template <class X>
inline constexpr bool is_saving = false;
template <class Result, class... Saved>
inline constexpr bool is_saving<saving<Result, Saved...>> = true;

}  // namespace detail

/// The function's name in errors, dumps and profiles.
template <detail::text Name>
inline constexpr detail::name_option<Name> named{};

/// Globals, and captures by value, become read-only inputs.
inline constexpr detail::flag_option<detail::option_kind::allow_implicit> allow_implicit{};

/// Called from another body, the function is compiled once, and its backward pass recomputes it.
inline constexpr detail::flag_option<detail::option_kind::precompile> precompile{};

/// Its backward pass is compiled once, and not fused into the caller's.
inline constexpr detail::flag_option<detail::option_kind::precompile_backward>
    precompile_backward{};

/// Each call also runs on the `eigen` backend, and a difference is an error.
inline constexpr detail::flag_option<detail::option_kind::checked> checked{};

inline namespace INGOT_DETAIL_ABI {

/// `fn(dy, saved...)` returns one gradient for each input.
template <class Fn>
constexpr detail::backward_option<Fn> backward(Fn) {
  static_assert(
      std::is_empty_v<Fn> && std::default_initializable<Fn>,
      "ingot::backward: the gradient must be a lambda with no captures; use save_for_backward");
  return {};
}

/// Where `predicate(arguments...)` is true, the body runs eagerly.
template <class Predicate>
constexpr detail::fallback_option<Predicate> fallback(Predicate predicate) {
  return {{}, std::move(predicate)};
}

/// What a body returns so that its `backward` gets `saved`, and not the inputs.
template <class Result, expression... Saved>
constexpr detail::saving<Result, Saved...> save_for_backward(const Result& result,
                                                             const Saved&... saved) {
  return {result, std::tuple<Saved...>(saved...)};
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
