// Assignments whose target overlaps an operand, and assignments that fail.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

TEST_CASE_TEMPLATE("the target may be read in any order", X, tensor<float, 5, 5>,
                   tensor<float, 12, 12>, tensor<float, 70, 70>) {
  X x = sample<X>();
  ref::array a = read(x);
  x = x + transpose(x) * 2;
  a = a + ref::transpose(a) * 2;
  CHECK(agrees(x, a));

  x -= select<0, 0>(x);
  a = a - ref::window(a, 0, 0, 1);
  CHECK(agrees(x, a));

  x = x - max<1>(x, keepdim);
  CHECK(agrees(x, a - ref::max(a, 1, true)));

  x = sample<X>();
  a = read(x);
  x = matmul(x, x);
  CHECK(agrees(x, ref::matmul(a, a)));
}

TEST_CASE("the target may be its own table of indices") {
  tensor<i64, 100> x;
  for (int i = 0; i < 100; ++i) x(i) = (i + 99) % 100;
  x = gather<0>(x, x);
  CHECK(agrees(x, ref::generate({100}, [](const ref::ints& p) { return (p[0] + 98) % 100; })));
}

TEST_CASE("views may overlap at any offset") {
  for (const int shift : {-49, -8, -1, 0, 1, 8, 49}) {
    INFO("shifted by ", shift);
    auto memory = sample<tensor<float, 150>>();
    const view<const float, 50> from(&memory(50));
    view<float, 50> to(&memory(50 + shift));
    const ref::array a = read(from), b = read(to);
    to += from * 10;
    CHECK(agrees(to, b + a * 10));
  }
}

TEST_CASE("a view may overlap a target of another element size") {
  auto memory = sample<tensor<std::int32_t, 100>>();
  const view<const std::uint8_t, 100> bytes(reinterpret_cast<const std::uint8_t*>(memory.data()));
  const ref::array before = read(bytes);
  memory = bytes;
  CHECK(agrees(memory, before));
}

TEST_CASE("a view of a tensor and the tensor may be on either side") {
  auto x = sample<tensor<float, 100>>();
  const ref::array before = read(x);
  view<float, 100> v(x);
  x = flip<0>(v);
  v = flip<0>(x) + 1;
  CHECK(agrees(x, before + 1));
}

TEST_CASE("a strided view may be the target, the operand or both") {
  tensor<float, 3, 3> x{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  strided_view<float, 3, 3> transposed(x.data(), {1, 3});
  x = transposed;
  CHECK(holds(x, {1, 4, 7, 2, 5, 8, 3, 6, 9}));
  copy(transposed, view<const float, 3, 3>(x));
  CHECK(holds(x, {1, 2, 3, 4, 5, 6, 7, 8, 9}));

  strided_view<float, 3> column(x.data(), {3});
  column += strided_view<const float, 3>(&x(0, 2), {-1});
  CHECK(holds(x, {4, 2, 3, 6, 5, 6, 8, 8, 9}));
}

TEST_CASE("a failed assignment leaves the target's values and size") {
  const tensor<float, 3> table{1, 2, 3};
  tensor<float, rows> target(rows(2));
  target = 7;
  const float* const address = target.data();
  for (const int n : {1, 2, 500}) {
    tensor<i64, rows> ids(rows(n));
    ids(n - 1) = 3;
    CHECK(fails([&] { target = gather<0>(table, ids); }, {"index 3"}));
    CHECK(holds(target, {7, 7}));
    CHECK(target.data() == address);
  }
}
