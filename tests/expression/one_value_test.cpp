// A named expression has one value, however often and however late it is used.
#include <ingot/ingot.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

TEST_CASE_TEMPLATE("a product that a statement uses twice is rounded in both places", X,
                   tensor<float, 3>, tensor<float, 40, 37>, tensor<double, 5>) {
  const X x = sample<X>() / 7;
  const auto y = x * 3.3e12;
  CHECK(item(all(y - y == 0)));
  CHECK(item(min(max(y) - y)) == 0);
  const auto e = exp(y - max(y));
  CHECK(holds(sum(e / sum(e)), {1}, 1e-6));
}

TEST_CASE_TEMPLATE("an expression keeps what a view showed when it was written", Size,
                   std::integral_constant<int, 2>, std::integral_constant<int, 300>) {
  auto memory = sample<tensor<float, Size::value>>();
  const ref::array before = read(memory);
  view<float, Size::value> shown(memory);
  auto other = shown;
  const auto doubled = shown * 2;
  other = 5;
  CHECK(agrees(doubled, before * 2));
  CHECK(item(all(shown == 5)));

  const auto fives = shown + 0;
  other(1) = 7;
  const auto with_seven = shown + 0;
  other.at(1) = 9;
  CHECK(item(all(fives == 5)));
  CHECK(item(max(with_seven)) == 7);
}

TEST_CASE("an expression keeps what a strided view showed, after a write that overlaps it") {
  float memory[]{1, 2, 3, 4, 5, 6};
  const auto even = strided_view<float, 3>(memory, {2}) + 0;
  view<float, 2>(memory + 3) = 0;
  CHECK(holds(even, {1, 3, 5}));
}
