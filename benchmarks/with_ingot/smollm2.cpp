// SmolLM2, prepared as in examples/generate.cpp, on one token after a prompt.
#include "../../examples/models/llama.hpp"
#include "../harness/decoding.hpp"
#include "support.hpp"

namespace bench {
namespace {

using models::smollm2;

template <precision Precision>
job next_token(buffers& memory) {
  tensor<std::int64_t, prompt_length + 1> ids;
  std::copy_n(memory.input("x", ids.size()), ids.size(), ids.data());
  smollm2::cache cache;
  auto net = models::prepare_llama<Precision>(read<smollm2>(memory), cache);
  view<float, smollm2::vocabulary> logits(memory.output(smollm2::vocabulary));
  net.prompt.into(logits, cache, smollm2::token_ids(ids.data(), smollm2::tokens(prompt_length)),
                  std::int64_t{0});
  return repeat([=, decode = std::move(net.decode)]() mutable {
    decode.into(logits, cache, smollm2::one_token(ids.data() + prompt_length),
                std::int64_t{prompt_length});
  });
}

const entries all(
    {
        {"smollm2 int8, one token", "ingot", next_token<precision::int8>},
        {"smollm2 bfloat16, one token", "ingot", next_token<precision::bfloat16>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
