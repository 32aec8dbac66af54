// `precision` on a snapshot: what is rounded and how, on the CPU and on Eigen alike.
#include <ingot/eigen.hpp>

#include "support/rounding.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto rows = dim<"rows", 8>;

template <class Model>
Model initialised() {
  Model model;
  nn::init(model, 1);
  return model;
}

template <class Tensor, class... Size>
Tensor noise(Size... sizes) {
  Tensor x = Tensor(sizes...);
  for (i64 i = 0; i < x.size(); ++i) x.data()[i] = static_cast<float>(draw(20001) - 10000) / 7001;
  return x;
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

constexpr function apply_model = [](const auto& model, const auto& x) { return model(x); };

template <precision Precision, int In, int Out>
void check_layer(std::size_t group, bool rounds_input) {
  const auto layer = initialised<nn::linear<In, Out>>();
  const auto x = noise<tensor<float, rows, In>>(rows(5));
  const ref::array expected =
      ref::linear(rounds_input ? rows_through_int8(read(x), group) : read(x),
                  rounded(read(layer.weight), Precision, group, rounds_input && In % 64 == 0),
                  read(layer.bias));
  CHECK(agrees(freeze<Precision>(layer, x)(x), expected, 2e-6));
  CHECK(agrees(freeze<Precision>(eigen{}, layer, x)(x), expected, 2e-6));
}

using wide = nn::linear<192, 96, {.bias = false}>;

struct tied {
  nn::embedding<100, 192> table;
  constexpr auto operator()(const auto& ids) const { return linear(table(ids), table.weight); }
};

struct scaled {
  wide first;
  tensor<float, 96, 1> gain;
  tensor<float, 96> mask;
  constexpr auto operator()(const auto& x) const { return linear(x, first.weight * gain) + mask; }
};

struct from_quantised_file {
  static constexpr auto default_precision = precision::int8_dynamic;
  tensor<std::int8_t, 96, 192> weight;
  tensor<float, 96, 1> scale;
  constexpr auto operator()(const auto& x) const { return linear(x, cast<float>(weight) * scale); }
};

constexpr function barrier{[](const wide& layer, const auto& x) { return layer(x); }, precompile};

struct nested_uses {
  std::array<wide, 2> layers;
  constexpr auto operator()(const auto& x) const {
    const auto step = [&](const auto& carry, const auto& row) {
      return std::tuple{carry, layers[1](row + carry)};
    };
    return std::tuple{barrier(layers[0], x), std::get<1>(scan(step, x[0] * 0, x))};
  }
};

}  // namespace

TEST_CASE("a precision rounds a layer's weights, and leaves its bias") {
  check_layer<precision::bfloat16, 192, 96>(0, false);
  check_layer<precision::half, 192, 96>(0, false);
  check_layer<precision::int8, 192, 96>(64, false);
  check_layer<precision::int8_dynamic, 256, 96>(128, true);
  check_layer<precision::int8_dynamic, 201, 96>(201, true);
  check_layer<precision::int8_dynamic, 20, 12>(20, false);
}

TEST_CASE("a row's result does not depend on its batch, and is not finite if the row is not") {
  const auto layer = initialised<wide>();
  auto x = noise<tensor<float, rows, 192>>(rows(4));
  const tensor<float, 192> alone = x[0];
  x(1, 7) = std::numeric_limits<float>::infinity(), x(2, 150) = std::nanf("");
  std::fill_n(&x(3, 0), 192, 0.F);
  const auto shared = frozen<precision::int8_dynamic>(layer);
  const ref::array all = read(prepare(apply_model, shared, x)(x));
  CHECK(agrees(prepare(apply_model, shared, alone)(alone), ref::flat(ref::window(all, 0, 0, 1))));
  for (i64 j = 0; j < 96; ++j) {
    CHECK(!std::isfinite(all.at({1, j})));
    CHECK(!std::isfinite(all.at({2, j})));
    CHECK(all.at({3, j}) == 0);
  }
}

TEST_CASE("a table is rounded once for its look-up and its product") {
  const auto model = initialised<tied>();
  const tensor<std::int32_t, 3> ids{99, 0, 41};
  const ref::array table = through_int8(read(model.table.weight), 64);
  const ref::array looked_up =
      ref::generate({3, 192}, [&](const ref::ints& p) { return table.at({ids(p[0]), p[1]}); });
  auto program = freeze<precision::int8>(model, ids);
  CHECK(agrees(program(ids), ref::linear(looked_up, table), 1e-4));
  const std::string text = explain(program);
  CHECK(has(text, "a look-up: the table %1 float32[100, 192] as int8, with a scale for each 64"));
  CHECK(has(text, "a product: the weights %1 float32[100, 192] as int8"));
  CHECK(has(text, "in tiles that widen int8"));
  CHECK(text.find("run once by prepare") == text.rfind("run once by prepare"));
}

