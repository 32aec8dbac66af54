// Weights of 8 and 16 bits on OpenCL: the values, and the bytes that stay on the device.
#include "opencl/faults.hpp"
#include "opencl/support.hpp"
#include "support/rounding.hpp"

using namespace ingot;
using namespace support;

namespace {

using std::int32_t, std::int8_t, std::uint8_t;

/// Each is just too large to be widened once, and has outputs that fill no whole tile.
template <class T>
struct layers {
  nn::embedding<100, 256, T> table;
  tensor<T, 70, 256> dense;
  tensor<T, 40, 48, 3, 3> filters;

  constexpr auto operator()(const auto& ids, const auto& x, const auto& picture) const {
    return std::tuple{table(ids), linear(x, table.weight), linear(x[0], dense),
                      conv2d<{.padding = 1}>(picture, filters)};
  }
};
constexpr i64 weights_of_layers = (100 + 70) * 256 + 40 * 48 * 9;

template <class Tensor>
Tensor noise() {
  Tensor x;
  for (i64 i = 0; i < x.size(); ++i)
    x.data()[i] = static_cast<typename Tensor::value_type>((draw(20000) - 9999.5) / 7001);
  return x;
}

/// The constants must be one copy of the weights, with a margin for scales and padding. Neither may
/// a call widen them into its workspace.
verdict keeps_only(i64 weights, std::size_t each, const auto& program) {
  const i64 workspace = program.stats().workspace_bytes;
  const i64 kept = static_cast<i64>(bytes_on_device()) - workspace;
  const i64 narrow = weights * static_cast<i64>(each);
  if (kept >= narrow && kept < narrow * 5 / 4 && workspace < 4 * detail::most_widened_weights)
    return {};
  return failure("%lld bytes and a workspace of %lld, for weights of %lld", 0LL + kept,
                 0LL + workspace, 0LL + narrow);
}

/// The weights are of type `T`, and end up as `Kept` says. The inputs are exact in `half`, so such
/// images change a result only if they hold a scale.
template <precision Precision, class T = float, precision Kept = Precision>
void check_layers(storage kind) {
  INFO("storage ", static_cast<int>(kind));
  layers<T> model;
  model = {{noise<decltype(model.table.weight)>()},
           noise<decltype(model.dense)>(),
           noise<decltype(model.filters)>()};
  const tensor<i64, 3> ids{99, 0, 41};
  const auto x = sample<tensor<float, 9, 256>>();
  const auto picture = sample<tensor<float, 1, 48, 3, 3>>();

  auto program = freeze<Precision>(opencl{.storage = kind}, model, ids, x, picture);
  CHECK(keeps_only(weights_of_layers, Kept == precision::int8 ? 1 : 2, program));
  CHECK((program.stats().image_reads > 0) == (kind != storage::buffer));

  const auto [looked_up, product, row, blurred] = program(ids, x, picture);
  const ref::array table = rounded(read(model.table.weight), Kept, 128);
  const ref::array rows = read(x);
  const auto of_id = [&](const ref::ints& p) { return table.at({ids(p[0]), p[1]}); };
  CHECK(agrees(looked_up, ref::generate({3, 256}, of_id), 1e-7));
  CHECK(agrees(product, ref::linear(rows, table), 1e-4));
  CHECK(agrees(
      row,
      ref::flat(ref::linear(ref::window(rows, 0, 0, 1), rounded(read(model.dense), Kept, 128))),
      1e-4));
  CHECK(agrees(blurred, convolved(read(picture), rounded(read(model.filters), Kept, 432)), 1e-4));
}

template <class Tensor>
Tensor extremes() {
  using limits = std::numeric_limits<typename Tensor::value_type>;
  auto result = sample<Tensor>();
  for (i64 i = 0; i < result.size(); ++i)
    if (const int kind = draw(4); kind < 3) result.data()[i] = kind ? limits::min() : limits::max();
  return result;
}

struct with_gain {
  tensor<float, 12, 20> weight;
  tensor<float, 12, 1> gain;
  constexpr auto operator()(const auto& x) const { return linear(x, weight * gain); }
};

}  // namespace

