// The job of a stream: each call takes the next block of a signal that repeats.
#pragma once

#include <memory>
#include <optional>

#include "contender.hpp"

namespace bench {

/// `process(in, out, samples)` holds its state. It starts from having played the signal once, so
/// that the first outputs already depend on all its history.
template <class Process>
job in_blocks(buffers& memory, int block, Process process) {
  constexpr int length = 4096;
  const float* x = memory.input("x", length);
  float* y = memory.output(block);
  for (int t = 0; t < length; t += block) process(x + t, y, block);

  struct playing {
    Process process;
    int position = 0;
  };
  const auto first = std::make_shared<const playing>(playing{std::move(process)});
  const auto now = std::make_shared<std::optional<playing>>();  // a lambda cannot be assigned to
  job work = repeat([=, &state = now->emplace(*first)] {
    state.process(x + state.position, y, block);
    state.position = (state.position + block) % length;
  });
  work.restart = [=] { now->emplace(*first); };
  return work;
}

}  // namespace bench
