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

template <class X>
constexpr bool is_position() {
  constexpr bool lone_integer = rank_of<X> == 0 && category(element_type_of<X>) == 1;
  static_assert(
      lone_integer,
      "ingot: a start or an offset must be an integer, or have rank 0 and an integer element");
  return lone_integer;
}

template <class Target, class Values>
constexpr bool can_hold() {
  constexpr bool fits = category(element_type_of<Values>) <= category(element_type_of<Target>);
  static_assert(fits, "ingot: the new elements do not fit the tensor's element type; cast them");
  return fits;
}

/// The same indices, known to lie within an axis of `x`.
template <int Axis, check_kind Kind = check_kind::index, class Ids, class X>
constexpr auto checked_against(const Ids& ids, const X& x) {
  constexpr extent e = extents_in<X>.axis[Axis];
  if constexpr (std::same_as<dtype_of<Ids>, std::uint8_t> && e.is_fixed() && e.size > UINT8_MAX)
    return ids;
  else
    return primitive<form::check, dtype_of<Ids>, shape_of<Ids>, Axis, static_cast<i64>(Kind)>(ids,
                                                                                              x);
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

template <int Axis>
struct scatter_add_op {
  template <class X, class Ids, class Values>
  constexpr auto operator()(const X& x, const Ids& ids, const Values& values) const {
    constexpr int axis = axis_in<Axis, X>;
    constexpr bool fits = can_gather(extents_in<X>, extents_in<Ids>, axis) &&
                          can_gather(extents_in<Values>, extents_in<Ids>, -1);
    static_assert(fits,
                  "ingot::scatter_add: the indices need the rank of the other two, and may be "
                  "longer than the tensor only along the axis, and than the source nowhere");
    if constexpr (!has_axes<shape_of<X>, Axis>() || !are_indices<Ids>() || !fits ||
                  !can_hold<X, Values>())
      return mistake{};
    else
      return primitive<form::opaque, dtype_of<X>, shape_of<X>, static_cast<i64>(op::scatter_add),
                       axis>(x, checked_against<axis>(ids, x), cast_op<dtype_of<X>>{}(values));
  }
};

template <int Axis, extent Length>
struct narrow_op {
  template <class X, class Start>
  constexpr auto operator()(const X& x, const Start& start) const {
    if constexpr (!has_axes<shape_of<X>, Axis>() || !is_position<Start>()) {
      return mistake{};
    } else {
      constexpr extent e = extents_in<X>.axis[axis_in<Axis, X>];
      constexpr bool fits =
          Length.size >= 0 && (!e.is_fixed() || !Length.is_fixed() || Length.size <= e.size);
      static_assert(fits,
                    "ingot::narrow: the length must lie between 0 and the extent of the axis");
      if constexpr (!fits) {
        return mistake{};
      } else {
        constexpr int axis = axis_in<Axis, X>;
        using result = shape_from<with_axis(extents_in<X>, axis, Length)>;
        const auto line = full_op<i64, shape<Length>>{}(start);
        return primitive<form::gather, dtype_of<X>, result, axis>(
            x, primitive<form::consecutive, i64, result, axis, 0, true>(start, x, line));
      }
    }
  }
};

template <int Axis>
struct update_op {
  template <class X, class Start, class Part>
  constexpr auto operator()(const X& x, const Start& start, const Part& part) const {
    if constexpr (!has_axes<shape_of<X>, Axis>() || !is_position<Start>() || !can_hold<X, Part>()) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>;
      constexpr extent room = extents_in<X>.axis[axis], length = extents_in<Part>.axis[axis];
      constexpr bool fits =
          matches(with_axis(extents_in<X>, axis, 1), with_axis(extents_in<Part>, axis, 1)) &&
          (!room.is_fixed() || !length.is_fixed() || length.size <= room.size);
      static_assert(fits,
                    "ingot::update: the part must have the tensor's shape, except that it may be "
                    "shorter along the axis");
      if constexpr (!fits) {
        return mistake{};
      } else {
        const auto ids =
            primitive<form::consecutive, i64, shape_of<Part>, axis, axis, false>(start, x, part);
        return primitive<form::opaque, dtype_of<X>, shape_of<X>, static_cast<i64>(op::scatter),
                         axis>(x, ids, cast_op<dtype_of<X>>{}(part));
      }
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

/// `x` with each element of `source` added at its position in `ids` along an axis.
template <int Axis, expression X, expression Ids, expression Source>
constexpr auto scatter_add(X&& x, Ids&& ids, Source&& source) {
  return detail::lift<detail::scatter_add_op<Axis>>(std::forward<X>(x), std::forward<Ids>(ids),
                                                    std::forward<Source>(source));
}

/// `Length` positions of an axis, from `start`. A negative start counts from the end.
template <int Axis, detail::extent Length, expression X, detail::operand Start>
constexpr auto narrow(X&& x, Start&& start) {
  return detail::lift<detail::narrow_op<Axis, Length>>(std::forward<X>(x),
                                                       std::forward<Start>(start));
}

/// `x` with `part` in place of the positions from `start` on. Assigned to `x`, it writes only
/// those.
template <int Axis, expression X, detail::operand Start, expression Part>
constexpr auto update(X&& x, Start&& start, Part&& part) {
  return detail::lift<detail::update_op<Axis>>(std::forward<X>(x), std::forward<Start>(start),
                                               std::forward<Part>(part));
}

/// A new last axis of int64, with a 1 at each index.
template <std::int64_t Classes, expression Ids>
constexpr auto one_hot(Ids&& ids) {
  return detail::lift<detail::one_hot_op<Classes>>(std::forward<Ids>(ids));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
