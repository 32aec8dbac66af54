// The helpers that generated bodies call, and the comparison of a `function` with an eager run.
#pragma once

#include <ingot/ingot.hpp>

#include "support/compare.hpp"

namespace support {

struct channel {
  ingot::view<float, 3> audio;
  ingot::tensor<float, 3> total;
};

constexpr auto passed_on(auto x) { return x; }
constexpr void double_by_value(auto x) { x *= 2; }
constexpr void add_by_reference(auto& to, const auto& x) { to = to + x; }
constexpr void advance_by_reference(auto& state) { state.total += state.audio, state.audio -= 1; }
constexpr void advance_by_value(auto state) { advance_by_reference(state); }
inline constexpr ingot::function negate_as_function = [](auto x) { x = -x; };

/// Whole numbers, which no order of evaluation rounds.
struct body_arguments {
  float out[3]{1, -2, 4}, audio[3]{7, 0, -5};
  channel state{ingot::view<float, 3>(audio), {3, 9, -1}};
  ingot::tensor<float, 3> result;

  ref::reals all() const {
    ref::reals values;
    for (const float* each : {out, audio, state.total.data(), result.data()})
      values.insert(values.end(), each, each + 3);
    return values;
  }
};

template <class Body>
void check_body(Body body) {
  static constexpr ingot::function captured{Body{}};
  const ingot::tensor<float, 3> x{2, -3, 6};
  body_arguments eager, compiled;
  eager.result = body(ingot::view<float, 3>(eager.out), eager.state, x);
  compiled.result = captured(ingot::view<float, 3>(compiled.out), compiled.state, x);
  CHECK(compare_values(compiled.all(), eager.all(), 1e-6));
}

}  // namespace support
