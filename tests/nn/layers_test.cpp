// The layers, their names, and `nn::init`.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

struct block {
  nn::layer_norm<4> norm;
  nn::linear<4, 4, {.bias = false}> mix;
};

struct network {
  nn::linear<400, 300> stem;
  std::array<block, 2> blocks;
  std::pair<tensor<float>, tensor<i64>> extra;
};

}  // namespace

TEST_CASE("weights start at zero, and a norm's at one") {
  const block b;
  CHECK(holds(b.norm.weight, {1, 1, 1, 1}));
  CHECK(holds(b.norm.bias, {0, 0, 0, 0}));
  CHECK(agrees(b.mix.weight, {{4, 4}, ref::reals(16, 0)}));
}

TEST_CASE("linear applies its weight and bias to the last axis") {
  const nn::linear<4, 5> layer{sample<tensor<float, 5, 4>>(), sample<tensor<float, 5>>()};
  const auto x = sample<tensor<float, 2, 3, 4>>();
  CHECK(agrees(layer(x), ref::linear(read(x), read(layer.weight), read(layer.bias))));
}

TEST_CASE("a model gives the same values eagerly and in a body") {
  constexpr auto forward = [](const auto& m, const auto& v) { return m.mix(m.norm(v)); };
  const block b{{sample<tensor<float, 4>>(), sample<tensor<float, 4>>()},
                {sample<tensor<float, 4, 4>>(), {}}};
  const auto x = sample<tensor<float, 3, 4>>();
  const ref::array expected = ref::linear(
      ref::layer_norm(read(x), 1) * read(b.norm.weight) + read(b.norm.bias), read(b.mix.weight));
  CHECK(agrees(forward(b, x), expected, 1e-5));
  CHECK(agrees(function{forward}(b, x), expected, 1e-5));
}

TEST_CASE("tensors have PyTorch's dotted names, and only floats are parameters") {
  const network model;
  std::string names;
  for_each_tensor([&](std::string_view name, const auto&) { (names += name) += ' '; }, model);
  CHECK(names ==
        "stem.weight stem.bias blocks.0.norm.weight blocks.0.norm.bias blocks.0.mix.weight "
        "blocks.1.norm.weight blocks.1.norm.bias blocks.1.mix.weight extra.0 extra.1 ");

  network other;
  i64 count = 0;
  for_each_parameter([&](const auto& p, auto& same) { count += p.size(), same = 3; }, model, other);
  CHECK(count == 401 * 300 + 2 * 24 + 1);
  CHECK(other.extra.first() == 3);
  CHECK(other.extra.second() == 0);
}

TEST_CASE("init draws uniformly within 1 / sqrt(inputs)") {
  network model;
  nn::init(model, 0);
  const ref::array weight = ref::flat(read(model.stem.weight)) * 20;
  CHECK(agrees(ref::max(weight, 0), 1, 1e-4));
  CHECK(agrees(ref::min(weight, 0), -1, 1e-4));
  CHECK(agrees(ref::mean(weight, 0), 0, 0.01));
  CHECK(agrees(ref::var(weight, 0), 1.0 / 3, 0.005));
  CHECK(agrees(ref::mean(weight * ref::window(weight, 0, 1, 120'000), 0), 0, 0.005));
  CHECK(agrees(ref::max(read(model.stem.bias) * 20, 0), 1, 0.02));
}

TEST_CASE("init depends on the seed alone, resets norms, and leaves other tensors") {
  network a, b;
  nn::init(a, 1);
  nn::init(b, 2);
  CHECK_FALSE(agrees(a.stem.bias, read(b.stem.bias)));
  CHECK_FALSE(agrees(a.blocks[0].mix.weight, read(a.blocks[1].mix.weight)));

  b.blocks[1].norm.weight = 5, b.extra.first = 7;
  nn::init(b, 1);
  CHECK(agrees(a.blocks[1].mix.weight, read(b.blocks[1].mix.weight)));
  CHECK(holds(b.blocks[1].norm.weight, {1, 1, 1, 1}));
  CHECK(holds(b.extra.first, {7}));
}
