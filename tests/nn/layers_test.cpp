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

TEST_CASE("init scales by each layer's fan-in, and draws an embedding from a normal distribution") {
  struct mixed {
    nn::conv2d<32, 64, {2, 4}, {.groups = 4}> conv;
    nn::conv1d<8, 256, 2> line;
    nn::lstm_cell<3, 25> lstm;
    nn::gru_cell<3, 36> gru;
    nn::embedding<300, 100> table;
    nn::batch_norm<2> norm;
    nn::conv_transpose1d<512, 8, 4, {.groups = 2, .bias = false}> spread;
    nn::conv_transpose2d<512, 6, {3, 1}, {.groups = 2}> enlarge;
    nn::conv3d<6, 128, {2, 3, 2}, {.groups = 2}> volume;
    nn::group_norm<1, 2> groups;
    nn::instance_norm<2, {.affine = true}> instances;
    nn::prelu<2, {.init = 0.5}> slopes;
    nn::prelu<> slope;
  } model;
  CHECK(holds(model.slope.weight, {0.25}));
  model.slopes.weight = 3, model.norm.running_var = 3, model.norm.num_batches_tracked = 5;
  model.groups.weight = 3, model.instances.weight = 3;
  nn::init(model, 0);
  const auto largest = [](const auto& x) { return ref::max(ref::flat(read(x)), 0); };
  CHECK(agrees(largest(model.conv.weight) * 8, 1, 0.005));
  CHECK(agrees(largest(model.line.weight) * 4, 1, 0.005));
  CHECK(agrees(largest(model.spread.weight) * 4, 1, 0.005));
  CHECK(agrees(largest(model.enlarge.weight) * 3, 1, 0.005));
  CHECK(agrees(largest(model.volume.weight) * 6, 1, 0.005));
  CHECK(holds(model.groups.weight, {1, 1}));
  CHECK(holds(model.instances.weight, {1, 1}));
  CHECK(holds(model.slopes.weight, {0.5, 0.5}));
  CHECK(agrees(largest(model.lstm.weight_hh) * 5, 1, 0.005));
  CHECK(agrees(largest(model.gru.weight_hh) * 6, 1, 0.005));
  const ref::array table = ref::flat(read(model.table.weight));
  CHECK(agrees(ref::mean(table, 0), 0, 0.02));
  CHECK(agrees(ref::var(table, 0), 1, 0.02));
  CHECK(agrees(ref::mean(table * table * table * table, 0), 3, 0.05));
  CHECK(holds(model.norm.running_var, {1, 1}));
  CHECK(holds(model.norm.num_batches_tracked, {0}));
}

TEST_CASE("a sequential counts the layers that hold nothing, and a buffer is no parameter") {
  const nn::sequential<nn::identity, nn::batch_norm<2>, nn::relu,
                       nn::sequential<nn::relu6, nn::rms_norm<2>>>
      model;
  std::string names;
  for_each_tensor([&](std::string_view name, const auto&) { (names += name) += ' '; }, model);
  CHECK(names == "1.weight 1.bias 1.running_mean 1.running_var 1.num_batches_tracked 3.1.weight ");
  int parameters = 0;
  for_each_parameter([&](const auto&) { ++parameters; }, model);
  CHECK(parameters == 3);
}

namespace {

struct noisy {
  generator rng;
  constexpr auto operator()(const auto& x, decltype(nn::training)) { return dropout(x, 0.5, rng); }
};

}  // namespace

TEST_CASE("a sequential passes nn::training to a layer of the user's, at any depth") {
  nn::sequential<nn::relu, nn::sequential<noisy>> model;
  const ref::array y = read(function{[](auto& m, const auto& x) { return m(x, nn::training); }}(
      model, ones<float, 64>()));
  CHECK(agrees(ref::max(y, 0), 2));
  CHECK(agrees(ref::min(y, 0), 0));
  CHECK(std::get<0>(std::get<1>(model)).rng.draws() == 1);
}

