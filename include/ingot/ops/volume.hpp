// Convolutions and pools of volumes, made of those of images, since their own windows would take
// more axes than a tensor has.
#pragma once

#include <ingot/ops/convolve.hpp>
#include <ingot/ops/pool.hpp>

namespace ingot {
namespace detail {

/// An option that is written as `2` or as `{1, 2, 2}`.
struct triple_option {
  i64 depth;
  pair_option plane;

  constexpr triple_option(i64 all) : depth(all), plane(all) {}
  constexpr triple_option(i64 deep, i64 down, i64 across) : depth(deep), plane(down, across) {}
};

/// `1`, `{0, 1, 1}`, or `{{front, back}, {top, bottom}, {left, right}}`.
struct volume_padding_option {
  pair_option depth;
  padding_option plane;

  constexpr volume_padding_option(i64 all) : depth(all), plane(all) {}
  constexpr volume_padding_option(pair_option deep, pair_option down, pair_option across)
      : depth(deep), plane(down, across) {}
};

struct conv3d_options {
  triple_option stride = 1;
  volume_padding_option padding = 0;
  triple_option dilation = 1;
  i64 groups = 1;
};

struct max_pool3d_options {
  triple_option kernel = 0;
  triple_option stride = kernel;
  volume_padding_option padding = 0;
  triple_option dilation = 1;
  bool ceil_mode = false;
};

struct avg_pool3d_options {
  triple_option kernel = 0;
  triple_option stride = kernel;
  volume_padding_option padding = 0;
  bool ceil_mode = false, count_include_pad = true;
};

/// Undoes `flatten<0, 1>`: the first two sizes are those of `outer`. The sums are never computed.
template <class X, class Outer>
constexpr auto split_first_axis(const X& x, const Outer& outer) {
  constexpr i64 inner = (i64{1} << rank_of<Outer>)-4;
  return reshape_as(x,
                    reduce_axes<op::reduce_sum, inner>(outer) == reduce_axes<op::reduce_sum, 1>(x));
}

/// Each window along the depth becomes an image, whose channels include the window's taps.
template <conv3d_options Options, class Result>
struct conv3d_op {
  static constexpr sliding deep{Options.stride.depth, Options.dilation.depth,
                                Options.padding.depth.first, Options.padding.depth.second, false};
  static constexpr conv2d_options plane{Options.stride.plane, Options.padding.plane,
                                        Options.dilation.plane, Options.groups};

  template <class X, class W>
  static constexpr bool fits() {
    constexpr bool ranks = (rank_of<X> == 4 || rank_of<X> == 5) && rank_of<W> == 5;
    constexpr bool valid =
        !ranks || (deep.stride > 0 && deep.dilation > 0 && Options.padding.depth.least() >= 0 &&
                   holds_window(extents_in<X>.axis[rank_of<X> - 3], extents_in<W>.axis[2], deep));
    static_assert(ranks,
                  "ingot::conv3d: the weight must have rank 5, and so must the input, or rank 4 "
                  "without a batch");
    static_assert(valid,
                  "ingot::conv3d: along the depth, the stride and the dilation must be positive, "
                  "the padding not negative, and the kernel no larger than the padded input");
    return ranks && valid;
  }

  template <class X, class W>
  constexpr auto operator()(const X& x, const W& weight, const auto&... bias) const {
    if constexpr (!fits<X, W>()) {
      return mistake{};
    } else if constexpr (rank_of<X> == 4) {
      return squeeze<0>((*this)(unsqueeze<0>(x), weight, bias...));
    } else {
      const auto stacks = flatten<2, 3>(transpose<1, 2>(windows_along<2, deep, 2>(x, weight)));
      // A microkernel could not find its way through channels that are merged with taps.
      const auto images =
          conv2d<plane, Result>(contiguous(flatten<0, 1>(stacks)), flatten<1, 2>(weight), bias...);
      if constexpr (is_mistake<decltype(images)>) return mistake{};
      else return transpose<1, 2>(split_first_axis(images, stacks));
    }
  }
};

/// Pools each plane, and then along the depth. In that order the first maximum of a window, which
/// gets its gradient, is the one that PyTorch finds.
template <class Plane, class Depth>
struct volume_pool_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool rank = rank_of<X> == 4 || rank_of<X> == 5;
    static_assert(rank,
                  "ingot: a 3-D pool takes [batch, channels, depth, height, width], or that "
                  "without a batch");
    if constexpr (!rank) {
      return mistake{};
    } else if constexpr (rank_of<X> == 4) {
      const auto planes = lift<Plane>(in_full_precision(x));
      return cast<dtype_of<X>>(transpose<1, 2>(lift<Depth>(transpose<1, 2>(planes))));
    } else {
      const auto pooled = (*this)(flatten<0, 1>(x));
      if constexpr (is_mistake<decltype(pooled)>) return mistake{};
      else return split_first_axis(pooled, x);
    }
  }
};

constexpr max_pool2d_options in_plane(max_pool3d_options o) {
  return {o.kernel.plane, o.stride.plane, o.padding.plane, o.dilation.plane, o.ceil_mode};
}
constexpr avg_pool2d_options in_plane(avg_pool3d_options o) {
  return {o.kernel.plane, o.stride.plane, o.padding.plane, o.ceil_mode, o.count_include_pad};
}
constexpr max_pool2d_options in_depth(max_pool3d_options o) {
  return {{o.kernel.depth, 1},
          {o.stride.depth, 1},
          {o.padding.depth, 0},
          {o.dilation.depth, 1},
          o.ceil_mode};
}
constexpr avg_pool2d_options in_depth(avg_pool3d_options o) {
  return {{o.kernel.depth, 1},
          {o.stride.depth, 1},
          {o.padding.depth, 0},
          o.ceil_mode,
          o.count_include_pad};
}

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// `x` is [batch, in, depth, height, width], or has no batch; the weight is [out, in / groups,
/// planes, rows, columns].
template <detail::conv3d_options Options = detail::conv3d_options{},
          detail::product_result Result = detail::promoted_result, expression X, expression Weight,
          expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto conv3d(X&& x, Weight&& weight, Bias&&... bias) {
  return detail::lift<detail::conv3d_op<Options, Result>>(
      std::forward<X>(x), std::forward<Weight>(weight), std::forward<Bias>(bias)...);
}

/// With the type of the result, and no options before it.
template <detail::element Result, expression... Operand>
constexpr auto conv3d(Operand&&... operand) {
  return conv3d<detail::conv3d_options{}, Result>(std::forward<Operand>(operand)...);
}

/// As `max_pool2d`, along the last three axes of [batch, channels, depth, height, width].
template <detail::max_pool3d_options Options, expression X>
constexpr auto max_pool3d(X&& x) {
  using plane = detail::max_pool2d_op<detail::in_plane(Options)>;
  using depth = detail::max_pool2d_op<detail::in_depth(Options)>;
  return detail::lift<detail::volume_pool_op<plane, depth>>(std::forward<X>(x));
}

/// As `avg_pool2d`, along the last three axes of [batch, channels, depth, height, width].
template <detail::avg_pool3d_options Options, expression X>
constexpr auto avg_pool3d(X&& x) {
  using plane = detail::avg_pool2d_op<detail::in_plane(Options)>;
  using depth = detail::avg_pool2d_op<detail::in_depth(Options)>;
  return detail::lift<detail::volume_pool_op<plane, depth>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
