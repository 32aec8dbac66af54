// Eager expressions as values: what they keep alive, what they see, and what they allocate.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using small = tensor<float, 2, 3>;
using large = tensor<float, 20, 30>;

template <class X>
auto outlives_its_tensors(const X& start) {
  const X local = start;
  const auto shifted = local - 1;
  const float factor = 2;
  return factor * shifted + X(local);
}

}  // namespace

TEST_CASE_TEMPLATE("an expression outlives its tensors, numbers and parts", X, small, large) {
  const X x = sample<X>();
  const auto e = outlives_its_tensors(x);
  const X reuses_their_memory = sample<X>();
  CHECK(agrees(e, read(x) * 3 - 2));
}

TEST_CASE_TEMPLATE("an expression keeps the values that it was written with", X, small, large) {
  X x = sample<X>();
  const float* const address = x.data();
  const auto unchanged_by = [&](auto write) {
    const ref::array before = read(x);
    const auto doubled = x * 2;
    write();
    return agrees(doubled, before * 2);
  };
  CHECK(unchanged_by([&] { x(0, 0) = 5; }));
  CHECK(unchanged_by([&] { x.data()[1] = 6; }));
  CHECK(unchanged_by([&] { x = x * 2; }));
  CHECK(unchanged_by([&] { x += 1; }));
  CHECK(unchanged_by([&] { x = sample<X>(); }));
  CHECK(unchanged_by([&] { x = 0; }));
  CHECK(x.data() == address);
  CHECK(unchanged_by([&] { X(std::move(x))(0, 0) = 1; }));
}

TEST_CASE("a named expression can be assigned to its own operand again and again") {
  large x = sample<large>();
  const ref::array before = read(x);
  auto doubled = x * 2;
  auto second = doubled;
  x = doubled;
  x = doubled;
  x = std::move(second);
  CHECK(agrees(x, before * 2));
  CHECK(agrees(doubled, before * 2));
}

TEST_CASE("an expression keeps its size when its tensor is resized") {
  auto x = sample<tensor<float, rows>>(rows(3));
  const ref::array before = read(x);
  const auto negated = -x;
  x.resize(rows(1));
  x.resize(rows(200));
  CHECK(agrees(negated, before * -1));
}

TEST_CASE("let makes a variable for a loop") {
  auto h = let(tensor<float, 3>{1, 2, 3} * 1);
  static_assert(std::same_as<decltype(h), tensor<float, 3>>);
  for (int i = 0; i < 3; ++i) h = h + h;
  CHECK(holds(h, {8, 16, 24}));
}

TEST_CASE("a tree that doubles at each step is cut, and keeps its value") {
  const auto square = [](const auto& e) { return e * e - e; };
  const tensor<double, 2> x{2, 0.5};
  ref::array expected = read(x);
  for (int i = 0; i < 9; ++i) expected = square(expected);
  const auto thrice = [&](const auto& e) { return square(square(square(e))); };
  const auto e = thrice(thrice(thrice(x)));
  CHECK(sizeof e < 4096);
  CHECK(agrees(e, expected, 1e-14));
}

TEST_CASE("assignment converts to the target's element type") {
  const tensor<std::int32_t, 2> whole = tensor<float, 2>{1.75, -2.75};
  CHECK(holds(whole, {1, -2}));
}

TEST_CASE("an update in place allocates nothing") {
  large state = sample<large>();
  const large input = sample<large>();
  const ref::array before = read(state);
  CHECK(allocations_in([&] { state = state * 0.5F + input * state; }) == 0);
  CHECK(allocations_in([&] { state += input; }) == 0);
  CHECK(agrees(state, before * 0.5 + read(input) * before + read(input)));
}

TEST_CASE("a statement that needs a workspace allocates only the first time") {
  auto x = sample<tensor<float, 64, 64>>();
  const ref::array before = read(x);
  x = transpose(x);
  CHECK(allocations_in([&] { x = transpose(x); }) == 0);
  CHECK(agrees(x, before));
}

TEST_CASE("item reads the only element, and refuses any other count") {
  CHECK(item(sum(small{{1, 2, 3}, {4, 5, 6}})) == 21);
  CHECK(item(tensor<i64, 1, 1>{{7}}) == 7);
  CHECK(fails([] { item(tensor<float, rows>(rows(2))); }, {"item", "2"}));
}

namespace {

struct quantity {
  double value;
};
struct metres : quantity {};
quantity operator+(quantity a, quantity b) { return {a.value + b.value}; }

}  // namespace

TEST_CASE("the operators leave alone a user's type that inherits a member named value") {
  CHECK((metres{{1}} + metres{{2}}).value == 3);
}
