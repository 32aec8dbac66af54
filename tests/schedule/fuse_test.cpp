// Pins which kernels common computations become.
#include <doctest/doctest.h>

#include "schedule/fixture.hpp"

using namespace support;

TEST_CASE_FIXTURE(fixture, "a pointwise chain with broadcasts and shared values is one kernel") {
  const value x = input(g, {4, 6}), bias = input(g, {6}), e = apply(op::exp, x + bias);
  result(e * e + apply(op::tanh, e));
  CHECK(plan() == "map");
  CHECK(s.slots.size == 0);
  CHECK(count(0, op::exp) == 1);
}

TEST_CASE_FIXTURE(fixture, "movement ops copy nothing") {
  const value x = reshape(transpose(input(g, {4, 6}) * 2), tuple_of({3, 8}));
  result(concat(pad(slice(x, 1, -1, open_end, -2), 1, 1, 3), x, 0) + 1);
  CHECK(plan() == "map");
}

TEST_CASE_FIXTURE(fixture, "results that share a costly value share its kernel") {
  const value e = apply(op::exp, input(g, {8}));
  result(e + 1), result(e * 2);
  CHECK(plan() == "map");
}

TEST_CASE_FIXTURE(fixture, "a costly value that is repeated is computed beforehand") {
  const value x = input(g, {4, 6});
  result(x * apply(op::exp, input(g, {6})));
  CHECK(plan() == "map map");
}

TEST_CASE_FIXTURE(fixture, "maps before and after a reduction join it") {
  const value x = input(g, {4, 6});
  result(apply(op::sqrt, reshape(sum(x * x, 0b10), tuple_of({4})) + 1));
  CHECK(plan() == "row");
}

TEST_CASE_FIXTURE(fixture, "reductions over the same axes share a kernel") {
  const value x = input(g, {4, 6});
  result(reduce(op::reduce_max, x, 0b10) - reduce(op::reduce_min, x, 0b10));
  CHECK(plan() == "row");
}

TEST_CASE_FIXTURE(fixture, "reductions over different axes do not") {
  const value x = input(g, {4, 4});
  result(sum(x - sum(x, 0b01), 0b10));
  CHECK(plan() == "row row");
}

TEST_CASE("softmax and layer norm are one kernel over any axes, of any size") {
  for (const bool dynamic : {false, true})
    for (const i64 axes : {0b100, 0b010, 0b001, 0b110, 0b111})
      for (const bool normalise : {false, true}) {
        INFO("dynamic ", dynamic, ", axes ", axes, ", layer norm ", normalise);
        fixture f;
        const i64 rows = dynamic ? f.g.sizes.variable("n", {0, unlimited}) : 3;
        const value x = input(f.g, {rows, 4, 5}), gain = input(f.g, {5}), bias = input(f.g, {5});
        result(normalise ? layer_norm(x, axes, 0.2) * gain + bias : softmax(x, axes));
        CHECK(f.plan() == "row");
        CHECK(f.s.slots.size == 0);
      }
}

TEST_CASE_FIXTURE(fixture, "a residual sum and its layer norm are one kernel with two results") {
  const value x = input(g, {4, 8}), y = x + input(g, {4, 8});
  result(y), result(layer_norm(y, 0b10, 0.125));
  CHECK(plan() == "row");
}

TEST_CASE_FIXTURE(fixture, "a matrix product takes in its bias, activation and residual") {
  const value x = input(g, {12, 10}), w = input(g, {10, 10}), bias = input(g, {10});
  result(apply(op::relu, matmul(x, w) + bias) + x);
  CHECK(plan() == "contraction");
  CHECK(s.slots.size == 0);
}

TEST_CASE_FIXTURE(fixture, "a matrix product writes a transposed result itself") {
  const value x = input(g, {12, 10}), w = input(g, {10, 8});
  result(transpose(matmul(x, w)) + input(g, {8, 12}));
  CHECK(plan() == "contraction");
}

TEST_CASE_FIXTURE(fixture, "a matrix product takes in cheap work on its factors") {
  const value x = input(g, {10, 12}), w = input(g, {10, 8});
  result(matmul(transpose(x) * 2, apply(op::relu, w)));
  CHECK(plan() == "contraction");
}

TEST_CASE_FIXTURE(fixture, "a tiny product is a row kernel") {
  const value x = input(g, {3, 4});
  result(linear(x, x));
  CHECK(plan() == "row");
}

TEST_CASE_FIXTURE(fixture, "a matrix times a vector is a row kernel") {
  const value w = input(g, {40, 40});
  result(linear(input(g, {40}), w));
  CHECK(plan() == "row");
}

TEST_CASE_FIXTURE(fixture, "a contraction never sums products that are read from memory") {
  const value a = input(g, {9, 1, 9}), shift = input(g, {1, 1, 9}), b = input(g, {1, 9, 9});
  const value products = apply(op::exp, expand(a, tuple_of({9, 9, 9})) - shift) * b;
  result(sum(products, 0b100)), result(reduce(op::reduce_max, products, 0b001));
  plan();
  for (int k = 0; k < s.kernels.size; ++k)
    for (const node& n : kernels[k].nodes.items)
      if (s.kernels[k].kind == kernel_kind::contraction && n.op == op::reduce_sum)
        CHECK(kernels[k][n.a].op == op::multiply);
}

TEST_CASE_FIXTURE(fixture, "attention is two products and a softmax") {
  const value q = input(g, {2, 9, 8}), k = input(g, {2, 9, 8}), v = input(g, {2, 9, 8});
  result(matmul(softmax(linear(q, k) * 0.35, 0b100), v));
  CHECK(plan() == "contraction row contraction");
}

TEST_CASE_FIXTURE(fixture, "an optimiser's update joins the product that gives its gradient") {
  const value x = input(g, {12, 10}), weights = input(g, {8, 10}), w = variable(weights);
  const value mean = input(g, {8, 10}), square = input(g, {8, 10});
  const value slope = grad(total(apply(op::tanh, linear(x, w))), w);
  const value next_mean = mean * 0.9 + slope * 0.1;
  const value next_square = square * 0.99 + slope * slope * 0.01;
  update(mean, next_mean), update(square, next_square);
  update(weights, weights - next_mean / (apply(op::sqrt, next_square) + 1e-8));
  CHECK(plan() == "contraction contraction");
  CHECK(s.slots.size == 1);
}

TEST_CASE_FIXTURE(fixture, "a long chain is cut into few kernels of bounded size") {
  value x = input(g, {5});
  for (int i = 0; i < 1000; ++i) x = apply(op::sin, x) + 0.5;
  result(x);
  plan();
  CHECK(s.kernels.size <= 25);
  CHECK(s.slots.size <= 2);
  for (const lowered_kernel& k : kernels) CHECK(k.size() < 200);
}

TEST_CASE_FIXTURE(fixture, "a repeated stencil does not grow exponentially") {
  value x = input(g, {64});
  for (int i = 0; i < 40; ++i) x = slice(x, 0, 1, open_end) - slice(x, 0, 0, -1);
  result(x);
  plan();
  CHECK(s.kernels.size <= 40);
  for (const lowered_kernel& k : kernels) CHECK(k.size() < 200);
}

TEST_CASE_FIXTURE(fixture, "each block of a deep residual network costs the same two kernels") {
  value x = input(g, {9, 8});
  const value w = input(g, {8, 8});
  for (int i = 0; i < 64; ++i) x = x + apply(op::tanh, linear(layer_norm(x, 0b10, 0.125), w));
  result(x);
  plan();
  CHECK(s.kernels.size == 2 * 64);
  CHECK(s.slots.size <= 3);
}
