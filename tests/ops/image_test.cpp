// Run-time image sizes that have lost their names to a pool, through norms and resizes.
#include <ingot/eigen.hpp>

#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using image = tensor<float, 1, 3, rows, cols>;

int count_in(const std::string& text, const char* words, const char* after) {
  int count = 0;
  for (auto at = text.find(after); (at = text.find(words, at + 1)) < text.size();) ++count;
  return count;
}

}  // namespace

TEST_CASE("a U-Net's level takes any height and width, and its group norm stays channels-last") {
  constexpr function level = [](const auto& x, const auto& weight) {
    const auto coarse = conv2d<{.padding = 1}>(max_pool2d<{.kernel = 2}>(x), weight);
    return concat<1>(interpolate<{.mode = "bilinear"}>(group_norm<4>(coarse), x), x);
  };
  const auto weight = sample<tensor<float, 20, 3, 3, 3>>();
  const image example(rows(2), cols(2));
  auto fast = prepare(level, example, weight);
  auto plain = prepare(eigen{}, level, example, weight);
  // The convolution, and two steps for each of the norm's four sums.
  CHECK(count_in(explain(fast), "= reduce_sum", "as rewritten") == 1 + 4 * 2);
  for (const auto& [height, width] : {std::array{2, 3}, {9, 21}, {12, 4}}) {
    const auto x = sample<image>(rows(height), cols(width));
    const tensor<float, 1, 23, rows, cols> y = fast(x, weight);
    CHECK(agrees(y, read(plain(x, weight)), 1e-5));
  }
}

TEST_CASE("reshape_as takes sizes that have no name, and checks their product") {
  constexpr function shaped_as_cropped = [](const auto& x, const auto& other) {
    return reshape_as(x, slice<1, 1, none>(other));
  };
  const tensor<float, 6> x{1, 2, 3, 4, 5, 6};
  CHECK(
      agrees(shaped_as_cropped(x, matrix<float>(rows(3), cols(3))), {{3, 2}, {1, 2, 3, 4, 5, 6}}));
  CHECK(fails([&] { shaped_as_cropped(x, matrix<float>(rows(2), cols(5))); }, {"6", "8"}));
}

TEST_CASE("interpolate takes named dims and any element, but no image without pixels") {
  constexpr auto tall = dim<"tall">;
  constexpr function stretched = [](const auto& x, const auto& column) {
    return interpolate<{.size = {dim<"tall">, 1}}>(x) + column;
  };
  tensor<int, 1, 1, rows, 1> x(rows(2));
  x(0, 0, 1, 0) = 7;
  const tensor<int, tall, 1> column(tall(5));
  CHECK(holds(stretched(std::as_const(x), column), {0, 0, 0, 7, 7}));
  const tensor<int, 1, 1, rows, 1> empty(rows(0));
  CHECK(fails([&] { stretched(empty, column); }, {"\"rows\"", "0"}));
}
