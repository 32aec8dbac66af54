// What tensors, views and expressions have in common: an element type and a shape.
#pragma once

#include <ingot/core/extent.hpp>

namespace ingot {
namespace detail {

/// The base of everything with elements. A deduction guide cannot compute a pack of extents, but
/// it can read one off a base class.
template <class T, extent... Dims>
struct typed {
  using ingot_dtype = T;
  using ingot_shape = shape<Dims...>;
};

template <class T, class Shape>
using typed_as = typename shape_facts<Shape>::template spell<typed, T>;

}  // namespace detail

/// A tensor, a view, or the result of an op.
template <class X>
concept expression = requires { typename detail::bare<X>::ingot_shape; };

/// The `shape<...>` of an expression.
template <expression X>
using shape_of = typename detail::bare<X>::ingot_shape;

/// The element type of an expression.
template <expression X>
using dtype_of = typename detail::bare<X>::ingot_dtype;

/// An expression with these extents.
template <class X, detail::extent... Dims>
concept shaped = expression<X> && detail::matches(detail::extents_of<shape_of<X>>,
                                                  detail::extents_of<shape<Dims...>>);

namespace detail {

/// What an op accepts where PyTorch takes a tensor or a Python number.
template <class X>
concept operand = expression<X> || number<X>;

template <class X>
inline constexpr int rank_of = shape_of<X>::rank;

/// The result of an op that was misused and has said so. It passes through every other op in
/// silence, so that one mistake gives one error.
struct mistake : typed<float> {
  constexpr mistake operator()(const auto&...) const { return {}; }
  constexpr mistake operator[](const auto&) const { return {}; }
  constexpr void into(const auto&...) const {}
  constexpr void reset() const {}
  constexpr i64 latency() const { return 0; }
};

template <class X>
concept is_mistake = std::same_as<bare<X>, mistake>;

template <auto Value>
struct constant_t {
  static constexpr auto value = Value;
};

template <class X>
inline constexpr bool is_constant_type = false;
template <auto Value>
inline constexpr bool is_constant_type<constant_t<Value>> = true;

template <class X>
concept is_constant = is_constant_type<bare<X>>;

/// A wildcard, or an op on one: a part of a user's rule.
template <class X>
concept is_pattern = requires { bare<X>::ingot_pattern; };

/// What may stand beside an expression in an op.
template <class X>
concept op_input = operand<X> || is_constant<X>;

}  // namespace detail

/// A compile-time value as an argument of a `function`; each value gets its own graph.
template <auto Value>
inline constexpr detail::constant_t<Value> constant{};

}  // namespace ingot
