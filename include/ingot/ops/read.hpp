// Getting from an expression to a variable, or to a C++ value.
#pragma once

#include <ingot/ops/reduce.hpp>

namespace ingot::inline INGOT_DETAIL_ABI {

/// A variable that starts with this value and can be reassigned. Outside a body it is a tensor.
template <detail::operand X>
constexpr auto let(X&& x) {
  using value = detail::traced_for<X>;
  if constexpr (detail::is_traced<X>)
    return detail::traced<dtype_of<X>, shape_of<X>>(detail::node_of(x));
  else if constexpr (detail::number<X>) return tensor<dtype_of<value>>(x);
  else return detail::tensor_for<X>(std::forward<X>(x));
}

/// The only element.
template <expression X>
constexpr auto item(X&& x) {
  using facts = detail::shape_facts<shape_of<X>>;
  static_assert(!detail::is_traced<X>,
                "ingot::item: a function body cannot read data; return the tensor, and call item "
                "on the result");
  static_assert(!facts::fixed || facts::capacity == 1,
                "ingot::item: the tensor must have exactly one element");
  if constexpr (detail::is_traced<X>) {
    return dtype_of<X>{};
  } else {
    const detail::tensor_for<X> value(std::forward<X>(x));
    if (value.size() != 1)
      detail::fail("ingot::item: the tensor has %lld elements, not 1", 0LL + value.size());
    return dtype_of<X>{*value.data()};
  }
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
