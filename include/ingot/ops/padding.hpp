// Padding that is made of the elements of the axis itself.
#pragma once

#include <ingot/ops/join.hpp>

namespace ingot {
namespace detail {

enum class padding_mode : std::uint8_t { reflect, replicate, circular };

template <padding_mode>
struct padding_tag {};

template <int Axis, i64 Before, i64 After, padding_mode Mode>
struct pad_from_edges_op {
  static constexpr i64 widest = greater(greater(Before, After), 0);
  /// The shortest axis that has the elements to copy. A reflection leaves out the end itself.
  static constexpr i64 least = Mode == padding_mode::reflect     ? widest + 1
                               : Mode == padding_mode::replicate ? 1
                                                                 : widest;

  /// `Length` elements from `Start`, which counts from the end if it is negative. Unlike a slice's,
  /// their extent is fixed on a run-time dim too.
  template <i64 Start, i64 Length, class X>
  static constexpr auto edge(const X& x) {
    constexpr int axis = axis_in<Axis, X>;
    return primitive<form::edge, dtype_of<X>, shape_from<with_axis(extents_in<X>, axis, Length)>,
                     axis, Start, least>(x);
  }

  template <class X>
  static constexpr auto with_front(const X& x) {
    constexpr concat_op<Axis> join{};
    if constexpr (Before <= 0) return x;
    else if constexpr (Mode == padding_mode::reflect)
      return join(flip_op<Axis>{}(edge<1, Before>(x)), x);
    else if constexpr (Mode == padding_mode::replicate)
      return join(repeat_axis<axis_in<Axis, X>, Before>(edge<0, 1>(x)), x);
    else return join(edge<-Before, Before>(x), x);
  }

  template <class X>
  static constexpr auto with_back(const auto& start, const X& x) {
    constexpr concat_op<Axis> join{};
    if constexpr (After <= 0) return start;
    else if constexpr (Mode == padding_mode::reflect)
      return join(start, flip_op<Axis>{}(edge<-After - 1, After>(x)));
    else if constexpr (Mode == padding_mode::replicate)
      return join(start, repeat_axis<axis_in<Axis, X>, After>(edge<-1, 1>(x)));
    else return join(start, edge<0, After>(x));
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, Axis>()) {
      return mistake{};
    } else if constexpr (Before < 0 || After < 0) {
      // As in PyTorch, only circular padding leaves out what the other side crops.
      using crop = pad_op<Axis, lesser(Before, 0), lesser(After, 0)>;
      using grow = pad_from_edges_op<Axis, greater(Before, 0), greater(After, 0), Mode>;
      if constexpr (Mode == padding_mode::circular) return lift<grow>(lift<crop>(x));
      else return lift<crop>(lift<grow>(x));
    } else {
      constexpr extent e = extents_in<X>.axis[axis_in<Axis, X>];
      constexpr bool enough = e.size >= least || (!e.is_fixed() && e.size == 0);
      static_assert(enough,
                    "ingot::pad: the axis is too short: reflect needs one element more than it "
                    "adds to a side, circular as many, and replicate one");
      if constexpr (!enough) return mistake{};
      else return with_back(with_front(x), x);
    }
  }
};

}  // namespace detail

/// As the last argument of `pad`, mirrors the axis about its ends: 3 2 | 1 2 3 4 | 3 2.
inline constexpr detail::padding_tag<detail::padding_mode::reflect> reflect{};
/// As the last argument of `pad`, repeats the ends: 1 1 | 1 2 3 4 | 4 4.
inline constexpr detail::padding_tag<detail::padding_mode::replicate> replicate{};
/// As the last argument of `pad`, wraps around: 3 4 | 1 2 3 4 | 1 2.
inline constexpr detail::padding_tag<detail::padding_mode::circular> circular{};

inline namespace INGOT_DETAIL_ABI {

/// Lengthens an axis with its own elements: by `reflect`, `replicate` or `circular`. A negative
/// amount removes elements.
template <int Axis, std::int64_t Before, std::int64_t After, expression X,
          detail::padding_mode Mode>
constexpr auto pad(X&& x, detail::padding_tag<Mode>) {
  return detail::lift<detail::pad_from_edges_op<Axis, Before, After, Mode>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
