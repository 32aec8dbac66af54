// Causal attention over a long sequence.
#include "support.hpp"

namespace bench {
namespace {

constexpr function attend = [](const auto& q, const auto& k, const auto& v) {
  return attention<{.causal = true}>(q, k, v);
};

job causal(buffers& memory) {
  const auto operand = [&](const char* name) { return input<12, 2048, 64>(memory, name); };
  const auto q = operand("q"), k = operand("k"), v = operand("v");
  return into_output<12, 2048, 64>(memory, prepare(attend, q, k, v), q, k, v);
}

const entries all({{"causal attention 12x2048x64", "ingot", causal}}, describe_ingot());

}  // namespace
}  // namespace bench
