// Products whose caller names the type of the result.
#include <ingot/ingot.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

using std::int32_t, std::int8_t, std::uint8_t;

template <class X, class T>
concept made_of = std::same_as<typename decltype(tensor(std::declval<X>()))::value_type, T>;

const tensor<int8_t, 1, 2> low{{-128, -128}};
const tensor<uint8_t, 2, 1> high{{255}, {255}};

}  // namespace

TEST_CASE("a product of bytes keeps all 32 bits if it is asked to, and otherwise wraps") {
  static_assert(made_of<decltype(matmul<int32_t>(low, high)), int32_t>);
  static_assert(made_of<decltype(matmul(low, high)), std::int16_t>);
  CHECK(holds(matmul<int32_t>(low, high), {-65280}));
  CHECK(holds(matmul(low, high), {256}));
  CHECK(holds(linear<int32_t>(low, low, tensor<int8_t, 1>{5}), {32773}));
}

TEST_CASE("the sum is as wide as the result") {
  const tensor<int32_t, 2> large{1 << 30, 3};
  CHECK(holds(matmul<i64>(large, tensor<int32_t, 2>{1 << 10, 1}), {1099511627779}));
  const tensor<float, 2> apart{0x1p20F, 1};
  CHECK(holds(matmul<double>(apart, apart), {1099511627777}));
  const tensor<bfloat16, 2> narrow_row{bfloat16(32.F), bfloat16(1.F)};
  CHECK(holds(matmul<float>(narrow_row, narrow_row), {1025}));
}

TEST_CASE("a result of a lower kind is converted after the sum") {
  const tensor<float, 2> halves{1.5F, 1.5F};
  CHECK(holds(matmul<int32_t>(halves, halves), {4}));
}

TEST_CASE("a convolution takes the type after its options, or alone") {
  const tensor<uint8_t, 1, 3> x{{255, 200, 100}};
  const tensor<int8_t, 1, 1, 2> w{{{-128, -100}}};
  CHECK(holds(conv1d<int32_t>(x, w), {-52640, -35600}));
  CHECK(holds(conv2d<{.stride = 2}, int32_t>(unsqueeze<0>(x), unsqueeze<0>(w)), {-52640}));
  CHECK(holds(conv_transpose1d<int32_t>(x, w), {-32640, -51100, -32800, -10000}));
  static_assert(made_of<decltype(conv2d<i64>(unsqueeze<0>(x), unsqueeze<0>(w))), i64>);
  static_assert(
      made_of<decltype(conv3d<i64>(reshape<1, 1, 1, 3>(x), reshape<1, 1, 1, 1, 2>(w))), i64>);
  static_assert(made_of<decltype(conv_transpose2d<i64>(unsqueeze<0>(x), unsqueeze<0>(w))), i64>);
}
