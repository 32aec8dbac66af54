// Whether a body that was captured for a tensor serves a view, or the reverse. A copy of a tensor
// is a value of its own, and a copy of a view is not.
#pragma once

#include <ingot/function/capture.hpp>

#include <algorithm>

namespace ingot::detail {

/// `Parameter`, as a view if the argument is one that can be written, and otherwise as a tensor.
template <class Parameter, class Argument>
constexpr auto with_kind_of() {
  using own = typename Parameter::stand_in;
  if constexpr (shows_memory<own> == writes_through<Argument>) return Parameter{};
  else if constexpr (shows_memory<own>)
    return leaf_parameter<traced_for<own>, Parameter::strided>{};
  else return leaf_parameter<traced_view<dtype_of<own>, shape_of<own>>, Parameter::strided>{};
}

constexpr bool same_graphs(const graph& a, const graph& b) {
  const auto same_callees = [](const callee& x, const callee& y) {
    if (x.of->is_by_hand || y.of->is_by_hand) return x == y;
    return same_graphs(x.of->body(), y.of->body());
  };
  const auto same = [](const auto& x, const auto& y, auto... test) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end(), test...);
  };
  return same(a.nodes.items, b.nodes.items) && same(a.callees, b.callees, same_callees);
}

template <class Capture, class Other>
constexpr bool means_the_same() {
  if constexpr (std::same_as<Capture, Other>) return true;
  else return same_graphs(source_of<Capture>::value.borrow(), source_of<Other>::value.borrow());
}

}  // namespace ingot::detail
