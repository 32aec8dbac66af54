// The amplifier that the `amp` program and its plugin have inside them, as a stream.
#pragma once

#include <ingot/io.hpp>

#include "../models/amplifier.hpp"

namespace amp {

using namespace ingot;

inline constexpr auto frames = dim<"frames">;

// A header that only declares one of these needs no more than <ingot/tensor.hpp>.
using processor = program<tensor<float, 1, frames>(view<const float, 1, frames>)>;

processor as_stream(const auto& model) {
  constexpr int usual_block = 64;
  return stream(cpu{.flush_denormals = true}, model, tensor<float, 1, frames>(frames(usual_block)));
}

/// It was trained at 48 kHz.
inline processor built_in() {
  // The bytes of amp.safetensors, which amp_train.py wrote and the build spells out as numbers.
  static constexpr unsigned char weights[] = {
#include "amp_weights.inc"
  };
  models::amplifier model;
  load(model, std::as_bytes(std::span(weights)));
  return as_stream(model);
}

}  // namespace amp
