// What `grad` can be asked, and its values at the ties and corners where PyTorch has a convention.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using vec = tensor<float, 3>;

struct two_layers {
  nn::linear<2, 2> first;
  nn::linear<2, 1> second;
  tensor<i64> steps;
};

}  // namespace

TEST_CASE("gradients go to any order, and are zero for an unused input") {
  constexpr function f = [](const auto& x, const auto& other) {
    const auto [first, unused] = grad(sum(x * x * x), x, other);
    const auto second = grad(sum(first), x);
    const auto third = grad(sum(second), x);
    return std::array{first, second, third, grad(sum(third), x), unused};
  };
  const auto got = f(vec{1, 2, 3}, vec{5, 5, 5});
  CHECK(holds(got[0], {3, 12, 27}));
  CHECK(holds(got[1], {6, 12, 18}));
  CHECK(holds(got[2], {6, 6, 6}));
  CHECK(holds(got[3], {0, 0, 0}));
  CHECK(holds(got[4], {0, 0, 0}));
}

TEST_CASE("a higher derivative that vanishes is zero, also by the result of an op") {
  constexpr function curvature = [](const auto& x) {
    const auto h = x * 2;
    return grad(sum(grad(sum(h * 3), h)), h);
  };
  CHECK(holds(curvature(tensor<float, 2>{1, 2}), {0, 0}));
}

TEST_CASE("the same tensor passed twice is two inputs") {
  constexpr function f = [](const auto& a, const auto& b) { return grad(sum(a * b * b), a); };
  const vec x{1, 2, 3};
  CHECK(holds(f(x, x), {1, 4, 9}));
}

TEST_CASE("an intermediate value has a gradient, even one that simplifies away") {
  constexpr function f = [](const auto& x) {
    const auto h = x * 1;
    const auto y = sum(h * h + x);
    return std::tuple{grad(y, h), grad(y, x), grad(y, y)};
  };
  const auto [dh, dx, dy] = f(vec{1, 2, 3});
  CHECK(holds(dh, {2, 4, 6}));
  CHECK(holds(dx, {3, 5, 7}));
  CHECK(holds(dy, {1}));
}

TEST_CASE("detach and integer casts stop a gradient, and float casts pass it on") {
  constexpr function f = [](const auto& x) {
    return grad(
        sum(x * detach(x) + cast<std::int32_t>(x) + cast<double>(x) * 10 + cast<half>(x) * 100), x);
  };
  static_assert(std::same_as<decltype(f(vec{})), vec>);
  CHECK(holds(f(vec{1, 2, 3}), {111, 112, 113}));
}

TEST_CASE("each step of a loop differentiates the value that the last one assigned") {
  constexpr function descend = [](auto& x) {
    for (int i = 0; i < 3; ++i) x -= 0.25F * grad(sum(x * x), x);
  };
  vec x{8, 16, -24};
  descend(x);
  CHECK(holds(x, {1, 2, -3}));
}

TEST_CASE("the gradient of a model is looked up by parameter") {
  constexpr function f = [](const auto& m, const auto& x) {
    const auto loss = sum(m.second(m.first(x)));
    const auto g = grad(loss, m);
    return std::tuple{g[m.first.weight], g[m.first.bias], grad(loss, m.second)[m.second.weight]};
  };
  const two_layers m{{{{1, 2}, {3, 4}}, {1, -1}}, {{{2, -3}}, {0}}, 0};
  const auto [weight, bias, outer] = f(m, tensor<float, 2>{1, 10});
  CHECK(holds(weight, {2, 20, -3, -30}));
  CHECK(holds(bias, {2, -3}));
  CHECK(holds(outer, {22, 42}));
}

TEST_CASE("corners follow PyTorch") {
  constexpr function f = [](const auto& x) {
    const auto slope = [&](const auto& y) { return grad(sum(y), x); };
    return std::array{slope(relu(x)),         slope(abs(x)),          slope(maximum(x, 0)),
                      slope(minimum(0, x)),   slope(clamp(x, -1, 0)), slope(pow(x, 0)),
                      slope(pow(x, 2)),       slope(sqrt(x)),         slope(pow(0, x + 1)),
                      slope(sigmoid(x * 200))};
  };
  const auto got = f(vec{-1, 0, 1});
  CHECK(holds(got[0], {0, 0, 1}));
  CHECK(holds(got[1], {-1, 0, 1}));
  CHECK(holds(got[2], {0, 0.5, 1}));
  CHECK(holds(got[3], {1, 0.5, 0}));
  CHECK(holds(got[4], {1, 1, 0}));
  CHECK(holds(got[5], {0, 0, 0}));
  CHECK(holds(got[6], {-2, 0, 2}));
  CHECK(holds(got[7], {qnan, inf, 0.5}));
  CHECK(holds(got[8], {0, 0, 0}));
  CHECK(holds(got[9], {0, 50, 0}));
}

TEST_CASE("tied extremes share the gradient, and a product's survives zeros") {
  constexpr function f = [](const auto& x) {
    return std::array{grad(max(x), x), grad(min(x), x), grad(prod(x), x)};
  };
  const auto one_zero = f(vec{3, 0, 3}), two_zeros = f(vec{0, 0, 5});
  CHECK(holds(one_zero[0], {0.5, 0, 0.5}));
  CHECK(holds(one_zero[2], {0, 9, 0}));
  CHECK(holds(two_zeros[1], {0.5, 0.5, 0}));
  CHECK(holds(two_zeros[2], {0, 0, 0}));
}

TEST_CASE("a masked or huge logit leaves the gradient finite") {
  constexpr function f = [](const auto& x, const auto& label) {
    return std::array{grad(cross_entropy(x, label), x), grad(select<0, 1>(softmax(x)), x)};
  };
  const auto got = f(vec{-inf, 1000, 1000}, tensor<i64>(1));
  CHECK(holds(got[0], {0, -0.5, 0.5}, 1e-6));
  CHECK(holds(got[1], {0, 0.25, -0.25}, 1e-6));
}

TEST_CASE("a bad label is an error even if only the gradient is returned") {
  constexpr function f = [](const auto& x, const auto& label) {
    return grad(cross_entropy(x, label), x);
  };
  constexpr function g = [](const auto& x, const auto& ids) {
    return grad(sum(gather<0>(x, ids)), x);
  };
  CHECK(fails([&] { f(vec{}, tensor<i64>(3)); }, {"label 3"}));
  CHECK(fails([&] { g(vec{}, tensor<i64, 2>{0, 3}); }, {"index 3"}));
}

TEST_CASE("an empty batch gives zero gradients") {
  constexpr function f = [](const auto& x, const auto& w) { return grad(sum(relu(x * w)), x, w); };
  const auto [dx, dw] = f(tensor<float, rows, 3>(rows(0)), vec{1, 2, 3});
  CHECK(dx.size(0) == 0);
  CHECK(holds(dw, {0, 0, 0}));
}
