// The ops that take a diagonal of a matrix, or make a matrix from one.
#pragma once

#include <ingot/ops/slice.hpp>

namespace ingot {
namespace detail {

constexpr extent shorter(const extent& a, const extent& b) {
  if (!a.is_fixed() && !a.is_unnamed() && same_name(a.name, b.name)) return a;
  return derived([](size_table& s, i64 m, i64 n) { return s.least(m, n); }, a, b);
}

template <i64 Offset, int A, int B>
struct diagonal_op {
  /// Axis `B` shrinks to 1, and follows axis `A`, which then moves to the end.
  template <class X, int... I>
  static constexpr auto of_main(const X& x, std::integer_sequence<int, I...>) {
    constexpr int a = axis_in<A, X>, b = axis_in<B, X>, low = a < b ? a : b, high = a + b - low;
    constexpr extent length = shorter(extents_in<X>.axis[a], extents_in<X>.axis[b]);
    using line = shape_from<with_axis(with_axis(extents_in<X>, a, length), b, 1)>;
    return squeeze_op<-1>{}(permute_op<(I + (I >= low) + (I + 1 >= high))..., a, b>{}(
        primitive<form::diagonal, dtype_of<X>, line, b, a, true>(x)));
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, A, B>()) {
      return mistake{};
    } else if constexpr (axis_in<A, X> == axis_in<B, X>) {
      static_assert(sizeof(X) == 0, "ingot: an axis is named twice");
      return mistake{};
    } else {
      constexpr slice_op<(Offset < 0 ? A : B), greater(Offset, -Offset), open_end, 1> shifted;
      return of_main(shifted(x), std::make_integer_sequence<int, rank_of<X> - 2>{});
    }
  }
};

template <i64 Offset>
struct diag_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    static_assert(rank_of<X> == 1 || rank_of<X> == 2,
                  "ingot::diag: the operand must have rank 1 or 2; for a batch, write diagonal<0, "
                  "-2, -1>(x)");
    if constexpr (rank_of<X> == 2) {
      return diagonal_op<Offset, 0, 1>{}(x);
    } else if constexpr (rank_of<X> == 1) {
      const auto row = pad<0, greater(Offset, 0), greater(-Offset, 0)>(x);
      const auto positions = positions_along<0>(row);
      return where(positions - unsqueeze<1>(positions) == Offset, row, false);
    } else {
      return mistake{};
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// A diagonal of the axes `A` and `B`, as a new last axis. A positive offset is above the main one.
template <std::int64_t Offset = 0, int A = 0, int B = 1, expression X>
constexpr auto diagonal(X&& x) {
  return detail::lift<detail::diagonal_op<Offset, A, B>>(std::forward<X>(x));
}

/// From a vector, the square matrix with that diagonal; from a matrix, the diagonal.
template <std::int64_t Offset = 0, expression X>
constexpr auto diag(X&& x) {
  return detail::lift<detail::diag_op<Offset>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
