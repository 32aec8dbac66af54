// `nn::lstm` and `nn::gru`: cells that run over a sequence, in layers and in both directions.
#pragma once

#include <ingot/function/function.hpp>
#include <ingot/function/scan.hpp>
#include <ingot/function/walk.hpp>
#include <ingot/nn/recurrent.hpp>

namespace ingot {
namespace detail {

struct recurrent_options {
  int layers = 1;
  bool bidirectional = false;
};

/// From `first_layer.1.bias_ih` to PyTorch's `bias_ih_l0_reverse`, and so for the later layers.
INGOT_DETAIL_TAGGED inline std::string recurrent_key(std::string_view path, int directions) {
  const std::size_t number = path.find('.') + 1, name = path.find('.', number) + 1;
  const int cell = std::stoi(std::string(path.substr(number))) +
                   (path.starts_with("first_layer") ? 0 : directions);
  return std::string(path.substr(name)) + "_l" + std::to_string(cell / directions) +
         (cell % directions ? "_reverse" : "");
}

template <class Layers, class X, class... State>
constexpr bool is_sequence_for() {
  constexpr int rank = rank_of<X>;
  constexpr bool is_sequence =
      (rank == 2 || rank == 3) && extents_in<X>.axis[rank - 1].is(Layers::input_size);
  if constexpr ((is_mistake<X> || ... || is_mistake<State>)) {
    return false;
  } else if constexpr (!is_sequence) {
    static_assert(is_sequence,
                  "ingot::nn: a recurrent layer takes [steps, In] or [steps, batch, In]");
    return false;
  } else {
    [[maybe_unused]] constexpr extents wanted =
        with_axis(with_axis(extents_in<X>, 0, Layers::cells), rank - 1, Layers::hidden_size);
    constexpr bool fits = (matches(wanted, extents_in<State>) && ...);
    static_assert(fits,
                  "ingot::nn: a recurrent layer's state is [layers * directions, Hidden], with the "
                  "input's batch in between");
    return fits;
  }
}

/// A cell over a traced sequence. Returns the last state, and each step's first part of it.
template <bool Reverse>
constexpr auto run_cell(const auto& cell, const auto& x, const auto& start) {
  const auto step = [&](const auto& state, const auto& now) {
    const auto next = std::apply([&](const auto&... part) { return cell(now, part...); }, state);
    if constexpr (expression<decltype(next)>)
      return std::tuple{std::tuple<bare<decltype(next)>>{next}, next};
    else return std::tuple{std::tuple{next.first, next.second}, next.first};
  };
  return scan<{.reverse = Reverse}>(step, start, x);
}

/// Runs the layers from the one with cell number `Cell`. `lasts` are the states of those before.
template <int Cell, class Layers, class States, class... Last>
constexpr auto run_layers(const Layers& net, const auto& x, const States& states,
                          const Last&... lasts) {
  if constexpr (Cell == Layers::cells) {
    return [&]<std::size_t... Part>(std::index_sequence<Part...>) {
      const auto stacked = [&]<std::size_t P>(std::index_sequence<P>) {
        return stack<0>(std::get<P>(lasts)...);
      };
      return std::tuple{x, stacked(std::index_sequence<Part>{})...};
    }(field_indices<States>());
  } else {
    const auto run = [&]<int Direction>(std::integer_sequence<int, Direction>) {
      const auto start =
          map_leaves([](const auto& all) { return select<0, Cell + Direction>(all); }, states);
      if constexpr (Cell == 0)
        return run_cell < Direction == 1 > (net.first_layer[Direction], x, start);
      else
        return run_cell < Direction ==
               1 > (net.later_layers[Cell - Layers::directions + Direction], x, start);
    };
    const auto [last, y] = run(std::integer_sequence<int, 0>{});
    if constexpr (Layers::directions == 1) {
      return run_layers<Cell + 1>(net, y, states, lasts..., last);
    } else {
      const auto [first, y_back] = run(std::integer_sequence<int, 1>{});
      return run_layers<Cell + 2>(net, concat<-1>(y, y_back), states, lasts..., last, first);
    }
  }
}

/// The body of a layer whose state has `Parts` tensors. With none given, they start as zeros.
template <int Parts>
struct recurrent_body {
  template <class Layers, class X, class... State>
  constexpr auto operator()(const Layers& net, const X& x, const State&... state) const {
    if constexpr (sizeof...(State) < Parts) {
      // Only the sizes of this are used.
      const auto one = slice<-1, 0, Layers::hidden_size>(
          linear(sum<0>(x, keepdim), net.first_layer[0].weight_ih));
      return (*this)(net, x, state..., zeros_like(repeat_axis<0, Layers::cells>(one)));
    } else {
      return run_layers<0>(net, x,
                           std::tuple<traced_for<State>...>{traced_for<State>(node_of(state))...});
    }
  }
};

/// Outside a body the whole sequence is one compiled call.
template <int Parts, class Layers, class X, class... State>
INGOT_DETAIL_TAGGED constexpr auto run_recurrent(const Layers& net, const X& x,
                                                 const State&... state) {
  if constexpr (!is_sequence_for<Layers, X, State...>()) return std::array<mistake, 1 + Parts>{};
  else if constexpr ((is_traced<X> || ... || is_traced<State>))
    return recurrent_body<Parts>{}(net, traced_for<X>(node_of(x)), state...);
  else return function<recurrent_body<Parts>>{}(net, x, state...);
}

template <recurrent_options Options>
constexpr std::size_t later_cells() {
  static_assert(Options.layers > 0, "ingot::nn: .layers must be at least 1");
  return static_cast<std::size_t>(greater(Options.layers - 1, 0) * (1 + Options.bidirectional));
}

}  // namespace detail

namespace nn {

/// `auto [y, h, c] = lstm(x)`, or `lstm(x, h, c)` to go on from there.
template <std::int64_t In, std::int64_t Hidden, detail::recurrent_options Options = {},
          detail::layer_element T = float>
struct lstm {
  static constexpr std::int64_t input_size = In, hidden_size = Hidden;
  static constexpr int directions = 1 + Options.bidirectional, cells = Options.layers * directions;

