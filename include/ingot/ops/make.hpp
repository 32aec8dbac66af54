// The ops that make a tensor from nothing, or from another's shape.
#pragma once

#include <ingot/ops/reshape.hpp>

namespace ingot {
namespace detail {

template <class T, class Shape>
struct full_op {
  constexpr auto operator()(const auto& value) const {
    return stated_cast_op<T>{}(primitive<form::expand, T, Shape>(value));
  }
};

struct full_like_op {
  template <class X>
  constexpr auto operator()(const X& x, const auto& value) const {
    return expand_as<dtype_of<X>>(value, x);
  }
};

constexpr extents only_axis(extents shape, int axis) {
  for (int i = 0; i < shape.rank; ++i)
    if (i != axis) shape.axis[i] = 1;
  return shape;
}

/// 0, 1, 2, ... along an axis of `x`, shaped to broadcast against it. In int32 where that is
/// enough.
template <int Axis, class X>
constexpr auto positions_along(const X& x) {
  constexpr extent e = extents_in<X>.axis[Axis];
  constexpr bool is_short = (e.is_fixed() || e.size > 0) && e.size >> 31 == 0;
  using T = std::conditional_t<is_short, std::int32_t, i64>;
  return primitive<form::iota, T, shape_from<only_axis(extents_in<X>, Axis)>, Axis>(x);
}

/// The product of the sizes of some axes, less `Fewer` but at least 0. It promotes like a number.
template <i64 Axes, i64 Fewer = 0>
constexpr auto count_along(const auto& x) {
  return traced<i64, shape<>, true>(
      primitive<form::count, i64, shape<>, Axes, Fewer>(x).trace_.node);
}

template <class T, class Shape>
struct arange_op {
  constexpr auto operator()(const auto& zero) const {
    return stated_cast_op<T>{}(positions_along<0>(full_op<T, Shape>{}(zero)));
  }
};

/// Each half counts from its own end, so that both ends are exact.
template <class T, class Shape>
struct linspace_op {
  template <class Start, class Stop>
  constexpr auto operator()(const Start& start, const Stop& stop) const {
    constexpr bool numbers = rank_of<Start> == 0 && rank_of<Stop> == 0;
    static_assert(numbers, "ingot::linspace: the ends must be numbers or have rank 0");
    if constexpr (!numbers) {
      return mistake{};
    } else {
      constexpr cast_op<element_t<is_float(dtype_v<T>) ? widened(dtype_v<T>) : dtype::float64>>
          wide;
      const auto i = positions_along<0>(full_op<T, Shape>{}(start));
      const auto last = count_along<1, 1>(i);
      const auto first = wide(start), step = (wide(stop) - first) / maximum(last, 1);
      return stated_cast_op<T>{}(where((i < last - i) | (i == 0), first + step * wide(i),
                                       wide(stop) - step * wide(last - i)));
    }
  }
};

template <class T, class Shape>
struct eye_op {
  constexpr auto operator()(const auto& zero) const {
    const auto square = full_op<T, Shape>{}(zero);
    return stated_cast_op<T>{}(positions_along<0>(square) == positions_along<1>(square));
  }
};

template <int Axis>
struct arange_like_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>;
      return cast_op<i64>{}(regroup<0, rank_of<X>, extents{1, {extents_in<X>.axis[axis]}}, 0>(
          positions_along<axis>(x)));
    }
  }
};

template <int Axis>
struct size_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) return mistake{};
    else return cast_op<i64>{}(count_along<i64{1} << axis_in<Axis, X>>(x));
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Every element is `value`.
template <detail::element T, detail::extent... Dims, detail::operand Value>
constexpr auto full(Value&& value) {
  static_assert(detail::rank_of<detail::traced_for<Value>> == 0,
                "ingot::full: the value must be a number or have rank 0");
  static_assert(((Dims.size >= 0) && ...), "ingot: an extent cannot be negative");
  return detail::lift<detail::full_op<T, shape<Dims...>>>(std::forward<Value>(value));
}

/// Every element is 0.
template <detail::element T, detail::extent... Dims>
constexpr auto zeros() {
  return full<T, Dims...>(T(0));
}

/// Every element is 1.
template <detail::element T, detail::extent... Dims>
constexpr auto ones() {
  return full<T, Dims...>(T(1));
}

/// Zeros with the type and the sizes of `x`.
template <expression X>
constexpr auto zeros_like(X&& x) {
  return detail::lift<detail::full_like_op>(std::forward<X>(x), 0);
}

/// Ones with the type and the sizes of `x`.
template <expression X>
constexpr auto ones_like(X&& x) {
  return detail::lift<detail::full_like_op>(std::forward<X>(x), 1);
}

/// 0, 1, ..., N - 1.
template <detail::element T, detail::extent N>
constexpr auto arange() {
  return detail::lift<detail::arange_op<T, shape<N>>>(0);
}

/// `N` evenly spaced values, from `start` to `stop`, both included.
template <detail::element T, detail::extent N, detail::operand Start, detail::operand Stop>
constexpr auto linspace(Start&& start, Stop&& stop) {
  static_assert(N.size >= 0, "ingot: an extent cannot be negative");
  return detail::lift<detail::linspace_op<T, shape<N>>>(std::forward<Start>(start),
                                                        std::forward<Stop>(stop));
}

/// 0, 1, 2, ... in int64, of rank 1 and as long as an axis of `x`.
template <int Axis, expression X>
constexpr auto arange_like(X&& x) {
  return detail::lift<detail::arange_like_op<Axis>>(std::forward<X>(x));
}

/// The identity matrix.
template <detail::element T, detail::extent N>
constexpr auto eye() {
  return detail::lift<detail::eye_op<T, shape<N, N>>>(0);
}

/// The size of an axis, as an int64 expression of rank 0.
template <int Axis, expression X>
constexpr auto size(X&& x) {
  return detail::lift<detail::size_op<Axis>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
