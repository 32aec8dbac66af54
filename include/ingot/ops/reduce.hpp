// Reductions. With no axis named they take all; with `keepdim` the reduced axes stay, at size 1.
#pragma once

#include <ingot/ops/convert.hpp>
#include <ingot/ops/make.hpp>

namespace ingot {
namespace detail {

struct keepdim_t {};

template <class... Option>
concept reduce_options = sizeof...(Option) <= 1 && (std::same_as<Option, keepdim_t> && ...);

constexpr extents reduced(const extents& from, i64 axes, bool keep) {
  extents result;
  for (int i = 0; i < from.rank; ++i)
    if (keep || !(axes >> i & 1)) result.push(axes >> i & 1 ? extent(1) : from.axis[i]);
  return result;
}

constexpr bool any_empty(const extents& shape, i64 axes) {
  for (int i = 0; i < shape.rank; ++i)
    if ((axes >> i & 1) && shape.axis[i].is(0)) return true;
  return false;
}

/// The primitive: keeps the type and the axes.
template <op Code, i64 Axes, class X>
constexpr auto reduce_axes(const X& x) {
  constexpr bool needs_an_element = needs_a_term(Code) && !std::same_as<dtype_of<X>, bool>;
  static_assert(!needs_an_element || !any_empty(extents_in<X>, Axes),
                "ingot: an empty axis has no maximum or minimum");
  return primitive<form::reduce, dtype_of<X>, shape_from<reduced(extents_in<X>, Axes, true)>,
                   static_cast<i64>(Code), Axes, needs_an_element>(x);
}

template <i64 Axes>
constexpr auto drop_axes(const auto& x) {
  constexpr int last = 63 - std::countl_zero(static_cast<u64>(Axes));
  if constexpr (Axes == 0) return x;
  else return drop_axes<(Axes - std::bit_floor(static_cast<u64>(Axes)))>(squeeze_op<last>{}(x));
}

/// As in PyTorch, a tensor of rank 0 can stand for one of rank 1.
template <class X, int... Axis>
inline constexpr bool is_lone_axis =
    rank_of<X> == 0 && sizeof...(Axis) == 1 && ((Axis == 0 || Axis == -1) && ...);

/// `Reduce::over<Axes>(x)` does the work, and keeps the axes.
template <class Reduce, bool Keep, int... Axis>
struct reduction_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (is_lone_axis<X, Axis...>) {
      return squeeze_op<0>{}(Reduce::template over<1>(unsqueeze_op<0>{}(x)));
    } else if constexpr (!has_axes<shape_of<X>, Axis...>()) {
      return mistake{};
    } else {
      constexpr i64 named = (i64{0} | ... | (i64{1} << axis_in<Axis, X>));
      static_assert(std::popcount(static_cast<u64>(named)) == sizeof...(Axis),
                    "ingot: an axis is named twice");
      constexpr i64 axes = named ? named : (i64{1} << rank_of<X>)-1;
      return drop_axes<Keep ? 0 : axes>(Reduce::template over<axes>(x));
    }
  }
};

/// Narrow floats are worked on as float.
template <class X>
constexpr auto in_full_precision(const X& x) {
  return cast_op<
      element_t<is_float(element_type_of<X>) ? widened(element_type_of<X>) : element_type_of<X>>>{}(
      x);
}

/// Integers and bools accumulate in int64.
template <op Code>
struct accumulating {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    using T = std::conditional_t<is_float(element_type_of<X>), dtype_of<X>, i64>;
    return cast_op<T>{}(reduce_axes<Code, Axes>(in_full_precision(cast_op<T>{}(x))));
  }
};

template <op Code, class T = void>
struct extreme {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    return reduce_axes<Code, Axes>(
        cast_op<std::conditional_t<std::is_void_v<T>, dtype_of<X>, T>>{}(x));
  }
};

