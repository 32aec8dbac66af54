// `x[i]`: one position of axis 0, chosen by a number or by data.
#pragma once

#include <ingot/ops/index.hpp>

namespace ingot::detail {

[[noreturn]] inline void the_index_is_out_of_range_for_axis_0() {
  fail("ingot: in x[i], the index is out of range for axis 0");
}

struct subscript_op {
  template <class X, class Index>
  constexpr auto operator()(const X& x, const Index& i) const {
    constexpr bool lone_integer = rank_of<Index> == 0 && category(element_type_of<Index>) == 1;
    static_assert(rank_of<X> > 0, "ingot: x[i] needs an axis, and this tensor has rank 0");
    static_assert(rank_of<X> == 0 || lone_integer,
                  "ingot: in x[i], the index must be an integer, or have rank 0 and an integer "
                  "element; for several, write index_select<0>(x, ids)");
    if constexpr (rank_of<X> == 0 || !lone_integer) {
      return mistake{};
    } else {
      using one_wide = shape_from<with_axis(extents_in<X>, 0, 1)>;
      if (i.trace_.node->what->kind != origin::number)
        return squeeze_op<0>{}(by_data<one_wide>(x, i));

      constexpr extent e = extents_in<X>.axis[0];
      if (const i64 at = i.trace_.node->value; e.is_fixed() && (at < -e.size || at >= e.size))
        the_index_is_out_of_range_for_axis_0();
      return squeeze_op<0>{}(primitive<form::select, dtype_of<X>, one_wide, 0>(x, i));
    }
  }

  template <class Result, class X>
  static constexpr auto by_data(const X& x, const auto& i) {
    const auto line = primitive<form::expand, i64, shape<1>>(i);
    return primitive<form::gather, dtype_of<X>, Result, 0>(
        x, primitive<form::consecutive, i64, Result, 0, 0, true>(i, x, line));
  }
};

inline namespace INGOT_DETAIL_ABI {

template <class Index>
struct subscript {
  static constexpr auto of(const auto& x, const Index& i) { return lift<subscript_op>(x, i); }
};

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
