// Programs on the `eigen` backend: what they take, what they write, and when they refuse to.
#include <ingot/eigen.hpp>
#include <optional>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 8>;

struct affine {
  tensor<float, 2, 3> weight{{1, 2, 3}, {4, 5, 6}};
  tensor<float, 2> bias{10, 20};
  constexpr auto operator()(const auto& x) const { return linear(x, weight, bias); }
};

constexpr function reverse_doubled = [](const auto& x) { return flip<-1>(x) * 2; };

constexpr function count_and_pick = [](auto& calls, const auto& x, const auto& ids) {
  calls += 1;
  return index_select<0>(x, ids) + calls;
};

}  // namespace

TEST_CASE("a frozen model is a snapshot, and a copy of its program outlives the original") {
  affine model;
  const tensor<float, 1, 3> x{{1, 0, -1}};
  auto net = std::optional(freeze(eigen{}, model, x));
  model.bias(0) = 0;
  auto copy = *net;
  net.reset();
  CHECK(holds(copy(x), {8, 18}));
}

TEST_CASE("run-time dims take their sizes from each call, and are checked") {
  constexpr function f = [](const auto& x, const auto& y) {
    return concat<0>(x + y, sum<0>(x, keepdim));
  };
  tensor<float, batch, 2> x(batch(1)), y(batch(1));
  auto program = prepare(eigen{}, f, x, y);
  x.resize(batch(2)), x(0, 0) = 1, x(1, 0) = 2, x(1, 1) = 5;
  CHECK(fails([&] { program(x, y); }, {"batch", "2", "1"}));
  y.resize(batch(2)), y(0, 1) = 7;
  CHECK(holds(program(x, y), {1, 7, 2, 5, 3, 5}));
  x.resize(batch(0)), y.resize(batch(0));
  CHECK(holds(program(x, y), {0, 0}));
}

TEST_CASE("strided views are read and written, and their gaps are left alone") {
  float in[] = {1, 2, 3, 4, 5, 6}, out[] = {9, 9, 9, 9, 9, 9};
  const strided_view<const float, 3> backward(in + 5, {-2});
  prepare(eigen{}, reverse_doubled, backward).into(strided_view<float, 3>(out, {2}), backward);
  CHECK(holds(view<float, 6>(out), {4, 9, 8, 9, 12, 9}));
}

TEST_CASE("a result may overlap an argument") {
  float memory[] = {1, 2, 3, 4};
  const view<const float, 3> x(memory);
  prepare(eigen{}, reverse_doubled, x).into(view<float, 3>(memory + 1), x);
  CHECK(holds(view<float, 4>(memory), {1, 6, 4, 2}));
}

TEST_CASE("state is updated once a call, and a failed call writes nothing") {
  tensor<float> calls = 0.F;
  const tensor<float, 3> x{10, 20, 30};
  tensor<std::int32_t, 2> ids{2, 0};
  tensor<float, 2> out;
  auto program = prepare(eigen{}, count_and_pick, calls, x, ids);
  const tensor before = calls * 1;
  program.into(out, calls, x, ids);
  program.into(out, calls, x, ids);
  for (const int bad : {3, -1}) {
    ids(1) = bad;
    CHECK(fails([&] { program.into(out, calls, x, ids); }, {"out of range", "size 3"}));
  }
  CHECK(holds(out, {32, 12}));
  CHECK(holds(calls, {2}));
  CHECK(holds(before, {0}));
}

TEST_CASE("updates see each other's old values, and may not overlap") {
  constexpr function exchange = [](auto& a, auto& b) {
    const auto old = let(a);
    a = b, b = old;
  };
  float memory[] = {1, 2, 3, 4};
  view<float, 2> a(memory), b(memory + 2), across(memory + 1);
  auto program = prepare(eigen{}, exchange, a, b);
  program(a, b);
  CHECK(fails([&] { program(a, across); }, {"overlaps"}));
  CHECK(holds(view<float, 4>(memory), {3, 4, 1, 2}));
}

