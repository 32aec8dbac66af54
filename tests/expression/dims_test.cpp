// Run-time dims in eager expressions: named, bounded, and computed from others.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 8>;
using points = tensor<float, batch, 3>;

}  // namespace

TEST_CASE("a result keeps its dim, and a target takes its size") {
  const tensor<float, 3> row{10, 20, 30};
  points target;
  static_assert(std::same_as<decltype(let(target + row)), points>);
  for (const int n : {5, 8, 0, 1}) {
    const auto x = sample<points>(batch(n));
    target = x + row;
    CHECK(agrees(target, read(x) + read(row)));
  }
}

TEST_CASE("dims of one name must agree, and never broadcast") {
  const points five(batch(5));
  CHECK(fails([&] { read(five + points(batch(4))); }, {"batch", "5", "4"}));
  CHECK(fails([&] { read(five + points(batch(1))); }, {"batch", "5", "1"}));
}

TEST_CASE("one dim may size two axes") {
  const auto x = sample<tensor<float, batch>>(batch(3));
  CHECK(agrees(unsqueeze<1>(x) - x, ref::reshape(read(x), {3, 1}) - read(x)));
  const tensor<float, batch, batch> oblong(batch(2), batch(3));
  CHECK(fails([&] { read(-oblong); }, {"batch", "2", "3"}));
}

TEST_CASE("a computed size matches any dim, and is checked at the call") {
  const auto x = sample<points>(batch(2));
  const auto six = sample<tensor<float, cols>>(cols(6));
  CHECK(agrees(flatten(x) + six, ref::flat(read(x)) + read(six)));
  CHECK(fails([&] { read(flatten(x) + tensor<float, cols>(cols(5))); }, {"6", "5"}));
}

TEST_CASE("tensors of computed size are independent of one another") {
  const auto x = sample<points>(batch(4));
  const tensor tail = slice<0, 1, none>(x);
  tensor other = slice<0, 1, none>(x);
  other = slice<0, 1, none>(sample<points>(batch(2)));
  CHECK(agrees(concat<0>(tail, other), ref::concat(ref::window(read(x), 0, 1, 3), read(other), 0)));
  CHECK(fails([&] { read(tail + other); }, {"3", "1"}));
}

TEST_CASE("a tensor grows from its own values up to its bound, and no further") {
  points x = sample<points>(batch(2));
  const ref::array twice = ref::concat(read(x), read(x), 0);
  x = concat<0>(x, x);
  x = concat<0>(x, x);
  CHECK(fails([&] { x = concat<0>(x, x); }, {"batch", "16", "8"}));
  CHECK(agrees(x, ref::concat(twice, twice, 0)));
}

TEST_CASE("the tighter of two bounds on one name does not cut a size short") {
  const auto few = sample<tensor<float, batch>>(batch(8));
  const auto many = sample<tensor<float, dim<"batch", 100>>>(batch(8));
  CHECK(agrees(many * few, read(many) * read(few)));
}

TEST_CASE("an error in a tree that was cut is still thrown") {
  const auto grow = [](const auto& e) { return e + e + e + e; };
  const points a(batch(2)), b(batch(3));
  CHECK(fails([&] { read(grow(grow(grow(a))) + b); }, {"batch", "2", "3"}));
}

TEST_CASE("a reshape that keeps a run-time dim infers a fixed extent") {
  static constexpr auto samples = dim<"samples">;
  tensor<float, samples, 2, 3> x(samples(4));
  x(3, 1, 2) = 5;
  const tensor flat = reshape<samples, -1>(x);
  static_assert(std::same_as<shape_of<decltype(flat)>, shape<samples, 6>>);
  CHECK(flat(3, 5) == 5);
}
