// Convolutions: sums of products over sliding windows, which the scheduler recognises.
#pragma once

#include <ingot/ops/window.hpp>

namespace ingot {
namespace detail {

struct conv1d_options {
  i64 stride = 1;
  pair_option padding = 0;
  i64 dilation = 1, groups = 1;
};

struct conv2d_options {
  pair_option stride = 1;
  padding_option padding = 0;
  pair_option dilation = 1;
  i64 groups = 1;
};

struct conv_transpose1d_options {
  i64 stride = 1;
  pair_option padding = 0;
  i64 dilation = 1, groups = 1, output_padding = 0;
};

struct conv_transpose2d_options {
  pair_option stride = 1;
  padding_option padding = 0;
  pair_option dilation = 1;
  i64 groups = 1;
  pair_option output_padding = 0;
};

constexpr extent of_all_groups(const extent& e, i64 groups) {
  return groups == 1 ? e : product({2, {e, groups}}, 0, 2);
}

/// What the two kinds of convolution have in common. `Kind` works on a batch of images.
template <class Kind, class Result>
struct convolution_op {
  template <class X, class W, class... Bias>
  constexpr auto operator()(const X& x, const W& weight, const Bias&... bias) const {
    constexpr bool ranks = (rank_of<X> == 3 || rank_of<X> == 4) && rank_of<W> == 4;
    static_assert(ranks,
                  "ingot: a convolution's weight has two axes more than there are spatial ones, "
                  "and so has its input, or one more without a batch");
    static_assert(Kind::valid,
                  "ingot: a convolution's stride, dilation and groups must be positive, its "
                  "padding not negative, and its output padding less than its stride or dilation");
    if constexpr (!ranks || !Kind::valid) {
      return mistake{};
    } else if constexpr (rank_of<X> == 3) {
      return squeeze<0>((*this)(unsqueeze<0>(x), weight, bias...));
    } else if constexpr (!Kind::template fits<shape_of<X>, shape_of<W>>()) {
      return mistake{};
    } else {
      const auto sums = Kind::template convolve<Result>(x, weight);
      constexpr bool biased =
          (matches(extents_in<Bias>, {1, {extents_in<decltype(sums)>.axis[1]}}) && ...);
      static_assert(biased,
                    "ingot: a convolution's bias must have one element for each output channel");
      using T = element_t<named_or<Result>(common_dtype<X, W, Bias...>())>;
      if constexpr (!biased) return mistake{};
      else return cast<T>((sums + ... + regroup<1, 1, extents{2, {1, 1}}>(bias)));
    }
  }
};

template <conv2d_options Options>
struct direct_convolution {
  static constexpr sliding_2d how{Options.stride, Options.dilation, Options.padding};
  static constexpr i64 groups = Options.groups;
  static constexpr bool valid = how.is_valid() && groups > 0;

  template <class Input, class Weight>
  static constexpr bool fits() {
    constexpr const extents &x = extents_of<Input>, &w = extents_of<Weight>;
    constexpr bool channels = splits_into(x.axis[1], groups) && splits_into(w.axis[0], groups) &&
                              matches(per_group(x.axis[1], groups), w.axis[1]);
    constexpr bool room = holds_window(x.axis[2], w.axis[2], how.height) &&
                          holds_window(x.axis[3], w.axis[3], how.width);
    static_assert(channels,
                  "ingot: a convolution's weight must be [out, in / groups, ...], with in the "
                  "channels of the input, and groups dividing both in and out");
    static_assert(!channels || room, "ingot: the kernel is empty, or larger than the padded input");
    return channels && room;
  }

  template <class Result, class X, class W>
  static constexpr auto convolve(const X& x, const W& weight) {
    constexpr extent in = extents_in<X>.axis[1], out = extents_in<W>.axis[0];
    const auto windows = image_windows<how>(x, weight);
    // Both are [batch, group, out, in, tap down, tap across, row, column].
    const auto inputs = regroup<1, 2, extents{3, {groups, 1, per_group(in, groups)}}, 3>(
        permute<0, 1, 3, 5, 2, 4>(windows));
    const auto weights = regroup<0, 1, extents{2, {groups, per_group(out, groups)}}, 1>(
        regroup<4, 4, extents{2, {1, 1}}>(weight));
    return regroup<1, 6, extents{1, {out}}, 1>(sum_of_products<0b111000, Result>(inputs, weights));
  }
};

template <conv_transpose2d_options Options>
struct transposed_convolution {
  static constexpr sliding_2d how{Options.stride, Options.dilation, Options.padding};
  static constexpr i64 groups = Options.groups;
  static constexpr pair_option extra = Options.output_padding;
  static constexpr bool valid =
      how.is_valid() && groups > 0 &&
      extra.least() >= 0 && extra.first < greater(how.height.stride, how.height.dilation) &&
      extra.second < greater(how.width.stride, how.width.dilation);

  /// For axis 2 or 3. Output padding takes back some of the padding at the end.
  static constexpr sliding along(int axis) {
    sliding result = axis == 2 ? how.height : how.width;
    result.after -= axis == 2 ? extra.first : extra.second;
    return result;
  }

  static constexpr extent covered(const extent& e, const extent& taps, int axis) {
    return derived([=](size_table& s, i64 count,
                       i64 k) { return s.most(along(axis).covered(s, count, k), 0); },
                   e, taps);
  }

  template <class Input, class Weight>
  static constexpr bool fits() {
    constexpr const extents &x = extents_of<Input>, &w = extents_of<Weight>;
    constexpr bool channels = matches(x.axis[1], w.axis[0]) && splits_into(x.axis[1], groups);
    constexpr bool room =
        !covered(x.axis[2], w.axis[2], 2).is(0) && !covered(x.axis[3], w.axis[3], 3).is(0);
    static_assert(channels,
                  "ingot: a transposed convolution's weight must be [in, out / groups, ...], with "
                  "in the channels of the input, and groups dividing in");
    static_assert(!channels || room, "ingot: a transposed convolution's padding leaves no output");
    return channels && room;
  }

