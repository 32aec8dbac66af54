// `scan` means what the plain loop means. Expected values are worked by hand or by loops in double.
#include <ingot/eigen.hpp>

#include "support/allocations.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n", 64>;
constexpr auto m = dim<"m">;

/// y[t] = x[t] + a * y[t - 1]
constexpr auto one_pole(const auto& x, const auto& a) {
  const auto step = [&](const auto& last, const auto& now) {
    const auto next = now + a * last;
    return std::tuple{next, next};
  };
  return std::get<1>(scan(step, zeros_like(a), x));
}

}  // namespace

TYPE_TO_STRING(cpu);
TYPE_TO_STRING(eigen);

TEST_CASE_TEMPLATE("a scan has gradients of any order, by what it slices and what it reads",
                   Backend, cpu, eigen) {
  constexpr function filter = [](const auto& x, const auto& a) {
    const auto y = one_pole(x, a);
    const auto [dx, da] = grad(sum(y), x, a);
    return std::tuple{y, dx, da, grad(da, a), grad(da, x)};
  };
  const tensor<double, 3> x{1, 2, 3};
  const tensor<double> a(0.5);
  const auto [y, dx, da, daa, dax] = prepare(Backend{}, filter, x, a)(x, a);
  CHECK(holds(y, {1, 2.5, 4.25}));
  CHECK(holds(dx, {1.75, 1.5, 1}));
  CHECK(holds(da, {4}));  // sum(y) is x0 (1 + a + a^2) + x1 (1 + a) + x2
  CHECK(holds(daa, {2}));
  CHECK(holds(dax, {2, 1, 0}));
}

TEST_CASE_TEMPLATE("a scan runs along any axis, in either direction", Backend, cpu, eigen) {
  constexpr auto body = [](const auto& rewards) {
    const auto step = [](const auto& later, const auto& now) {
      const auto total = now + 0.5 * later;
      return std::tuple{total, total};
    };
    return scan<{.axis = -1, .reverse = true}>(step, zeros<float, 2>(), rewards);
  };
  const tensor<float, 2, 3> rewards{{1, 2, 4}, {0, 0, 8}};
  for (const auto& [first, all] :
       {prepare(Backend{}, function{body}, rewards)(rewards), body(rewards)}) {
    CHECK(holds(first, {3, 2}));
    CHECK(holds(all, {3, 4, 4, 2, 4, 8}));
  }
}

TEST_CASE("one program takes every length, none included, and does not allocate") {
  constexpr function slope = [](const auto& x, const auto& a) {
    return grad(sum(one_pole(x, a)), a);
  };
  const tensor<double> a(0.9);
  tensor<double, n> x(n(1));
  tensor<double> got;
  auto program = prepare(slope, x, a);
  for (const int length : {64, 0, 1, 17}) {
    x.resize(n(length));
    double y = 0, dy = 0, expected = 0;
    for (int t = 0; t < length; ++t)
      x(t) = std::sin(t), dy = y + 0.9 * dy, y = x(t) + 0.9 * y, expected += dy;
    CHECK(allocations_in([&] { program.into(got, x, a); }) == 0);
    CHECK(holds(got, {expected}, 1e-12));
  }
}

TEST_CASE_TEMPLATE("carries that trade places, nested in tuples, keep their values", Backend, cpu,
                   eigen) {
  constexpr function fibonacci = [](const auto& a, const auto& b, const auto& xs) {
    const auto step = [](const auto& carry, const auto& x) {
      const auto& [older, rest] = carry;
      const auto& [newer, count] = rest;
      const auto& [scale, shift] = x;
      return std::tuple{
          std::tuple{newer, std::pair{flip<0>(older) * scale + newer + shift, count + 1}}, none};
    };
    const auto [last, nothing] =
        scan(step, std::tuple{a, std::pair{b, zeros<int>()}}, std::tuple{xs, xs * 0 + 1});
    return last;
  };
  const tensor<float, 2> a{1, 2}, b{3, 4};
  const tensor<float, 2> xs{1, 10};
  const auto [older, rest] = prepare(Backend{}, fibonacci, a, b, xs)(a, b, xs);
  CHECK(holds(older, {6, 6}));
  CHECK(holds(rest.first, {47, 37}));
  CHECK(holds(rest.second, {2}));
}

