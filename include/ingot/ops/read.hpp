// Getting from an expression to a variable, or to a C++ value.
#pragma once

#include <ingot/ops/reduce.hpp>

namespace ingot::detail {

/// An expression is evaluated in the type of the comparison, as it is for `==`.
template <class T, class X>
using compared_as = typename shape_facts<shape_of<X>>::template spell<
    tensor, std::conditional_t<is_stored<X>, dtype_of<X>, T>>;

struct allclose_op {
  template <class A, class B>
  constexpr auto operator()(const A& first, const B& second, const auto& rtol,
                            const auto& atol) const {
    constexpr dtype common = common_dtype<A, B>();
    using T = element_t<is_float(common) ? widened(common) : dtype::float64>;
    const auto a = cast<T>(first), b = cast<T>(second);
    const auto distance = abs(a - b);
    return all((a == b) | ((distance <= atol + rtol * abs(b)) & !isinf(distance)));
  }
};

}  // namespace ingot::detail

namespace ingot::inline INGOT_DETAIL_ABI {

/// A variable that starts with this value and can be reassigned. Outside a body it is a tensor.
template <detail::operand X>
constexpr auto let(X&& x) {
  using value = detail::traced_for<X>;
  if constexpr (detail::is_traced<X>)
    return detail::traced<dtype_of<X>, shape_of<X>>(detail::initialised<value>(detail::node_of(x)));
  else if constexpr (detail::number<X>) return tensor<dtype_of<value>>(x);
  else return detail::tensor_for<X>(std::forward<X>(x));
}

/// The only element.
template <expression X>
constexpr auto item(X&& x) {
  using facts = detail::shape_facts<shape_of<X>>;
  static_assert(!detail::is_traced<X>,
                "ingot::item: a function body cannot read data; return the tensor, and call item "
                "on the result");
  static_assert(!facts::fixed || facts::capacity == 1,
                "ingot::item: the tensor must have exactly one element");
  if constexpr (detail::is_traced<X>) {
    return dtype_of<X>{};
  } else {
    const detail::tensor_for<X> value(std::forward<X>(x));
    if (value.size() != 1)
      detail::fail("ingot::item: the tensor has %lld elements, not 1", 0LL + value.size());
    return dtype_of<X>{*value.data()};
  }
}

/// Whether the sizes and all the elements are equal.
template <expression A, expression B>
constexpr bool equal(A&& a, B&& b) {
  constexpr bool in_body = detail::is_traced<A> || detail::is_traced<B>;
  static_assert(!in_body, "ingot::equal: a function body cannot read data; write all(a == b)");
  if constexpr (in_body || detail::rank_of<A> != detail::rank_of<B>) {
    return false;
  } else {
    using T =
        detail::element_t<detail::promoted(detail::element_type_of<A>, detail::element_type_of<B>)>;
    using wide = detail::element_t<detail::widened(detail::dtype_v<T>)>;
    const auto value = [](auto element) {
      return detail::convert<wide>(detail::convert<T>(element));
    };
    const detail::compared_as<T, A> x(std::forward<A>(a));
    const detail::compared_as<T, B> y(std::forward<B>(b));
    bool same = true;
    for (int axis = 0; axis < detail::rank_of<A>; ++axis)
      same = same && x.size(axis) == y.size(axis);
    for (std::int64_t i = 0; same && i < x.size(); ++i)
      same = value(x.data()[i]) == value(y.data()[i]);
    return same;
  }
}

/// Whether |a - b| <= atol + rtol * |b| everywhere. NaN is close to nothing.
template <expression A, expression B>
constexpr bool allclose(A&& a, B&& b, double rtol = 1e-5, double atol = 1e-8) {
  constexpr bool in_body = detail::is_traced<A> || detail::is_traced<B>;
  static_assert(!in_body, "ingot::allclose: a function body cannot read data");
  if constexpr (in_body) return false;
  else
    return item(
        detail::lift<detail::allclose_op>(std::forward<A>(a), std::forward<B>(b), rtol, atol));
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
