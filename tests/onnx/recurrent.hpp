// ONNX's recurrent ops, in one direction, on [steps, batch, inputs]. Each gives every step's output
// and the last one. The bias is that of the inputs and then that of the state.
#pragma once

#include <ingot/ingot.hpp>

namespace onnx {

/// With ONNX's gates, which are input, output, forget and cell, put in PyTorch's order.
template <std::int64_t In, std::int64_t Hidden>
auto lstm(const auto& x, const auto& w, const auto& r, const auto& bias) {
  const auto reordered = [](const auto& gates) {
    const auto [input, output, forget, cell] = ingot::chunk<4, 0>(gates);
    return ingot::concat<0>(input, forget, cell, output);
  };
  const auto [of_x, of_h] = ingot::chunk<2, 0>(bias);
  ingot::nn::lstm<In, Hidden> layer;
  layer.first_layer[0] = {reordered(w), reordered(r), reordered(of_x), reordered(of_h)};
  const auto [y, h, c] = layer(x);
  return std::tuple{y, ingot::tensor(h[0])};
}

inline constexpr ingot::function lstm_with_peepholes =
    [](const auto& x, const auto& w, const auto& r, const auto& bias, const auto& first_h,
       const auto& first_c, const auto& peepholes) {
      using namespace ingot;
      const auto step = [&](const auto& state, const auto& now) {
        const auto& [h, c] = state;
        const auto [to_input, to_output, to_forget] = chunk<3, 0>(peepholes);
        const auto [input, output, forget, cell] =
            chunk<4, -1>(linear(now, w) + linear(h, r) + sum<0>(reshape<2, -1>(bias)));
        const auto next =
            sigmoid(forget + to_forget * c) * c + sigmoid(input + to_input * c) * tanh(cell);
        const auto y = sigmoid(output + to_output * next) * tanh(next);
        return std::tuple{std::tuple{y, next}, y};
      };
      const auto [last, y] = scan(step, std::tuple{first_h, first_c}, x);
      return std::tuple{y, std::get<0>(last)};
    };

/// Unlike PyTorch's, it resets the state before the product.
inline constexpr ingot::function gru = [](const auto& x, const auto& w, const auto& r,
                                          const auto& bias, const auto& first) {
  using namespace ingot;
  const auto step = [&](const auto& h, const auto& now) {
    const auto [keep, reset, fresh] = chunk<3, -1>(linear(now, w, sum<0>(reshape<2, -1>(bias))));
    const auto [to_keep, to_reset, to_fresh] = chunk<3, 0>(r);
    const auto kept = sigmoid(keep + linear(h, to_keep));
    const auto next =
        kept * h +
        (1 - kept) * tanh(fresh + linear(sigmoid(reset + linear(h, to_reset)) * h, to_fresh));
    return std::tuple{next, next};
  };
  const auto [last, y] = scan(step, first, x);
  return std::tuple{y, last};
};

inline constexpr ingot::function rnn = [](const auto& x, const auto& w, const auto& r,
                                          const auto& bias, const auto& first) {
  using namespace ingot;
  const auto step = [&](const auto& h, const auto& now) {
    const auto next = tanh(linear(now, w) + linear(h, r) + sum<0>(reshape<2, -1>(bias)));
    return std::tuple{next, next};
  };
  const auto [last, y] = scan(step, first, x);
  return std::tuple{y, last};
};

}  // namespace onnx