TEST_CASE("weights are rounded inside barriers and loops") {
  auto model = initialised<nested_uses>();
  const auto x = noise<tensor<float, 3, 192>>();
  const auto check = [&](auto program) {
    const auto [called, scanned] = program(x);
    const auto expected = [&](const wide& layer) {
      return ref::linear(rows_through_int8(read(x), 64),
                         through_int8(read(layer.weight), 64, true));
    };
    CHECK(agrees(called, expected(model.layers[0]), 2e-6));
    CHECK(agrees(scanned, expected(model.layers[1]), 2e-6));
  };
  check(freeze<precision::int8_dynamic>(model, x));
  check(freeze<precision::int8_dynamic>(eigen{}, model, x));

  model.layers[0].weight(1, 2) = std::nanf("");
  CHECK(
      fails([&] { freeze<precision::int8_dynamic>(model, x); }, {"layers.0.weight", "194", "nan"}));
}

TEST_CASE("a called function rounds each argument to its own precision") {
  static constexpr function both = [](const auto& a, const auto& b, const auto& x) {
    return linear(x, a) + linear(x, b);
  };
  constexpr function caller = [](const auto& a, const auto& b, const auto& x) {
    return both(a, b, x);
  };
  const auto a = noise<tensor<float, 4, 8>>(), b = noise<tensor<float, 4, 8>>();
  const auto x = noise<tensor<float, 2, 8>>();
  CHECK(agrees(prepare(caller, frozen<precision::bfloat16>(a), frozen<precision::int8>(b), x)(x),
               ref::linear(read(x), with_digits(read(a), 8) + through_int8(read(b), 8)), 2e-6));
}

TEST_CASE("a convolution's input is not rounded, however short it is") {
  const auto layer = initialised<nn::conv1d<192, 96, 1, {.bias = false}>>();
  const auto x = noise<tensor<float, 192, 1>>();
  const ref::array weights = through_int8(ref::reshape(read(layer.weight), {96, 192}), 64);
  CHECK(agrees(freeze<precision::int8_dynamic>(layer, x)(x),
               ref::linear(weights, ref::transpose(read(x))), 2e-6));
}

TEST_CASE("gradients pass straight through the rounding") {
  constexpr function slopes = [](const auto& layer, const auto& x, const auto& dy) {
    return vjp(layer(x), x, dy);
  };
  const auto layer = initialised<wide>();
  const auto x = noise<tensor<float, 2, 192>>();
  const auto dy = noise<tensor<float, 2, 96>>();
  auto program = prepare(slopes, frozen<precision::int8_dynamic>(layer), x, dy);
  CHECK(agrees(program(x, dy),
               ref::linear(read(dy), ref::transpose(through_int8(read(layer.weight), 64, true))),
               2e-6));
  // Each term has a scale of its own there, so a packed copy would be larger than the floats.
  CHECK(!has(explain(program), "packed by prepare"));
}

TEST_CASE("weights are rounded after folding, and must fit") {
  scaled model{initialised<wide>(), noise<tensor<float, 96, 1>>(), {}};
  model.mask(3) = -std::numeric_limits<float>::infinity();
  const auto x = noise<tensor<float, 1, 192>>();
  const auto in_half = [&] { return freeze<precision::half>(model, x); };
  const tensor folded = model.first.weight * model.gain;
  CHECK(agrees(in_half()(x), ref::linear(read(x), with_digits(read(folded), 11), read(model.mask)),
               2e-6));

  model.gain(5, 0) = 1e9F;
  CHECK(fails(in_half, {"a weight that the model computes", "does not fit"}));
  model.gain(5, 0) = std::numeric_limits<float>::infinity();
  CHECK(fails(in_half, {"gain", "element 5", "inf"}));

  wide layer = initialised<wide>();
  layer.weight(95, 191) = 1e38F;
  CHECK(fails([&] { freeze<precision::int8_dynamic>(layer, x); }, {"weight does not fit int8"}));
  layer.weight(95, 191) = 65519;
  CHECK_NOTHROW(freeze<precision::half>(layer, x));
  layer.weight(95, 191) = -65520;
  CHECK(fails([&] { freeze<precision::half>(layer, x); }, {"weight does not fit half", "-65520"}));
}

TEST_CASE("a model's own precision counts unless another is named, and rounds scaled bytes anew") {
  const from_quantised_file model{cast<std::int8_t>(noise<tensor<float, 96, 192>>() * 85),
                                  (noise<tensor<float, 96, 1>>() + 2) / 4096};
  const auto x = noise<tensor<float, rows, 192>>(rows(5));
  const ref::array weights = read(tensor(cast<float>(model.weight) * model.scale));
  const ref::array expected = ref::linear(rows_through_int8(read(x), 64),
                                          rounded(weights, precision::int8_dynamic, 64, true));
  CHECK(agrees(freeze(model, x)(x), expected, 2e-6));
  CHECK(agrees(prepare(eigen{}, apply_model, frozen(model), x)(x), expected, 2e-6));
  CHECK(agrees(freeze<precision::full>(model, x)(x), ref::linear(read(x), weights), 2e-6));
}
