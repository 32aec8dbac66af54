// Matrix products. They are sums over broadcast products, which the scheduler recognises.
#pragma once

#include <ingot/ops/reduce.hpp>

namespace ingot {
namespace detail {

/// Sums `a * b` over some axes, which stay. Narrow types are worked on in 32 bits.
template <i64 Axes, class A, class B>
constexpr auto sum_of_products(const A& a, const B& b) {
  using wide = element_t<widened(promoted(element_type_of<A>, element_type_of<B>))>;
  const auto products = cast_op<wide>{}(a)*cast_op<wide>{}(b);
  if constexpr (is_mistake<decltype(products)>) return mistake{};
  else return reduce_axes<op::reduce_sum, Axes>(products);
}

/// Sums `a * b` over the last axis, and removes it.
template <class A, class B>
constexpr auto contract_last(const A& a, const B& b) {
  if constexpr (is_mistake<A> || is_mistake<B>) return mistake{};
  else return squeeze<-1>(sum_of_products<i64{1} << (greater(rank_of<A>, rank_of<B>) - 1)>(a, b));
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

struct matmul_op {
  template <class A, class B>
  constexpr auto operator()(const A& a, const B& b) const {
    using T = element_t<common_dtype<A, B>()>;
    if constexpr (!matmul_shapes<shape_of<A>, shape_of<B>>()) return mistake{};
    else if constexpr (rank_of<B> == 1) return cast<T>(contract_last(a, b));
    else if constexpr (rank_of<A> == 1) return cast<T>(contract_last(a, transpose(b)));
    else return cast<T>(contract_last(unsqueeze<-2>(a), unsqueeze<-3>(transpose(b))));
  }
};

struct linear_op {
  template <class X, class W, class... Bias>
  constexpr auto operator()(const X& x, const W& weight, const Bias&... bias) const {
    using T = element_t<common_dtype<X, W, Bias...>()>;
    if constexpr (!linear_shapes<shape_of<X>, shape_of<W>>()) return mistake{};
    else return cast<T>((contract_last(unsqueeze<-2>(x), weight) + ... + bias));
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The matrix product. Leading axes broadcast, and an operand of rank 1 is a vector.
template <expression A, expression B>
constexpr auto matmul(A&& a, B&& b) {
  return detail::lift<detail::matmul_op>(std::forward<A>(a), std::forward<B>(b));
}

/// matmul(x, transpose(weight)), plus the bias if there is one.
template <expression X, expression Weight, expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto linear(X&& x, Weight&& weight, Bias&&... bias) {
  return detail::lift<detail::linear_op>(std::forward<X>(x), std::forward<Weight>(weight),
                                         std::forward<Bias>(bias)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
