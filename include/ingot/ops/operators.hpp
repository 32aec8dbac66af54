// The arithmetic, comparison and bitwise operators.
#pragma once

#include <ingot/ops/pointwise.hpp>

namespace ingot::inline INGOT_DETAIL_ABI {

template <expression X>
constexpr auto operator-(X&& x) {
  return detail::map<detail::op::negate>(std::forward<X>(x));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator+(A&& a, B&& b) {
  return detail::map<detail::op::add>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator-(A&& a, B&& b) {
  return detail::map<detail::op::subtract>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator*(A&& a, B&& b) {
  return detail::map<detail::op::multiply>(std::forward<A>(a), std::forward<B>(b));
}

/// True division: integers give floats.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator/(A&& a, B&& b) {
  return detail::map<detail::op::divide>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator&(A&& a, B&& b) {
  return detail::map<detail::op::bit_and>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator|(A&& a, B&& b) {
  return detail::map<detail::op::bit_or>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator^(A&& a, B&& b) {
  return detail::map<detail::op::bit_xor>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator<(A&& a, B&& b) {
  return detail::map<detail::op::less>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator<=(A&& a, B&& b) {
  return detail::map<detail::op::less_equal>(std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator>(A&& a, B&& b) {
  return detail::map<detail::op::less>(std::forward<B>(b), std::forward<A>(a));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator>=(A&& a, B&& b) {
  return detail::map<detail::op::less_equal>(std::forward<B>(b), std::forward<A>(a));
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator==(A&& a, B&& b) {
  return detail::map<detail::op::equal>(std::forward<A>(a), std::forward<B>(b));
}

/// Logical not.
template <expression X>
constexpr auto operator!(X&& x) {
  return std::forward<X>(x) == constant<false>;
}

template <class A, class B>
  requires detail::operands<A, B>
constexpr auto operator!=(A&& a, B&& b) {
  return !(std::forward<A>(a) == std::forward<B>(b));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator+=(Target&& target, X&& x) {
  return detail::update_with<detail::op::add>(std::forward<Target>(target), std::forward<X>(x));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator-=(Target&& target, X&& x) {
  return detail::update_with<detail::op::subtract>(std::forward<Target>(target),
                                                   std::forward<X>(x));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator*=(Target&& target, X&& x) {
  return detail::update_with<detail::op::multiply>(std::forward<Target>(target),
                                                   std::forward<X>(x));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator/=(Target&& target, X&& x) {
  return detail::update_with<detail::op::divide>(std::forward<Target>(target), std::forward<X>(x));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator&=(Target&& target, X&& x) {
  return detail::update_with<detail::op::bit_and>(std::forward<Target>(target), std::forward<X>(x));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator|=(Target&& target, X&& x) {
  return detail::update_with<detail::op::bit_or>(std::forward<Target>(target), std::forward<X>(x));
}

template <detail::variable Target, detail::operand X>
constexpr auto& operator^=(Target&& target, X&& x) {
  return detail::update_with<detail::op::bit_xor>(std::forward<Target>(target), std::forward<X>(x));
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
