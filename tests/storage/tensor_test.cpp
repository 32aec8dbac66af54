// `tensor` as a value, with nothing included but <ingot/tensor.hpp>.
#include <ingot/tensor.hpp>

#include "support/allocations.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 8>;
constexpr auto length = dim<"length">;

using small = tensor<float, 2, 3>;
using large = tensor<float, 20, 30>;

}  // namespace

TEST_CASE("a literal is row-major at every rank") {
  CHECK(agrees(tensor<float>(0.5F), 0.5));
  CHECK(holds(tensor<half, 3>{1, 2.5, -3}, {1, 2.5, -3}));
  CHECK(agrees(small{{1, 2, 3}, {4, 5, 6}}, {{2, 3}, {1, 2, 3, 4, 5, 6}}));
  CHECK(holds(tensor<float, 2, 1>{{1}, {2}}, {1, 2}));
  CHECK(holds(tensor<float, 1, 2>{{1, 2}}, {1, 2}));
  CHECK(holds(tensor<i64, 2, 2, 1>{{{1}, {2}}, {{3}, {4}}}, {1, 2, 3, 4}));
  CHECK(holds(tensor<bool, 1, 2, 1, 2>{{{{true, false}}, {{false, true}}}}, {1, 0, 0, 1}));
}

TEST_CASE_TEMPLATE("a tensor starts as zeros, and a number fills it", X, small, large,
                   tensor<half, 7>) {
  X x;
  CHECK(agrees(x, {read(x).sizes, ref::reals(x.size(), 0)}));
  x = 2.5;
  CHECK(agrees(x, {read(x).sizes, ref::reals(x.size(), 2.5)}));
}

TEST_CASE("indices and axes are checked where the name says so") {
  small x{{1, 2, 3}, {4, 5, 6}};
  x(1, 0) = 7, x.at(0U, std::size_t{2}) = 8;
  CHECK(holds(x, {1, 2, 8, 7, 5, 6}));
  CHECK(x.size() == 6);
  CHECK(x.size(-1) == 3);
  CHECK(fails([&] { x.at(2, 0); }, {"index 2", "axis 0", "size 2"}));
  CHECK(fails([&] { std::as_const(x).at(0, -1); }, {"index -1", "axis 1", "size 3"}));
  CHECK(fails([&] { x.size(2); }, {"rank 2", "axis 2"}));
}

TEST_CASE("elements live in the object up to inline_bytes, and then on the heap") {
  const auto make = []<int N>() {
    return allocations_in([] { CHECK(tensor<std::uint8_t, N>()(0) == 0); });
  };
  CHECK(make.operator()<inline_bytes>() == 0);
  CHECK(make.operator()<inline_bytes + 1>() > 0);
  CHECK(sizeof(tensor<float, 8192, 8192>) <= 64);
}

TEST_CASE_TEMPLATE("a copy is independent, even of a pointer taken before", X, small, large) {
  X x = sample<X>(), assigned;
  const ref::array before = read(x);
  float* const first = x.data();
  const X constructed = x;
  assigned = x;
  *first = 9;
  CHECK(agrees(constructed, before));
  CHECK(agrees(assigned, before));
}

TEST_CASE_TEMPLATE("data() survives assignments of every kind", X, small, large) {
  X x;
  const X other = sample<X>();
  const float* const first = x.data();
  x = 1;
  x = other;
  x = X(other);
  const X& same = x;
  x = same;
  CHECK(x.data() == first);
  CHECK(agrees(x, read(other)));
}

TEST_CASE("a move takes the memory, and the source can be assigned again") {
  large from = sample<large>();
  const ref::array before = read(from);
  const float* const first = from.data();
  const large to = std::move(from);
  CHECK(to.data() == first);
  // NOLINTBEGIN(bugprone-use-after-move)
  CHECK(fails([&] { from.at(0, 0); }, {"moved"}));
  from = to;
  // NOLINTEND(bugprone-use-after-move)
  CHECK(agrees(from, before));
}

TEST_CASE("tensors can be swapped and kept in a vector") {
  std::vector<tensor<float, length>> all;
  for (int n = 0; n < 9; ++n) all.emplace_back(length(n)) = n;
  std::swap(all[1], all[3]);
  all.erase(all.begin());
  CHECK(holds(all[0], {3, 3, 3}));
  CHECK(holds(all[1], {2, 2}));
  CHECK(holds(all[2], {1}));
}

TEST_CASE("run-time dims start at zero, and follow an assignment") {
  tensor<float, batch, 2, length> x;
  CHECK(agrees(x, {{0, 2, 0}, {}}));
  const auto other = sample<decltype(x)>(batch(3), length(5));
  x = other;
  CHECK(agrees(x, {{3, 2, 5}, read(other).values}));
}

TEST_CASE("resize keeps the leading elements, and new ones are zero") {
  tensor<float, length, 2> x(length(2));
  x = 7;
  x.resize(length(1));
  x.resize(length(2));
  CHECK(holds(x, {7, 7, 0, 0}));
  x.resize(length(3));
  CHECK(holds(x, {7, 7, 0, 0, 0, 0}));
}

TEST_CASE("resizing within a bound allocates nothing") {
  tensor<float, batch, 100> x(batch(1));
  CHECK(allocations_in([&] { x.resize(batch(8)); }) == 0);
  CHECK(x.size() == 800);
}

TEST_CASE("a size that is negative, over its bound or too large changes nothing") {
  tensor<float, batch, length> x(batch(1), length(2));
  x = 3;
  CHECK(fails([&] { x.resize(batch(9), length(1)); }, {"batch", "9", "8"}));
  CHECK(fails([&] { x.resize(batch(1), length(-1)); }, {"length", "-1"}));
  CHECK(fails([&] { x.resize(batch(8), length(i64{1} << 61)); }, {"overflow"}));
  const tensor<float, dim<"batch">, length> tall(batch(9), length(1));
  CHECK(fails([&] { x = tall; }, {"batch", "9", "8"}));
  CHECK(agrees(x, {{1, 2}, {3, 3}}));
}
