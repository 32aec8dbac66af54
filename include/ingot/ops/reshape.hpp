// The ops that rearrange or repeat whole axes.
#pragma once

#include <ingot/ops/choose.hpp>
#include <ingot/ops/convert.hpp>
#include <ingot/ops/math.hpp>

namespace ingot {
namespace detail {

/// `from` with its axes `first` to `end` replaced.
constexpr extents spliced(const extents& from, int first, int end, const extents& middle) {
  extents result;
  for (int i = 0; i < first; ++i) result.push(from.axis[i]);
  for (int i = 0; i < middle.rank; ++i) result.push(middle.axis[i]);
  for (int i = end; i < from.rank; ++i) result.push(from.axis[i]);
  return result;
}

/// Regroups the axes `First` to `End`. `Inferred`, if not -1, is an axis of the result.
template <int First, int End, extents Middle, int Inferred = -1, class X>
constexpr auto regroup(const X& x) {
  return primitive<form::reshape, dtype_of<X>,
                   shape_from<spliced(extents_in<X>, First, End, Middle)>, First, rank_of<X> - End,
                   Inferred>(x);
}

constexpr int inferred_axis(const extents& wanted) {
  for (int i = 0; i < wanted.rank; ++i)
    if (wanted.axis[i].is(-1) || wanted.axis[i].is_unnamed()) return i;
  return -1;
}

/// Replaces each named dim that two shapes share by 1.
constexpr void cancel_shared_dims(extents& a, extents& b) {
  for (int i = 0; i < a.rank; ++i)
    for (int j = 0; j < b.rank; ++j)
      if (!a.axis[i].is_fixed() && !a.axis[i].is_unnamed() &&
          same_name(a.axis[i].name, b.axis[j].name))
        a.axis[i] = b.axis[j] = 1;
}

/// `wanted` with its -1 filled in; of rank -1 if no size of the run-time dims could make it fit.
constexpr extents reshaped(extents from, const extents& wanted) {
  const int inferred = inferred_axis(wanted);
  extents known = inferred < 0 ? wanted : with_axis(wanted, inferred, 1);
  cancel_shared_dims(from, known);
  i64 fixed_part = 1;
  for (int i = 0; i < known.rank; ++i) {
    if (known.axis[i].size < 0 || known.axis[i].is_unnamed()) return {-1, {}};
    if (known.axis[i].is_fixed()) fixed_part *= known.axis[i].size;
  }
  const extent have = product(from, 0, from.rank), placed = product(known, 0, known.rank);
  if (inferred >= 0 && fixed_part == 0) return {-1, {}};
  if (!have.is_fixed() || !placed.is_fixed())
    return inferred < 0 ? wanted
                        : with_axis(wanted, inferred, extent::unnamed(have.size / fixed_part));
  if (inferred < 0 ? have.size != placed.size : have.size % placed.size != 0) return {-1, {}};
  return inferred < 0 ? wanted : with_axis(wanted, inferred, have.size / placed.size);
}

template <class Wanted>
struct reshape_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr extents result = reshaped(extents_in<X>, extents_of<Wanted>);
    static_assert(result.rank >= 0,
                  "ingot::reshape: the shapes differ in their number of elements, or more than one "
                  "extent is -1");
    if constexpr (result.rank < 0) return mistake{};
    else return regroup<0, rank_of<X>, result, inferred_axis(extents_of<Wanted>)>(x);
  }
};

struct reshape_as_op {
  template <class X, class Like>
  constexpr auto operator()(const X& x, const Like& like) const {
    constexpr extent have = product(extents_in<X>, 0, rank_of<X>),
                     placed = product(extents_in<Like>, 0, rank_of<Like>);
    constexpr bool fits = !have.is_fixed() || !placed.is_fixed() || have.size == placed.size;
    static_assert(fits, "ingot::reshape_as: the two tensors differ in their number of elements");
    if constexpr (!fits) return mistake{};
    else return primitive<form::reshape, dtype_of<X>, shape_of<Like>, true>(x, like);
  }
};

template <int Axis, class Wanted>
struct unflatten_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) {
      return mistake{};
    } else {
      constexpr int axis = axis_in<Axis, X>, inferred = inferred_axis(extents_of<Wanted>);
      constexpr extents parts = reshaped({1, {extents_in<X>.axis[axis]}}, extents_of<Wanted>);
      constexpr bool fits = parts.rank > 0, room = rank_of<X> + parts.rank - 1 <= max_rank;
      static_assert(fits,
                    "ingot::unflatten: the extents must multiply to that of the axis, and at most "
                    "one may be -1");
      static_assert(room, "ingot: a tensor has at most 8 axes");
      if constexpr (!fits || !room) return mistake{};
      else return regroup<axis, axis + 1, parts, (inferred < 0 ? -1 : axis + inferred)>(x);
    }
  }
};

template <int From, int To>
struct flatten_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr int first = axis_in<From, X>, end = axis_in<To, X> + 1;
    if constexpr (rank_of<X> == 0) {
      return reshape_op<shape<1>>{}(x);
    } else if constexpr (!has_axes<shape_of<X>, From, To>()) {
      return mistake{};
    } else {
      static_assert(first < end, "ingot::flatten: the first axis comes after the last");
      return regroup<first, end, extents{1, {product(extents_in<X>, first, end)}}, first>(x);
    }
  }
};

