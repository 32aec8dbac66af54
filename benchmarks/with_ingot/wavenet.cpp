// Neural Amp Modeler's standard WaveNet as a stream, whose block size is known only at run time.
#include "../../examples/models/wavenet.hpp"

#include "../harness/blocks.hpp"
#include "support.hpp"

namespace bench {
namespace {

constexpr auto frames = dim<"frames">;

job play_blocks(buffers& memory, int block) {
  models::wavenet model;
  const float* next = memory.input("weights", 13802);
  for_each_parameter(
      [&](auto& x) {
        std::copy_n(next, x.size(), x.data());
        next += x.size();
      },
      model);
  auto live = stream(model, tensor<float, 1, frames>(frames(block)));
  return in_blocks(memory, block, [live](const float* in, float* out, int samples) mutable {
    live.into(view<float, 1, frames>(out, frames(samples)),
              view<const float, 1, frames>(in, frames(samples)));
  });
}

template <int Block>
entry play() {
  return {"wavenet, block of " + std::to_string(Block), "ingot",
          [](buffers& memory) { return play_blocks(memory, Block); }};
}

const entries all({play<1>(), play<16>(), play<64>(), play<256>()}, describe_ingot());

}  // namespace
}  // namespace bench
