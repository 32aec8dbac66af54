// What the implementations of a workload share: their buffers, and the form they are called in.
//
// To add a workload, add a line to workloads() in workloads.cpp, and one for each of its peers to
// peers() in peers.cpp.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace bench {

/// The memory of one workload. All its contenders read and write the very same, aligned, floats.
class buffers {
 public:
  /// The input with this index: random values between -scale and scale, made on first use.
  const float* input(std::size_t index, std::size_t count, float scale = 1);
  float* output(std::size_t count);
  std::span<float> output() const { return output_; }

 private:
  struct alignas(64) cache_line {
    float values[16];
  };
  std::span<float> allocate(std::span<float>& slot, std::size_t count);

  std::deque<std::vector<cache_line>> memory_;
  std::vector<std::span<float>> inputs_;
  std::span<float> output_;
};

/// Computes the output once. This is all that is timed.
using call = std::function<void()>;
using set_up = call (*)(buffers&);

struct workload {
  const char* name;
  double goal;  // the least acceptable ratio of the best peer's time to ingot's
  set_up with_ingot;
};

struct peer {
  const char* workload;
  const char* name;
  set_up with_peer;
};

std::vector<workload> workloads();
std::vector<peer> peers();
/// The peers that are ingot itself, used in another way.
std::vector<peer> baselines();
std::string describe_ingot();
std::string describe_peers();

}  // namespace bench
