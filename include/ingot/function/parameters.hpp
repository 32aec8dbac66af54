// What a function is compiled for: the part of each argument's type that shapes the graph.
#pragma once

#include <ingot/core/nested.hpp>
#include <ingot/core/precision.hpp>
#include <ingot/ops/read.hpp>
#include <ingot/storage/view.hpp>

#include <memory>

namespace ingot::detail {

/// A tensor, a view, an expression or a number; the body sees a `Traced`, which may be const.
template <class Traced, bool Strided>
struct leaf_parameter {
  using stand_in = Traced;
  static constexpr bool strided = Strided, frozen = false;
};

/// A struct, array, tuple or pair; the body sees a real one whose tensors are stand-ins.
template <class X>
struct nested_parameter {
  using stand_in = X;
  static constexpr bool strided = false, frozen = false;
};

template <class Parameter, precision Precision>
struct frozen_parameter : Parameter {
  static constexpr bool frozen = true;
};

template <class Parameter>
inline constexpr precision precision_of = precision::full;
template <class Parameter, precision Precision>
inline constexpr precision precision_of<frozen_parameter<Parameter, Precision>> = Precision;

/// What `frozen(x)` returns: an `X` that is passed as a const `As` would be.
template <class X, precision Precision, class As = X>
struct frozen_value {
  static constexpr precision rounds_to = Precision;
  using passed_as = const As&;
  std::shared_ptr<const X> value;
  bool is_borrowed = false;  ///< It is the user's own model, which no program may keep.
};

template <class X>
inline constexpr bool is_frozen = false;
template <class X, precision Precision, class As>
inline constexpr bool is_frozen<frozen_value<X, Precision, As>> = true;

template <class Argument>
concept is_variable =
    std::is_lvalue_reference_v<Argument> && !std::is_const_v<std::remove_reference_t<Argument>>;

template <class Argument>
constexpr auto parameter_for() {
  using X = bare<Argument>;
  if constexpr (is_frozen<X>) {
    return frozen_parameter<decltype(parameter_for<typename X::passed_as>()), X::rounds_to>{};
  } else if constexpr (is_view<X>) {
    using seen = std::conditional_t<is_writable<X>, traced_view<dtype_of<X>, shape_of<X>>,
                                    const traced_for<X>>;
    return leaf_parameter<seen, storage_of<X>::strided>{};
  } else if constexpr (number<X> && category(dtype_v<X>) == 1) {
    // So that a program prepared with one integer takes any other.
    return leaf_parameter<const traced_for<i64>, false>{};
  } else if constexpr (operand<X>) {
    return leaf_parameter<std::conditional_t<is_variable<Argument> && is_tensor<X>, traced_for<X>,
                                             const traced_for<X>>,
                          false>{};
  } else {
    return nested_parameter<
        std::conditional_t<is_variable<Argument> && !std::is_empty_v<X>, X, const X>>{};
  }
}

template <class Argument>
using parameter_t = decltype(parameter_for<Argument>());

/// Whether the function may write to each of the inputs that an argument holds, in order.
template <class Argument>
constexpr auto changeable_inputs() {
  using X = bare<Argument>;
  std::array<bool, leaf_count<X>> each{};
  [[maybe_unused]] std::size_t next = 0;
  for_each_leaf_type<X>([&]<class Leaf>(std::type_identity<Leaf>) {
    each[next++] =
        writes_through<Leaf> || (is_variable<Argument> && (is_tensor<Leaf> || is_traced<Leaf>));
  });
  return each;
}

// Boost.PFR cannot take apart every aggregate. These find the ones that it would choke on.

template <class Derived>
struct any_base_of {
  template <class Base>
    requires(std::is_base_of_v<Base, Derived> && !std::same_as<Base, Derived>)
  operator Base() const;
};

template <class Whole, std::size_t>
struct any_member_of {
  template <class Member>
    requires(!std::same_as<Member, Whole>)
  operator Member() const;
};

/// Braces count each element of a C array as a member; parentheses do not reach into one.
template <class X, std::size_t... I>
constexpr bool has_c_array(std::index_sequence<I...>) {
  return !requires { X(any_member_of<X, I>{}...); };
}

template <class X>
concept from_eigen = requires { typename bare<X>::PlainObject; };

/// For an argument that does not fit: whether the user has been told that Eigen may be why.
template <class X>
constexpr bool blames_eigen() {
  static_assert(!from_eigen<X>,
                "ingot: an Eigen vector or matrix is no tensor; pass as_view(v), or as_view<3>(v) "
                "if its size is dynamic");
  if constexpr (expression<X>) return blames_dynamic_size<shape_of<X>>();
  else return from_eigen<X>;
}

template <class X>
constexpr bool is_valid_member();

template <class X, std::size_t... I>
constexpr bool has_valid_members(std::index_sequence<I...>) {
  if constexpr (tuple_like<X>) return (is_valid_member<std::tuple_element_t<I, X>>() && ...);
  else return (is_valid_member<field_t<X, I>>() && ...);
}

/// If `X` cannot be part of an argument, tells the user what to write instead.
template <class X>
constexpr bool is_valid_member() {
  if constexpr (std::is_reference_v<X>) {
    static_assert(!std::is_reference_v<X>,
                  "ingot: an argument cannot hold references; pass the tensors one by one");
  } else if constexpr (on_device<X>) {
    static_assert(!on_device<X>,
                  "ingot: an image cannot be a member of an argument; pass it on its own");
  } else if constexpr (is_stored<X> || std::is_empty_v<X>) {
    return true;
  } else if constexpr (number<X>) {
    static_assert(!number<X>,
                  "ingot: an argument has a plain number as a member; make it a tensor<float>, or "
                  "static constexpr if it never changes");
  } else if constexpr (is_std_array<bare<X>>) {
    return is_valid_member<typename X::value_type>();
  } else if constexpr (tuple_like<X>) {
    return has_valid_members<X>(field_indices<X>());
  } else if constexpr (!is_struct<X>) {
    static_assert(blames_eigen<X>(),
                  "ingot: an argument may hold only tensors, views, aggregate structs, std::array "
                  "(in place of std::vector), std::tuple and std::pair");
  } else if constexpr (requires { X{any_base_of<bare<X>>{}}; }) {
    static_assert(
        !is_struct<X>,
        "ingot: a struct in an argument cannot have a base class; make the base a member");
  } else if constexpr (has_c_array<bare<X>>(field_indices<X>())) {
    static_assert(
        !is_struct<X>,
        "ingot: a struct in an argument cannot have a C array as a member; write std::array");
  } else {
    return has_valid_members<X>(field_indices<X>());
  }
  return false;
}

template <class Argument>
constexpr bool is_valid_argument() {
  if constexpr (is_mistake<Argument>) return false;
  else if constexpr (operand<Argument> || is_frozen<bare<Argument>>) return true;
  else return is_valid_member<bare<Argument>>();
}

}  // namespace ingot::detail
