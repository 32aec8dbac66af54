// Plays a WAV file through a guitar amplifier, in blocks as a plug-in would get them. The amplifier
// is a small LSTM, or a capture by Neural Amp Modeler.
#include <sndfile.hh>

#include <cstdio>
#include <ingot/io.hpp>
#include <random>
#include <vector>

#include "models/amplifier.hpp"
#include "support/nam_file.hpp"

using namespace ingot;

// The bytes of amp.safetensors, which amp_train.py wrote and the build spells out as numbers.
constexpr unsigned char weights[] = {
#include "amp_weights.inc"
};

constexpr auto frames = dim<"frames">;
constexpr int usual_block = 64, longest_block = 256;

// A plug-in would keep one of these as a member; its header then needs only <ingot/tensor.hpp>.
using processor = program<tensor<float, 1, frames>(view<const float, 1, frames>)>;

struct effect {
  processor process;
  double sample_rate;  // what the model was trained at
};

processor as_stream(const auto& model) {
  return stream(cpu{.flush_denormals = true}, model, tensor<float, 1, frames>(frames(usual_block)));
}

effect built_in() {
  models::amplifier model;
  load(model, std::as_bytes(std::span(weights)));
  return {as_stream(model), 48000};
}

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
  const effect amp = argc == 4 ? captured(argv[3]) : built_in();
  if (in.samplerate() != amp.sample_rate)
    std::fprintf(stderr, "amp: the model sounds as trained only at %g Hz\n", amp.sample_rate);
  const int channels = in.channels();
  SndfileHandle out(argv[2], SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, channels, in.samplerate());
  if (out.error()) fail(argv[2], out.strError());

  std::vector<processor> each_channel(channels, amp.process);  // a copy has its own state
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
