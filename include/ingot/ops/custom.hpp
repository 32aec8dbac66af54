// `custom_kernel`: hand-written C++ as one node of a graph.
#pragma once

#include <ingot/ops/shapes.hpp>
#include <ingot/storage/view.hpp>

namespace ingot {
namespace detail {

template <class Fn, class Result, class... Input>
struct hand_written {
  template <class T, class Shape>
  INGOT_DETAIL_TAGGED static auto view_of(const argument& given) {
    return access::view_at<view_as<T, Shape>>(reinterpret_cast<T*>(given.data),
                                              sizes<Shape>::of_axes(given.sizes));
  }

  INGOT_DETAIL_TAGGED static void run(const argument* given) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      auto out = view_of<dtype_of<Result>, shape_of<Result>>(given[0]);
      Fn{}(out, static_cast<const view_as<const dtype_of<Input>, shape_of<Input>>&>(
                    view_of<const dtype_of<Input>, shape_of<Input>>(given[I + 1]))...);
    }(std::index_sequence_for<Input...>{});
  }

  static constexpr routine info{
      .name = "custom_kernel", .arguments = sizeof...(Input), .is_by_hand = true, .by_hand = &run};
};

/// The first operand is only there so that a kernel with no input has one.
template <class Fn, class Result>
struct custom_op {
  template <class... X>
  constexpr auto operator()(const auto& anchor, const X&... x) const {
    list<trace_node*> operands;
    (operands.push(x.trace_.node), ...);
    trace_node* made = record_call(
        call_operation_of<hand_written<Fn, Result, X...>::info, dtype_of<Result>, shape_of<Result>>,
        operands);
    trace_arena::join(anchor.trace_.node->arena, made->arena);
    return traced_for<Result>(made);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// A `Result` that `fn(out, inputs...)` fills when the graph runs. All of them are views; `out`
/// starts with any values.
template <detail::is_tensor Result, class Fn, detail::operand... Input>
constexpr auto custom_kernel(Fn, Input&&... inputs) {
  constexpr bool stateless = std::is_empty_v<Fn> && std::default_initializable<Fn>;
  static_assert(stateless,
                "ingot::custom_kernel: the kernel must be a lambda with no captures; pass the "
                "values as inputs");
  if constexpr (!stateless) return detail::mistake{};
  else return detail::lift<detail::custom_op<Fn, Result>>(0, std::forward<Input>(inputs)...);
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
