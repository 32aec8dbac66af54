// The ops that index by data. Indices are checked before anything is written.
#pragma once

#include <ingot/ops/make.hpp>

namespace ingot {
namespace detail {

template <class Ids>
constexpr bool are_indices() {
  constexpr bool integers = category(element_type_of<Ids>) == 1;
  static_assert(integers, "ingot: indices and labels must have integer elements");
  return integers;
}

/// The same indices, known to lie within an axis of `x`.
template <int Axis, check_kind Kind = check_kind::index, class Ids>
constexpr auto checked_against(const Ids& ids, const auto& x) {
  return primitive<form::check, dtype_of<Ids>, shape_of<Ids>, Axis, static_cast<i64>(Kind)>(ids, x);
}

constexpr bool can_gather(const extents& from, const extents& ids, int axis) {
  bool fits = from.rank == ids.rank;
  for (int i = 0; fits && i < from.rank; ++i)
    fits =
        i == axis || matches(from.axis[i], ids.axis[i]) ||
        (from.axis[i].is_fixed() && ids.axis[i].is_fixed() && ids.axis[i].size < from.axis[i].size);
  return fits;
}

template <int Axis>
struct gather_op {
  template <class X, class Ids>
  constexpr auto operator()(const X& x, const Ids& ids) const {
    constexpr int axis = axis_in<Axis, X>;
    constexpr bool fits = can_gather(extents_in<X>, extents_in<Ids>, axis);
    static_assert(
        fits,
        "ingot::gather: the indices need the tensor's rank, and may be longer only along the axis");
    if constexpr (!has_axes<shape_of<X>, Axis>() || !are_indices<Ids>() || !fits) return mistake{};
    else
      return primitive<form::gather, dtype_of<X>, shape_of<Ids>, axis>(
          x, checked_against<axis>(ids, x));
  }
};

template <int Axis>
struct index_select_op {
  template <class X, class Ids>
  constexpr auto operator()(const X& x, const Ids& ids) const {
    static_assert(rank_of<Ids> <= 1, "ingot::index_select: the indices must have rank 0 or 1");
    if constexpr (!has_axes<shape_of<X>, Axis>() || !are_indices<Ids>() || rank_of<Ids> > 1) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>;
      constexpr extents line =
          with_axis(only_axis(extents_in<X>, -1), axis, product(extents_in<Ids>, 0, rank_of<Ids>));
      const auto column = regroup<0, rank_of<Ids>, line, axis>(checked_against<axis>(ids, x));
      // Only the shapes matter here: that of `x` with the axis reduced, against that of the
      // indices.
      const auto others =
          primitive<form::reduce, dtype_of<X>, shape_from<with_axis(extents_in<X>, axis, 1)>,
                    static_cast<i64>(op::reduce_sum), i64{1} << axis, false>(x);
      const auto spread = expand_as<dtype_of<Ids>>(column, column == others);
      return primitive<form::gather, dtype_of<X>, shape_of<decltype(spread)>, axis>(x, spread);
    }
  }
};

template <i64 Classes>
struct one_hot_op {
  template <class Ids>
  constexpr auto operator()(const Ids& ids) const {
    if constexpr (!are_indices<Ids>()) {
      return mistake{};
    } else {
      const auto valid = primitive<form::check, dtype_of<Ids>, shape_of<Ids>, Classes,
                                   static_cast<i64>(check_kind::index)>(ids);
      return cast<i64>(unsqueeze<-1>(valid) == arange<i64, Classes>());
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The elements at `ids` along an axis, in the shape of `ids`.
template <int Axis, expression X, expression Ids>
constexpr auto gather(X&& x, Ids&& ids) {
  return detail::lift<detail::gather_op<Axis>>(std::forward<X>(x), std::forward<Ids>(ids));
}

/// The slices at `ids` along an axis.
template <int Axis, expression X, expression Ids>
constexpr auto index_select(X&& x, Ids&& ids) {
  return detail::lift<detail::index_select_op<Axis>>(std::forward<X>(x), std::forward<Ids>(ids));
}

/// A new last axis of int64, with a 1 at each index.
template <std::int64_t Classes, expression Ids>
constexpr auto one_hot(Ids&& ids) {
  return detail::lift<detail::one_hot_op<Classes>>(std::forward<Ids>(ids));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
