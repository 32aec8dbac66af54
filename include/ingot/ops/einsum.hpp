// `einsum`: multiplies its operands from left to right, and sums each label once it is done with.
#pragma once

#include <ingot/ops/contract.hpp>
#include <ingot/ops/equation.hpp>

namespace ingot {
namespace detail {

/// The first axis whose label came before, or -1.
constexpr int first_repeat(const labels& have) {
  for (int i = 0; i < have.size; ++i)
    if (have.find(have.at[i]) != i) return i;
  return -1;
}

constexpr labels without_axis(const labels& have, int axis) {
  labels result;
  for (int i = 0; i < have.size; ++i)
    if (i != axis) result.push(have.at[i]);
  return result;
}

/// A bit for each axis whose label is not wanted.
constexpr i64 axes_outside(const labels& have, u64 wanted) {
  i64 axes = 0;
  for (int i = 0; i < have.size; ++i) axes |= i64{(wanted >> have.at[i] & 1) == 0} << i;
  return axes;
}

/// Leaves one axis for each label: the first.
template <labels Have, class X>
constexpr auto diagonals(const X& x) {
  if constexpr (constexpr int axis = first_repeat(Have); axis < 0) {
    return x;
  } else {
    constexpr int first = Have.find(Have.at[axis]);
    constexpr bool square = matches(extents_in<X>.axis[axis], extents_in<X>.axis[first]);
    static_assert(square, "ingot::einsum: axes of one operand that share a label differ in size");
    if constexpr (!square) return mistake{};
    else
      return diagonals<without_axis(Have, axis)>(
          squeeze<axis>(primitive<form::diagonal, dtype_of<X>,
                                  shape_from<with_axis(extents_in<X>, axis, 1)>, axis, first>(x)));
  }
}

/// Gives `x` an axis for each label of `Want`, in that order; of size 1 where it had none.
template <labels Have, labels Want, class X>
constexpr auto arranged(const X& x) {
  constexpr labels all = Have.with(Want);
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    constexpr extents ones{Want.size - Have.size, {1, 1, 1, 1, 1, 1, 1, 1}};
    return permute<all.find(Want.at[I])...>(regroup<Have.size, Have.size, ones>(x));
  }(std::make_integer_sequence<int, Want.size>{});
}

template <text Equation, int... Rank>
struct einsum_op {
  static constexpr equation<sizeof...(Rank)> parsed{Equation.chars, {Rank...}};

  template <int, labels Have>
  static constexpr auto fold(const auto& x) {
    constexpr i64 axes = axes_outside(Have, parsed.result.set());
    return arranged<labels{}.with(Have, parsed.result.set()), parsed.result>(
        drop_axes<axes>(reduce_axes<op::reduce_sum, axes>(x)));
  }

  /// `b` is operand number `Next`.
  template <int Next, labels Have>
  static constexpr auto fold(const auto& a, const auto& b, const auto&... rest) {
    constexpr labels own = labels{}.with(parsed.operands[Next]);
    constexpr labels all =
        labels{}.with(parsed.result, Have.set() | own.set()).with(Have).with(own);
    static_assert(all.size <= max_rank, "ingot::einsum: one product has at most 8 labels");
    if constexpr (all.size > max_rank) {
      return mistake{};
    } else {
      constexpr u64 needed = parsed.needed_from(Next + 1);
      constexpr i64 axes = axes_outside(all, needed);
      const auto sums = sum_of_products<axes>(arranged<Have, all>(a), arranged<own, all>(b));
      if constexpr (is_mistake<decltype(sums)>) return mistake{};
      else return fold<Next + 1, labels{}.with(all, needed)>(drop_axes<axes>(sums), rest...);
    }
  }

  template <class T, class... X>
  static constexpr auto multiply(const X&... x) {
    using wide = element_t<widened(dtype_v<T>)>;
    if constexpr ((is_mistake<X> || ...)) return mistake{};
    else return cast<T>(fold<1, labels{}.with(parsed.operands[0])>(cast<wide>(x)...));
  }

  template <class... X>
  constexpr auto operator()(const X&... x) const {
    using fault = typename decltype(parsed)::fault;
    static_assert(
        parsed.problem != fault::syntax,
        "ingot::einsum: an equation has letters, commas, \"...\" and \"->\", as in \"ij,jk->ik\"");
    static_assert(parsed.problem != fault::count,
                  "ingot::einsum: the equation needs one term for each operand");
    static_assert(parsed.problem != fault::rank,
                  "ingot::einsum: a term needs one label for each axis of its operand");
    static_assert(
        parsed.problem != fault::output,
        "ingot::einsum: the output has at most 8 labels, each once, and each from an operand");
    if constexpr (parsed.problem != fault::none) return mistake{};
    else
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return multiply<element_t<common_dtype<X...>()>>(diagonals<parsed.operands[I]>(x)...);
      }(std::index_sequence_for<X...>{});
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// A sum of products in Einstein's notation, as in `einsum<"bij,bjk->bik">(a, b)`.
template <detail::text Equation, expression First, expression... Rest>
constexpr auto einsum(First&& first, Rest&&... rest) {
  return detail::lift<
      detail::einsum_op<Equation, detail::rank_of<First>, detail::rank_of<Rest>...>>(
      std::forward<First>(first), std::forward<Rest>(rest)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
