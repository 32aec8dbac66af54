// Sizes that make no sense for an op, where only the call can tell.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using image = tensor<float, 1, rows, cols>;

}  // namespace

TEST_CASE("an image that is smaller than its kernel is an error that names the dim") {
  image out(rows(1), cols(2));
  out = 7;
  const image narrow_one(rows(5), cols(2));
  CHECK(
      fails([&] { out = conv2d(narrow_one, ones<float, 1, 1, 3, 3>()); }, {"\"cols\"", "2", "3"}));
  CHECK(fails([&] { out = max_pool2d<{.kernel = {6, 1}}>(narrow_one); }, {"\"rows\"", "5", "6"}));
  CHECK(
      fails([&] { out = conv_transpose2d<{.padding = 2}>(narrow_one, ones<float, 1, 1, 1, 1>()); },
            {"\"cols\"", "-2"}));
  CHECK(agrees(out, {{1, 1, 2}, {7, 7}}));
}

TEST_CASE("a convolution that keeps the size keeps the dim") {
  using same = decltype(conv2d<{.padding = {1, 0}}>(image(), ones<float, 1, 1, 3, 2>()));
  static_assert(shaped<same, 1, rows, dim<"any">>);
  static_assert(!shaped<same, 1, dim<"any">, cols>);
  const tensor<float, 1, 1, cols> taps = sample<tensor<float, 1, 1, cols>>(cols(2));
  CHECK(holds(conv1d(tensor<float, 1, 3>{{1, 0, 0}}, taps), {taps(0, 0, 0), 0}));
}

TEST_CASE("strides, diagonals and scatters check their run-time sizes") {
  const matrix<float> x(rows(2), cols(3));
  CHECK(fails([&] { let(as_strided<shape<2>, strides<6>>(x)); }, {"6", "out of range"}));
  const auto cropped = slice<0, 1, none>(slice<1, 1, none>(x));
  CHECK(fails([&] { let(einsum<"ii">(cropped)); }, {"must agree", "1", "2"}));
  const matrix<i64> ids(rows(2), cols(3));
  CHECK(fails([&] { let(scatter_add<1>(cropped, ids, x)); }, {"must agree", "1", "2"}));
  CHECK(fails([&] { let(narrow<1, 2>(x, 2)); }, {"index 3", "size 3"}));
  CHECK(fails([&] { let(narrow<1, 2>(x, -4)); }, {"index -4", "size 3"}));
}

TEST_CASE("equal compares sizes as well, and allclose takes no NaN") {
  const matrix<float> wide(rows(2), cols(3)), tall(rows(3), cols(2));
  CHECK(equal(wide, zeros<int, 2, 3>()));
  CHECK(!equal(wide, tall));
  CHECK(!equal(wide, tensor<float, 6>()));
  const tensor<float, 2> x{1, inf};
  CHECK(allclose(x, tensor<float, 2>{1.000005, inf}));
  CHECK(!allclose(x, tensor<float, 2>{1.0001, inf}));
  CHECK(!allclose(tensor<float, 2>{1, 1}, x));
  CHECK(!allclose(tensor<float, 2>{1, qnan}, tensor<float, 2>{1, qnan}));
}

TEST_CASE("a product of narrow integers wraps before the next op sees it") {
  const tensor<std::int8_t, 2> x{100, 100}, unit{1, 1};
  CHECK(holds(matmul(x, unit) < 0, {1}));
}

TEST_CASE("the transpose of a strided window takes work in proportion to its taps") {
  constexpr function pooled = [](const auto& x) {
    return grad(sum(exp(avg_pool2d<{.kernel = 56}>(x))), x);
  };
  static_assert(pooled.stats<tensor<float, 1, 56, 56>>().flops < 10 * 56 * 56);
  constexpr function enlarged = [](const auto& x, const auto& w) {
    return conv_transpose2d<{.stride = 8}>(x, w);
  };
  static_assert(enlarged.stats<tensor<float, 1, 9, 9>, tensor<float, 1, 1, 8, 8>>().flops <
                10 * 72 * 72);
  CHECK(
      agrees(pooled(tensor<float, 1, 56, 56>()), read(full<float, 1, 56, 56>(1. / 56 / 56)), 1e-9));
}
