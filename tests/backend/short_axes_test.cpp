// Short axes, which are unrolled: each program is one kernel, and agrees with loops in double.
#include "support/fenced.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

/// The first result, of a program that must be one kernel with no workspace.
ref::array in_one_kernel(auto body, const auto&... x) {
  auto program = prepare(function{body}, x...);
  CHECK(program.stats().kernels == 1);
  CHECK(program.stats().workspace_bytes == 0);
  return guarded(program, x...)[0];
}

}  // namespace

TEST_CASE_TEMPLATE("points are shifted, measured and multiplied, whatever their number", T, float,
                   double) {
  for (const int n : vector_edges) {
    INFO(n, " points");
    const auto x = sample<tensor<T, rows, 3>>(rows(n));
    const auto m = sample<tensor<T, 3, 3>>();
    const auto shift = sample<tensor<T, 3>>();
    CHECK(agrees(
        in_one_kernel([](const auto& a, const auto& b) { return std::tuple{a + b}; }, x, shift),
        read(x) + read(shift)));
    CHECK(agrees(
        in_one_kernel([](const auto& a) { return std::tuple{a * sum<1>(a * a, keepdim)}; }, x),
        read(x) * ref::sum(read(x) * read(x), 1, true)));
    CHECK(agrees(
        in_one_kernel([](const auto& a, const auto& b) { return std::tuple{linear(a, b)}; }, x, m),
        ref::linear(read(x), read(m))));
  }
}

TEST_CASE_TEMPLATE("each item's points get its own shift", Points, tensor<float, 64, 9, 3>,
                   tensor<float, 32, 5, 3>, tensor<float, 32, 7, 2>, tensor<float, 20, 40, 4>) {
  const auto x = sample<Points>();
  const tensor shift = slice<1, 0, 1>(sample<Points>());
  CHECK(agrees(x + shift, read(x) + read(shift)));
}

TEST_CASE("interleaved samples are read at a run-time offset") {
  constexpr function f = [](const auto& x, const auto& start) {
    const auto window = narrow<0, 50>(x, start);
    return std::tuple{select<1, 0>(window) - select<1, 1>(window),
                      window * sum<1>(window, keepdim)};
  };
  const auto x = sample<tensor<float, 90, 2>>();
  for (const int start : {0, 13, 40}) {
    const ref::array window = ref::window(read(x), 0, start, 50);
    const auto got = guarded(f, x, start);
    CHECK(agrees(got[0], ref::flat(ref::window(window, 1, 0, 1) - ref::window(window, 1, 1, 1))));
    CHECK(agrees(got[1], window * ref::sum(window, 1, true)));
  }
}

TEST_CASE("the edges of a small padded pool read nothing beyond the image") {
  const auto x = sample<tensor<float, 3, 9, 9>>();
  const std::size_t bytes = sizeof(float) * 3 * 9 * 9;
  const fenced_pages pages(bytes);
  const view<const float, 3, 9, 9> last(
      static_cast<float*>(std::memcpy(pages.place(bytes, true), x.data(), bytes)));
  ref::array sums = 0;
  for (int i = 0; i < 9; ++i)
    sums = sums + ref::window(ref::window(read(x), 1, i / 3 - 1, 9), 2, i % 3 - 1, 9);
  CHECK(agrees(avg_pool2d<{.kernel = 3, .stride = 1, .padding = 1}>(last), sums / 9, 1e-6));
}

TEST_CASE("many small products") {
  const auto product = [](const auto& a, const auto& b) { return std::tuple{matmul(a, b)}; };
  for (const int n : {0, 1, 2, 3, 5, 17}) {
    const auto a = sample<tensor<float, rows, 4, 4>>(rows(n)),
               b = sample<tensor<float, rows, 4, 4>>(rows(n));
    CHECK(agrees(in_one_kernel(product, a, b), ref::matmul(read(a), read(b))));
    const auto c = sample<tensor<float, rows, 3, 4>>(rows(n));
    CHECK(agrees(in_one_kernel(product, c, b), ref::matmul(read(c), read(b))));
  }
}