/// The largest power of two that is at most 1 over the number of terms. Times that, terms keep
/// their digits, and their sum overflows only if their mean does.
constexpr double weight_for(i64 terms) {
  return 1 / static_cast<double>(std::bit_ceil(static_cast<u64>(terms)));
}

/// The same for some axes of `x`. It promotes like a number.
template <i64 Axes, class X>
constexpr auto weight_of_each(const X& x) {
  constexpr extents along = reduced(extents_in<X>, ~Axes, true);
  if constexpr (constexpr extent terms = product(along, 0, along.rank); terms.is_fixed()) {
    return weight_for(terms.size);
  } else {
    constexpr std::int32_t exponent_bits = 0x7f800000;
    const auto bits = bitcast<std::int32_t>(cast<float>(2 * count_along<Axes>(x) - 1));
    return traced<float, shape<>, true>(node_of(1 / bitcast<float>(bits & exponent_bits)));
  }
}

/// The mean, given the terms times `weight`. It divides by `Fewer` less than their number.
template <i64 Axes, i64 Fewer = 0, class X>
constexpr auto mean_of_weighted(const X& weighted, const auto& weight) {
  return reduce_axes<op::reduce_sum, Axes>(weighted) /
         (cast_op<dtype_of<X>>{}(count_along<Axes, Fewer>(weighted)) * weight);
}

/// Whether a value is a product in which both factors are repeated, as in a matrix product.
constexpr bool is_outer_product(const trace_node& n) {
  return is_form(n, form::pointwise) && n.what->attribute[0] == static_cast<i64>(op::multiply) &&
         !matches(*n.a->what->shape, *n.what->shape) && !matches(*n.b->what->shape, *n.what->shape);
}

struct averaging {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    static_assert(is_float(element_type_of<X>),
                  "ingot: mean and var need floating-point elements; cast first");
    const auto with = [&](const auto& weight) {
      return cast_op<dtype_of<X>>{}(mean_of_weighted<Axes>(in_full_precision(x) * weight, weight));
    };
    // A weight would hide a matrix product from the scheduler.
    if (is_outer_product(*x.trace_.node)) return with(1.0);
    return with(weight_of_each<Axes>(x));
  }
};

/// The mean of the squares, of which none overflows by itself.
template <i64 Axes, i64 Fewer = 0, class X>
constexpr auto mean_square(const X& x) {
  const auto weight = weight_of_each<Axes>(x);
  return mean_of_weighted<Axes, Fewer>(x * weight * x, weight);
}

/// The mean of the differences from a rounded mean is that mean's error.
struct variance {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    const auto wide = in_full_precision(x);
    const auto shifted = wide - detach(averaging::over<Axes>(wide));
    return cast_op<dtype_of<X>>{}(mean_square<Axes, 1>(shifted - averaging::over<Axes>(shifted)));
  }
};

/// The maximum, as a shift that keeps `exp` from overflowing. The axes may be empty.
template <i64 Axes, class X>
constexpr auto peak(const X& x) {
  return detach(primitive<form::reduce, dtype_of<X>, shape_from<reduced(extents_in<X>, Axes, true)>,
                          static_cast<i64>(op::reduce_max), Axes, false>(x));
}

/// The type of a real function of `X`.
template <class X>
inline constexpr dtype real_type_of =
    is_float(element_type_of<X>) ? element_type_of<X> : dtype::float32;

struct log_sum_exp {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    const auto wide = cast_op<element_t<widened(real_type_of<X>)>>{}(x);
    const auto highest = peak<Axes>(wide);
    const auto shift = where(isinf(highest), 0, highest);
    return cast_op<element_t<real_type_of<X>>>{}(
        log(reduce_axes<op::reduce_sum, Axes>(exp(wide - shift))) + shift);
  }
};

