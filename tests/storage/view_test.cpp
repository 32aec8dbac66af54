// `view` and `strided_view` over the caller's memory, with nothing included but <ingot/tensor.hpp>.
#include <ingot/tensor.hpp>

#include <array>
#include <tuple>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 8>;

}  // namespace

TEST_CASE("a view reads and writes the caller's memory, and a copy looks at the same") {
  float memory[] = {1, 2, 3, 4, 5, 6};
  const view<float, 2, 3> v(&memory[0]);
  view<float, 2, 3> second = v;
  v(1, 0) = 9;
  CHECK(memory[3] == 9);
  second = tensor<float, 2, 3>{{6, 5, 4}, {3, 2, 1}};
  CHECK(holds(v, {6, 5, 4, 3, 2, 1}));
  CHECK(fails([&] { v.at(0, 3); }, {"index 3", "axis 1"}));
}

TEST_CASE("a tensor made from a view is a snapshot") {
  float memory[] = {1, 2};
  const tensor kept = view<const float, 2>(memory);
  static_assert(std::same_as<decltype(kept), const tensor<float, 2>>);
  memory[0] = 5;
  CHECK(holds(kept, {1, 2}));
}

TEST_CASE("a view converts from what outlives it, and never drops const") {
  using values = tensor<float, 3>;
  CHECK(std::convertible_to<values&, view<float, 3>>);
  CHECK(std::convertible_to<const values&, view<const float, 3>>);
  CHECK(std::convertible_to<view<float, 3>, view<const float, 3>>);
  CHECK_FALSE(std::constructible_from<view<float, 3>, const values&>);
  CHECK_FALSE(std::constructible_from<view<float, 3>, view<const float, 3>>);
  CHECK_FALSE(std::constructible_from<view<const float, 3>, values>);
  CHECK_FALSE(std::constructible_from<view<float, 4>, values&>);
  CHECK_FALSE(std::constructible_from<view<float, 3>, strided_view<float, 3>>);
}

TEST_CASE("views can be kept in tuples and pairs") {
  float memory[] = {1, 2, 3};
  const std::tuple both{view<float, 1>(memory), strided_view<float, 2>(memory + 2, {-1})};
  const std::pair pair{std::get<0>(both), std::get<1>(both)};
  CHECK(pair.first(0) == 1);
  CHECK(pair.second(1) == 2);
}

TEST_CASE("a span, a pointer and a size are checked") {
  std::vector<float> memory(6);
  CHECK(view<const float, batch, 2>(std::span(memory), batch(3)).size(0) == 3);
  CHECK(fails([&] { return view<float, 5>(std::span(memory)); }, {"5", "6"}));
  CHECK(fails([&] { return view<float, batch>(memory.data(), batch(9)); }, {"batch", "9", "8"}));
  float* const null = nullptr;
  CHECK(fails([&] { return view<float, 2>(null); }, {"null"}));
  CHECK(view<float, batch>(null, batch(0)).size() == 0);
}

TEST_CASE("a view is never resized") {
  tensor<float, 2> memory{1, 2};
  view<float, batch> v(memory.data(), batch(2));
  CHECK(fails([&] { v = tensor<float, batch>(batch(3)); }, {"batch", "3", "2"}));
  CHECK(holds(memory, {1, 2}));
}

TEST_CASE("copy handles overlap in both directions") {
  tensor<float, 5> memory{1, 2, 3, 4, 5};
  const view<float, 4> front(&memory(0)), back(&memory(1));
  copy(back, front);
  CHECK(holds(memory, {1, 1, 2, 3, 4}));
  copy(front, back);
  CHECK(holds(memory, {1, 2, 3, 4, 4}));
}

TEST_CASE("a strided view indexes and fills only its own elements") {
  tensor<float, 8> memory{0, 1, 2, 3, 4, 5, 6, 7};
  strided_view<float, batch, 2> v(&memory(5), {-4, std::size_t{2}}, batch(2));
  CHECK(v(0, 1) == 7);
  CHECK(v.at(1, 0) == 1);
  CHECK(fails([&] { v.at(2, 0); }, {"index 2"}));
  v = -1;
  CHECK(holds(memory, {0, -1, 2, -1, 4, -1, 6, -1}));
}

TEST_CASE("a view refuses an array that is too short, and a write through a stride of 0") {
  float memory[2] = {1, 2};
  CHECK_THROWS_WITH_AS((view<float, 3>(memory)), doctest::Contains("array has 2"), error);
  strided_view<float, 2> repeated(memory, {0});
  CHECK_THROWS_WITH_AS(repeated = 5, doctest::Contains("stride"), error);
  CHECK(memory[0] == 1);
}
