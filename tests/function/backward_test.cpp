// Custom gradients and hand-written kernels.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

const tensor<float, 3> first{1, 2, 3}, second{4, 5, 6};

/// Its gradient is wrong on purpose, in a way that shows which dy went where.
constexpr auto sum_and_product = [](const auto& a, const auto& ids, const auto& b) {
  return std::pair{a + b, index_select<0>(a * b, ids)};
};

constexpr auto running_product = [](auto out, auto in) {
  for (i64 i = 0; i < in.size(); ++i) out(i) = in(i) * (i > 0 ? out(i - 1) : 1);
};

constexpr function cumprod{[](const auto& x) {
                             const auto y = custom_kernel<tensor<double, rows>>(running_product, x);
                             return save_for_backward(y, x, y);
                           },
                           backward([](const auto& dy, const auto& x, const auto& y) {
                             return flip<0>(cumsum<0>(flip<0>(dy * y))) / x;
                           })};

}  // namespace

TEST_CASE("a backward gets zeros for unused results, and says none for inputs without a gradient") {
  static constexpr function nested{
      sum_and_product, backward([](const auto& dy, const auto& a, const auto&, const auto& b) {
        return std::tuple{dy.first * 10 + sum(dy.second) * b, none, a + dy.first};
      })};
  static constexpr function spread{
      sum_and_product, precompile, precompile_backward,
      backward([](const auto& d_sum, const auto& d_product, const auto&, const auto&, const auto&) {
        return std::pair{d_sum + 100, d_sum + sum(d_product)};
      })};
  constexpr function f = [](const auto& a, const auto& ids, const auto& b) {
    return std::tuple_cat(grad(sum(nested(a, ids, b).first * 2), a, b),
                          grad(sum(nested(a, ids, b).second), a, b),
                          grad(sum(spread(a, ids, b).second), a, b));
  };
  const auto got = guarded(f, first, tensor<int, 2>{0, 2}, second);
  CHECK(holds(got[0], {20, 20, 20}));
  CHECK(holds(got[1], {3, 4, 5}));
  CHECK(holds(got[2], {8, 10, 12}));
  CHECK(holds(got[3], {1, 2, 3}));
  CHECK(holds(got[4], {100, 100, 100}));
  CHECK(holds(got[5], {2, 2, 2}));
}

TEST_CASE("saved values reach the backward, and stay out of the result") {
  static constexpr function quantise{
      [](const auto& x, const auto& step) {
        return save_for_backward(round(x / step) * step, abs(x) < 2);
      },
      backward([](const auto& dy, const auto& inside) { return where(inside, dy, 0); })};
  CHECK(holds(quantise(first, 2.0), {0, 2, 4}));
  CHECK(holds(
      function{[](const auto& x) { return grad(sum(quantise(x * 0.75, 2.0) * 4), x); }}(first),
      {3, 3, 0}));
}

TEST_CASE("a hand-written kernel with a backward has gradients of second order too") {
  constexpr function f = [](const auto& x) {
    const auto y = cumprod(x), slopes = grad(sum(y), x);
    return std::tuple{y, slopes, grad(select<0, 0>(slopes), x)};
  };
  tensor<double, rows> x(rows(3));
  x(0) = 2, x(1) = 3, x(2) = 5;
  const auto got = guarded(f, x);  // of a + ab + abc
  CHECK(holds(got[0], {2, 6, 30}));
  CHECK(holds(got[1], {19, 12, 6}, 1e-12));
  CHECK(holds(got[2], {0, 6, 3}, 1e-12));
}

TEST_CASE("a hand-written kernel runs eagerly too, and a prepared one allocates nothing") {
  CHECK(holds(custom_kernel<tensor<float, 3>>(running_product, first + 1) - 1, {1, 5, 23}));
  CHECK(holds(custom_kernel<tensor<int, 2>>([](auto out) { out(0) = 7, out(1) = 8; }), {7, 8}));
  auto compiled = prepare(function{[](const auto& x) {
                            return custom_kernel<tensor<float, 3>>(running_product, flip<0>(x));
                          }},
                          first);
  tensor<float, 3> out = first;
  CHECK(allocations_in([&] { compiled.into(out, out); }) == 0);
  CHECK(holds(out, {3, 6, 6}));
}

TEST_CASE("a hand-written kernel that throws leaves state and outputs as they were") {
  constexpr function f = [](auto& state, const auto& x) {
    state += 1;
    return custom_kernel<tensor<float, 3>>(
        [](auto out, auto) {
          out(0) = -1;
          throw error("out of paper");
        },
        x);
  };
  tensor<float, 3> state = first, out = second;
  CHECK(fails([&] { f.into(out, state, second); }, {"out of paper"}));
  CHECK(holds(state, {1, 2, 3}));
  CHECK(holds(out, {4, 5, 6}));
}
