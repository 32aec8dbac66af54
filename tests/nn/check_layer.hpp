// Compares a layer's names, values and gradients with PyTorch's, eagerly and in a body.
#pragma once

#include "nn/recorded.hpp"

namespace support {

inline constexpr double tolerance = 1e-5;

inline constexpr auto plainly = [](auto& layer, const auto&... x) { return layer(x...); };

template <class Layer, class... Input, class Call = decltype(plainly)>
void check_layer(const std::string& name, Call call = {}) {
  using namespace ingot;
  const auto inputs = recorded<std::tuple<Input...>>(name + ".inputs");
  const auto after = recorded<Layer>(name + ".after");
  auto layer = recorded<Layer>(name + ".before"), eager = layer;

  const tensor result = std::apply([&](const auto&... x) { return call(eager, x...); }, inputs);
  const auto wanted = read(recorded<std::remove_const_t<decltype(result)>>(name + ".result"));
  CHECK(agrees(result, wanted, tolerance));
  check_same(eager, after, tolerance);

  constexpr function differentiate = [](auto& own, auto& gradients, const auto&... x) {
    const auto y = Call{}(own, x...);
    const auto g = grad(sum(sin(y)), own);
    for_each_parameter([&](const auto& p, auto& out) { out = g[p]; }, own, gradients);
    return y;
  };
  Layer gradients;
  CHECK(agrees(
      std::apply([&](const auto&... x) { return differentiate(layer, gradients, x...); }, inputs),
      wanted, tolerance));
  check_same(layer, after, tolerance);
  check_same(gradients, recorded<Layer>(name + ".gradients", {"running_*"}), tolerance);
}

}  // namespace support