TEST_CASE_TEMPLATE("scans nest, with run-time sizes inside and out", Backend, cpu, eigen) {
  constexpr function rows = [](const auto& x, const auto& a) {
    const auto step = [&](const auto& above, const auto& row) {
      const auto y = one_pole(row + above, a);
      return std::tuple{y, sum(y)};
    };
    const auto [last, sums] = scan(step, zeros_like(sum<0>(x)), x);
    return std::tuple{last, sums, grad(sum(sums), a)};
  };
  const auto x = sample<tensor<double, n, m>>(n(3), m(5));
  const tensor<double> a(0.25);
  const auto [last, sums, da] = prepare(Backend{}, rows, x, a)(x, a);
  double y[5] = {}, dy[5] = {}, expected = 0;
  for (int i = 0; i < 3; ++i) {
    double total = 0;
    for (int j = 0; j < 5; ++j) {
      dy[j] += j ? y[j - 1] + 0.25 * dy[j - 1] : 0, y[j] += x(i, j) + (j ? 0.25 * y[j - 1] : 0);
      total += y[j], expected += dy[j];
    }
    CHECK(sums(i) == doctest::Approx(total));
  }
  CHECK(holds(last, {y[0], y[1], y[2], y[3], y[4]}, 1e-12));
  CHECK(holds(da, {expected}, 1e-12));
}

TEST_CASE_TEMPLATE("a tensor that the step assigns to is carried, and an older copy is not",
                   Backend, cpu, eigen) {
  constexpr function descend = [](auto& w, const auto& targets) {
    const auto start = let(w);
    const auto step = [&](const auto& nothing, const auto& target) {
      auto loss = let(w - target);
      loss = loss * loss;
      w = w - 0.125 * grad(loss, w);
      w = w - 0.0 * start + 1;
      return std::tuple{nothing, w - start};
    };
    return std::get<1>(scan(step, none, targets));
  };
  tensor<float> w(8);
  const tensor<float, 3> targets{0, 3, 15};
  CHECK(holds(prepare(Backend{}, descend, w, targets)(w, targets), {-1, -1, 2}));
  CHECK(holds(w, {10}));
}

TEST_CASE("each step draws new random numbers, as a loop would") {
  constexpr function noise = [](generator& rng, const auto& scales) {
    const auto step = [&](const auto& nothing, const auto& scale) {
      return std::tuple{nothing, rand<float, 2>(rng) * scale};
    };
    return std::get<1>(scan(step, none, scales));
  };
  generator rng{7}, by_hand{7};
  const auto got = noise(rng, tensor<float, 3>{1, 1, 1});
  for (int t = 0; t < 3; ++t) {
    const tensor draw = rand<float, 2>(by_hand);
    CHECK((got(t, 0) == draw(0) && got(t, 1) == draw(1)));
  }
  CHECK(item(rng.draws) == 3);
}

TEST_CASE("a carry that the loss ignores adds no NaN to a gradient") {
  constexpr function slope = [](const auto& x) {
    const auto step = [](const auto& carry, const auto& now) {
      const auto& [total, roots] = carry;
      return std::tuple{std::tuple{total + now * now, roots + sqrt(now)}, none};
    };
    return grad(std::get<0>(std::get<0>(scan(step, std::tuple{0.F, 0.F}, x))), x);
  };
  CHECK(holds(slope(tensor<float, 3>{0, 1, 2}), {0, 2, 4}));
}

TEST_CASE_TEMPLATE("the gradient of a table gets only the rows that each step reads", Backend, cpu,
                   eigen) {
  constexpr function f = [](const auto& table, const auto& ids) {
    const auto step = [&](const auto& h, const auto& i) { return std::tuple{h * table[i], none}; };
    return grad(sum(std::get<0>(scan(step, ones<float, 2>(), ids))), table);
  };
  tensor<float, 1000, 2> table;
  table(1, 0) = 2, table(1, 1) = 3, table(7, 0) = 5, table(7, 1) = -1;
  const tensor<int, 3> ids{1, 7, 1};
  const auto slopes = prepare(Backend{}, f, table, ids)(table, ids);
  tensor<float, 1000, 2> wanted;
  wanted(1, 0) = 20, wanted(1, 1) = -6, wanted(7, 0) = 4, wanted(7, 1) = 9;
  CHECK(agrees(slopes, read(wanted)));
  CHECK(prepare(f, table, ids).stats().flops < 1000);
}

