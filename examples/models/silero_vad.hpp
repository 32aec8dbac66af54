// Silero's detector of speech at 16 kHz, with the field names of its safetensors file.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

struct silero_vad {
  static constexpr int sample_rate = 16000, chunk_size = 512, context = 64, bins = 129;

  nn::conv1d<1, 2 * bins, 256, {.stride = 128, .bias = false}> stft_conv;
  nn::conv1d<bins, 128, 3, {.padding = 1}> conv1;
  nn::conv1d<128, 64, 3, {.stride = 2, .padding = 1}> conv2;
  nn::conv1d<64, 64, 3, {.stride = 2, .padding = 1}> conv3;
  nn::conv1d<64, 128, 3, {.padding = 1}> conv4;
  nn::lstm<128, 128> lstm;  // in the file, a cell
  nn::conv1d<128, 1, 1> final_conv;

  /// From a signal of whole chunks, [time], to the probability of speech in each, [chunks].
  constexpr auto operator()(const auto& signal) const {
    const auto chunks = reshape<-1, chunk_size>(signal);
    const auto before = pad<0, 1, -1>(slice<1, -context, none>(chunks));
    const auto windows = pad<1, 0, context>(concat<1>(before, chunks), reflect);
    const auto [real, imaginary] = chunk<2, 1>(stft_conv(unsqueeze<1>(windows)));
    const auto magnitude = sqrt(real * real + imaginary * imaginary);
    const auto features = relu(conv4(relu(conv3(relu(conv2(relu(conv1(magnitude))))))));
    const auto [y, h, c] = lstm(squeeze<2>(features));
    return squeeze<0>(sigmoid(final_conv(transpose(relu(y)))));
  }
};

}  // namespace models
