// What `freeze` makes of the examples' models: few kernels, and calls that allocate nothing.
#include "support/allocations.hpp"

#include "models/gpt2.hpp"
#include "models/resnet18.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;
using models::gpt2;

TEST_CASE("ResNet-18 is at most 25 kernels") {
  const tensor<float, 1, 3, 224, 224> image;
  auto net = freeze(models::resnet18{}, image);
  tensor<float, 1, 1000> logits;
  CHECK(net.stats().kernels <= 25);
  CHECK(allocations_in([&] { net.into(logits, image); }) == 0);
}

TEST_CASE("GPT-2 gives the same logits for a whole prompt as for one token at a time") {
  gpt2 model;
  nn::init(model, 0);
  const auto scatter = [](auto& p) {
    for (float *x = p.data(), *end = x + p.size(); x != end; ++x)
      *x = static_cast<float>(draw(255) - 127) / 4096;
  };
  for (gpt2::block& b : model.h)
    for_each_parameter(scatter, b.attn), for_each_parameter(scatter, b.mlp);
  using token_ids = view<const i64, gpt2::tokens>;
  constexpr int count = 40;
  const auto ids = sample_ids<tensor<i64, count>>(gpt2::vocabulary);
  const auto part = [&](int first, int length) {
    return token_ids(&ids(first), gpt2::tokens(length));
  };
  gpt2::cache cache;
  auto step = freeze(model, cache, part(0, 1), 0);

  tensor<float, gpt2::vocabulary> whole, stepwise;
  const long made = allocations_in([&] {
    step.into(stepwise, cache, part(0, 7), 0);
    for (int i = 7; i < count; ++i) step.into(stepwise, cache, part(i, 1), i);
    step.into(whole, cache, part(0, count), 0);
  });
  CHECK(made == 0);
  CHECK(agrees(stepwise, read(whole), 1e-3));
  CHECK(fails([&] { step.into(whole, cache, part(0, 2), gpt2::context - 1); }, {"1024"}));
}
