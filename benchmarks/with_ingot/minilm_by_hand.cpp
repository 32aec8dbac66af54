// The MiniLM of examples/models/bert.hpp, up to its hidden states, as a peer of the imported one.
#include <ingot/io.hpp>

#include "../../examples/models/bert.hpp"
#include "support.hpp"

namespace bench {
namespace {

using models::minilm;

constexpr function hidden_states = [](const auto& model, const auto& ids) {
  return model.hidden_states(select<0, 0>(ids));
};

job sentence(buffers& memory) {
  tensor<std::int64_t, 1, minilm::tokens> ids;
  load(ids, memory.path("input0.npy"));
  const view<float, minilm::tokens, minilm::width> out(memory.output(ids.size() * minilm::width),
                                                       minilm::tokens(ids.size()));
  auto compiled = prepare(hidden_states, frozen(read<minilm>(memory)), ids);
  return repeat([=]() mutable { compiled.into(out, ids); });
}

const entries all({{"imported minilm, or by hand", "ingot, by hand", sentence}});

}  // namespace
}  // namespace bench
