// `function`: a body that is captured as one graph at compile time.
#pragma once

#include <ingot/function/fallback.hpp>
#include <ingot/function/inner_call.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// Only a program folds a frozen value; to a direct call it is a const one.
template <class Argument>
constexpr decltype(auto) thawed(Argument&& given) {
  if constexpr (is_frozen<bare<Argument>>)
    static_assert(
        bare<Argument>::rounds_to == precision::full,
        "ingot: only a program rounds a snapshot to its precision; use prepare or freeze");
  if constexpr (!is_frozen<bare<Argument>>) return std::forward<Argument>(given);
  else if constexpr (number<typename bare<Argument>::passed_as>) return item(*given.value);
  else return *given.value;
}

/// What a function keeps at run time: its captures, and those of its fallback's predicate.
template <class Definition>
struct function_state {
  using fallback_type = typename Definition::template option<option_kind::fallback>;

  INGOT_DETAIL_MAY_BE_EMPTY typename Definition::body body;
  INGOT_DETAIL_MAY_BE_EMPTY fallback_type fallback;

  static constexpr fallback_type fallback_among() { return {}; }
  template <class First>
  static constexpr fallback_type fallback_among(const First& first, const auto&... rest) {
    if constexpr (std::same_as<First, fallback_type>) return first;
    else return fallback_among(rest...);
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Compiles its body once for each set of argument types. It is immutable, so any thread may call
/// it.
template <class Body, detail::function_option... Option>
class function {
  using definition = detail::definition<Body, Option...>;
  static_assert(std::popcount((0U | ... | (1U << static_cast<int>(Option::ingot_option)))) ==
                    sizeof...(Option),
                "ingot::function: an option is given twice");

  friend detail::access;
  INGOT_DETAIL_MAY_BE_EMPTY detail::function_state<definition> storage_;

 public:
  /// Lets a function with no captures be a member of a model.
  constexpr function()
    requires std::is_empty_v<detail::function_state<definition>>
      : storage_{} {}
  constexpr function(Body body, const Option&... options)
      : storage_{std::move(body), decltype(storage_)::fallback_among(options...)} {}

  /// Returns fresh tensors. Called from another body, it becomes part of that graph.
  template <class... Argument>
  constexpr auto operator()(Argument&&... arguments) const {
    if constexpr ((detail::is_frozen<detail::bare<Argument>> || ...)) {
      return (*this)(detail::thawed(std::forward<Argument>(arguments))...);
    } else if constexpr ((detail::is_traced<Argument> || ...)) {
      const auto returned =
          detail::call_from_body<definition>(storage_.body, std::forward<Argument>(arguments)...);
      if constexpr (!std::same_as<decltype(returned), const std::tuple<>>) return returned;
    } else {
      using captured = decltype(detail::capture_for<definition, Argument...>());
      if constexpr (detail::is_mistake<captured>) {
        return detail::mistake{};
      } else if constexpr ((detail::on_device<Argument> || ...)) {
        using instance = detail::direct_instance<definition, captured, Argument...>;
        using result = detail::returned_as<typename captured::result,
                                           detail::keeps_images<definition, instance>, Argument...>;
        return detail::fresh_result<result>(
            [&](result& out) { into(out, std::forward<Argument>(arguments)...); });
      } else {
        using result = typename captured::result;
        if constexpr (detail::is_captured_whole<captured>)
          if (INGOT_DETAIL_CAPTURING)
            return detail::as_result<result>(detail::call_from_body<definition>(
                storage_.body, std::forward<Argument>(arguments)...));
        return detail::fresh_result<result>(
            [&](result& out) { into(out, std::forward<Argument>(arguments)...); });
      }
    }
  }

  /// Writes the results to existing tensors or views, which may overlap the arguments.
  template <class Out, class... Argument>
  void into(Out&& out, Argument&&... arguments) const {
    using captured = decltype(detail::capture_for<definition, Argument...>());
    if constexpr ((detail::is_frozen<detail::bare<Argument>> || ...)) {
      into(out, detail::thawed(std::forward<Argument>(arguments))...);
    } else if constexpr (!detail::is_mistake<captured>) {
      using instance = detail::direct_instance<definition, captured, Argument..., Out>;
      constexpr bool keeps_images = detail::keeps_images<definition, instance>;
      if constexpr (detail::holds_results<typename captured::result, Out, keeps_images>()) {
        if constexpr (definition::template has<detail::option_kind::fallback>)
          if (storage_.fallback.predicate(std::as_const(arguments)...))
            return detail::run_eagerly(captured{}, storage_.body, instance::ports, out,
                                       arguments...);
        const auto options = detail::backend_for(arguments..., out);
        detail::call_once<instance>(captured{}, std::index_sequence_for<Argument...>{}, options,
                                    storage_.body, out,
                                    detail::in_memory<detail::parameter_t<Argument>, keeps_images>(
                                        std::forward<Argument>(arguments))...);
      }
    }
  }

  /// What a call with arguments of these types costs, as a constant expression.
  template <class... Argument>
  constexpr auto stats() const {
    using captured = decltype(detail::capture_for<definition, Argument&...>());
    if constexpr (detail::is_mistake<captured>) {
      return statistics{};
    } else {
      constexpr statistics result = detail::static_statistics<detail::source_of<captured>>();
      return result;
    }
  }
};

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
