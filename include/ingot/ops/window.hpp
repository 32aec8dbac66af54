// What convolutions and pools share: their options, and sliding a window along an axis.
#pragma once

#include <ingot/ops/contract.hpp>
#include <ingot/ops/slice.hpp>

namespace ingot::detail {

/// An option that is written as `2` or as `{2, 1}`.
struct pair_option {
  i64 first, second;

  constexpr pair_option(i64 both) : first(both), second(both) {}
  constexpr pair_option(i64 one, i64 other) : first(one), second(other) {}
  constexpr i64 least() const { return lesser(first, second); }
};

/// `1`, `{1, 0}` for height and width, or `{{top, bottom}, {left, right}}`.
struct padding_option {
  pair_option height, width;

  constexpr padding_option(i64 all) : height(all), width(all) {}
  constexpr padding_option(pair_option down, pair_option across) : height(down), width(across) {}
};

struct sliding_2d {
  sliding height, width;

  constexpr sliding_2d(pair_option stride, pair_option dilation, padding_option padding,
                       bool overhangs = false)
      : height{stride.first, dilation.first, padding.height.first, padding.height.second,
               overhangs},
        width{stride.second, dilation.second, padding.width.first, padding.width.second,
              overhangs} {}

  constexpr bool is_valid() const {
    return lesser(lesser(height.stride, width.stride), lesser(height.dilation, width.dilation)) >
               0 &&
           lesser(lesser(height.before, height.after), lesser(width.before, width.after)) >= 0;
  }
};

/// Whether a window fits, as far as the types can tell.
constexpr bool holds_window(const extent& e, const extent& taps, sliding how) {
  size_table s;
  return !e.is_fixed() || !taps.is_fixed() ||
         (taps.size > 0 && how.padded(s, e.size) >= how.span(s, taps.size));
}

constexpr extents unfolded(const extents& from, int axis, const extent& taps, sliding how) {
  const extent& e = from.axis[axis];
  size_table fixed;
  // Where the size stays the same, so does the name of its dim.
  const bool same =
      taps.is_fixed() && how.stride == 1 && how.padded(fixed, 1) == how.span(fixed, taps.size);
  const extent count =
      same ? e
           : derived([=](size_table& s, i64 size, i64 k) { return how.windows(s, size, k); }, e,
                     taps);
  return spliced(from, axis, axis + 1, {2, {count, taps}});
}

/// Replaces an axis by its windows and their taps, with zeros for padding. With a `kernel`, `Taps`
/// is the axis of it that has their number.
template <int Axis, sliding How, i64 Taps, class X, class... Kernel>
constexpr auto windows_along(const X& x, const Kernel&... kernel) {
  constexpr extent listed[] = {extents_in<Kernel>.axis[Taps]..., Taps};
  return primitive<form::unfold, dtype_of<X>,
                   shape_from<unfolded(extents_in<X>, Axis, listed[0], How)>, Axis, How.stride,
                   How.dilation, How.before, How.after, How.overhangs, Taps>(x, kernel...);
}

/// The windows of a batch of images: [batch, channel, row, tap down, column, tap across]. All the
/// padding comes first, so that the scheduler can give it a buffer.
template <sliding_2d How, class X, class Kernel>
constexpr auto image_windows(const X& x, const Kernel& kernel) {
  constexpr sliding down = How.height;
  constexpr extents tall = unfolded(extents_in<X>, 3, extents_in<Kernel>.axis[3], How.width);
  const auto across = [&] {
    if constexpr (down.before + down.after == 0) return windows_along<3, How.width, 3>(x, kernel);
    else return windows_along<3, How.width, 3>(pad_op<2, down.before, down.after>{}(x), kernel);
  }();
  return primitive<form::unfold, dtype_of<X>,
                   shape_from<unfolded(tall, 2, extents_in<Kernel>.axis[2], down)>, 2, down.stride,
                   down.dilation, 0, 0, false, 2>(across, kernel);
}

}  // namespace ingot::detail
