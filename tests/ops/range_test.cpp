// Composites give their answer wherever it fits the type, though a step on the way might not.
#include <ingot/ingot.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T, int Count = 512>
tensor<T, Count> alternating(double even, double odd) {
  tensor<T, Count> x;
  for (int i = 0; i < Count; ++i) x(i) = static_cast<T>(i % 2 ? odd : even);
  return x;
}

}  // namespace

TEST_CASE("a mean, a variance or a loss fits where their sums do not") {
  CHECK(holds(mean(alternating<float>(3e38, 1e38)), {2e38}, 1e-6));
  CHECK(holds(mean(alternating<double>(1e308, 1.5e308)), {1.25e308}, 1e-14));
  CHECK(holds(var(alternating<float>(1e19, 2e19)), {2.5e37 * 512 / 511}, 1e-5));
  CHECK(holds(var(alternating<half>(-200, 200)), {40000.0 * 512 / 511}, 1e-3));
  CHECK(holds(mse_loss(alternating<half>(300, 0), tensor<half, 512>()), {45000}, 1e-3));
  CHECK(holds(mse_loss(alternating<float>(2e19, 0), tensor<float, 512>()), {2e38}, 1e-5));
  CHECK(holds(avg_pool2d<{.kernel = 2}>(full<float, 1, 2, 2>(3e38)), {3e38}, 1e-6));
}

TEST_CASE("norms work at any magnitude") {
  for (const double size : {1e3, 1e18, 1e25, 1e38}) {
    CAPTURE(size);
    const auto x = alternating<float>(size, 3 * size);
    CHECK(holds(slice<0, 0, 2>(layer_norm(x)), {-1, 1}, 1e-6));
    CHECK(
        holds(slice<0, 0, 2>(nn::rms_norm<512>()(x)), {1 / std::sqrt(5), 3 / std::sqrt(5)}, 1e-6));
    nn::batch_norm<1> across;
    const tensor<float, 512, 1> column = reshape<512, 1>(x);
    CHECK(holds(slice<0, 0, 2>(across(column, nn::training)), {-1, 1}, 1e-6));
  }
  CHECK(holds(slice<0, 0, 2>(layer_norm(alternating<half>(-6e4, 6e4))), {-1, 1}, 1e-3));
  CHECK(holds(slice<0, 0, 2>(layer_norm(alternating<double>(1e300, 3e300))), {-1, 1}, 1e-14));
}

TEST_CASE("constant data has no spread") {
  for (const float level : {77.7F, 1234.567F, -3.3e7F, 1.7e30F}) {
    CAPTURE(level);
    tensor<float, 1000, 7> table;
    table = level;
    nn::batch_norm<7> across;
    CHECK(item(all(var<0>(table) == 0)));
    CHECK(item(all(layer_norm(table) == 0)));
    CHECK(item(all(across(table, nn::training) == 0)));
  }
}

TEST_CASE("gradients stay finite where the function has levelled off") {
  constexpr function slopes = [](const auto& x) {
    return std::tuple{grad(sum(gelu_tanh(x)), x), grad(sum(gelu(x)), x), grad(sum(silu(x)), x)};
  };
  const auto [approximate, exact, smooth] = slopes(tensor<float, 4>{-3e38, -1e20, 1e20, 3e38});
  for (const auto& each : {approximate, exact, smooth}) CHECK(holds(each, {0, 0, 1, 1}));
}

TEST_CASE("gradients keep their digits at small values") {
  constexpr function of_expm1 = [](const auto& x) { return grad(sum(expm1(x)), x); };
  constexpr function of_rsqrt = [](const auto& x) { return grad(sum(rsqrt(x)), x); };
  CHECK(holds(of_expm1(tensor<float, 1>{-30}) * std::exp(30), {1}, 1e-5));
  CHECK(holds(of_rsqrt(tensor<float, 1>{1e-20}), {-0.5e30}, 1e-5));
}

TEST_CASE("a maximum shares its gradient among more ties than its type can count") {
  constexpr function slope = [](const auto& x) { return sum(cast<float>(grad(max(x), x))); };
  CHECK(holds(slope(tensor<half, 1 << 17>()), {1}, 1e-3));
}

TEST_CASE("a few elements along an unbounded dim keep the whole range") {
  static constexpr auto length = dim<"length">;
  const auto signs = [](float size) {
    tensor<float, length> x(length(6));
    for (int i = 0; i < 6; ++i) x(i) = i % 2 ? -size : size;
    return x;
  };
  constexpr function slope = [](const auto& x) { return select<0, 0>(grad(var(x), x)); };
  CHECK(holds(mean(abs(signs(1e-36F))) * 1e36, {1}, 1e-6));
  CHECK(holds(var(signs(1e-18F)) * 1e36, {1.2}, 1e-6));
  CHECK(holds(mean(abs(signs(3e38F))), {3e38}, 1e-6));
  CHECK(holds(slope(signs(1e33F)), {0.4e33}, 1e-6));
}

TEST_CASE("at constant data, a norm's gradient is that of dividing by the root of eps") {
  constexpr function slope = [](const auto& x) { return grad(select<0, 0>(layer_norm(x)), x); };
  const double scale = 1 / std::sqrt(1e-5);
  for (const float level : {1.F, 1e12F, 1e19F, 1e38F}) {
    CAPTURE(level);
    CHECK(holds(slope(alternating<float, 2>(level, level)), {scale / 2, -scale / 2}, 1e-5));
  }
}
