// Assignment to a tensor or view at run time. Plain copies and fills need no compiler.
#pragma once

#include <ingot/storage/storage.hpp>
#include <ingot/storage/trace.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Compiles and runs an assignment; <ingot/ingot.hpp> defines it.
template <class Target, class Value>
struct evaluation;

/// Makes `x[i]`; <ingot/ingot.hpp> defines it.
template <class Index>
struct subscript;

template <class X, class Index>
constexpr auto subscripted(const X& x, const Index& i) {
  constexpr bool has_ops = requires { sizeof(subscript<Index>); };
  static_assert(has_ops, "ingot: x[i] is an op, so include <ingot/ingot.hpp>");
  if constexpr (has_ops) return subscript<Index>::of(x, i);
  else return mistake{};
}

template <class Target, class Value>
INGOT_DETAIL_JOINED void assign(Target& target, Value&& value) {
  using T = dtype_of<Target>;
  auto& to = access::storage(target);
  constexpr bool dense = !storage_of<Target>::strided;
  constexpr bool plain_copy = [] {
    if constexpr (is_stored<Value>)
      return dense && !storage_of<Value>::strided && std::same_as<T, dtype_of<Value>>;
    else return false;
  }();

  if constexpr (is_traced<Value>) {
    fail("ingot: a value from inside a function body was used outside it");
  } else if constexpr (number<Value>) {
    const T fill = convert<T>(value);
    const sizes<shape_of<Target>> shape = to.shape;
    T* out = to.claim(shape.values);
    for (i64 i = 0, count = shape.count(); i < count; ++i) {
      i64 offset = i;
      if constexpr (!dense) {
        offset = 0;
        for (i64 axis = shape.rank - 1, rest = i; axis >= 0; rest /= shape.values[axis--])
          offset += rest % shape.values[axis] * to.strides()[axis];
      }
      out[offset] = fill;
    }
  } else if constexpr (plain_copy) {
    const auto& from = access::storage(value);
    const T* in = from.data();
    T* out = to.claim(from.shape.values);
    if (const i64 count = from.shape.count(); count > 0)
      std::memmove(out, in, static_cast<std::size_t>(count) * sizeof(T));
  } else {
    static_assert(
        requires { sizeof(evaluation<Target, bare<Value>>); },
        "ingot: a copy that changes strides or the element type needs <ingot/ingot.hpp>");
    evaluation<Target, bare<Value>>::run(target, std::forward<Value>(value));
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