TEST_CASE("argmax over a short axis takes the first of equals, and the first NaN") {
  auto x = sample_ids<tensor<float, 301, 5>>(3);
  for (int i = 0; i < 301; i += 7) x(i, i % 5) = x(i, 3) = float(qnan);
  CHECK(agrees(in_one_kernel([](const auto& a) { return std::tuple{argmax<1>(a)}; }, x),
               ref::argmax(read(x), 1)));
}

TEST_CASE("a sum of negative zeros is a positive one, as it is in a loop") {
  const tensor got = sum<1>(-tensor<float, 40, 2>());
  CHECK(!std::signbit(got(39)));
}

TEST_CASE("a padded filter on one channel") {
  const auto x = sample<tensor<float, 1, 37, 45>>();
  const auto w = sample<tensor<float, 1, 1, 3, 3>>();
  const ref::array padded = ref::window(ref::window(read(x), 1, -1, 39), 2, -1, 47);
  ref::array wanted = 0;
  for (int i = 0; i < 9; ++i)
    wanted = wanted +
             ref::window(ref::window(padded, 1, i / 3, 37), 2, i % 3, 45) * w(0, 0, i / 3, i % 3);
  CHECK(agrees(in_one_kernel([](const auto& a,
                                const auto& b) { return std::tuple{conv2d<{.padding = 1}>(a, b)}; },
                             x, w),
               wanted));
}

TEST_CASE("a small model with joins is straight-line code") {
  const auto steps = [](const auto& start) {
    auto x = let(start);
    for (int i = 0; i < 6; ++i) x = x + stack<0>(select<0, 1>(x), -sin(select<0, 0>(x))) / 8;
    return std::tuple{x};
  };
  double angle = 1, speed = -0.5;
  for (int i = 0; i < 6; ++i) speed -= std::sin(std::exchange(angle, angle + speed / 8)) / 8;
  CHECK(agrees(in_one_kernel(steps, tensor<double, 2>{1, -0.5}), ref::array({2}, {angle, speed}),
               1e-14));
}

TEST_CASE("interleaved state is updated in place") {
  constexpr function turn = [](auto& x) {
    x = stack<1>(select<1, 2>(x), select<1, 0>(x), select<1, 1>(x) * 2);
  };
  auto x = sample<tensor<float, 203, 3>>();
  const ref::array before = read(x);
  auto program = prepare(turn, x);
  program(x);
  CHECK(program.stats().kernels == 1);
  CHECK(agrees(x, ref::concat(ref::window(before, 1, 2, 1), ref::window(before, 1, 0, 2), 1) *
                      ref::array({3}, {1, 1, 2})));
}

TEST_CASE_TEMPLATE("a long map keeps each value until its last reader", T, float, double) {
  static constexpr int count = 14;
  constexpr function layers = [](const auto& w, const auto& x) {
    auto before = let(x), h = let(x), kept = let(x);
    for (int i = 0; i < count; ++i) {
      const auto next = let(matmul(h, w) * 0.5 + before * 0.25);
      before = h, h = next;
      if (i == 3) kept = h * h;
    }
    return std::tuple{h * sin(kept) + before, kept};
  };
  const auto x = sample<tensor<T, rows, 3>>(rows(37));
  const auto w = sample<tensor<T, 3, 3>>();
  ref::array before = read(x), h = before, kept = h;
  for (int i = 0; i < count; ++i) {
    before = std::exchange(h, ref::matmul(h, read(w)) * 0.5 + before * 0.25);
    if (i == 3) kept = h * h;
  }
  const auto [last, early] = layers(w, x);
  CHECK(agrees(last, h * ref::map(kept, std::sin) + before, 1e-4));
  CHECK(agrees(early, kept, 1e-5));
}
