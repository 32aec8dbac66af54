// The ops that bring an image to another size, whatever the ratio of the two.
#pragma once

#include <ingot/ops/pool.hpp>

namespace ingot {
namespace detail {

/// `32`, `{24, 32}` or two named dims.
struct size_option {
  extent height, width;

  constexpr size_option(i64 both) : height(both), width(both) {}
  constexpr size_option(const extent& down, const extent& across) : height(down), width(across) {}
  constexpr bool is_given() const { return !height.is(0) || !width.is(0); }
  constexpr bool is_valid() const {
    return (!height.is_fixed() || height.size > 0) && (!width.is_fixed() || width.size > 0);
  }
};

/// `2` or `{2, 1}`. A fraction is remembered, so that it is refused and not truncated.
struct scale_option {
  i64 down, across;
  bool is_whole;

  constexpr scale_option(double both) : scale_option(both, both) {}
  constexpr scale_option(double one, double other)
      : down(static_cast<i64>(one)),
        across(static_cast<i64>(other)),
        is_whole(static_cast<double>(down) == one && static_cast<double>(across) == other) {}
  constexpr bool is_given() const { return down != 0 || across != 0 || !is_whole; }
  constexpr bool is_valid() const { return down > 0 && across > 0 && is_whole; }
};

struct mode_option {
  bool is_nearest, is_bilinear;

  constexpr mode_option(const char* name)
      : is_nearest(same_name(name, "nearest")), is_bilinear(same_name(name, "bilinear")) {}
};

struct interpolate_options {
  size_option size = 0;
  scale_option scale_factor = 0;
  mode_option mode = "nearest";
  bool align_corners = false;
};

/// Values of rank 1, shaped to broadcast along an axis of `X`.
template <int Axis, class X>
constexpr auto on_axis(const auto& values) {
  return regroup<1, 1, spliced(only_axis(extents_in<X>, -1), 0, Axis + 1, {})>(values);
}

/// `index_select` for positions that lie within the axis unless it is empty, which is an error.
template <int Axis, class X>
constexpr auto slices_at(const X& x, const auto& positions) {
  using one_wide = shape_from<with_axis(extents_in<X>, Axis, 1)>;
  const auto first = primitive<form::select, dtype_of<X>, one_wide, Axis, 0>(x);
  const auto column = on_axis<Axis, X>(positions);
  const auto spread = expand_as<i64>(column, column == first);
  return primitive<form::gather, dtype_of<X>, shape_of<decltype(spread)>, Axis>(x, spread);
}

/// The same images, with the height and width of `like`.
template <mode_option Mode, bool AlignCorners>
struct resampling {
  /// PyTorch finds the nearest pixel in `float`, whatever the elements are.
  template <int Axis>
  static constexpr auto nearest(const auto& x, const auto& to) {
    const auto size = count_along<i64{1} << Axis>(x);
    const auto source = cast<float>(to) * (size / count_along<1>(to));
    return slices_at<Axis>(x, minimum(cast<i64>(source), size - 1));
  }

  template <int Axis, class X>
  static constexpr auto linear(const X& x, const auto& to) {
    using T = dtype_of<X>;
    const auto size = count_along<i64{1} << Axis>(x), wanted = count_along<1>(to);
    const auto source = [&] {
      if constexpr (AlignCorners) return cast<T>(to) * ((size - 1) / maximum(wanted - 1, 1));
      else return relu((cast<T>(to) + 0.5) * (size / wanted) - 0.5);
    }();
    const auto low = minimum(cast<i64>(source), size - 1);
    const auto high = minimum(low + (size != wanted), size - 1);
    const auto share = on_axis<Axis, X>(source - cast<T>(low));
    return slices_at<Axis>(x, low) * (1 - share) + slices_at<Axis>(x, high) * share;
  }

