// The ops that join tensors along an axis, or split one.
#pragma once

#include <ingot/ops/slice.hpp>

#include <tuple>

namespace ingot {
namespace detail {

/// The shape of two tensors joined along an axis; of rank -1 if they differ elsewhere.
constexpr extents concatenated(extents a, const extents& b, int axis) {
  if (!matches(with_axis(a, axis, 1), with_axis(b, axis, 1))) return {-1, {}};
  return with_axis(a, axis, joined(a.axis[axis], b.axis[axis]));
}

template <int Axis>
struct concat_op {
  template <class A, class B, class... Rest>
  constexpr auto operator()(const A& a, const B& b, const Rest&... rest) const {
    if constexpr (!has_axes<shape_of<A>, Axis>()) {
      return mistake{};
    } else {
      constexpr extents result = concatenated(extents_in<A>, extents_in<B>, axis_in<Axis, A>);
      static_assert(result.rank >= 0, "ingot::concat: the shapes differ on another axis");
      using T = element_t<promoted(element_type_of<A>, element_type_of<B>)>;
      if constexpr (result.rank < 0) return mistake{};
      else
        return (*this)(primitive<form::concat, T, shape_from<result>, axis_in<Axis, A>>(
                           cast_op<T>{}(a), cast_op<T>{}(b)),
                       rest...);
    }
  }
  constexpr auto operator()(const auto& whole) const { return whole; }
};

template <class First, class... Rest>
constexpr auto first_tensor(const First& first, const Rest&... rest) {
  if constexpr (First::weak) return first_tensor(rest...);
  else return first;
}

/// A number fills the shape of `like`; a tensor stays as it is.
template <class T, class X>
constexpr auto number_as(const X& x, const auto& like) {
  if constexpr (X::weak) return expand_as<T>(cast_op<T>{}(x), like);
  else return x;
}

template <int Axis>
struct stack_op {
  template <class... X>
  constexpr auto operator()(const X&... x) const {
    if constexpr ((X::weak || ...) && !(X::weak && ...)) {
      const auto like = first_tensor(x...);
      return (*this)(number_as<element_t<common_dtype<X...>()>>(x, like)...);
    } else {
      return lift<concat_op<Axis>>(unsqueeze_op<Axis>{}(x)...);
    }
  }
};

/// As in PyTorch, a fixed axis may give fewer pieces than were asked for.
constexpr i64 pieces_of(const extent& e, i64 wanted) {
  if (!e.is_fixed() || e.size == 0) return wanted;
  const i64 each = (e.size + wanted - 1) / wanted;
  return (e.size + each - 1) / each;
}

template <i64 Pieces, int Axis, i64 Which>
struct chunk_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr extent whole = extents_in<X>.axis[Axis];
    constexpr i64 each = (whole.size + Pieces - 1) / Pieces;
    constexpr extent piece =
        whole.is_fixed() ? extent(lesser(each, whole.size - Which * each)) : extent::unnamed(each);
    return primitive<form::chunk, dtype_of<X>, shape_from<with_axis(extents_in<X>, Axis, piece)>,
                     Axis, Pieces, Which>(x);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Joins tensors along an axis.
template <int Axis, expression First, expression... Rest>
constexpr auto concat(First&& first, Rest&&... rest) {
  return detail::lift<detail::concat_op<Axis>>(std::forward<First>(first),
                                               std::forward<Rest>(rest)...);
}

/// Joins tensors of one shape along a new axis. A number among them fills that shape.
template <int Axis, class... X>
  requires detail::operands<X...>
constexpr auto stack(X&&... x) {
  return detail::lift<detail::stack_op<Axis>>(std::forward<X>(x)...);
}

/// A tuple of equal parts of an axis, of which the last may be shorter.
template <std::int64_t Pieces, int Axis = 0, expression X>
constexpr auto chunk(const X& x) {
  static_assert(Pieces > 0, "ingot::chunk: ask for at least one piece");
  constexpr bool valid =
      Pieces > 0 && !detail::is_mistake<X> && detail::has_axes<shape_of<X>, Axis>();
  constexpr int axis = valid ? detail::axis_in<Axis, X> : 0;
  constexpr std::int64_t count = valid ? detail::pieces_of(detail::extents_in<X>.axis[axis], Pieces)
                                       : detail::greater(Pieces, 1);
  return [&]<std::int64_t... Which>(std::integer_sequence<std::int64_t, Which...>) {
    if constexpr (valid)
      return std::make_tuple(detail::lift<detail::chunk_op<Pieces, axis, Which>>(x)...);
    else return std::make_tuple((static_cast<void>(Which), detail::mistake{})...);
  }(std::make_integer_sequence<std::int64_t, count>{});
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
