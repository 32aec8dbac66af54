// The layers that hold nothing, each of which takes its number in a `sequential`.
#pragma once

#include <ingot/ops/activation.hpp>
#include <ingot/ops/resize.hpp>

namespace ingot {
namespace detail {

struct unchanged_op {
  constexpr auto operator()(const auto& x) const { return x; }
};

/// PyTorch's `hardtanh`: unlike `clamp`, it passes no gradient at the two bounds.
struct relu6_op {
  constexpr auto operator()(const auto& x) const {
    return graft(minimum(relu(x), 6), where(x >= 6, 6, relu(x)));
  }
};

}  // namespace detail

namespace nn {

/// Its input, unchanged.
struct identity {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return detail::lift<detail::unchanged_op>(std::forward<X>(x));
  }
};

/// max(x, 0).
struct relu {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::relu(std::forward<X>(x));
  }
};

/// min(max(x, 0), 6).
struct relu6 {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return detail::lift<detail::relu6_op>(std::forward<X>(x));
  }
};

/// clamp((x + 3) / 6, 0, 1).
struct hardsigmoid {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::hardsigmoid(std::forward<X>(x));
  }
};

/// x * hardsigmoid(x).
struct hardswish {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::hardswish(std::forward<X>(x));
  }
};

/// x * tanh(softplus(x)).
struct mish {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::mish(std::forward<X>(x));
  }
};

/// 1.0507 * elu(x, 1.6733), which keeps mean 0 and variance 1.
struct selu {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::selu(std::forward<X>(x));
  }
};

/// Splits an axis into several.
template <int Axis, detail::extent... Dims>
struct unflatten {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::unflatten<Axis, Dims...>(std::forward<X>(x));
  }
};

/// `interpolate`, to a `.size` or by a `.scale_factor`.
template <detail::interpolate_options Options>
struct upsample {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::interpolate<Options>(std::forward<X>(x));
  }
};

/// The means of `Height` by `Width` windows that cover the image.
template <std::int64_t Height, std::int64_t Width = Height>
struct adaptive_avg_pool2d {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::adaptive_avg_pool2d<Height, Width>(std::forward<X>(x));
  }
};

/// Makes a square of pixels out of each `Factor * Factor` channels.
template <std::int64_t Factor>
struct pixel_shuffle {
  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(X&& x) const {
    return ingot::pixel_shuffle<Factor>(std::forward<X>(x));
  }
};

}  // namespace nn
}  // namespace ingot
