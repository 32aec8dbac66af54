// Layers whose weights are not floats.
#include "io/files.hpp"
#include "nn/recorded.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T>
struct every_layer {
  nn::linear<3, 2, {}, T> linear;
  nn::conv1d<2, 2, 3, {}, T> conv1d;
  nn::conv2d<2, 2, 3, {.bias = false}, T> conv2d;
  nn::conv_transpose1d<2, 2, 3, {}, T> transposed;
  nn::embedding<5, 3, T> embedding;
  nn::prelu<2, {}, T> prelu;
  nn::layer_norm<3, {}, T> layer_norm;
  nn::rms_norm<3, {}, T> rms_norm;
  nn::batch_norm<3, {}, T> batch_norm;
  nn::lstm<2, 3, {.layers = 2}, T> lstm;
  nn::gru<2, 3, {.layers = 2}, T> gru;
};

template <class T>
concept takes_element = requires { typename nn::embedding<2, 2, T>; };
static_assert(takes_element<half> && !takes_element<std::int8_t>);

template <class T>
void check_initial_weights() {
  every_layer<float> plain;
  every_layer<T> typed, rounded;
  for_each_parameter([](auto& p) { std::fill_n(p.data(), p.size(), T(9.F)); }, typed);
  nn::init(plain, 7), nn::init(typed, 7);
  const scratch_folder scratch;
  save(plain, scratch / "plain.safetensors");
  load(rounded, scratch / "plain.safetensors");
  check_same(typed, rounded, 0);
  for_each_tensor(
      []<class X>(std::string_view name, const X&) {
        CHECK(std::same_as<typename X::value_type, T> != name.ends_with("num_batches_tracked"));
      },
      typed);
}

/// The recorded weights are floats, so a layer of halves is off by their rounding.
template <class Layer, class Input, class Result>
void check_rounded_layer(const std::string& name) {
  const auto layer = recorded<Layer>(name + ".before");
  const Result y = layer(recorded<Input>(name + ".inputs.0"));
  CHECK_MESSAGE(agrees(y, read(recorded<Result>(name + ".result")), 2e-3), name);
}

}  // namespace

TEST_CASE("a seed gives every element type the weights of the float model, rounded") {
  check_initial_weights<bfloat16>();
  check_initial_weights<double>();
}

TEST_CASE("a bfloat16 layer loads and saves its bits, and computes on floats in float") {
  // 1, -2, 0.5, 3, 256, 1 + 1/128; and a bias of 1 and -1.
  const auto bits = raw<std::uint16_t>({0x3f80, 0xc000, 0x3f00, 0x4040, 0x4380, 0x3f81});
  const auto file = safetensors({{"weight", "BF16", "2,3", bits},
                                 {"bias", "BF16", "2", raw<std::uint16_t>({0x3f80, 0xbf80})}});
  nn::linear<3, 2, {}, bfloat16> narrow_layer;
  load(narrow_layer, bytes_of(file));
  const tensor y = narrow_layer(tensor<float, 3>{1, 1, 1});
  static_assert(std::same_as<decltype(y), const tensor<float, 2>>);
  CHECK(holds(y, {0.5, 259.0078125}));

  const scratch_folder scratch;
  save(narrow_layer, scratch / "layer.safetensors");
  CHECK(scratch.read("layer.safetensors").find(bits) != std::string::npos);
}

TEST_CASE("layers of halves agree with PyTorch") {
  using signal = tensor<float, 2, 4, 9>;
  using rows = tensor<float, 3, 5>;
  using images = tensor<float, 2, 3, 2, 4>;
  check_rounded_layer<
      nn::conv1d<4, 6, 3, {.stride = 2, .padding = 2, .dilation = 2, .groups = 2}, half>, signal,
      tensor<float, 2, 6, 5>>("conv1d");
  check_rounded_layer<nn::embedding<7, 3, half>, tensor<i64, 2, 3>, tensor<half, 2, 3, 3>>(
      "embedding");
  check_rounded_layer<nn::layer_norm<5, {.eps = 0.1}, half>, rows, rows>("layer_norm");
  check_rounded_layer<nn::rms_norm<5, {}, half>, rows, rows>("rms_norm");
  check_rounded_layer<nn::batch_norm<3, {.eps = 0.01}, half>, images, images>("inference");

  const auto lstm = recorded<nn::lstm<3, 5, {}, half>>("plain_lstm.before");
  const auto [y, h, c] = lstm(recorded<tensor<float, 7, 3>>("plain_lstm.inputs.0"));
  auto wanted = read(recorded<tensor<float, 45>>("plain_lstm.result")).values;
  wanted.resize(35);
  CHECK(agrees(y, {{7, 5}, wanted}, 2e-3));
}

TEST_CASE("a batch norm rounds nothing that its input's or its own type can hold") {
  nn::batch_norm<1, {.eps = 0}, bfloat16> narrow_norm;
  narrow_norm.running_var(0) = bfloat16(3.F);
  CHECK(holds(narrow_norm(tensor<float, 1, 1>{{3}}), {1.7320508075688772}, 1e-6));

  nn::batch_norm<1, {.momentum = 1}, double> wide_norm;
  const tensor y = wide_norm(tensor<double, 3, 1>{{0.1}, {0.2}, {0.6}}, nn::training);
  CHECK(holds(wide_norm.running_mean, {0.3}, 1e-14));
  CHECK(holds(wide_norm.running_var, {0.07}, 1e-14));
}
