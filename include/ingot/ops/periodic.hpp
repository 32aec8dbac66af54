// The ops that go round an axis: once, from another start, or several times.
#pragma once

#include <ingot/ops/join.hpp>

namespace ingot {
namespace detail {

template <i64 Shift, int... Axis>
struct roll_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    return primitive<form::reshape, dtype_of<X>, shape_of<X>>(roll_op<Shift, 0>{}(flatten(x)), x);
  }
};

template <i64 Shift, int Axis>
struct roll_op<Shift, Axis> {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>;
      constexpr extent e = extents_in<X>.axis[axis];
      if constexpr (!e.is_fixed()) {
        const auto from = remainder(cast_op<i64>{}(positions_along<axis>(x)) - Shift,
                                    count_along<i64{1} << axis>(x));
        return primitive<form::gather, dtype_of<X>, shape_of<X>, axis>(x, expand_as<i64>(from, x));
      } else if constexpr (constexpr i64 moved = floored_remainder(Shift, greater(e.size, 1));
                           moved == 0) {
        return primitive<form::cast, dtype_of<X>, shape_of<X>>(x);
      } else {
        return concat<axis>(slice<axis, -moved, open_end>(x), slice<axis, 0, -moved>(x));
      }
    }
  }
};

template <i64... Times>
struct repeat_op {
  static constexpr int rank = sizeof...(Times);
  static constexpr i64 times[rank + 1] = {Times..., 1};

  template <int Axis, class X>
  static constexpr auto from_axis(const X& x) {
    if constexpr (rank_of<X> < rank) return from_axis<Axis>(unsqueeze<0>(x));
    else if constexpr (Axis == rank) return x;
    else if constexpr (times[Axis] == 1) return from_axis<Axis + 1>(x);
    else
      return from_axis<Axis + 1>(
          flatten<Axis, Axis + 1>(repeat_axis<Axis, times[Axis]>(unsqueeze<Axis>(x))));
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool fits = rank >= rank_of<X> && rank < max_rank && ((Times >= 0) && ...);
    static_assert(fits,
                  "ingot::repeat: give a count of 0 or more for each axis, and at most 7 counts");
    if constexpr (fits) return from_axis<0>(x);
    else return mistake{};
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Moves each element `Shift` places on along an axis, and those that leave it to its start. With
/// no axis, along the flattened tensor.
template <std::int64_t Shift, int... Axis, expression X>
  requires(sizeof...(Axis) <= 1)
constexpr auto roll(X&& x) {
  return detail::lift<detail::roll_op<Shift, Axis...>>(std::forward<X>(x));
}

/// Copies of the whole tensor, so many along each axis. More counts add leading axes.
template <std::int64_t... Times, expression X>
constexpr auto repeat(X&& x) {
  return detail::lift<detail::repeat_op<Times...>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
