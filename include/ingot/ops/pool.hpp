// The ops that shrink or enlarge the last two axes of an image, or the last of a signal.
#pragma once

#include <ingot/ops/window.hpp>

namespace ingot {
namespace detail {

struct max_pool1d_options {
  i64 kernel = 0;
  i64 stride = kernel;
  pair_option padding = 0;
  i64 dilation = 1;
  bool ceil_mode = false;
};

struct avg_pool1d_options {
  i64 kernel = 0;
  i64 stride = kernel;
  pair_option padding = 0;
  bool ceil_mode = false, count_include_pad = true;
};

struct max_pool2d_options {
  pair_option kernel = 0;
  pair_option stride = kernel;
  padding_option padding = 0;
  pair_option dilation = 1;
  bool ceil_mode = false;
};

struct avg_pool2d_options {
  pair_option kernel = 0;
  pair_option stride = kernel;
  padding_option padding = 0;
  bool ceil_mode = false, count_include_pad = true;
};

template <pair_option Kernel, sliding_2d How>
struct pooling {
  /// Whether some window reaches past the data.
  static constexpr bool is_padded =
      How.height.overhangs ||
      How.height.before + How.height.after + How.width.before + How.width.after > 0;

  /// The axes that hold the taps of `windows(x)`.
  template <class X>
  static constexpr i64 taps = 0b101 << (rank_of<X> - 1);

  static constexpr bool pads_less_than(sliding how, i64 size) {
    return greater(how.before, how.after) <= (size - 1) * how.dilation;
  }

  template <class Input>
  static constexpr bool fits() {
    constexpr bool rank = Input::rank == 3 || Input::rank == 4;
    constexpr bool valid = Kernel.least() > 0 && How.is_valid() &&
                           pads_less_than(How.height, Kernel.first) &&
                           pads_less_than(How.width, Kernel.second);
    constexpr bool room =
        !rank || !valid ||
        (holds_window(extents_of<Input>.axis[Input::rank - 2], Kernel.first, How.height) &&
         holds_window(extents_of<Input>.axis[Input::rank - 1], Kernel.second, How.width));
    static_assert(rank,
                  "ingot: a pool takes [batch, channels, height, width], or that without a batch");
    static_assert(valid,
                  "ingot: a pool's kernel, stride and dilation must be positive, and its padding "
                  "must lie between 0 and the size of the kernel less 1");
    static_assert(room, "ingot: the kernel is larger than the padded input");
    return rank && valid && room;
  }

  /// [..., row, tap down, column, tap across].
  template <class X>
  static constexpr auto windows(const X& x) {
    return windows_along<rank_of<X> - 2, How.height, Kernel.first>(
        windows_along<rank_of<X> - 1, How.width, Kernel.second>(x));
  }
};

template <max_pool2d_options Options>
struct max_pool2d_op {
  using pool = pooling<Options.kernel, sliding_2d{Options.stride, Options.dilation, Options.padding,
                                                  Options.ceil_mode}>;

  /// As in PyTorch, one tap gets all of the gradient: the first maximum, or the last NaN.
  template <i64 Taps, class W>
  static constexpr auto chosen_tap(const W& windows, const auto& is_best) {
    const auto serial = positions_along<rank_of<W> - 3>(windows) * Options.kernel.second +
                        positions_along<rank_of<W> - 1>(windows);
    const auto order =
        where(isnan(windows), -1 - serial, where(is_best, serial, std::numeric_limits<int>::max()));
    // Only this small value has to be kept for the backward pass.
    const auto first = reduce_axes<op::reduce_min, Taps>(order);
    return reduce_axes<op::reduce_sum, Taps>(
        where(serial == maximum(first, -1 - first), windows, 0));
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!pool::template fits<shape_of<X>>()) {
      return mistake{};
    } else {
      using T = dtype_of<X>;
      constexpr i64 taps = pool::template taps<X>;
      const auto windows = pool::windows(x);
      const auto inside = pool::windows(expand_as<bool>(count_along<0>(x), x));
      const auto candidates = [&] {
        if constexpr (!pool::is_padded) return windows;
        else if constexpr (is_float(dtype_v<T>)) return where(inside, windows, -infinity<X>);
        else return where(inside, windows, std::numeric_limits<T>::lowest());
      }();
      const auto best = reduce_axes<op::reduce_max, taps>(candidates);
      if constexpr (!is_float(dtype_v<T>)) return drop_axes<taps>(best);
      else
        return drop_axes<taps>(graft(best, chosen_tap<taps>(windows, (windows == best) & inside)));
    }
  }
};

template <avg_pool2d_options Options>
struct avg_pool2d_op {
  static constexpr sliding_2d how{Options.stride, 1, Options.padding, Options.ceil_mode};
  using pool = pooling<Options.kernel, how>;

