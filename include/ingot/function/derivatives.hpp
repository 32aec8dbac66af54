// `vjp`, `jvp`, `jacobian` and `hessian`: like `grad`, they ask for derivatives inside a body.
#pragma once

#include <ingot/function/grad.hpp>

namespace ingot {
namespace detail {

/// If not, the user has been told why.
template <class Y, class... X>
constexpr bool have_derivatives() {
  if constexpr (is_mistake<Y> || (is_mistake<X> || ...)) {
    return false;
  } else {
    constexpr bool real = (is_float(element_type_of<Y>) && ... && is_float(element_type_of<X>));
    static_assert(real, "ingot: a derivative needs a floating-point value and variable");
    return real;
  }
}

template <class Seed, class Like>
constexpr bool is_seed_for() {
  if constexpr (is_mistake<Seed>) {
    return false;
  } else {
    constexpr bool same = matches(extents_in<traced_for<Seed>>, extents_in<Like>);
    static_assert(
        same,
        "ingot: the last operand of vjp must have the shape of the value, and that of jvp "
        "the shape of the variable");
    return same;
  }
}

template <class Y, class X>
constexpr bool fits_jacobian() {
  constexpr bool fits = rank_of<Y> + rank_of<X> <= max_rank;
  static_assert(fits, "ingot::jacobian: the result would have more than 8 axes");
  return fits;
}

template <derivative_kind Kind, class T, class Shape>
constexpr traced<T, Shape> request(trace_node* y, trace_node* x, trace_node* third) {
  if (!INGOT_DETAIL_CAPTURING) fail("ingot: derivatives exist only inside the body of a function");
  trace_node* const made = record(
      operation_of<origin::apply, T, Shape, static_cast<int>(form::grad), static_cast<i64>(Kind)>,
      y, x, third);
  // As for a gradient, perhaps only temporaries hold its arena.
  ++made->arena->root()->holders;
  return traced<T, Shape>(made);
}

template <extent... First, extent... Second>
shape<First..., Second...> joined_shapes(shape<First...>, shape<Second...>);

/// `variables` is the chain of all that are asked for together.
template <class Y, class X>
constexpr auto jacobian_by(trace_node* y, trace_node* x, trace_node* variables) {
  return request<derivative_kind::jacobian,
                 element_t<promoted(element_type_of<Y>, element_type_of<X>)>,
                 decltype(joined_shapes(shape_of<Y>{}, shape_of<X>{}))>(y, x, variables);
}

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// `dy` times the Jacobian of `y` by `x`, in the shape of `x`: the gradient of `sum(y * dy)`.
template <expression Y, expression X, detail::operand Seed>
constexpr auto vjp(const Y& y, const X& x, const Seed& dy) {
  using namespace detail;
  if constexpr (!have_derivatives<Y, X>()) return mistake{};
  else if constexpr (!is_seed_for<Seed, Y>()) return mistake{};
  else
    return request<derivative_kind::vjp, dtype_of<X>, shape_of<X>>(node_of(y), node_of(x),
                                                                   node_of(dy));
}

/// The Jacobian of `y` by `x` times `dx`, in the shape of `y`: its slope as `x` moves along `dx`.
template <expression Y, expression X, detail::operand Seed>
constexpr auto jvp(const Y& y, const X& x, const Seed& dx) {
  using namespace detail;
  if constexpr (!have_derivatives<Y, X>()) return mistake{};
  else if constexpr (!is_seed_for<Seed, X>()) return mistake{};
  else
    return request<derivative_kind::jvp, dtype_of<Y>, shape_of<Y>>(node_of(y), node_of(x),
                                                                   node_of(dx));
}

/// The derivative of each element of `y` by each of `x`, with the axes of `y` and then those of
/// `x`. For several variables, a tuple.
template <expression Y, expression X, expression... More>
constexpr auto jacobian(const Y& y, const X& x, const More&... more) {
  using namespace detail;
  constexpr bool valid = [] {
    if constexpr (!have_derivatives<Y, X, More...>()) return false;
    else return (fits_jacobian<Y, X>() && ... && fits_jacobian<Y, More>());
  }();
  if constexpr (!valid) {
    if constexpr (sizeof...(More) == 0) return mistake{};
    else return std::array<mistake, 1 + sizeof...(More)>{};
  } else {
    trace_node* const value = node_of(y);
    trace_node* const each[] = {node_of(x), node_of(more)...};
    trace_node* const all =
        INGOT_DETAIL_CAPTURING ? record_chain({each, 1 + sizeof...(More)}) : nullptr;
    const auto first = jacobian_by<Y, X>(value, each[0], all);
    if constexpr (sizeof...(More) == 0) {
      return first;
    } else {
      int i = 0;
      return std::tuple{first, jacobian_by<Y, More>(value, each[++i], all)...};
    }
  }
}

/// The second derivatives of a rank-0 `y`, with the axes of `x` twice.
template <expression Y, expression X>
constexpr auto hessian(const Y& y, const X& x) {
  using namespace detail;
  static_assert(is_mistake<Y> || rank_of<Y> == 0,
                "ingot::hessian: the value must have rank 0; for more, nest jacobian");
  if constexpr (rank_of<Y> != 0 || !have_derivatives<Y, X>()) return mistake{};
  else return jacobian(grad(y, x), x);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