TEST_CASE("gradients run to any order") {
  constexpr function slopes = [](const auto& x) {
    const auto first = grad(sum(x * x * x), x);
    return std::pair{first, grad(sum(first), x)};
  };
  const tensor<double, 2> x{2, -3};
  const auto [first, second] = prepare(eigen{}, slopes, x)(x);
  CHECK(holds(first, {12, 27}));
  CHECK(holds(second, {12, -18}));
}

TEST_CASE("products of floats and of integers, with a long inner axis, match a plain loop") {
  constexpr function both = [](const auto& a, const auto& b) {
    return std::pair{softmax(matmul(a, b)), matmul(cast<i64>(a * 64), cast<i64>(b * 64))};
  };
  const auto a = sample<tensor<double, 2, 13, 1100>>();
  const auto b = sample<tensor<double, 1100, 9>>();
  const auto [shares, whole] = prepare(eigen{}, both, a, b)(a, b);
  const ref::array product = ref::matmul(read(a), read(b));
  CHECK(agrees(shares, ref::softmax(product, 2), 1e-14));
  CHECK(agrees(whole, product * 4096));
}

TEST_CASE("a size may come from an argument's value") {
  constexpr function attend = [](const auto& q, const auto& cache, const auto& position) {
    return attention<{.causal = true}>(q, cache, cache, query_offset(position));
  };
  const tensor<float, 1, 1> q;
  const tensor<float, 3, 1> cache{{2}, {4}, {static_cast<float>(qnan)}};
  auto program = prepare(eigen{}, attend, q, cache, 0);
  CHECK(holds(program(q, cache, 0), {2}));
  CHECK(holds(program(q, cache, 1), {3}));
}

// Stored, the terms of the first would take 8 GiB.
TEST_SUITE("large") {
  TEST_CASE("a matrix product never stores its terms") {
    constexpr function product = [](const auto& a) { return matmul(a, a); };
    const auto a = sample<tensor<float, 1024, 1024>>();
    const auto c = prepare(eigen{}, product, a)(a);
    double expected = 0;
    for (int k = 0; k < 1024; ++k) expected += a(1000, k) * a(k, 77);
    CHECK(c(1000, 77) == static_cast<float>(expected));
  }

  TEST_CASE("nor do a ResNet's convolution and its gradients") {
    constexpr function slopes = [](const auto& x, const auto& w) {
      const auto y = conv2d<{.padding = 1}>(x, w);
      const auto [dx, dw] = grad(sum(y), x, w);
      return std::tuple{y, dx, dw};
    };
    tensor<float, 2, 64, 56, 56> x;
    tensor<float, 64, 64, 3, 3> w;
    std::fill_n(x.data(), x.size(), 2.F), std::fill_n(w.data(), w.size(), 0.5F);
    const auto [y, dx, dw] = prepare(eigen{}, slopes, x, w)(x, w);
    CHECK(y(1, 63, 0, 0) == 64 * 4);
    CHECK(y(0, 5, 20, 20) == 64 * 9);
    CHECK(dx(1, 7, 55, 20) == 64 * 6 * 0.5);
    CHECK(dw(3, 4, 0, 1) == 2 * 55 * 56 * 2);
  }
}

TEST_CASE("a loop inside a loop runs its own body") {
  constexpr function f = [](const auto& x) {
    const auto row = [](const auto& total, const auto& values) {
      const auto element = [](const auto& sum, const auto& v) {
        return std::tuple{sum * 2 + v, none};
      };
      return std::tuple{std::get<0>(scan(element, total, values)) + 1, none};
    };
    return std::get<0>(scan(row, 0.f, x));
  };
  const tensor<float, 2, 2> x{{1, 2}, {3, 4}};
  CHECK(item(prepare(eigen{}, f, x)(x)) == ((1 * 2 + 2 + 1) * 2 + 3) * 2 + 4 + 1);
}
