// The ops that take part of an axis, or lengthen it.
#pragma once

#include <ingot/ops/make.hpp>

namespace ingot {

namespace detail {

/// The extent that `compute` makes of the sizes of one or two axes.
constexpr extent derived(auto compute, const auto&... e) {
  size_table sizes;
  const i64 result = compute(
      sizes, (e.is_fixed() ? e.size : sizes.variable("", {0, e.size ? e.size : unlimited}))...);
  if ((e.is_fixed() && ...)) return result;
  const i64 most = sizes.range(result).high;
  return extent::unnamed(most < unlimited ? most : 0);
}

constexpr extent sliced(const extent& e, i64 start, i64 stop, i64 step) {
  if (stop == open_end && ((start == 0 && step == 1) || (start == -1 && step == -1))) return e;
  return derived([=](size_table& s, i64 n) { return python_slice(s, n, start, stop, step).length; },
                 e);
}

constexpr extent joined(const extent& a, const extent& b) {
  return b.is(0) ? a : derived([](size_table& s, i64 m, i64 n) { return s.plus(m, n); }, a, b);
}

template <int Axis, i64 Start, i64 Stop, i64 Step, i64 Least = 0>
struct slice_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    static_assert(Step != 0, "ingot::slice: the step cannot be 0");
    if constexpr (!has_axes<shape_of<X>, Axis>() || Step == 0) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>;
      constexpr extents result =
          with_axis(extents_in<X>, axis, sliced(extents_in<X>.axis[axis], Start, Stop, Step));
      return primitive<form::slice, dtype_of<X>, shape_from<result>, axis, Start, Stop, Step,
                       Least>(x);
    }
  }
};

template <int Axis, i64 Index>
struct select_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>;
      constexpr extent e = extents_in<X>.axis[axis];
      static_assert(!e.is_fixed() || (Index >= -e.size && Index < e.size),
                    "ingot::select: the index is out of range for this axis");
      using one_wide = shape_from<with_axis(extents_in<X>, axis, 1)>;
      return squeeze_op<axis>{}(primitive<form::select, dtype_of<X>, one_wide, axis, Index>(x));
    }
  }
};

template <int Axis, i64 Before, i64 After>
struct pad_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) {
      return mistake{};
    } else if constexpr (Before < 0 || After < 0) {
      constexpr extent e = extents_in<X>.axis[axis_in<Axis, X>];
      constexpr i64 removed = greater(-Before, 0) + greater(-After, 0);
      constexpr bool enough = !e.is_fixed() || e.size >= removed;
      static_assert(enough, "ingot::pad: it would remove more than the axis has");
      if constexpr (!enough) return mistake{};
      else
        return pad_op<Axis, greater(Before, 0), greater(After, 0)>{}(
            slice_op<Axis, greater(-Before, 0), (After < 0 ? After : open_end), 1, removed>{}(x));
    } else {
      constexpr int axis = axis_in<Axis, X>;
      constexpr extents result =
          with_axis(extents_in<X>, axis, joined(extents_in<X>.axis[axis], Before + After));
      return primitive<form::pad, dtype_of<X>, shape_from<result>, axis, Before, After>(x);
    }
  }

  template <class X, class Value>
  constexpr auto operator()(const X& x, const Value& value) const {
    static_assert(rank_of<Value> == 0, "ingot::pad: the value must be a number or have rank 0");
    const auto inside = lift<pad_op>(expand_as<bool>(traced_for<bool>(node_of(true)), x));
    return lift<pointwise_op<op::where>>(inside, lift<pad_op>(x), cast_op<dtype_of<X>>{}(value));
  }
};

template <int... Axis>
struct flip_op {
  constexpr auto operator()(const auto& x) const { return x; }
};
template <int First, int... Rest>
struct flip_op<First, Rest...> {
  template <class X>
  constexpr auto operator()(const X& x) const {
    static_assert(((axis_in<First, X> != axis_in<Rest, X>) && ...),
                  "ingot: an axis is named twice");
    return lift<flip_op<Rest...>>(slice_op<First, -1, open_end, -1>{}(x));
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Python's `[Start:Stop:Step]` along an axis.
template <int Axis, std::int64_t Start, std::int64_t Stop, std::int64_t Step = 1, expression X>
constexpr auto slice(X&& x) {
  return detail::lift<detail::slice_op<Axis, Start, Stop, Step>>(std::forward<X>(x));
}

/// One position of an axis, which is removed.
template <int Axis, std::int64_t Index, expression X>
constexpr auto select(X&& x) {
  return detail::lift<detail::select_op<Axis, Index>>(std::forward<X>(x));
}

/// Reverses the axes.
template <int... Axis, expression X>
constexpr auto flip(X&& x) {
  return detail::lift<detail::flip_op<Axis...>>(std::forward<X>(x));
}

/// Adds zeros, or `value`, at the ends of an axis. A negative amount removes elements.
template <int Axis, std::int64_t Before, std::int64_t After, expression X, detail::operand... Value>
  requires(sizeof...(Value) <= 1)
constexpr auto pad(X&& x, Value&&... value) {
  return detail::lift<detail::pad_op<Axis, Before, After>>(std::forward<X>(x),
                                                           std::forward<Value>(value)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
