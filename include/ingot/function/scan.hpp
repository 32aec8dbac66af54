// `scan`: a loop over one axis, with a carry from each step to the next.
#pragma once

#include <ingot/expression/traced_loop.hpp>
#include <ingot/function/eager_scan.hpp>

namespace ingot {
namespace detail {

/// `step(carry, slices)` gives a pair, as does this.
template <int Axis, step_order Order, class Step, class First, class Xs>
constexpr auto trace_scan(const Step& step, const First& first, const Xs& xs) {
  traced_loop loop;
  const auto carry = map_leaves(
      [&]<class X>(const X& x) {
        using T = dtype_of<traced_for<X>>;
        using Shape = shape_of<traced_for<X>>;
        return traced<T, Shape>(
            loop.add_carry(operation_of<origin::parameter, T, Shape>, node_of(x)));
      },
      first);
  const auto slices = map_leaves(
      [&]<class X>(const X& x) {
        const auto whole = move_axis_op<Axis, 0>{}(traced_for<X>(node_of(x)));
        using Shape = slice_shape<decltype(whole)>;
        return traced<dtype_of<X>, Shape>(
            loop.add_slice(operation_of<origin::parameter, dtype_of<X>, Shape>, node_of(whole)));
      },
      xs);
  // The step may take its parameters by reference, and change them.
  const auto run = [&] {
    auto own_carry = carry;
    auto own_slices = slices;
    const auto returned = step(own_carry, own_slices);
    using Returned = bare<decltype(returned)>;
    if constexpr (!is_valid_step<First, Returned>()) return mistake{};
    else
      return map_leaves(
          [&]<class X>(const X& x) { return traced_for<X>(loop.add_output(node_of(x))); },
          returned);
  };
  if constexpr (is_mistake<decltype(run())>) {
    return std::tuple<mistake, mistake>{};
  } else {
    loop.begin_step();
    const auto outputs = run();
    if (loop.carry_assigned_variables()) run();
    trace_node* const made =
        loop.finish(operation_of<origin::scan, float, shape<>, 0, static_cast<i64>(Order)>);
    int position = 0;
    const auto result = [&]<class T, class Shape>(std::type_identity<traced<T, Shape>>) {
      return traced<T, Shape>(
          record_result(operation_of<origin::result, T, Shape>, made, position++));
    };
    const auto last =
        map_leaves([&]<class X>(const X&) { return result(std::type_identity<X>{}); }, carry);
    position = static_cast<int>(made->value);
    const auto stacked = map_leaves(
        [&]<class X>(const X&) {
          using whole = traced<dtype_of<X>, typename stacking<Axis, Xs, X>::type>;
          return move_axis_op<0, Axis>{}(result(std::type_identity<whole>{}));
        },
        std::get<1>(outputs));
    return std::tuple<bare<decltype(last)>, bare<decltype(stacked)>>{last, stacked};
  }
}

template <scan_options Options, step_order Order, class Step, class First, class Xs>
INGOT_DETAIL_TAGGED constexpr auto run_scan(const Step& step, const First& first, const Xs& xs) {
  if constexpr (holds_mistake<First> || !can_slice<Options.axis, Xs>()) {
    return std::tuple<mistake, mistake>{};
  } else if constexpr (holds_traced<First> || holds_traced<Xs>) {
    return trace_scan<Options.axis, Order>(step, first, xs);
  } else {
    using eager = eager_scan<Options, Step, First, Xs>;
    if constexpr (!is_valid_step<First, typename eager::returned>()) {
      return std::tuple<mistake, mistake>{};
    } else if constexpr (holds_traced<typename eager::returned>) {
      return trace_scan<Options.axis, Order>(step, first, xs);
    } else {
      if (!INGOT_DETAIL_CAPTURING) return eager::run(step, first, xs);
      return map_leaves(
          []<class X>(const X& x) { return access::stand_in<tensor_for<X>>(node_of(x)); },
          trace_scan<Options.axis, Order>(step, first, xs));
    }
  }
}

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// Calls `step(carry, x)` for each slice `x` of `xs` along an axis. That returns the next carry and
/// an output. The result is the last carry, and the outputs stacked along that axis.
template <detail::scan_options Options = {}, class Step, detail::tensor_nest First,
          detail::tensor_nest Xs>
constexpr auto scan(const Step& step, const First& first, const Xs& xs) {
  using order = detail::step_order;
  return detail::run_scan<Options, Options.reverse ? order::reverse : order::forward>(step, first,
                                                                                      xs);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
