// The types that go into a loop and come out of it, and what is wrong with those that do not fit.
#pragma once

#include <ingot/function/capture.hpp>
#include <ingot/ops/none.hpp>
#include <ingot/ops/reshape.hpp>

namespace ingot::detail {

struct scan_options {
  int axis = 0;
  bool reverse = false;
};

template <class X>
concept is_none = std::same_as<bare<X>, none_t>;

template <class X>
inline constexpr bool holds_only_tensors = operand<X> || is_none<X>;
template <tuple_like X>
inline constexpr bool holds_only_tensors<X> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (holds_only_tensors<field_t<X, I>> && ...);
}(field_indices<X>());

/// A tensor, a number, `none`, or nested tuples, pairs and arrays of those.
template <class X>
concept tensor_nest = holds_only_tensors<bare<X>>;

template <class X>
inline constexpr bool holds_traced = is_traced<X>;
template <tuple_like X>
inline constexpr bool holds_traced<X> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (holds_traced<field_t<X, I>> || ...);
}(field_indices<X>());

/// The same nesting, with `fn` of each leaf, which it sees in order.
template <class X>
constexpr auto map_leaves(const auto& fn, const X& x) {
  if constexpr (operand<X>) return fn(x);
  else if constexpr (!tuple_like<X>) return x;
  else
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      if constexpr (is_std_array<X> && sizeof...(I) > 0)
        return std::array{map_leaves(fn, field<I>(x))...};
      else if constexpr (requires { x.first; }) return std::pair{map_leaves(fn, field<I>(x))...};
      else
        return std::tuple<decltype(map_leaves(fn, field<I>(x)))...>{map_leaves(fn, field<I>(x))...};
    }(field_indices<X>());
}

/// Takes axis `From` out, and puts it back as axis `To`.
template <int From, int To>
struct move_axis_op {
  template <int P, int Q, int... I>
  static auto moving(std::integer_sequence<int, I...>)
      -> permute_op<(I == Q ? P : I - (I > Q) + (I - (I > Q) >= P))...>;

  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!has_axes<shape_of<X>, From, To>()) return mistake{};
    else if constexpr (axis_in<From, X> == axis_in<To, X>) return x;
    else
      return decltype(moving<axis_in<From, X>, axis_in<To, X>>(
          std::make_integer_sequence<int, rank_of<X>>{})){}(x);
  }
};

template <extent First, extent... Rest>
shape<Rest...> without_first_axis(shape<First, Rest...>);

template <class X>
using slice_shape = decltype(without_first_axis(shape_of<X>{}));

/// The length that all of `Xs` have along `Axis`, or a negative one if they differ.
template <int Axis, class Xs>
constexpr extent common_length() {
  extent length = extent::unnamed(0);
  bool first = true, same = true;
  for_each_leaf_type<Xs>([&]<class X>(std::type_identity<X>) {
    const extent own = extents_in<X>.axis[axis_in<Axis, X>];
    same = same && (first || matches(length, own));
    if (std::exchange(first, false) || length.is_unnamed()) length = own;
  });
  return same ? length : extent(-1);
}

template <int Axis, class Xs>
inline constexpr extent length_of = common_length<Axis, Xs>();

/// The shape of an `X` for each step over `Xs`.
template <int Axis, class Xs, class X>
struct stacking {
  static constexpr extents value = spliced(extents_in<X>, 0, 0, {1, {length_of<Axis, Xs>}});
  using type = shape_from<value>;
};

template <int Axis, class X>
constexpr bool has_axis_in_each() {
  if constexpr (operand<X>) return !is_mistake<X> && has_axes<shape_of<traced_for<X>>, Axis>();
  else if constexpr (!tuple_like<X>) return true;
  else
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (has_axis_in_each<Axis, field_t<X, I>>() && ...);
    }(field_indices<X>());
}

/// If not, the user has been told why.
template <int Axis, class Xs>
constexpr bool can_slice() {
  static_assert(leaf_count<Xs> > 0,
                "ingot: a loop needs a tensor to go over, such as arange<int, N>()");
  if constexpr (leaf_count<Xs> == 0 || holds_mistake<Xs>) {
    return false;
  } else if constexpr (!has_axis_in_each<Axis, Xs>()) {
    return false;
  } else {
    constexpr bool same = length_of<Axis, Xs>.size >= 0;
    static_assert(same, "ingot: the tensors that a loop goes over differ in length");
    return same;
  }
}

template <class First, class Next>
constexpr bool stays_alike() {
  if constexpr (operand<First> && operand<Next>) {
    using first = traced_for<First>;
    using next = traced_for<Next>;
    constexpr bool same_shape = matches(extents_in<first>, extents_in<next>),
                   same_type = std::same_as<dtype_of<first>, dtype_of<next>>;
    static_assert(same_shape, "ingot::scan: the step changes the shape of the carry");
    static_assert(same_type || !same_shape,
                  "ingot::scan: the step changes the element type of the carry");
    return same_shape && same_type;
  } else if constexpr (!same_fields<First, Next>() || operand<First> || operand<Next>) {
    static_assert(sizeof(First) == 0, "ingot::scan: the step changes the nesting of the carry");
    return false;
  } else if constexpr (tuple_like<First>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (stays_alike<field_t<First, I>, field_t<Next, I>>() && ...);
    }(field_indices<First>());
  } else {
    return true;
  }
}

/// Whether this is what a step with the carry `First` should return. If not, the user has been
/// told.
template <class First, class Returned>
constexpr bool is_valid_step() {
  constexpr bool is_pair = requires { requires std::tuple_size<Returned>::value == 2; };
  if constexpr (holds_mistake<Returned>) {
    return false;
  } else if constexpr (!is_pair || !tensor_nest<Returned>) {
    static_assert(sizeof(First) == 0,
                  "ingot::scan: the step must return std::tuple{carry, output}, each a tensor, a "
                  "nested tuple of them, or none");
    return false;
  } else {
    return stays_alike<First, field_t<Returned, 0>>();
  }
}

}  // namespace ingot::detail
