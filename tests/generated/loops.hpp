// Compares a generated loop on the CPU with the same steps written out, on the Eigen backend.
#pragma once

#include <ingot/eigen.hpp>

#include "support/compare.hpp"

namespace support {

/// How a generated body loops, maps and calls.
struct transformed {
  template <bool Reverse, int Steps>
  static constexpr auto loop(const auto& step, const auto& first, const auto& xs) {
    return ingot::scan<{.reverse = Reverse}>(step, first, xs);
  }
  template <int Samples>
  static constexpr auto map(const auto& fn, const auto& xs) {
    return ingot::vmap(fn, xs);
  }
  template <class Fn>
  static constexpr auto call(Fn, auto&... x) {
    return ingot::function{Fn{}, ingot::precompile}(x...);
  }
};

struct written_out {
  template <bool Reverse, int Steps>
  static constexpr auto loop(const auto& step, const auto& first, const auto& xs) {
    auto carry = first;
    auto outputs = let(ingot::repeat<Steps, 1>(ingot::unsqueeze<0>(std::get<0>(first))));
    for (int i = 0; i < Steps; ++i) {
      const int t = Reverse ? Steps - 1 - i : i;
      const auto [next, y] = step(carry, xs[t]);
      carry = next, outputs = ingot::update<0>(outputs, t, ingot::unsqueeze<0>(y));
    }
    return std::tuple{carry, outputs};
  }
  template <int Samples>
  static constexpr auto map(const auto& fn, const auto& xs) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return ingot::stack<0>(fn(xs[I])...);
    }(std::make_integer_sequence<int, Samples>{});
  }
  static constexpr auto call(auto fn, auto&... x) { return fn(x...); }
};

template <class Body, class How>
constexpr ingot::function body_with = [](auto&... x) { return Body{}(How{}, x...); };

/// The body updates two vectors of state, and takes weights and a sequence.
template <int Steps, int Width, class Body>
void check_loop(Body) {
  using vector = ingot::tensor<float, Width>;
  const ingot::tensor weights = sample<ingot::tensor<float, Width, Width>>() / Width;
  const auto xs = sample<ingot::tensor<float, Steps, Width>>();
  auto a = sample<vector>(), b = sample<vector>(), own_a = a, own_b = b;
  auto compiled = prepare(body_with<Body, transformed>, a, b, weights, xs);
  auto plain = prepare(ingot::eigen{}, body_with<Body, written_out>, a, b, weights, xs);
  for (int calls = 0; calls < 2; ++calls) {
    CHECK(agrees(compiled(a, b, weights, xs), read(plain(own_a, own_b, weights, xs)), 1e-4));
    CHECK(agrees(a, read(own_a), 1e-4));
    CHECK(agrees(b, read(own_b), 1e-4));
  }
}

}  // namespace support
