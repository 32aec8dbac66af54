// One step of an LSTM or a GRU, with PyTorch's order of the gates.
#pragma once

#include <ingot/nn/element.hpp>
#include <ingot/ops/activation.hpp>
#include <ingot/ops/contract.hpp>
#include <ingot/ops/join.hpp>
#include <ingot/ops/read.hpp>

namespace ingot {
namespace detail {

/// The state has the input's leading axes: broadcasting one over a batch would hide a mistake.
template <i64 Hidden, class X, class... State>
constexpr bool is_state_for() {
  constexpr extents wanted = with_axis(extents_in<X>, greater(rank_of<X> - 1, 0), Hidden);
  constexpr bool fits = (matches(wanted, extents_in<State>) && ...);
  static_assert(fits || (is_mistake<X> || ... || is_mistake<State>),
                "ingot::nn: a cell's state must have the input's shape, with the hidden size last");
  return fits;
}

}  // namespace detail

namespace nn {

/// `auto [h2, c2] = cell(x, h, c)`. The gates are input, forget, cell and output.
template <std::int64_t In, std::int64_t Hidden, detail::layer_element T = float>
struct lstm_cell {
  tensor<T, 4 * Hidden, In> weight_ih;
  tensor<T, 4 * Hidden, Hidden> weight_hh;
  tensor<T, 4 * Hidden> bias_ih, bias_hh;

  template <expression X, expression H, expression C>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x, const H& h, const C& c) const {
    if constexpr (!detail::is_state_for<Hidden, X, H, C>()) {
      return std::pair<detail::mistake, detail::mistake>{};
    } else {
      const auto [input, forget, cell, output] = chunk<4, -1>(
          let(ingot::linear(x, weight_ih, bias_ih) + ingot::linear(h, weight_hh, bias_hh)));
      const auto next = let(sigmoid(forget) * c + sigmoid(input) * tanh(cell));
      return std::pair{let(sigmoid(output) * tanh(next)), next};
    }
  }
};

/// `auto h2 = cell(x, h)`. The gates are reset, update and new.
template <std::int64_t In, std::int64_t Hidden, detail::layer_element T = float>
struct gru_cell {
  tensor<T, 3 * Hidden, In> weight_ih;
  tensor<T, 3 * Hidden, Hidden> weight_hh;
  tensor<T, 3 * Hidden> bias_ih, bias_hh;

  template <expression X, expression H>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x, const H& h) const {
    if constexpr (!detail::is_state_for<Hidden, X, H>()) {
      return detail::mistake{};
    } else {
      const auto [x_reset, x_keep, x_new] = chunk<3, -1>(let(ingot::linear(x, weight_ih, bias_ih)));
      const auto [h_reset, h_keep, h_new] = chunk<3, -1>(let(ingot::linear(h, weight_hh, bias_hh)));
      const auto fresh = let(tanh(x_new + sigmoid(x_reset + h_reset) * h_new));
      return let((h - fresh) * sigmoid(x_keep + h_keep) + fresh);
    }
  }
};

}  // namespace nn
}  // namespace ingot
