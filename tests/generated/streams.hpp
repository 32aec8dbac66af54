// Compares a stream, cut into random blocks, with its model on the whole signal under `eigen`.
#pragma once

#include <ingot/eigen.hpp>
#include <vector>

#include "support/allocations.hpp"
#include "support/compare.hpp"

namespace support {

inline constexpr auto frames = ingot::dim<"frames">;

/// The first frame in which any channel is NaN.
inline i64 first_nan(const ref::array& y) {
  const i64 length = y.sizes.back();
  i64 first = length;
  for (std::size_t i = 0; i < y.values.size(); ++i)
    if (std::isnan(y.values[i])) first = std::min(first, static_cast<i64>(i) % length);
  return first;
}

/// The model takes [Channels, time] and a knob, and gives `up` frames for each `down` samples.
template <class Model, i64 Channels, i64 Outputs, class Backend = ingot::cpu>
void check_stream(i64 up, i64 down, const Backend& backend = {}) {
  using namespace ingot;
  constexpr i64 streamed = 192, length = 360, poisoned = 72;
  Model model;
  nn::init(model, 1);
  const auto signal = sample<tensor<float, Channels, frames>>(frames(length));
  const tensor<float, 1> knob{0.75F};
  auto whole = freeze(eigen{}, model, signal, knob);
  const ref::array expected = read(whole(signal, knob));

  // A frame is ready if it does not depend on the samples that are still to come.
  i64 latency = 0;
  for (i64 known = 0; known <= poisoned; known += down) {
    auto partly = signal;
    for (i64 c = 0; c < Channels; ++c)
      for (i64 t = known; t < length; ++t) partly(c, t) = static_cast<float>(qnan);
    latency = std::max(latency, known / down * up - first_nan(read(whole(partly, knob))));
  }

  auto live = stream(backend, model, tensor<float, Channels, frames>(frames(1 + draw(24))), knob);
  CHECK(live.latency() == latency);
  const i64 count = streamed / down * up;
  ref::reals delayed(static_cast<std::size_t>(Outputs * count));
  for (i64 c = 0; c < Outputs; ++c)
    for (i64 t = live.latency(); t < count; ++t)
      delayed[static_cast<std::size_t>(c * count + t)] =
          expected.values[static_cast<std::size_t>(c * expected.sizes.back() + t - live.latency())];

  for (const int longest : {1, 4, 50}) {
    tensor<float, Outputs, frames> out(frames(count));
    float* const first = out.data();
    const long allocated = allocations_in([&] {
      live.reset();
      for (i64 at = 0, n = 0; at + down <= streamed; at += n) {
        n = std::min<i64>(draw(longest + 1), (streamed - at) / down) * down;
        live.into(
            strided_view<float, Outputs, frames>(first + at / down * up, {count, 1},
                                                 frames(n / down * up)),
            strided_view<const float, Channels, frames>(signal.data() + at, {length, 1}, frames(n)),
            knob);
      }
    });
    CHECK((allocated == 0 || !std::same_as<Backend, cpu>));
    CHECK(compare_values(read(out).values, delayed, 2e-4));
  }
}

}  // namespace support
