// Extents and run-time dims as template arguments, and the concepts that match them.
#include "support/compare.hpp"

using namespace ingot;

namespace {

constexpr auto batch = dim<"batch", 8>;

template <class T, auto Rows, auto Columns>
constexpr std::int64_t area(const tensor<T, Rows, Columns>&) {
  return Rows * Columns;
}

template <auto Rows, auto Columns>
tensor<float, Rows, Columns + 1> widened(const tensor<float, Rows, Columns>&) {
  return {};
}

}  // namespace

TEST_CASE("the integer type of an extent does not matter") {
  CHECK(std::same_as<tensor<float, 3>, tensor<float, 3U>>);
  CHECK(std::same_as<shape<3, 4>, shape<std::size_t{3}, short{4}>>);
  CHECK_FALSE(std::same_as<shape<3, 4>, shape<4, 3>>);
}

TEST_CASE("a dim is known by its name") {
  CHECK(std::same_as<shape<batch>, shape<dim<"batch", 8>>>);
  CHECK(shaped<tensor<float, batch, 3>, dim<"batch">, 3>);
  CHECK_FALSE(shaped<tensor<float, batch, 3>, dim<"batches", 8>, 3>);
  CHECK_FALSE(shaped<tensor<float, batch, 3>, 8, 3>);
  CHECK_FALSE(shaped<tensor<float, 8, 3>, batch, 3>);
}

TEST_CASE("shaped and expression look through references, and refuse other types") {
  CHECK(shaped<const view<const float, 2, 3>&, 2, 3>);
  CHECK(shaped<tensor<float>>);
  CHECK_FALSE(shaped<tensor<float, 2, 3>, 2>);
  CHECK_FALSE(shaped<float>);
  CHECK_FALSE(expression<std::vector<float>>);
  CHECK(std::same_as<dtype_of<view<const half, 2>&&>, half>);
}

TEST_CASE("a user's template deduces extents and computes with them") {
  CHECK(area(tensor<float, 2, 3>()) == 6);
  CHECK(std::same_as<decltype(widened(tensor<float, batch, 3>())), tensor<float, batch, 4>>);
}
