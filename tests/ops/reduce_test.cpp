// Reductions and products: result types, accumulation, and empty and repeated axes.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

TEST_CASE("reductions have PyTorch's types and shapes") {
  using bytes = tensor<std::uint8_t, 2, 3, 4>;
  using halves = tensor<half, rows, 3>;
  CHECK(std::same_as<decltype(let(sum(bytes()))), tensor<i64>>);
  CHECK(std::same_as<decltype(let(prod<-1>(bytes()))), tensor<i64, 2, 3>>);
  CHECK(std::same_as<decltype(let(max<2, 0>(bytes(), keepdim))), tensor<std::uint8_t, 1, 3, 1>>);
  CHECK(std::same_as<decltype(let(any(halves(), keepdim))), tensor<bool, 1, 1>>);
  CHECK(std::same_as<decltype(let(mean<1>(halves()))), tensor<half, rows>>);
  CHECK(std::same_as<decltype(let(argmin<0>(halves(), keepdim))), tensor<i64, 1, 3>>);
}

TEST_CASE("narrow integers and bools accumulate in int64") {
  constexpr function f = [](const auto& x) { return std::tuple{sum(x), prod(x), sum(x > 0)}; };
  const auto got = guarded(f, tensor<std::uint8_t, 5>{200, 200, 200, 200, 200});
  CHECK(holds(got[0], {1000}));
  CHECK(holds(got[1], {3.2e11}));
  CHECK(holds(got[2], {5}));
}

TEST_CASE("the variance survives a large mean") {
  CHECK(holds(var(tensor<float, 3>{1e6 + 1, 1e6 + 2, 1e6 + 3}), {1}, 1e-6));
}

TEST_CASE("an empty axis gives the neutral element, or NaN for an average") {
  constexpr function f = [](const auto& x) {
    return std::tuple{sum<0>(x), prod(x), mean(x), var(x), any(x), all(x), max<1>(x)};
  };
  for (const auto& got :
       {guarded(f, tensor<float, 0, 2>()), guarded(f, tensor<float, rows, 2>())}) {
    CHECK(holds(got[0], {0, 0}));
    CHECK(holds(got[1], {1}));
    CHECK(holds(got[2], {qnan}));
    CHECK(holds(got[3], {qnan}));
    CHECK(holds(got[4], {0}));
    CHECK(holds(got[5], {1}));
    CHECK(agrees(got[6], {{0}, {}}));
  }
  CHECK(fails([] { read(max(tensor<float, rows, 2>())); }, {"rows", "empty"}));
  CHECK(fails([] { read(argmin<0>(tensor<float, rows>())); }, {"rows", "empty"}));
}

TEST_CASE("a reduction over a repeated axis counts each repeat") {
  constexpr function f = [](const auto& x) {
    const auto repeated = expand<3, 2>(x);
    return std::tuple{sum<0>(repeated), prod<0>(repeated), argmax<0>(repeated)};
  };
  const auto got = guarded(f, tensor<float, 2>{2, -3});
  CHECK(holds(got[0], {6, -9}));
  CHECK(holds(got[1], {8, -27}));
  CHECK(holds(got[2], {0, 0}));
}

TEST_CASE("reductions of one tensor along different axes combine") {
  const auto x = sample<tensor<float, 19, 19>>();
  const ref::array a = read(x);
  CHECK(agrees(max<1>(x - sum<1>(x)) + sum<0>(x * max<1>(x, keepdim)),
               ref::max(a - ref::sum(a, 1), 1) + ref::sum(a * ref::max(a, 1, true), 0)));
}

TEST_CASE("a product of narrow floats rounds only its result") {
  const tensor<half, 1, 3> a{{300, 1, -300}};
  const tensor<half, 3, 1> b{{300}, {5}, {300}};
  static_assert(std::same_as<dtype_of<decltype(matmul(a, b))>, half>);
  CHECK(holds(matmul(a, b), {5}));
}

TEST_CASE("a product over an empty axis is its bias") {
  CHECK(holds(linear(tensor<float, 2, 0>(), tensor<float, 2, 0>(), tensor<float, 2>{1, 2}),
              {1, 2, 1, 2}));
}
