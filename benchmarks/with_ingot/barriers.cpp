// What it costs a Llama's decoding that its block is compiled once, and called for each layer.
#include <memory>

#include "../build_time/llama.hpp"
#include "support.hpp"

namespace bench {
namespace {

/// Each call takes the next position, as far as the cache goes.
template <bool Barriers>
job decode(buffers& memory) {
  using namespace small_llama;
  struct state {
    typename llama<30, Barriers>::cache past;
    int position = 0;
  };
  const auto model = std::make_unique<llama<30, Barriers>>();
  nn::init(*model, 0);
  const auto now = std::make_shared<state>();
  const tensor<std::int64_t, tokens> token(tokens(1));
  view<float, vocabulary> logits(memory.output(vocabulary));
  auto step = freeze(*model, now->past, token, 0);
  job work =
      repeat([=]() mutable { step.into(logits, now->past, token, now->position++ % context); });
  work.restart = [=] { now->position = 0; };
  return work;
}

const entries all({{"llama 30 layers, precompiled", "ingot", decode<true>},
                   {"llama 30 layers, precompiled", "the same, inlined", decode<false>}},
                  describe_ingot());

}  // namespace
}  // namespace bench
