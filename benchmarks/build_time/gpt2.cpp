// For the build-time budget: GPT-2, loaded and frozen, on a prompt and then on one token.
#include "../../examples/models/gpt2.hpp"

#include <ingot/io.hpp>

float first_logit(const char* weights, std::span<const std::int64_t> prompt, std::int64_t next) {
  using models::gpt2;
  using token_ids = ingot::view<const std::int64_t, gpt2::tokens>;
  gpt2 model;
  gpt2::cache cache;
  ingot::load(model, weights, {.ignore = {"h.*.attn.bias"}});
  const token_ids ids(prompt, gpt2::tokens(prompt.size()));
  auto step = ingot::freeze(model, cache, ids, 0);
  step(cache, ids, 0);
  return step(cache, token_ids(&next, gpt2::tokens(1)), ids.size())(0);
}
