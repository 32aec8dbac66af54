// How an op that works on each element by itself broadcasts, promotes and is recorded.
#pragma once

#include <ingot/ops/shapes.hpp>

namespace ingot {
namespace detail {

template <op Code>
struct pointwise_op {
  template <class First, class... Rest>
  static constexpr dtype operand_type() {
    dtype common = common_dtype<First, Rest...>();
    if constexpr (Code == op::where) common = common_dtype<Rest...>();
    // Numbers alone compute as Python's do, in 64 bits.
    constexpr bool numbers = (First::weak && ... && Rest::weak);
    if (needs_float(Code) && !is_float(common)) return numbers ? dtype::float64 : dtype::float32;
    return numbers && category(common) == 1 ? dtype::int64 : common;
  }

  /// Where size matters, an integer that the tensor's type cannot hold must not wrap first.
  template <class... X>
  static constexpr dtype working_type(dtype type) {
    constexpr bool by_size = is_comparison(Code) || Code == op::maximum || Code == op::minimum ||
                             Code == op::floor_divide || Code == op::remainder || Code == op::pow;
    if (by_size && category(type) == 1) ((type = promoted(type, element_type_of<X>)), ...);
    return type;
  }

  template <class... X>
  constexpr auto operator()(const X&... x) const {
    using result_shape = decltype(broadcast_shapes<shape_of<X>...>());
    constexpr dtype type = operand_type<X...>();
    constexpr bool bad_bits = is_on_bits(Code) && is_float(type);
    constexpr bool bad_sign =
        (Code == op::negate || Code == op::subtract) && type == dtype::boolean;
    static_assert(!bad_bits, "ingot: & | and ^ need bool or integer operands");
    static_assert(!bad_sign, "ingot: bools cannot be negated or subtracted; write ! or ^");
    if constexpr (is_mistake<result_shape> || bad_bits || bad_sign) {
      return mistake{};
    } else {
      using T = element_t<is_comparison(Code) ? dtype::boolean : type>;
      constexpr auto& what =
          operation_of<origin::apply, T, result_shape, static_cast<int>(form::pointwise),
                       static_cast<i64>(Code), static_cast<i64>(working_type<X...>(type))>;
      constexpr bool numbers = (X::weak && ...);
      trace_node* const made = record(what, x.trace_.node...);
      if constexpr (std::same_as<T, float> && !numbers)
        made->is_untyped = ((!has_floats<X> || x.trace_.node->is_untyped) && ...);
      return traced<T, result_shape, numbers>(made);
    }
  }
};

/// A conversion to the type that an op works in.
template <class T>
struct cast_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (std::same_as<X, traced<T, shape_of<X>>>) {
      return x;
    } else {
      const auto result = primitive<form::cast, T, shape_of<X>>(x);
      if constexpr (std::same_as<T, float> && !has_floats<X>) result.trace_.node->is_untyped = true;
      return result;
    }
  }
};

/// A conversion to a type that the user named, which the value keeps whatever it meets.
template <class T>
struct stated_cast_op {
  static constexpr bool states_type = true;

  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (std::same_as<X, traced<T, shape_of<X>>>)
      if (!x.trace_.node->is_untyped) return x;
    return primitive<form::cast, T, shape_of<X>>(x);
  }
};

template <op Code>
struct identity_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    return primitive<form::identity, dtype_of<X>, shape_of<X>, static_cast<i64>(Code)>(x);
  }
};

/// `value`, with the gradient that `other` would have.
template <class X>
constexpr auto graft(const X& value, const auto& other) {
  return primitive<form::identity, dtype_of<X>, shape_of<X>, static_cast<i64>(op::graft)>(value,
                                                                                          other);
}

/// At least one of them is more than a number.
template <class... X>
concept operands = (op_input<X> && ...) && (expression<X> || ...);

/// What `+=` and its kin can change.
template <class X>
concept variable = expression<X> && !std::is_const_v<std::remove_reference_t<X>>;

inline namespace INGOT_DETAIL_ABI {

template <op Code, class... X>
constexpr auto map(X&&... x) {
  return lift<pointwise_op<Code>>(std::forward<X>(x)...);
}

template <op Code, class Target, class X>
constexpr auto& update_with(Target&& target, X&& x) {
  using result = decltype(map<Code>(target, std::forward<X>(x)));
  static_assert(
      is_mistake<result> || category(element_type_of<result>) <= category(element_type_of<Target>),
      "ingot: the result of the update does not fit the tensor's element type; cast it");
  return std::forward<Target>(target) = map<Code>(target, std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail
}  // namespace ingot
