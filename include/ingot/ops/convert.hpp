// The ops that keep a tensor's values or bits, and change its type, its gradient or its storage.
#pragma once

#include <ingot/ops/pointwise.hpp>

namespace ingot::detail {

/// Between integers of one size, a cast already keeps the bits.
template <class T>
struct bitcast_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool same_size = sizeof(T) == sizeof(dtype_of<X>);
    static_assert(same_size, "ingot::bitcast: the two element types differ in size");
    using bits = std::conditional_t<sizeof(T) == 2, std::int16_t,
                                    std::conditional_t<sizeof(T) == 4, std::int32_t, i64>>;
    if constexpr (!same_size) return mistake{};
    else if constexpr (is_float(element_type_of<X>))
      return (*this)(primitive<form::bitcast, bits, shape_of<X>>(x));
    else if constexpr (is_float(dtype_v<T>)) return primitive<form::bitcast, T, shape_of<X>>(x);
    else return cast_op<T>{}(x);
  }
};

}  // namespace ingot::detail

namespace ingot::inline INGOT_DETAIL_ABI {

/// Converts the elements. Integers wrap; floats go toward zero.
template <detail::element T, expression X>
constexpr auto cast(X&& x) {
  return detail::lift<detail::stated_cast_op<T>>(std::forward<X>(x));
}

/// The same bits, as another element type of the same size.
template <detail::element T, expression X>
constexpr auto bitcast(X&& x) {
  return detail::lift<detail::bitcast_op<T>>(std::forward<X>(x));
}

/// The same values, through which no gradient flows.
template <expression X>
constexpr auto detach(X&& x) {
  return detail::lift<detail::identity_op<detail::op::detach>>(std::forward<X>(x));
}

/// The same values, computed into a buffer and not fused into their users.
template <expression X>
constexpr auto contiguous(X&& x) {
  return detail::lift<detail::identity_op<detail::op::contiguous>>(std::forward<X>(x));
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