template <int Axis>
struct squeeze_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr int axis = axis_in<Axis, X>;
    if constexpr (!has_axes<shape_of<X>, Axis>()) return mistake{};
    else if constexpr (!extents_in<X>.axis[axis].is(1)) return x;
    else return regroup<axis, axis + 1, extents{}>(x);
  }
};

template <int Axis>
struct unsqueeze_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr int axis = Axis < 0 ? Axis + rank_of<X> + 1 : Axis;
    constexpr bool exists = axis >= 0 && axis <= rank_of<X>, room = rank_of<X> < max_rank;
    static_assert(exists, "ingot::unsqueeze: the axis is out of range for this shape");
    static_assert(room, "ingot: a tensor has at most 8 axes");
    if constexpr (!exists || !room) return mistake{};
    else return regroup<axis, axis, extents{1, {1}}>(x);
  }
};

template <int... Axis>
struct permute_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis...>()) {
      return mistake{};
    } else {
      constexpr bool each_once = sizeof...(Axis) == rank_of<X> &&
                                 (0 | ... | (1 << axis_in<Axis, X>)) == (1 << rank_of<X>)-1;
      static_assert(each_once, "ingot::permute: name each axis exactly once");
      if constexpr (!each_once) return mistake{};
      else
        return primitive<form::permute, dtype_of<X>, shape<extents_in<X>.axis[axis_in<Axis, X>]...>,
                         axis_in<Axis, X>...>(x);
    }
  }
};

template <int A, int B>
struct transpose_op {
  template <int P, int Q, int... I>
  static auto swapping(std::integer_sequence<int, I...>) -> permute_op<(I == P   ? Q
                                                                        : I == Q ? P
                                                                                 : I)...>;

  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, A, B>()) return mistake{};
    else
      return decltype(swapping<axis_in<A, X>, axis_in<B, X>>(
          std::make_integer_sequence<int, rank_of<X>>{})){}(x);
  }
};

constexpr extents expanded(const extents& from, extents wanted) {
  if (wanted.rank < from.rank) return {-1, {}};
  for (int i = 0, j = from.rank - wanted.rank; i < wanted.rank; ++i, ++j) {
    extent& e = wanted.axis[i];
    if (j >= 0 && e.is(-1)) e = from.axis[j];
    else if (j < 0 || from.axis[j].is(1) ? e.size < 0 || e.is_unnamed() : !matches(e, from.axis[j]))
      return {-1, {}};
  }
  return wanted;
}

template <class Wanted>
struct expand_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr extents result = expanded(extents_in<X>, extents_of<Wanted>);
    static_assert(result.rank >= 0, "ingot::expand: only an axis of size 1 can be repeated");
    if constexpr (result.rank < 0) return mistake{};
    else return primitive<form::expand, dtype_of<X>, shape_from<result>>(x);
  }
};

/// `x` with an axis of size 1 repeated.
template <int Axis, i64 Times, class X>
constexpr auto repeat_axis(const X& x) {
  return primitive<form::expand, dtype_of<X>, shape_from<with_axis(extents_in<X>, Axis, Times)>>(x);
}

/// `x` as elements of type `T`, broadcast to the shape of `like`.
template <class T, class X, class Like>
constexpr auto expand_as(const X& x, const Like& like) {
  return primitive<form::expand, T, shape_of<Like>>(x, like);
}

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The same elements in another shape. One extent may be -1.
template <detail::extent... Dims, expression X>
constexpr auto reshape(X&& x) {
  return detail::lift<detail::reshape_op<shape<Dims...>>>(std::forward<X>(x));
}

/// The same elements in the shape of `like`, whose run-time sizes need have no name.
template <expression X, expression Like>
constexpr auto reshape_as(X&& x, Like&& like) {
  return detail::lift<detail::reshape_as_op>(std::forward<X>(x), std::forward<Like>(like));
}

/// Splits an axis into several. One of their extents may be -1.
template <int Axis, detail::extent... Dims, expression X>
constexpr auto unflatten(X&& x) {
  return detail::lift<detail::unflatten_op<Axis, shape<Dims...>>>(std::forward<X>(x));
}

/// Merges the axes `From` to `To`, both included.
template <int From = 0, int To = -1, expression X>
constexpr auto flatten(X&& x) {
  return detail::lift<detail::flatten_op<From, To>>(std::forward<X>(x));
}

/// Removes the axis if its extent is 1.
template <int Axis, expression X>
constexpr auto squeeze(X&& x) {
  return detail::lift<detail::squeeze_op<Axis>>(std::forward<X>(x));
}

/// Inserts an axis of size 1.
template <int Axis, expression X>
constexpr auto unsqueeze(X&& x) {
  return detail::lift<detail::unsqueeze_op<Axis>>(std::forward<X>(x));
}

/// Axis i of the result is the operand's i-th `Axis`.
template <int... Axis, expression X>
constexpr auto permute(X&& x) {
  return detail::lift<detail::permute_op<Axis...>>(std::forward<X>(x));
}

/// Swaps two axes.
template <int A = -2, int B = -1, expression X>
constexpr auto transpose(X&& x) {
  return detail::lift<detail::transpose_op<A, B>>(std::forward<X>(x));
}

/// Repeats axes of size 1, and adds leading ones. -1 keeps an extent.
template <detail::extent... Dims, expression X>
constexpr auto expand(X&& x) {
  return detail::lift<detail::expand_op<shape<Dims...>>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
