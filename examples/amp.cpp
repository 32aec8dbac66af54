// Plays a WAV file through a guitar amplifier that an LSTM imitates, one sample at a time.
#include <sndfile.hh>

#include <cstdio>
#include <ingot/io.hpp>
#include <vector>

#include "models/amplifier.hpp"

using namespace ingot;
using models::amplifier;

// The bytes of amp.safetensors, which amp_train.py wrote and the build spells out as numbers.
constexpr unsigned char weights[] = {
#include "amp_weights.inc"
};
constexpr int sample_rate = 48000;  // what the model was trained at

// A plug-in would keep one of these as a member; its header then needs only <ingot/tensor.hpp>.
using processor = program<tensor<float, 1>(amplifier::memory&, view<const float, 1>)>;

processor make_processor() {
  amplifier model;
  load(model, std::as_bytes(std::span(weights)), {.rename = {{"_l0", ""}}});  // nn.LSTM's layer 0
  amplifier::memory example;
  return freeze(cpu{.flush_denormals = true}, model, example, tensor<float, 1>());
}

int main(int argc, char** argv) try {
  if (argc != 3) return std::fputs("usage: amp IN.wav OUT.wav\n", stderr), 2;
  const auto fail = [](const char* path, const std::string& cause) {
    throw std::runtime_error(path + (": " + cause));
  };
  SndfileHandle in(argv[1]);
  if (in.error()) fail(argv[1], in.strError());
  if (std::error_code none; std::filesystem::equivalent(argv[1], argv[2], none))
    fail(argv[2], "it is the input");
  if (in.samplerate() != sample_rate)
    std::fprintf(stderr, "amp: the model sounds as trained only at %d Hz\n", sample_rate);
  const int channels = in.channels();
  SndfileHandle out(argv[2], SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, channels, in.samplerate());
  if (out.error()) fail(argv[2], out.strError());

  processor process = make_processor();
  std::vector<amplifier::memory> state(channels);
  std::vector<float> block(256 * state.size());
  while (const sf_count_t count = in.read(block.data(), std::ssize(block))) {
    for (sf_count_t i = 0; i < count; ++i) {  // no allocation, lock or system call
      const view<float, 1> sample(&block[i]);
      process.into(sample, state[i % channels], sample);
    }
    if (out.write(block.data(), count) != count) fail(argv[2], out.strError());
  }
  if (in.error()) fail(argv[1], in.strError());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "amp: %s\n", failure.what());
  return 1;
}
