// The forward and backward passes of an exported function, as functions of flat lists of tensors.
//
// The forward pass takes the arguments, and gives the results and then what the body saves. The
// backward pass takes the arguments and one tensor for each of those outputs: a result's gradient,
// or the saved value. It gives a gradient for each floating-point tensor among the arguments.
#pragma once

#include <ingot/function/function.hpp>
#include <ingot/function/grad.hpp>
#include <ingot/ops/make.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class X>
struct passing {
  using type = std::conditional_t<category(dtype_v<X>) == 1, i64, X>;
};
template <class T, extent... Dims>
struct passing<tensor<T, Dims...>> {
  using type = view<const T, Dims...>;
};

/// What a pass is called with, for a tensor or a number in a signature.
template <class X>
using passed_as = typename passing<X>::type;

template <class X>
concept takes_gradient = expression<X> && is_float(element_type_of<X>) && !traced_for<X>::weak;

template <class Body, bool KeepSaved>
struct flat_forward {
  constexpr auto operator()(const auto&... x) const {
    return tensors_among(call_body<KeepSaved>(Body{}, x...));
  }
};

/// Differentiates a call of the function, so it recomputes what it needs of the forward pass.
template <class Function, class Arguments, class Results>
struct derived_backward;
template <class Function, std::size_t... A, std::size_t... R>
struct derived_backward<Function, std::index_sequence<A...>, std::index_sequence<R...>> {
  template <class Y>
  static constexpr auto weighted(const Y& y, const auto& dy) {
    if constexpr (takes_gradient<Y>) return sum(y * dy);
    else return 0;
  }
  template <class X>
  static constexpr auto gradient(const auto& total, const X& x) {
    if constexpr (takes_gradient<X>) return std::tuple{grad(total, x)};
    else return std::tuple<>{};
  }

  constexpr auto operator()(const auto&... given) const {
    const auto x = std::tie(given...);
    const auto y = tensors_among(Function{}(std::get<A>(x)...));
    const auto total = (weighted(std::get<R>(y), std::get<sizeof...(A) + R>(x)) + ...);
    return std::tuple_cat(gradient(total, std::get<A>(x))...);
  }
};

/// Calls the function's own backward, a `custom_gradient`, on what the forward pass saved.
template <class Gradient, class Arguments, class Results, class Saved>
struct saved_backward;
template <class Gradient, std::size_t... A, std::size_t... R, std::size_t... S>
struct saved_backward<Gradient, std::index_sequence<A...>, std::index_sequence<R...>,
                      std::index_sequence<S...>> {
  template <int Position, class X>
  static constexpr auto gradient(const auto& returned, const X& x) {
    if constexpr (!takes_gradient<X>) return std::tuple<>{};
    else if constexpr (Position < 0) return std::tuple{zeros_like(x)};
    else return std::tuple{cast<dtype_of<X>>(std::get<Position>(returned))};
  }

  constexpr auto operator()(const auto&... given) const {
    const auto x = std::tie(given...);
    const auto returned =
        typename Gradient::body{}(std::tuple{std::get<sizeof...(A) + R>(x)...},
                                  std::get<sizeof...(A) + sizeof...(R) + S>(x)...);
    return std::tuple_cat(gradient<Gradient::type::map.of[A]>(returned, std::get<A>(x))...);
  }
};

/// A function, and the types that it is called with.
template <class Function, class... Input>
struct flat_pass;
template <class Body, class... Option, class... Input>
struct flat_pass<function<Body, Option...>, Input...> {
  using captured = decltype(capture_for<definition<Body, Option...>, const Input&...>());
};

/// These two options speak of the body's own results, and not of the flat ones.
template <class Option>
using if_forward_option = std::conditional_t<Option::ingot_option == option_kind::backward ||
                                                 Option::ingot_option == option_kind::fallback,
                                             std::tuple<>, std::tuple<Option>>;

template <class Body, class... Option>
auto function_with(std::tuple<Option...>) -> function<Body, Option...>;

template <class Function, class... Argument>
struct op_passes;
template <class Body, class... Option, class... Argument>
struct op_passes<function<Body, Option...>, Argument...> {
  using own = definition<Body, Option...>;
  using captured = typename flat_pass<function<Body, Option...>, Argument...>::captured;
  static constexpr bool has_backward = own::template has<option_kind::backward>;
  static constexpr std::size_t results = leaf_count<typename captured::result>;

  using forward = flat_pass<decltype(function_with<flat_forward<Body, has_backward>>(
                                std::tuple_cat(std::declval<if_forward_option<Option>>()...))),
                            Argument...>;

  /// A `flat_pass`, or `void` if nothing has a gradient.
  template <class... Output>
  static constexpr auto backward_for(std::type_identity<std::tuple<Output...>>) {
    using each_argument = std::index_sequence_for<Argument...>;
    using each_result = std::make_index_sequence<results>;
    constexpr bool has_real_result = []<std::size_t... R>(std::index_sequence<R...>) {
      return (takes_gradient<typename nth<R, Output...>::type> || ...);
    }(each_result{});
    using returned = std::invoke_result_t<Body, typename parameter_t<Argument>::stand_in&...>;
    using body = std::conditional_t<
        has_backward && is_saving<bare<returned>>,
        saved_backward<custom_gradient<own, parameter_t<Argument>...>, each_argument, each_result,
                       std::make_index_sequence<sizeof...(Output) - results>>,
        derived_backward<function<Body, Option...>, each_argument, each_result>>;
    using pass = flat_pass<function<body, typename own::name, bare<decltype(allow_implicit)>>,
                           Argument..., passed_as<Output>...>;
    return std::type_identity<
        std::conditional_t<has_real_result && (takes_gradient<Argument> || ...), pass, void>>{};
  }

  using backward = typename decltype(backward_for(
      std::type_identity<typename forward::captured::result>{}))::type;
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
