// GPT-2, frozen as in examples/generate.cpp, on one token after 128 others.
#include "../../examples/models/gpt2.hpp"

#include "support.hpp"

namespace bench {
namespace {

using models::gpt2;

job next_token(buffers& memory) {
  static constexpr std::int64_t token = 1000, position = 128;
  const view<const std::int64_t, gpt2::tokens> ids(&token, gpt2::tokens(1));
  auto cache = read<gpt2::cache>(memory, "cache.");
  auto step = freeze(read<gpt2>(memory), cache, ids, position);
  view<float, gpt2::vocabulary> logits(memory.output(gpt2::vocabulary));
  return repeat([=]() mutable { step.into(logits, cache, ids, position); });
}

const entries all({{"gpt2, one token", "ingot", next_token}}, describe_ingot());

}  // namespace
}  // namespace bench
