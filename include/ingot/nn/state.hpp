// What an optimiser keeps for each parameter beyond a tensor of the parameter's own type.
#pragma once

#include <ingot/function/walk.hpp>

namespace ingot::detail {

/// A tensor that a checkpoint holds only if it is not all zeros.
template <class T, extent... Dims>
class seldom_used : public tensor<T, Dims...> {
  using base = tensor<T, Dims...>;
  friend access;
  INGOT_DETAIL_TAGGED constexpr seldom_used(access key, trace_node* value)
      : base(key.stand_in<base>(value)) {}

 public:
  static constexpr bool ingot_buffer = true, ingot_absent_if_zero = true;
  using base::operator=;
  INGOT_DETAIL_TAGGED constexpr seldom_used() {}
};

struct no_state {};

/// Members with the names of those of `Struct`, or numbered as its elements are.
template <class Struct, class... Member>
struct named_after : tuple_base<Member...> {
  using ingot_names = Struct;
  using tuple_base<Member...>::tuple_base;
};

}  // namespace ingot::detail

template <class Struct, class... Member>
struct std::tuple_size<ingot::detail::named_after<Struct, Member...>>
    : std::tuple_size<std::tuple<Member...>> {};

template <std::size_t I, class Struct, class... Member>
struct std::tuple_element<I, ingot::detail::named_after<Struct, Member...>>
    : std::tuple_element<I, std::tuple<Member...>> {};

namespace ingot::detail {

/// The structure of `X`, with a `State<Parameter>` in place of each parameter.
template <template <class> class State, class X>
constexpr auto state_like() {
  if constexpr (is_trainable<X>) {
    return std::type_identity<State<X>>{};
  } else if constexpr (is_std_array<X>) {
    using each = typename decltype(state_like<State, typename X::value_type>())::type;
    return std::type_identity<std::array<each, std::tuple_size_v<X>>>{};
  } else if constexpr (nested<X>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return std::type_identity<
          named_after<X, typename decltype(state_like<State, field_t<X, I>>())::type...>>{};
    }(field_indices<X>());
  } else {
    return std::type_identity<no_state>{};
  }
}

template <template <class> class State, class Model>
using state_for = typename decltype(state_like<State, Model>())::type;

/// A moving average of gradients fits neither the range of `half` nor the digits of `bfloat16`. So
/// such a parameter has it in `float`, beside the rounded one.
template <class Parameter>
using unrounded_average = std::conditional_t<
    (sizeof(dtype_of<Parameter>) < 4),
    typename shape_facts<shape_of<Parameter>>::template spell<seldom_used, float>, no_state>;

inline namespace INGOT_DETAIL_ABI {

/// A member of a struct as a traced value, so that arithmetic on it compiles no eager code.
template <class X>
constexpr traced_for<X> current(const X& x) {
  return traced_for<X>(node_of(x));
}

/// One parameter's average, in full precision.
template <class Rounded, class Unrounded>
struct average {
  Rounded& rounded;
  Unrounded& unrounded;

  /// Where the two disagree, the rounded one was assigned to or loaded, and counts.
  constexpr auto read() const {
    const auto shown = current(rounded);
    if constexpr (!expression<Unrounded>) return shown;
    else
      return where(cast<dtype_of<Rounded>>(current(unrounded)) == shown, unrounded,
                   cast<float>(shown));
  }

  constexpr void write(const auto& value) const {
    rounded = value;
    if constexpr (expression<Unrounded>) unrounded = value;
  }
};

template <class Rounded, class Unrounded>
average(Rounded&, Unrounded&) -> average<Rounded, Unrounded>;

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