TEST_CASE("a step that throws leaves the results as they were") {
  constexpr function look_up = [](const auto& table, const auto& ids) {
    const auto step = [&](const auto& nothing, const auto& id) {
      return std::tuple{nothing, narrow<0, 1>(table, id)};
    };
    return std::get<1>(scan(step, none, ids));
  };
  const tensor<float, 3> table{5, 6, 7};
  tensor<float, 3, 1> out;
  look_up.into(out, table, tensor<int, 3>{2, 0, 1});
  CHECK(fails([&] { look_up.into(out, table, tensor<int, 3>{1, 1, 3}); }, {"out of range"}));
  CHECK(holds(out, {7, 5, 6}));
}

TEST_CASE("a scan's result may overwrite what it goes over") {
  constexpr function later = [](const auto& x) {
    const auto step = [&](const auto& total, const auto& now) {
      return std::tuple{total + now, total + sum(x * now)};
    };
    return std::get<1>(scan<{.reverse = true}>(step, 0.F, x));
  };
  tensor<float, 3> x{1, 2, 3};
  later.into(x, x);
  CHECK(holds(x, {11, 15, 18}));
}

TEST_CASE("operands whose run-time lengths differ are refused at the call") {
  constexpr auto body = [](const auto& x) {
    const auto step = [](const auto& total, const auto& pair) {
      return std::tuple{total + std::get<0>(pair) * std::get<1>(pair), none};
    };
    return std::get<0>(scan(step, 0.F, std::tuple{x, slice<0, 0, 2>(x)}));
  };
  tensor<float, n> x(n(2));
  x = 3;
  CHECK(holds(function{body}(x), {18}));
  CHECK(holds(body(x), {18}));
  x.resize(n(3));
  CHECK(fails([&] { function{body}(x); }, {"3", "2"}));
  CHECK(fails([&] { body(x); }, {"3", "2"}));
}

TEST_CASE_TEMPLATE("a step may call functions, and a function that scans may be called in a step",
                   Backend, cpu, eigen) {
  static constexpr function squash{[](const auto& x, const auto& w) { return x * w; }, precompile};
  static constexpr function total = [](const auto& x, const auto& w) {
    const auto step = [&](const auto& sum, const auto& now) {
      return std::tuple{squash(sum, w) + now, none};
    };
    return std::get<0>(scan(step, 0.0, x));
  };
  constexpr function both = [](const auto& x, const auto& w) {
    const auto step = [&](const auto& last, const auto& row) {
      return std::tuple{total(row + last, w), none};
    };
    const auto y = std::get<0>(scan(step, 0.0, x));
    return std::tuple{y, grad(y, w)};
  };
  // With r = w + 2, it is (3 + r) w + 4 + r.
  const tensor<double, 2, 2> x{{1, 2}, {3, 4}};
  const tensor<double> w(3);
  const auto [y, dw] = prepare(Backend{}, both, x, w)(x, w);
  CHECK(holds(y, {33}));
  CHECK(holds(dw, {12}));
}

TEST_CASE("an optimiser moves the weights that a loss reaches through a scan, and no others") {
  struct model {
    tensor<float> start{1}, gain{2}, idle{3};
  };
  constexpr function train = [](model& net, auto& optimiser, const auto& x) {
    const auto step = [&](const auto& last, const auto& now) {
      return std::tuple{last * net.gain + now, now * net.idle};
    };
    optimiser.step(net, grad(std::get<0>(scan(step, net.start, x)), net));
  };
  model net;
  optim::adamw<model> optimiser{.lr = 0.25F, .weight_decay = 1.F};
  train(net, optimiser, tensor<float, 2>{1, 1});
  // Adam's first step is the learning rate, after the decay.
  CHECK(holds(net.start, {0.5}, 1e-6));
  CHECK(holds(net.gain, {1.25}, 1e-6));
  CHECK(holds(net.idle, {3}));
}

TEST_CASE("explain shows the kernels of a step") {
  const tensor<float, 3> x;
  const tensor<float> a;
  const std::string text =
      explain(prepare(function{[](const auto&... all) { return one_pole(all...); }}, x, a));
  CHECK(text.find("scan of kernel 1, kernels") != std::string::npos);
}