TEST_CASE("a precision leaves only the rounded weights on the device") {
  check_layers<precision::int8>(storage::buffer);
  check_layers<precision::int8>(storage::image_half);
  check_layers<precision::half>(storage::image_half);
  check_layers<precision::bfloat16>(storage::buffer);
}

TEST_CASE("int8_dynamic rounds the rows too") {
  const nn::linear<256, 70, {.bias = false}> layer{noise<tensor<float, 70, 256>>(), {}};
  const auto x = noise<tensor<float, 9, 256>>();
  const ref::array weights = through_int8(read(layer.weight), 128, true);
  for (const storage kind : {storage::buffer, storage::image}) {
    auto program = freeze<precision::int8_dynamic>(opencl{.storage = kind}, layer, x);
    CHECK(keeps_only(layer.weight.size(), 1, program));
    CHECK(agrees(program(x), ref::linear(rows_through_int8(read(x), 128), weights), 1e-4));
  }
}

TEST_CASE("a model's own narrow weights stay narrow") {
  check_layers<precision::full, half, precision::half>(storage::buffer);

  constexpr function scaled = [](const auto& w, const auto& x) {
    return linear(x, w.first * w.second);
  };
  const std::pair w{extremes<tensor<uint8_t, 70, 256>>(), noise<tensor<float, 70, 1>>()};
  const auto x = sample<tensor<float, 9, 256>>();
  auto program = prepare(opencl{.storage = storage::image_half}, scaled, frozen(w), x);
  CHECK(keeps_only(w.first.size(), 1, program));
  CHECK(agrees(program(x), ref::linear(read(x), read(w.first) * read(w.second)), 1e-3));
}

TEST_CASE("weights that are not frozen are packed without being widened") {
  constexpr function scaled = [](const auto& w, const auto& scales, const auto& x) {
    return linear(x, flatten<1>(w * scales));
  };
  const auto w = extremes<tensor<int8_t, 70, 8, 32>>();
  const auto scales = sample<tensor<float, 70, 8, 1>>();
  const auto x = sample<tensor<float, 9, 256>>();
  auto program = prepare(opencl{}, scaled, w, scales, x);
  CHECK(program.stats().workspace_bytes < 4 * w.size());
  const ref::array weights = ref::reshape(read(w) * read(scales), {70, 256});
  CHECK(agrees(program(w, scales, x), ref::linear(read(x), weights), 1e-3));
}

TEST_CASE("products of bytes are exact") {
  constexpr function products = [](const auto& w, const auto& a, const auto& b) {
    return std::tuple{linear<int32_t>(a, w) + 1, matmul<int32_t>(a, b)};
  };
  auto w = extremes<tensor<int8_t, 30, 1101>>();
  auto a = extremes<tensor<uint8_t, 3, 1101>>();
  const auto b = extremes<tensor<uint8_t, 1101, 5>>();
  // One sum is odd and beyond 2^24, so a float cannot hold it.
  std::fill_n(w.data(), 1101, -127), std::fill_n(a.data(), 1101, 255);
  for (const storage kind : {storage::buffer, storage::image}) {
    auto program = prepare(opencl{.storage = kind}, products, frozen(w), a, b);
    CHECK(keeps_only(w.size(), 1, program));
    const auto [with_frozen, with_live] = program(a, b);
    CHECK(agrees(with_frozen, ref::linear(read(a), read(w)) + 1));
    CHECK(agrees(with_live, ref::linear(read(a), ref::transpose(read(b)))));
  }
}

TEST_CASE("a computed weight must fit") {
  with_gain model{sample<tensor<float, 12, 20>>(), sample<tensor<float, 12, 1>>()};
  const auto x = sample<tensor<float, 1, 20>>();
  const auto in_half = [&] { return freeze<precision::half>(opencl{}, model, x); };
  const ref::array weights = with_digits(read(model.weight) * read(model.gain), 11);
  CHECK(agrees(in_half()(x), ref::linear(read(x), weights), 1e-6));

  model.gain(5, 0) = 1e9F;
  CHECK(fails(in_half, {"a weight that the model computes", "does not fit"}));
  CHECK(bytes_on_device() == 0);
}
