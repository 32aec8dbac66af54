// The ops that see a tensor through strides of the user's own, or keep a triangle of it.
#pragma once

#include <ingot/ops/make.hpp>

namespace ingot {

/// The strides of `as_strided`, in elements.
template <std::int64_t... Stride>
struct strides {};

namespace detail {

template <class Shape, class Strides, i64 Offset>
struct as_strided_op;

template <extent... Dims, i64... Stride, i64 Offset>
struct as_strided_op<shape<Dims...>, strides<Stride...>, Offset> {
  static constexpr int rank = sizeof...(Dims);
  static constexpr i64 sizes[rank + 1] = {Dims.size..., 1},
                                    steps[sizeof...(Stride) + 1] = {Stride..., 0};

  /// The positions that the axes from `first` on reach, relative to their start.
  static constexpr interval reach(int first) {
    interval total{0, 0};
    for (int i = first; i < rank; ++i)
      total = total + interval{0, sizes[i] - 1} * interval{steps[i], steps[i]};
    return total;
  }

  /// The last axis of `x` holds what the axes from `Axis` on still have to reach.
  template <int Axis, class X>
  static constexpr auto split(const X& x) {
    if constexpr (Axis == rank) {
      return squeeze_op<Axis>{}(x);
    } else {
      constexpr interval rest = reach(Axis + 1);
      const auto repeated = repeat_axis<Axis, sizes[Axis]>(unsqueeze_op<Axis>{}(x));
      using result =
          shape_from<with_axis(extents_in<decltype(repeated)>, Axis + 1, rest.high - rest.low + 1)>;
      return split<Axis + 1>(primitive<form::shear, dtype_of<X>, result, Axis + 1,
                                       rest.low - reach(Axis).low, Axis, steps[Axis]>(repeated));
    }
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool well_formed = sizeof...(Stride) == rank && rank < max_rank &&
                                 ((Dims.is_fixed() && Dims.size >= 0) && ...);
    static_assert(well_formed,
                  "ingot::as_strided: give at most 7 fixed extents, and one stride for each");
    if constexpr (!well_formed) {
      return mistake{};
    } else if constexpr ((Dims.is(0) || ...)) {
      return full_op<dtype_of<X>, shape<Dims...>>{}(count_along<0>(x));
    } else {
      constexpr interval read = reach(0) + interval{Offset, Offset};
      constexpr extent count = product(extents_in<X>, 0, rank_of<X>);
      constexpr bool inside = read.low >= 0 && (!count.is_fixed() || read.high < count.size);
      static_assert(inside,
                    "ingot::as_strided: the strides and the offset reach outside the tensor");
      if constexpr (!inside) return mistake{};
      else
        return split<0>(primitive<form::shear, dtype_of<X>, shape<read.high - read.low + 1>, 0,
                                  read.low, 0, 0, read.high>(flatten_op<0, -1>{}(x)));
    }
  }
};

template <bool Upper, i64 Diagonal>
struct triangle_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    static_assert(rank_of<X> >= 2, "ingot: tril and triu need a rank of 2 or more");
    if constexpr (rank_of<X> < 2) {
      return mistake{};
    } else {
      // In the narrowest type that holds it, so that the comparison need not be 64 bits wide.
      constexpr std::conditional_t<Diagonal == static_cast<int>(Diagonal), int, i64> limit =
          Diagonal;
      const auto above = positions_along<rank_of<X> - 1>(x) - positions_along<rank_of<X> - 2>(x);
      if constexpr (Upper) return where(above >= limit, x, false);
      else return where(above <= limit, x, false);
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Element (i, j, ...) is element `Offset + i * stride0 + j * stride1 + ...` of the flattened `x`.
template <class Shape, class Strides, std::int64_t Offset = 0, expression X>
  requires requires { sizeof(detail::as_strided_op<Shape, Strides, Offset>); }
constexpr auto as_strided(X&& x) {
  return detail::lift<detail::as_strided_op<Shape, Strides, Offset>>(std::forward<X>(x));
}

/// Zeros above a diagonal of the last two axes; a positive one lies above the main one.
template <std::int64_t Diagonal = 0, expression X>
constexpr auto tril(X&& x) {
  return detail::lift<detail::triangle_op<false, Diagonal>>(std::forward<X>(x));
}

/// Zeros below a diagonal of the last two axes.
template <std::int64_t Diagonal = 0, expression X>
constexpr auto triu(X&& x) {
  return detail::lift<detail::triangle_op<true, Diagonal>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
