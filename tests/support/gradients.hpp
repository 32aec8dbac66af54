// Checks gradients against central differences in double.
#pragma once

#include "support/guarded.hpp"

namespace support {

/// Repeats only after 1009 calls.
inline double next_distinct() {
  static int position = 0;
  position = (position + 389) % 1009;
  return 0.2 + 1.6 * (position + 0.2371) / 1009;
}

/// Distinct values in (0.2, 1.8), none of them near another or near 1. Every other one is
/// multiplied by `sign`.
template <class Tensor, class... Size>
Tensor smooth_sample(int sign, Size... sizes) {
  Tensor result = Tensor(sizes...);
  for (i64 i = 0; i < result.size(); ++i) result.data()[i] = next_distinct() * (i % 2 ? sign : 1);
  return result;
}

/// A loss whose gradient differs from one element of `y` to the next.
constexpr auto loss_of(const auto& y) { return ingot::sum(y * y * y + y); }

/// For each tensor that `Body` returns, a loss and its gradients with respect to both arguments.
template <class Body>
struct losses_and_gradients {
  constexpr auto operator()(const auto& a, const auto& b) const {
    const auto differentiate = [&](const auto& y) {
      const auto loss = loss_of(y);
      return std::tuple{loss, ingot::grad(loss, a), ingot::grad(loss, b)};
    };
    return std::apply([&](const auto&... y) { return std::array{differentiate(y)...}; },
                      Body{}(a, b));
  }
};

/// `body(a, b)` returns a tuple of tensors, each of which is checked by itself.
template <class Body, class A, class B>
void check_gradients(Body, A a, B b) {
  constexpr ingot::function f = losses_and_gradients<Body>{};
  const auto exact = f(a, b);
  for (std::size_t result = 0; result < exact.size(); ++result) {
    INFO("result ", result);
    const auto slopes = [&](auto& x) {
      constexpr double step = 1e-6;
      ref::array found = read(x);
      for (i64 i = 0; i < x.size(); ++i) {
        const double centre = x.data()[i];
        x.data()[i] = centre + step;
        const double above = std::get<0>(f(a, b)[result])();
        x.data()[i] = centre - step;
        found.values[i] = (above - std::get<0>(f(a, b)[result])()) / (2 * step);
        x.data()[i] = centre;
      }
      return found;
    };
    CHECK(agrees(std::get<1>(exact[result]), slopes(a), 2e-5));
    CHECK(agrees(std::get<2>(exact[result]), slopes(b), 2e-5));
  }
}

}  // namespace support
