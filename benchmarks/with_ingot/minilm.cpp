// MiniLM, frozen as in examples/embed.cpp, on one sentence.
#include "../../examples/models/bert.hpp"
#include "support.hpp"

namespace bench {
namespace {

using models::minilm;

template <int Tokens>
job sentence(buffers& memory) {
  tensor<std::int64_t, minilm::tokens> ids(minilm::tokens(Tokens));
  std::copy_n(memory.input("x", Tokens), Tokens, ids.data());
  return into_output<minilm::width>(
      memory, freeze<precision::int8_dynamic>(read<minilm>(memory), ids), ids);
}

const entries all(
    {
        {"minilm int8, 16 tokens", "ingot", sentence<16>},
        {"minilm int8, 128 tokens", "ingot", sentence<128>},
        {"minilm int8, 256 tokens", "ingot", sentence<256>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
