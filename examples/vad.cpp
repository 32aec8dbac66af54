// Prints when a recording holds speech, by running Silero's voice detector on it as a stream.
#include <sndfile.hh>

#include <cstdio>
#include <ingot/io.hpp>
#include <vector>

#include "models/silero_vad.hpp"

using namespace ingot;
using models::silero_vad;

constexpr const char* usage = R"(usage: vad IN.wav WEIGHTS [PROBABILITIES.npy]
Prints the start and the end of each stretch of speech, in seconds. IN.wav must be at 16 kHz.
The weights are in a Python package, as silero/silero_vad/data/silero_vad_16k.safetensors after
  pip install --no-deps --target silero silero-vad==6.3
)";

constexpr auto frames = dim<"frames">;
constexpr auto chunks = dim<"chunks">;
constexpr int chunk_size = silero_vad::chunk_size;

/// The probability of speech in each chunk. The channels are averaged, and silence fills the last.
std::vector<float> listen(SndfileHandle& in, const silero_vad& model) {
  constexpr int chunks_per_block = 8;
  tensor<float, frames> block(frames(chunks_per_block * chunk_size));
  tensor<float, chunks> heard(chunks(chunks_per_block));
  auto live = stream(model, block);

  const int channels = in.channels();
  std::vector<float> read(block.size() * channels), probabilities;
  while (const sf_count_t count = in.readf(read.data(), block.size())) {
    std::fill_n(block.data(), block.size(), 0.0f);
    for (sf_count_t i = 0; i < count * channels; ++i) block(i / channels) += read[i] / channels;
    live.into(heard, block);
    std::copy_n(heard.data(), (count - 1) / chunk_size + 1, std::back_inserter(probabilities));
  }
  return probabilities;
}

/// The thresholds are Silero's defaults. Times are in seconds.
void print_speech(const std::vector<float>& probabilities, double duration) {
  constexpr double starts_at = 0.5, stops_below = 0.35, least_pause = 0.1, least_speech = 0.25;
  const auto print = [](double from, double to) {
    if (to - from > least_speech) std::printf("%.3f %.3f\n", from, to);
  };
  constexpr double never = -1;
  double start = never, pause = never;
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    const double now = static_cast<double>(i * chunk_size) / silero_vad::sample_rate;
    if (probabilities[i] >= starts_at) {
      if (start == never) start = now;
      pause = never;
    } else if (start != never && probabilities[i] < stops_below) {
      if (pause == never) pause = now;
      if (now - pause < least_pause) continue;
      print(start, pause);
      start = never;
    }
  }
  if (start != never) print(start, duration);
}

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) return std::fputs(usage, stderr), 2;
  const auto fail = [&](const std::string& cause) {
    throw std::runtime_error(argv[1] + (": " + cause));
  };
  SndfileHandle in(argv[1]);
  if (in.error()) fail(in.strError());
  if (in.samplerate() != silero_vad::sample_rate) {
    fail("it is at " + std::to_string(in.samplerate()) +
         " Hz, and the model needs 16000; `sox IN.wav -r 16k OUT.wav` converts it");
  }
  silero_vad model;
  load(model, argv[2], {.rename = {{"lstm_cell", "lstm"}, {"_ih", "_ih_l0"}, {"_hh", "_hh_l0"}}});

  const std::vector<float> probabilities = listen(in, model);
  if (in.error()) fail(in.strError());
  print_speech(probabilities, static_cast<double>(in.frames()) / silero_vad::sample_rate);
  if (argc == 4)
    save(view<const float, chunks>(probabilities.data(), chunks(std::ssize(probabilities))),
         argv[3]);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "vad: %s\n", failure.what());
  return 1;
}
