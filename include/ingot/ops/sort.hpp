// Sorting along an axis, and taking the largest or smallest elements of one.
#pragma once

#include <ingot/core/ieee.hpp>
#include <ingot/ops/reduce.hpp>

#include <tuple>

namespace ingot {
namespace detail {

struct sort_options {
  bool descending = false;
};

struct topk_options {
  bool largest = true;
};

/// Integers in the order of the elements. Both zeros are 0, and every NaN is the largest.
template <class X>
constexpr auto sort_keys(const X& x) {
  using key = std::conditional_t<size_of(element_type_of<X>) == 8, i64, std::int32_t>;
  if constexpr (is_float(element_type_of<X>)) {
    constexpr auto nan = static_cast<key>(sizeof(key) == 8 ? infinity_bits : 0x7f800000) + 1;
    const auto bits = bitcast<key>(in_full_precision(x));
    const auto magnitude = bits & std::numeric_limits<key>::max();
    return where(magnitude >= nan, nan, where(bits < 0, -magnitude, magnitude));
  } else {
    return cast_op<key>{}(x);
  }
}

/// The positions of the first `Count` elements in their order, or of `every_index`.
template <i64 Count, int Axis, bool Descending>
struct sorted_positions_op {
  template <class Keys>
  static constexpr auto along_last_axis(const Keys& keys) {
    constexpr extents result = Count == every_index
                                   ? extents_in<Keys>
                                   : with_axis(extents_in<Keys>, rank_of<Keys> - 1, Count);
    return primitive<form::argsort, i64, shape_from<result>, Count>(keys);
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    const auto keys = sort_keys(transpose<Axis, -1>(x));
    // Unlike a negation, this cannot overflow.
    if constexpr (Descending) return transpose<Axis, -1>(along_last_axis(-1 - keys));
    else return transpose<Axis, -1>(along_last_axis(keys));
  }
};

/// Such positions need no check.
template <class Positions, int Axis>
struct sorted_values_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    const auto ids = Positions{}(x);
    return primitive<form::gather, dtype_of<X>, shape_of<decltype(ids)>, axis_in<Axis, X>>(x, ids);
  }
};

template <class X, int Axis>
constexpr bool can_sort() {
  if constexpr (is_mistake<X>) return false;
  else return has_axes<shape_of<X>, Axis>();
}

template <class X, int Axis, i64 Count>
constexpr bool can_take() {
  if constexpr (!can_sort<X, Axis>()) {
    return false;
  } else {
    constexpr extent e = extents_in<X>.axis[axis_in<Axis, X>];
    constexpr bool fits = Count >= 0 && (!e.is_fixed() || Count <= e.size);
    static_assert(fits, "ingot::topk: K must lie between 0 and the extent of the axis");
    return fits;
  }
}

inline namespace INGOT_DETAIL_ABI {

template <bool Valid, i64 Count, int Axis, bool Descending, class X>
constexpr auto values_and_positions(const X& x) {
  using positions = sorted_positions_op<Count, Axis, Descending>;
  if constexpr (!Valid) return std::make_tuple(mistake{}, mistake{});
  else return std::make_tuple(lift<sorted_values_op<positions, Axis>>(x), lift<positions>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// A tuple of the elements in order along an axis, and of their int64 indices. Equal elements keep
/// their order, and NaN is the largest.
template <int Axis = -1, detail::sort_options Options = detail::sort_options{}, expression X>
constexpr auto sort(const X& x) {
  return detail::values_and_positions<detail::can_sort<X, Axis>(), detail::every_index, Axis,
                                      Options.descending>(x);
}

/// The first `K` values and indices of a `sort`, by default of a descending one.
template <std::int64_t K, int Axis = -1, detail::topk_options Options = detail::topk_options{},
          expression X>
constexpr auto topk(const X& x) {
  return detail::values_and_positions<detail::can_take<X, Axis, K>(), K, Axis, Options.largest>(x);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
