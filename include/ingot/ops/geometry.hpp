// The length of a vector, and the cross product of two.
#pragma once

#include <ingot/ops/join.hpp>
#include <ingot/ops/reduce.hpp>

namespace ingot {
namespace detail {

struct euclidean_norm {
  template <i64 Axes, class X>
  static constexpr auto over(const X& x) {
    const auto wide = cast_op<element_t<widened(real_type_of<X>)>>{}(x);
    const auto square = reduce_axes<op::reduce_sum, Axes>(wide * wide);
    // The root has no slope at 0, so there it gets another input.
    const auto is_zero = square == 0;
    return cast_op<element_t<real_type_of<X>>>{}(
        where(is_zero, 0, sqrt(where(is_zero, 1, square))));
  }
};

template <int Axis, class A, class B>
constexpr bool cross_shapes() {
  constexpr auto has_three = [](const extents& shape) {
    return shape.axis[Axis < 0 ? Axis + shape.rank : Axis].is(3);
  };
  constexpr bool fits = has_three(extents_of<A>) && has_three(extents_of<B>) &&
                        (Axis < 0 || A::rank == B::rank) &&
                        broadcast(extents_of<A>, extents_of<B>).rank >= 0;
  static_assert(
      fits,
      "ingot::cross: both operands need 3 elements along the axis, and shapes that broadcast");
  return fits;
}

template <int Axis>
struct cross_op {
  template <class A, class B>
  constexpr auto operator()(const A& first, const B& second) const {
    if constexpr (!has_axes<shape_of<std::conditional_t<(rank_of<A> < rank_of<B>), A, B>>,
                            Axis>()) {
      return mistake{};
    } else if constexpr (!cross_shapes<Axis, shape_of<A>, shape_of<B>>()) {
      return mistake{};
    } else {
      constexpr dtype type = common_dtype<A, B>();
      constexpr cast_op<element_t<widened(type)>> wide;
      const auto [ax, ay, az] = chunk<3, Axis>(wide(first));
      const auto [bx, by, bz] = chunk<3, Axis>(wide(second));
      return cast_op<element_t<type>>{}(
          concat<Axis>(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx));
    }
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The root of the sum of squares. Its gradient at 0 is 0.
template <int... Axis, expression X, class... Option>
  requires detail::reduce_options<Option...>
constexpr auto norm(X&& x, Option... option) {
  return detail::reduce_with<detail::euclidean_norm, Axis...>(std::forward<X>(x), option...);
}

/// The cross products of the vectors of 3 along an axis.
template <int Axis = -1, expression A, expression B>
constexpr auto cross(A&& a, B&& b) {
  return detail::lift<detail::cross_op<Axis>>(std::forward<A>(a), std::forward<B>(b));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