TEST_CASE("sequentials that hold no tensor may be nested in a model") {
  using twice = nn::sequential<nn::relu, nn::relu, nn::relu6>;
  const nn::sequential<nn::sequential<nn::relu>, twice, nn::rms_norm<2>, twice> model;
  constexpr function forward = [](const auto& m, const auto& x) { return m(x); };
  CHECK(agrees(forward(model, tensor<float, 2>{-3, 8}), read(tensor<float, 2>{0, std::sqrt(2.F)}),
               1e-5));
}

TEST_CASE("a buffer is a tensor in every other way") {
  nn::buffer<float, 2> a{1, 2}, b = a * 2, c = b;
  b += a, c = a, a = 7;
  CHECK(holds(a, {7, 7}));
  CHECK(holds(b, {3, 6}));
  CHECK(holds(c, {1, 2}));
  function{[](auto& x) { x = x * 3; }}(c);
  CHECK(holds(c, {3, 6}));
}

TEST_CASE("a tensor takes its type from a buffer, whether that is const or a temporary") {
  const nn::buffer<float, 2> fixed{1, 2};
  nn::buffer<float, 2> changing{3, 4};
  const tensor a = fixed;
  const tensor b = changing;
  const tensor c = nn::buffer<float, 2>{5, 6};
  static_assert(std::is_same_v<decltype(a), const tensor<float, 2>>);
  static_assert(std::is_same_v<decltype(b), decltype(a)>);
  static_assert(std::is_same_v<decltype(c), decltype(a)>);
  changing = 0;
  CHECK(holds(a, {1, 2}));
  CHECK(holds(b, {3, 4}));
  CHECK(holds(c, {5, 6}));
}

TEST_CASE("relu6 keeps NaN, and has no gradient at its bounds") {
  const tensor<float, 6> x{-1, 0, 3, 6, 7, qnan};
  CHECK(holds(nn::relu6{}(x), {0, 0, 3, 6, 6, qnan}));
  constexpr function slope = [](const auto& v) { return grad(sum(nn::relu6{}(v)), v); };
  CHECK(holds(slice<0, 0, 5>(slope(x)), {0, 0, 1, 0, 0}));
}

TEST_CASE("training a batch norm on one value per channel fails, and changes nothing") {
  nn::batch_norm<2> norm;
  matrix<float> lone(rows(1), cols(2));
  const view<const float, rows, 2> x(lone.data(), rows(1));
  constexpr function step = [](auto& layer, const auto& v) { return layer(v, nn::training); };
  CHECK(fails([&] { norm(x, nn::training); }, {"batch_norm", "more than one value"}));
  CHECK(fails([&] { step(norm, x); }, {"batch_norm", "more than one value"}));
  CHECK(holds(norm.running_var, {1, 1}));
  CHECK(holds(norm.num_batches_tracked, {0}));
}

TEST_CASE("a frozen convolution is one kernel with its norm, the residual and the ReLU") {
  struct residual {
    nn::conv2d<8, 8, 3, {.padding = 1}> conv;
    nn::batch_norm<8> norm;
  } model;
  nn::init(model, 0);
  model.norm.running_mean = sample<tensor<float, 8>>(), model.norm.running_var = 4;
  constexpr auto forward = [](const auto& m, const auto& v) { return relu(m.norm(m.conv(v)) + v); };
  const auto x = sample<tensor<float, 1, 8, 6, 6>>();
  auto net = prepare(function{forward}, frozen(model), x);
  CHECK(net.stats().kernels == 1 + 1);  // the caller's image is copied into its padding first
  CHECK(agrees(net(x), read(forward(model, x)), 1e-5));

  static constexpr function block = forward;
  constexpr function twice = [](const auto& m, const auto& v) { return block(m, block(m, v)); };
  auto deeper = prepare(twice, frozen(model), x);
  CHECK(deeper.stats().kernels == net.stats().kernels + 1);
  CHECK(agrees(deeper(x), read(forward(model, tensor(net(x)))), 1e-5));
}