template <int Axis>
struct cumsum_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    using T = std::conditional_t<is_float(element_type_of<X>), dtype_of<X>, i64>;
    if constexpr (is_lone_axis<X, Axis>) return cast_op<T>{}(x);
    else if constexpr (!has_axes<shape_of<X>, Axis>()) return mistake{};
    else
      return primitive<form::opaque, T, shape_of<X>, static_cast<i64>(op::cumsum),
                       axis_in<Axis, X>>(cast_op<T>{}(x));
  }
};

/// The first position of the extreme, or of a NaN.
template <op Code>
struct position_of_extreme {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    const auto positions = positions_along<std::countr_zero(static_cast<u64>(Axes))>(x);
    constexpr auto beyond = std::numeric_limits<dtype_of<decltype(positions)>>::max();
    const auto candidates =
        where(x == reduce_axes<Code, Axes>(x), positions, where(x == x, beyond, positions));
    return cast_op<i64>{}(reduce_axes<op::reduce_min, Axes>(candidates));
  }
};

inline namespace INGOT_DETAIL_ABI {

template <class Reduce, int... Axis, class X, class... Option>
constexpr auto reduce_with(X&& x, Option...) {
  return lift<reduction_op<Reduce, sizeof...(Option) != 0, Axis...>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

/// As the last argument of a reduction, keeps the reduced axes at size 1.
inline constexpr detail::keepdim_t keepdim{};

inline namespace INGOT_DETAIL_ABI {

/// The sum. Integers and bools give int64.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto sum(X&& x, Option... option) {
  return detail::reduce_with<detail::accumulating<detail::op::reduce_sum>, Axis...>(
      std::forward<X>(x), option...);
}

/// The product. Integers and bools give int64.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto prod(X&& x, Option... option) {
  return detail::reduce_with<detail::accumulating<detail::op::reduce_prod>, Axis...>(
      std::forward<X>(x), option...);
}

/// The largest element; NaN if there is one.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto max(X&& x, Option... option) {
  return detail::reduce_with<detail::extreme<detail::op::reduce_max>, Axis...>(std::forward<X>(x),
                                                                               option...);
}

/// The smallest element; NaN if there is one.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto min(X&& x, Option... option) {
  return detail::reduce_with<detail::extreme<detail::op::reduce_min>, Axis...>(std::forward<X>(x),
                                                                               option...);
}

/// Whether some element is not zero.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto any(X&& x, Option... option) {
  return detail::reduce_with<detail::extreme<detail::op::reduce_max, bool>, Axis...>(
      std::forward<X>(x), option...);
}

/// Whether no element is zero.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto all(X&& x, Option... option) {
  return detail::reduce_with<detail::extreme<detail::op::reduce_min, bool>, Axis...>(
      std::forward<X>(x), option...);
}

/// The mean.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto mean(X&& x, Option... option) {
  return detail::reduce_with<detail::averaging, Axis...>(std::forward<X>(x), option...);
}

/// The variance, divided by n - 1.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto var(X&& x, Option... option) {
  return detail::reduce_with<detail::variance, Axis...>(std::forward<X>(x), option...);
}

/// log(sum(exp(x))), safe for large inputs.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto logsumexp(X&& x, Option... option) {
  return detail::reduce_with<detail::log_sum_exp, Axis...>(std::forward<X>(x), option...);
}

/// The running sum along an axis. Integers and bools give int64.
template <int Axis, expression X>
constexpr auto cumsum(X&& x) {
  return detail::lift<detail::cumsum_op<Axis>>(std::forward<X>(x));
}

/// The first position of the largest element, as int64.
template <int Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto argmax(X&& x, Option... option) {
  using search = detail::position_of_extreme<detail::op::reduce_max>;
  return detail::reduce_with<search, Axis>(std::forward<X>(x), option...);
}

/// The first position of the smallest element, as int64.
template <int Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto argmin(X&& x, Option... option) {
  using search = detail::position_of_extreme<detail::op::reduce_min>;
  return detail::reduce_with<search, Axis>(std::forward<X>(x), option...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
