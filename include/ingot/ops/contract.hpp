// Matrix products. They are sums over broadcast products, which the scheduler recognises.
#pragma once

#include <ingot/ops/reduce.hpp>

namespace ingot {
namespace detail {

/// What a product gives if its caller names no type.
struct promoted_result {};

template <class T>
concept product_result = element<T> || std::same_as<T, promoted_result>;

/// The type that a product was asked for, or else `otherwise`.
template <class Result>
constexpr dtype named_or(dtype otherwise) {
  if constexpr (std::same_as<Result, promoted_result>) return otherwise;
  else return dtype_v<Result>;
}

/// Sums `a * b` over some axes, which stay. The sum has 32 bits or more, and is no narrower than
/// `Result`.
template <i64 Axes, class Result = promoted_result, class A, class B>
constexpr auto sum_of_products(const A& a, const B& b) {
  constexpr dtype factors = promoted(element_type_of<A>, element_type_of<B>);
  using wide = element_t<widened(promoted(factors, named_or<Result>(factors)))>;
  const auto products = cast_op<wide>{}(a)*cast_op<wide>{}(b);
  if constexpr (is_mistake<decltype(products)>) return mistake{};
  else return reduce_axes<op::reduce_sum, Axes>(products);
}

/// Sums `a * b` over the last axis, and removes it.
template <class Result, class A, class B>
constexpr auto contract_last(const A& a, const B& b) {
  constexpr i64 last = i64{1} << greater(greater(rank_of<A>, rank_of<B>) - 1, 0);
  if constexpr (is_mistake<A> || is_mistake<B>) return mistake{};
  else return squeeze<-1>(sum_of_products<last, Result>(a, b));
}

template <class Left, class Right>
constexpr bool matmul_shapes() {
  constexpr bool ranks = Left::rank > 0 && Right::rank > 0;
  constexpr bool inner = !ranks || matches(extents_of<Left>.axis[greater(Left::rank - 1, 0)],
                                           extents_of<Right>.axis[greater(Right::rank - 2, 0)]);
  static_assert(ranks, "ingot::matmul: an operand has rank 0");
  if constexpr (!inner)
    static_assert(blames_dynamic_size<Left, Right>(), "ingot::matmul: the inner dimensions differ");
  return ranks && inner;
}

template <class Input, class Weight>
constexpr bool linear_shapes() {
  constexpr bool fits =
      Input::rank > 0 && Weight::rank == 2 &&
      matches(extents_of<Input>.axis[greater(Input::rank - 1, 0)], extents_of<Weight>.axis[1]);
  if constexpr (!fits)
    static_assert(
        blames_dynamic_size<Input, Weight>(),
        "ingot::linear: the weight must be [out, in], with in the last extent of the input");
  return fits;
}

template <class Result>
struct matmul_op {
  template <class A, class B>
  constexpr auto operator()(const A& a, const B& b) const {
    using T = element_t<named_or<Result>(common_dtype<A, B>())>;
    if constexpr (!matmul_shapes<shape_of<A>, shape_of<B>>()) return mistake{};
    else if constexpr (rank_of<B> == 1) return cast<T>(contract_last<Result>(a, b));
    else if constexpr (rank_of<A> == 1) return cast<T>(contract_last<Result>(a, transpose(b)));
    else return cast<T>(contract_last<Result>(unsqueeze<-2>(a), unsqueeze<-3>(transpose(b))));
  }
};

template <class Result>
struct linear_op {
  template <class X, class W, class... Bias>
  constexpr auto operator()(const X& x, const W& weight, const Bias&... bias) const {
    using T = element_t<named_or<Result>(common_dtype<X, W, Bias...>())>;
    if constexpr (!linear_shapes<shape_of<X>, shape_of<W>>()) return mistake{};
    else return cast<T>((contract_last<Result>(unsqueeze<-2>(x), weight) + ... + bias));
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The matrix product. Leading axes broadcast, and an operand of rank 1 is a vector.
/// `matmul<std::int32_t>(a, b)` names the type of the result, here and in the other products.
template <detail::product_result Result = detail::promoted_result, expression A, expression B>
constexpr auto matmul(A&& a, B&& b) {
  return detail::lift<detail::matmul_op<Result>>(std::forward<A>(a), std::forward<B>(b));
}

/// matmul(x, transpose(weight)), plus the bias if there is one.
template <detail::product_result Result = detail::promoted_result, expression X, expression Weight,
          expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto linear(X&& x, Weight&& weight, Bias&&... bias) {
  return detail::lift<detail::linear_op<Result>>(std::forward<X>(x), std::forward<Weight>(weight),
                                                 std::forward<Bias>(bias)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