  /// `to` counts the positions that the axis is to have. `Times` is the ratio, if that is known.
  template <int Axis, i64 Times, class X, class To>
  static constexpr auto along(const X& x, const To& to) {
    constexpr extent from = extents_in<X>.axis[Axis], wanted = extents_in<To>.axis[0];
    constexpr bool whole = from.is_fixed() && wanted.is_fixed() && wanted.size % from.size == 0;
    constexpr i64 times = whole ? wanted.size / from.size : Times;
    if constexpr (times == 1 || (times > 1 && Mode.is_nearest))
      return upsample_op<times, times>::template stretch<Axis, times>(x);
    else if constexpr (Mode.is_nearest) return nearest<Axis>(x, to);
    else return linear<Axis>(x, to);
  }

  /// The width comes first: that step takes single elements, and the second one whole rows.
  template <i64 Down = 0, i64 Across = 0, class X>
  static constexpr auto resized(const X& x, const auto& like) {
    const auto both = [&](const auto& image) {
      return along<2, Down>(along<3, Across>(image, arange_like<-1>(like)), arange_like<-2>(like));
    };
    if constexpr (Mode.is_nearest) return both(x);
    else return cast<dtype_of<X>>(both(in_full_precision(x)));
  }
};

constexpr bool has_pixels(const extents& image) {
  return image.rank >= 2 && !any_empty(image, i64{3} << (image.rank - 2));
}

template <interpolate_options Options>
struct interpolate_op {
  static constexpr size_option size = Options.size;
  static constexpr scale_option scale = Options.scale_factor;
  using method = resampling<Options.mode, Options.align_corners>;

  template <class X, class... Like>
  static constexpr bool fits() {
    constexpr bool image = rank_of<X> == 4 && has_pixels(extents_in<X>);
    constexpr bool one_size =
        int{size.is_given()} + int{scale.is_given()} + int{sizeof...(Like)} == 1 &&
        (size.is_valid() || scale.is_valid() || (has_pixels(extents_in<Like>) || ...));
    constexpr bool mode =
        Options.mode.is_bilinear || (Options.mode.is_nearest && !Options.align_corners);
    constexpr bool real = !Options.mode.is_bilinear || is_float(element_type_of<X>);
    static_assert(image,
                  "ingot::interpolate: the input must be [batch, channels, height, width], with "
                  "at least one pixel");
    static_assert(one_size,
                  "ingot::interpolate: give exactly one of a positive size, a whole scale factor, "
                  "and an image whose size to take");
    static_assert(mode,
                  "ingot::interpolate: the mode is nearest or bilinear, and only bilinear can "
                  "align corners");
    static_assert(real, "ingot::interpolate: bilinear needs floating-point elements; cast first");
    return image && one_size && mode && real;
  }

  template <class X, class... Like>
  constexpr auto operator()(const X& x, const Like&... like) const {
    if constexpr (!fits<X, Like...>()) return mistake{};
    else if constexpr (scale.is_given())
      return method::template resized<scale.down, scale.across>(
          x, upsample_op<scale.down, scale.across>{}(x));
    else if constexpr (size.is_given())
      return method::resized(x, full_op<i64, shape<size.height, size.width>>{}(count_along<0>(x)));
    else return method::resized(x, like...);
  }
};

template <i64 Height, i64 Width>
struct adaptive_avg_pool2d_op {
  /// Window i reaches from floor(i * size / Count) to ceil((i + 1) * size / Count). Each is read
  /// as far as the longest can be, under a mask.
  template <int Axis, i64 Count, class X>
  static constexpr auto uneven_windows(const X& x) {
    const auto size = count_along<i64{1} << Axis>(x);
    const auto window = unsqueeze<1>(arange_op<i64, shape<Count>>{}(size));
    const auto start = floor_div(window * size, Count);
    const auto stop = floor_div((window + 1) * size + (Count - 1), Count);
    const auto longest = slice<0, 0, open_end, Count>(pad<0, 0, Count - 1>(arange_like<Axis>(x)));
    const auto at = start + arange_like<0>(longest);

    constexpr extents windows = extents_in<decltype(at)>;
    constexpr extents after = spliced(only_axis(extents_in<X>, -1), 0, Axis + 1, {});
    constexpr i64 taps = i64{2} << Axis;
    const auto values = regroup<Axis, Axis + 1, windows, Axis + 1>(
        slices_at<Axis>(x, flatten(minimum(at, stop - 1))));
    const auto weight = weight_of_each<taps>(values);
    const auto sums = reduce_axes<op::reduce_sum, taps>(
        where(regroup<2, 2, after>(at < stop), values * weight, 0));
    return drop_axes<taps>(sums / (cast<dtype_of<X>>(regroup<2, 2, after>(stop - start)) * weight));
  }