  /// The taps that count, for each window along an axis.
  template <int Axis, sliding How, i64 Taps>
  static constexpr auto counted(const auto& x, const auto& sums) {
    constexpr i64 first = Options.count_include_pad ? -How.before : 0,
                  beyond = Options.count_include_pad ? How.after : 0;
    const auto positions = positions_along<Axis>(sums);
    using T = dtype_of<decltype(positions)>;
    const auto start = positions * How.stride - How.before;
    return minimum(start + Taps, cast<T>(count_along<i64{1} << Axis>(x) + beyond)) -
           maximum(start, static_cast<T>(first));
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool real = is_float(element_type_of<X>);
    static_assert(real, "ingot: an average pool's elements must be floating-point; cast first");
    if constexpr (!real || !pool::template fits<shape_of<X>>()) {
      return mistake{};
    } else {
      constexpr i64 taps = pool::template taps<X>, rows = Options.kernel.first,
                    columns = Options.kernel.second;
      constexpr double weight = weight_for(rows * columns);
      const auto sums = drop_axes<taps>(
          reduce_axes<op::reduce_sum, taps>(pool::windows(in_full_precision(x) * weight)));
      if constexpr (!pool::is_padded || (Options.count_include_pad && !Options.ceil_mode))
        return cast<dtype_of<X>>(sums / (rows * columns * weight));
      else
        return cast<dtype_of<X>>(sums /
                                 (counted<rank_of<X> - 2, how.height, rows>(x, sums) *
                                  counted<rank_of<X> - 1, how.width, columns>(x, sums) * weight));
    }
  }
};

/// A pool along one axis, as that of an image with one row.
template <class Pool>
struct row_pool_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool rank = rank_of<X> == 2 || rank_of<X> == 3;
    static_assert(rank,
                  "ingot: a 1-D pool takes [batch, channels, length], or that without a batch");
    if constexpr (!rank) return mistake{};
    else return squeeze<-2>(lift<Pool>(unsqueeze<-2>(x)));
  }
};

constexpr max_pool2d_options on_one_row(max_pool1d_options o) {
  return {{1, o.kernel}, {1, o.stride}, {0, o.padding}, {1, o.dilation}, o.ceil_mode};
}
constexpr avg_pool2d_options on_one_row(avg_pool1d_options o) {
  return {{1, o.kernel}, {1, o.stride}, {0, o.padding}, o.ceil_mode, o.count_include_pad};
}

template <i64 Down, i64 Across>
struct upsample_op {
  template <int Axis, i64 Times>
  static constexpr auto stretch(const auto& x) {
    if constexpr (Times == 1) return x;
    else return flatten<Axis, Axis + 1>(repeat_axis<Axis + 1, Times>(unsqueeze<Axis + 1>(x)));
  }

  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool valid = Down > 0 && Across > 0 && (rank_of<X> == 3 || rank_of<X> == 4);
    static_assert(valid,
                  "ingot::upsample_nearest2d: the scale must be positive, and the rank 3 or 4");
    if constexpr (!valid) return mistake{};
    else return stretch<rank_of<X> - 1, Across>(stretch<rank_of<X> - 2, Down>(x));
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The maximum of each window; padding never wins. The stride is the kernel unless it is given.
template <detail::max_pool2d_options Options, expression X>
constexpr auto max_pool2d(X&& x) {
  return detail::lift<detail::max_pool2d_op<Options>>(std::forward<X>(x));
}

/// The mean of each window. The stride is the kernel unless it is given.
template <detail::avg_pool2d_options Options, expression X>
constexpr auto avg_pool2d(X&& x) {
  return detail::lift<detail::avg_pool2d_op<Options>>(std::forward<X>(x));
}

/// As `max_pool2d`, along the last axis of [batch, channels, length].
template <detail::max_pool1d_options Options, expression X>
constexpr auto max_pool1d(X&& x) {
  using pool = detail::max_pool2d_op<detail::on_one_row(Options)>;
  return detail::lift<detail::row_pool_op<pool>>(std::forward<X>(x));
}

/// As `avg_pool2d`, along the last axis of [batch, channels, length].
template <detail::avg_pool1d_options Options, expression X>
constexpr auto avg_pool1d(X&& x) {
  using pool = detail::avg_pool2d_op<detail::on_one_row(Options)>;
  return detail::lift<detail::row_pool_op<pool>>(std::forward<X>(x));
}

/// Repeats each row and each column.
template <std::int64_t Down, std::int64_t Across = Down, expression X>
constexpr auto upsample_nearest2d(X&& x) {
  return detail::lift<detail::upsample_op<Down, Across>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
