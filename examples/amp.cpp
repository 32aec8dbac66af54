// Plays a WAV file through a guitar amplifier, in blocks as a plug-in would get them. The amplifier
// is a small LSTM, or a capture by Neural Amp Modeler.
#include <sndfile.hh>

#include <cstdio>
#include <ingot/io.hpp>
#include <random>
#include <vector>

#include "support/built_in_amp.hpp"
#include "support/nam_file.hpp"

using namespace amp;

constexpr int longest_block = 256;

struct effect {
  processor process;
  double sample_rate;  // what the model was trained at
};

effect captured(const char* path) {
  const nam::capture capture = nam::read(path);
  processor process = as_stream(capture.model);
  tensor<float, 1, frames> silence(frames(4096));  // the biases take so long to settle
  process.into(silence, silence);
  return {std::move(process), capture.sample_rate};
}

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4)
    return std::fputs("usage: amp IN.wav OUT.wav [MODEL.nam]\n", stderr), 2;
  const auto fail = [](const char* path, const std::string& cause) {
    throw std::runtime_error(path + (": " + cause));
  };
  SndfileHandle in(argv[1]);
  if (in.error()) fail(argv[1], in.strError());
  std::error_code ignored;
  if (std::filesystem::equivalent(argv[1], argv[2], ignored)) fail(argv[2], "it is the input");
  if (argc == 4 && std::filesystem::equivalent(argv[3], argv[2], ignored))
    fail(argv[2], "it is the model");
  const effect chosen = argc == 4 ? captured(argv[3]) : effect{built_in(), 48000};
  if (in.samplerate() != chosen.sample_rate)
    std::fprintf(stderr, "amp: the model sounds as trained only at %g Hz\n", chosen.sample_rate);
  const int channels = in.channels();
  SndfileHandle out(argv[2], SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, channels, in.samplerate());
  if (out.error()) fail(argv[2], out.strError());

  std::vector<processor> each_channel(channels, chosen.process);  // a copy has its own state
  std::vector<float> interleaved(longest_block * each_channel.size()), samples(longest_block);
  std::minstd_rand host;  // it may ask for any size
  while (const sf_count_t count = in.readf(interleaved.data(), 1 + host() % longest_block)) {
    for (int c = 0; c < channels; ++c) {  // no allocation, lock or system call
      for (sf_count_t i = 0; i < count; ++i) samples[i] = interleaved[i * channels + c];
      const view<float, 1, frames> block(samples.data(), frames(count));
      each_channel[c].into(block, block);
      for (sf_count_t i = 0; i < count; ++i) interleaved[i * channels + c] = samples[i];
    }
    if (out.writef(interleaved.data(), count) != count) fail(argv[2], out.strError());
  }
  if (in.error()) fail(argv[1], in.strError());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "amp: %s\n", failure.what());
  return 1;
}