  template <int Axis, i64 Count, class X>
  static constexpr auto along(const X& x) {
    if constexpr (extents_in<X>.axis[Axis].is(Count)) return x;
    else if constexpr (Count == 1) return averaging::over<i64{1} << Axis>(x);
    else return uneven_windows<Axis, Count>(x);
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool fits = (rank_of<X> == 3 || rank_of<X> == 4) && has_pixels(extents_in<X>) &&
                          Height > 0 && Width > 0 && is_float(element_type_of<X>);
    static_assert(fits,
                  "ingot::adaptive_avg_pool2d: it takes floating-point images of rank 3 or 4 that "
                  "have pixels, and a positive size");
    if constexpr (!fits) {
      return mistake{};
    } else {
      constexpr int down = rank_of<X> - 2, across = down + 1;
      constexpr extent rows = extents_in<X>.axis[down], columns = extents_in<X>.axis[across];
      if constexpr (Height == 1 && Width == 1) {
        return averaging::over<i64{3} << down>(x);
      } else if constexpr (rows.is_fixed() && rows.size % Height == 0 && columns.is_fixed() &&
                           columns.size % Width == 0) {
        constexpr avg_pool2d_options even{.kernel = {rows.size / Height, columns.size / Width}};
        return avg_pool2d_op<even>{}(x);
      } else {
        // The height comes first: that step takes whole rows, and leaves little for the second.
        return cast<dtype_of<X>>(along<across, Width>(along<down, Height>(in_full_precision(x))));
      }
    }
  }
};

template <i64 Factor>
struct pixel_shuffle_op {
  /// From [..., channel, down, across, row, column] to [..., channel, row, down, column, across].
  template <int... Leading>
  static constexpr auto interleaved(const auto& x, std::integer_sequence<int, Leading...>) {
    return permute<Leading..., -2, -4, -1, -3>(x);
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr int axis = rank_of<X> - 3;
    constexpr bool fits = axis >= 0 && rank_of<X> + 2 <= max_rank && Factor > 0 &&
                          splits_into(extents_in<X>.axis[axis], Factor * Factor);
    static_assert(fits,
                  "ingot::pixel_shuffle: the input must be [..., channels, height, width] of rank "
                  "3 to 6, with fixed channels that the square of the factor divides");
    if constexpr (!fits) {
      return mistake{};
    } else {
      constexpr extent channels = per_group(extents_in<X>.axis[axis], Factor * Factor);
      const auto split = regroup<axis, axis + 1, extents{3, {channels, Factor, Factor}}, axis>(x);
      return flatten<-2>(
          flatten<-4, -3>(interleaved(split, std::make_integer_sequence<int, axis + 1>{})));
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Resizes [batch, channels, height, width] to `.size`, by `.scale_factor`, or to the last two axes
/// of `like`.
template <detail::interpolate_options Options = detail::interpolate_options{}, expression X,
          expression... Like>
  requires(sizeof...(Like) <= 1)
constexpr auto interpolate(X&& x, Like&&... like) {
  return detail::lift<detail::interpolate_op<Options>>(std::forward<X>(x),
                                                       std::forward<Like>(like)...);
}

/// The means of `Height` by `Width` windows that cover the image.
template <std::int64_t Height, std::int64_t Width = Height, expression X>
constexpr auto adaptive_avg_pool2d(X&& x) {
  return detail::lift<detail::adaptive_avg_pool2d_op<Height, Width>>(std::forward<X>(x));
}

/// Makes a square of pixels out of each `Factor * Factor` channels.
template <std::int64_t Factor, expression X>
constexpr auto pixel_shuffle(X&& x) {
  return detail::lift<detail::pixel_shuffle_op<Factor>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
