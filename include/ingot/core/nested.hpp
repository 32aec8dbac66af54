// Walks the tensors inside aggregate structs, arrays, tuples and pairs.
#pragma once

#include <ingot/core/concepts.hpp>

#include <boost/pfr/core.hpp>

#include <array>
#include <tuple>

namespace ingot::detail {

/// The base of ingot's own tuples. It is never empty, since g++ 16 cannot move a `std::tuple` at
/// compile time if that holds empty classes which are derived from tuples.
template <class... Member>
struct tuple_base : std::tuple<Member...> {
  using std::tuple<Member...>::tuple;
  char filler = 0;
};

}  // namespace ingot::detail

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class X>
concept tuple_like = requires { std::tuple_size<bare<X>>::value; };

template <class X>
inline constexpr bool is_std_array = false;
template <class X, std::size_t N>
inline constexpr bool is_std_array<std::array<X, N>> = true;

template <class X>
concept is_struct = std::is_class_v<bare<X>> && std::is_aggregate_v<bare<X>> && !tuple_like<X> &&
                    !expression<X> && !std::is_empty_v<bare<X>>;

template <class X>
concept nested = tuple_like<X> || is_struct<X>;

template <std::size_t I, class X>
constexpr auto& field(X& x) {
  if constexpr (tuple_like<X>) return std::get<I>(x);
  else return boost::pfr::get<I>(x);
}

template <class X, std::size_t I>
using field_t = bare<decltype(field<I>(std::declval<X&>()))>;

template <class X>
constexpr auto field_indices() {
  if constexpr (tuple_like<X>) return std::make_index_sequence<std::tuple_size_v<bare<X>>>{};
  else return std::make_index_sequence<boost::pfr::tuple_size_v<bare<X>>>{};
}

template <class A, class B>
constexpr bool same_fields() {
  if constexpr (nested<A> && nested<B>)
    return field_indices<A>().size() == field_indices<B>().size();
  else return nested<A> == nested<B>;
}

template <class Fn, class X, class... Others>
constexpr void for_each_leaf(Fn&& fn, X& x, Others&... others);

template <std::size_t I, class Fn, class... X>
constexpr void for_each_leaf_of_field(Fn& fn, X&... x) {
  for_each_leaf(fn, field<I>(x)...);
}

template <std::size_t... I, class Fn, class... X>
constexpr void for_each_leaf_of_fields(std::index_sequence<I...>, [[maybe_unused]] Fn& fn,
                                       [[maybe_unused]] X&... x) {
  (for_each_leaf_of_field<I>(fn, x...), ...);
}

/// Calls `fn` on each tensor or number in `x`, together with the same one of each of `others`.
template <class Fn, class X, class... Others>
constexpr void for_each_leaf(Fn&& fn, X& x, Others&... others) {
  if constexpr (operand<X>) {
    fn(x, others...);
  } else if constexpr (!(same_fields<X, Others>() && ...)) {
    static_assert(sizeof(X) == 0, "ingot: the models that are walked together differ in structure");
  } else if constexpr (is_std_array<bare<X>>) {
    for (std::size_t i = 0; i < x.size(); ++i) for_each_leaf(fn, x[i], others[i]...);
  } else if constexpr (nested<X>) {
    for_each_leaf_of_fields(field_indices<X>(), fn, x, others...);
  }
}

/// Calls `fn` on the type of each leaf of an `X`, in the order of `for_each_leaf`.
template <class X, class Fn>
constexpr void for_each_leaf_type(Fn&& fn) {
  if constexpr (operand<X>) fn(std::type_identity<X>{});
  else if constexpr (is_std_array<X>)
    for (std::size_t i = 0; i != std::tuple_size_v<X>; ++i)
      for_each_leaf_type<bare<typename X::value_type>>(fn);
  else if constexpr (nested<X>)
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (for_each_leaf_type<field_t<X, I>>(fn), ...);
    }(field_indices<X>());
}

template <class X>
inline constexpr int leaf_count = operand<X>;
template <nested X>
inline constexpr int leaf_count<X> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (0 + ... + leaf_count<field_t<X, I>>);
}(field_indices<X>());
/// clang allows only 256 terms in a fold.
template <class X, std::size_t N>
  requires nested<std::array<X, N>>
inline constexpr int leaf_count<std::array<X, N>> = static_cast<int>(N) * leaf_count<bare<X>>;

/// An `X` made member by member, so that no default member initialiser runs. `make` gets the type
/// of each leaf, in order.
template <class X, class Make>
constexpr X build_nested(Make& make) {
  if constexpr (operand<X>) {
    return make(std::type_identity<X>{});
  } else if constexpr (nested<X>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return X{build_nested<field_t<X, I>>(make)...};
    }(field_indices<X>());
  } else {
    return X{};
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