  std::array<lstm_cell<In, Hidden, T>, directions> first_layer;
  std::array<lstm_cell<directions * Hidden, Hidden, T>, detail::later_cells<Options>()>
      later_layers;

  INGOT_DETAIL_TAGGED static std::string ingot_key(std::string_view path) {
    return detail::recurrent_key(path, directions);
  }

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x) const {
    return detail::run_recurrent<2>(*this, x);
  }
  template <expression X, expression H, expression C>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x, const H& h, const C& c) const {
    return detail::run_recurrent<2>(*this, x, h, c);
  }
};

/// `auto [y, h] = gru(x)`, or `gru(x, h)` to go on from there.
template <std::int64_t In, std::int64_t Hidden, detail::recurrent_options Options = {},
          detail::layer_element T = float>
struct gru {
  static constexpr std::int64_t input_size = In, hidden_size = Hidden;
  static constexpr int directions = 1 + Options.bidirectional, cells = Options.layers * directions;

  std::array<gru_cell<In, Hidden, T>, directions> first_layer;
  std::array<gru_cell<directions * Hidden, Hidden, T>, detail::later_cells<Options>()> later_layers;

  INGOT_DETAIL_TAGGED static std::string ingot_key(std::string_view path) {
    return detail::recurrent_key(path, directions);
  }

  template <expression X>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x) const {
    return detail::run_recurrent<1>(*this, x);
  }
  template <expression X, expression H>
  INGOT_DETAIL_TAGGED constexpr auto operator()(const X& x, const H& h) const {
    return detail::run_recurrent<1>(*this, x, h);
  }
};

}  // namespace nn
}  // namespace ingot