  /// `Axis` holds the positions of the image's axis `Of`, and the next one the taps.
  template <int Axis, int Of, class X>
  static constexpr auto spread(const X& x) {
    constexpr sliding s = along(Of);
    constexpr extent size = covered(extents_in<X>.axis[Axis], extents_in<X>.axis[Axis + 1], Of);
    return primitive<form::fold, dtype_of<X>,
                     shape_from<spliced(extents_in<X>, Axis, Axis + 2, {2, {size, 1}})>, Axis,
                     s.stride, s.dilation, s.before, s.after>(x);
  }

  template <class Result, class X, class W>
  static constexpr auto convolve(const X& x, const W& weight) {
    constexpr extent in = per_group(extents_in<X>.axis[1], groups),
                     out = of_all_groups(extents_in<W>.axis[1], groups);
    // Both are [batch, group, in, out, tap down, tap across, row, column].
    const auto inputs = regroup<1, 2, extents{5, {groups, in, 1, 1, 1}}, 2>(x);
    const auto weights =
        regroup<0, 1, extents{2, {groups, in}}, 1>(regroup<4, 4, extents{2, {1, 1}}>(weight));
    const auto taps = permute<0, 1, 4, 2, 5, 3>(
        regroup<1, 4, extents{1, {out}}, 1>(sum_of_products<0b100, Result>(inputs, weights)));
    return drop_axes<0b101000>(spread<2, 2>(spread<4, 3>(taps)));
  }
};

/// A convolution along one axis, as that of an image with one row.
template <class Kind, class Result>
struct row_convolution_op {
  template <class X>
  static constexpr auto as_row(const X& x) {
    return unsqueeze<(rank_of<X> > 0 ? -2 : 0)>(x);
  }

  constexpr auto operator()(const auto& x, const auto& weight, const auto&... bias) const {
    return squeeze<-2>(lift<convolution_op<Kind, Result>>(as_row(x), as_row(weight), bias...));
  }
};

constexpr conv2d_options on_one_row(conv1d_options o) {
  return {{1, o.stride}, {0, o.padding}, {1, o.dilation}, o.groups};
}
constexpr conv_transpose2d_options on_one_row(conv_transpose1d_options o) {
  return {{1, o.stride}, {0, o.padding}, {1, o.dilation}, o.groups, {0, o.output_padding}};
}

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// `x` is [batch, in, length], or has no batch; the weight is [out, in / groups, taps].
template <detail::conv1d_options Options = detail::conv1d_options{},
          detail::product_result Result = detail::promoted_result, expression X, expression Weight,
          expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto conv1d(X&& x, Weight&& weight, Bias&&... bias) {
  using kind = detail::direct_convolution<detail::on_one_row(Options)>;
  return detail::lift<detail::row_convolution_op<kind, Result>>(
      std::forward<X>(x), std::forward<Weight>(weight), std::forward<Bias>(bias)...);
}

/// `x` is [batch, in, height, width], or has no batch; the weight is [out, in / groups, rows,
/// columns].
template <detail::conv2d_options Options = detail::conv2d_options{},
          detail::product_result Result = detail::promoted_result, expression X, expression Weight,
          expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto conv2d(X&& x, Weight&& weight, Bias&&... bias) {
  return detail::lift<detail::convolution_op<detail::direct_convolution<Options>, Result>>(
      std::forward<X>(x), std::forward<Weight>(weight), std::forward<Bias>(bias)...);
}

/// The transpose of `conv1d`; the weight is [in, out / groups, taps].
template <detail::conv_transpose1d_options Options = detail::conv_transpose1d_options{},
          detail::product_result Result = detail::promoted_result, expression X, expression Weight,
          expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto conv_transpose1d(X&& x, Weight&& weight, Bias&&... bias) {
  using kind = detail::transposed_convolution<detail::on_one_row(Options)>;
  return detail::lift<detail::row_convolution_op<kind, Result>>(
      std::forward<X>(x), std::forward<Weight>(weight), std::forward<Bias>(bias)...);
}

/// The transpose of `conv2d`; the weight is [in, out / groups, rows, columns].
template <detail::conv_transpose2d_options Options = detail::conv_transpose2d_options{},
          detail::product_result Result = detail::promoted_result, expression X, expression Weight,
          expression... Bias>
  requires(sizeof...(Bias) <= 1)
constexpr auto conv_transpose2d(X&& x, Weight&& weight, Bias&&... bias) {
  return detail::lift<detail::convolution_op<detail::transposed_convolution<Options>, Result>>(
      std::forward<X>(x), std::forward<Weight>(weight), std::forward<Bias>(bias)...);
}

// With the type of the result, and no options before it.

template <detail::element Result, expression... Operand>
constexpr auto conv1d(Operand&&... operand) {
  return conv1d<detail::conv1d_options{}, Result>(std::forward<Operand>(operand)...);
}

template <detail::element Result, expression... Operand>
constexpr auto conv2d(Operand&&... operand) {
  return conv2d<detail::conv2d_options{}, Result>(std::forward<Operand>(operand)...);
}

template <detail::element Result, expression... Operand>
constexpr auto conv_transpose1d(Operand&&... operand) {
  return conv_transpose1d<detail::conv_transpose1d_options{}, Result>(
      std::forward<Operand>(operand)...);
}

template <detail::element Result, expression... Operand>
constexpr auto conv_transpose2d(Operand&&... operand) {
  return conv_transpose2d<detail::conv_transpose2d_options{}, Result>(
      std::forward<Operand>(operand)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
