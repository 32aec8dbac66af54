// `vmap` means one call for each sample. Expected values are worked by hand, by loops in double, or
// by the `eigen` backend, which runs it as that loop.
#include <ingot/eigen.hpp>

#include "support/allocations.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n">;
constexpr auto m = dim<"m">;

/// Compares each result of the CPU with that of the loop.
void expect_as_loop(const auto& f, const auto&... x) {
  const auto batched = f(x...), looped = prepare(eigen{}, f, x...)(x...);
  detail::for_each_leaf(
      [](const auto& got, const auto& want) { CHECK(agrees(got, read(want), 1e-12)); }, batched,
      looped);
}

constexpr auto recurrent(const auto& w, const auto& inputs) {
  const auto step = [&](const auto& carry, const auto& x) {
    const auto& [h, decay] = carry;
    const auto next = tanh(matmul(w, h) * decay + x);
    return std::tuple{std::tuple{next, decay * 0.9}, std::tuple{sum(next), decay}};
  };
  return scan(step, std::tuple{zeros<double, 3>(), ones<double>()}, inputs);
}

int kernel_calls = 0;
constexpr auto reverse_counted = [](auto out, auto in) {
  ++kernel_calls;
  for (i64 i = 0; i < in.size(); ++i) out(i) = in(in.size() - 1 - i);
};

}  // namespace

TYPE_TO_STRING(cpu);
TYPE_TO_STRING(eigen);

TEST_CASE_TEMPLATE("vmap maps nested arguments and results, and shares what is captured", Backend,
                   cpu, eigen) {
  constexpr auto body = [](const auto& xs, const auto& scales, const auto& shared) {
    const auto one = [&](const auto& both, const auto& scale) {
      const auto& [x, same] = both;
      return std::tuple{sum(x * same) * scale, std::tuple{x + shared, shared}};
    };
    return vmap(one, std::tuple{xs, xs}, scales);
  };
  const tensor<float, 3, 2> xs{{1, 2}, {3, 4}, {5, 6}};
  const tensor<int, 3> scales{1, 10, 100};
  const tensor<float, 2> shared{7, 8};
  for (const auto& [sums, rest] :
       {prepare(Backend{}, function{body}, xs, scales, shared)(xs, scales, shared),
        body(xs, scales, shared)}) {
    CHECK(holds(sums, {5, 250, 6100}));
    CHECK(holds(std::get<0>(rest), {8, 10, 10, 12, 12, 14}));
    CHECK(holds(std::get<1>(rest), {7, 8, 7, 8, 7, 8}));
  }
}

TEST_CASE("a batch may have a run-time size, which all arguments must share") {
  constexpr function dots = [](const auto& a, const auto& b) {
    return vmap([](const auto& x, const auto& y) { return sum(x * y); }, a, b);
  };
  tensor<double, n, 2> a(n(3));
  tensor<double, n, 2> b(n(3));
  tensor<double, n> out(n(9));
  auto program = prepare(dots, a, b);
  for (const int size : {3, 0, 1}) {
    a = sample<tensor<double, n, 2>>(n(size)), b = sample<tensor<double, n, 2>>(n(size));
    CHECK(allocations_in([&] { program.into(out, a, b); }) == 0);
    REQUIRE(out.size() == size);
    for (int i = 0; i < size; ++i) CHECK(out(i) == a(i, 0) * b(i, 0) + a(i, 1) * b(i, 1));
  }
  b.resize(n(2));
  CHECK(fails([&] { program(a, b); }, {"dim \"n\" is 1 in one operand and 2 in another"}));
}

TEST_CASE("a scan under vmap is batched, with its gradients inside and outside") {
  constexpr function f = [](const auto& w, const auto& sequences) {
    const auto one = [&](const auto& inputs) {
      const auto [last, outputs] = recurrent(w, inputs);
      const auto loss = sum(std::get<0>(outputs) * std::get<1>(outputs)) + sum(std::get<0>(last));
      return std::tuple{loss, std::get<1>(last), std::get<1>(outputs), grad(loss, w)};
    };
    const auto [losses, decay, decays, each] = vmap(one, sequences);
    const auto [dw, dx] = grad(sum(losses * losses), w, sequences);
    return std::tuple{losses, decay, decays, each, dw, dx};
  };
  const auto w = sample<tensor<double, 3, 3>>();
  expect_as_loop(f, w, sample<tensor<double, n, m, 3>>(n(5), m(4)));
  expect_as_loop(f, w, sample<tensor<double, n, m, 3>>(n(2), m(0)));
}

TEST_CASE("vmap runs inside a step, and around nested scans and small matrices") {
  constexpr function f = [](const auto& particles, const auto& kicks) {
    const auto step = [](const auto& all, const auto& kick) {
      const auto next = vmap([&](const auto& p) { return sin(p * kick) + mean<0>(all); }, all);
      return std::tuple{next, none};
    };
    const auto twice = [&](const auto& p) {
      const auto outer = [&](const auto& total, const auto& kick) {
        const auto inner = [&](const auto& t, const auto& k) {
          return std::tuple{t * k + kick, none};
        };
        return std::tuple{std::get<0>(scan(inner, total, p)), total};
      };
      return std::get<1>(scan<{.reverse = true}>(outer, ones<double, 2>(), kicks));
    };
    const auto solved = [](const auto& p) { return solve(eye<double, 2>() * 5 + p, p); };
    const auto y = std::get<0>(scan(step, particles, kicks));
    return std::tuple{y, grad(sum(y), kicks), vmap(twice, particles), vmap(solved, particles)};
  };
  expect_as_loop(f, sample<tensor<double, 9, 2>>(), sample<tensor<double, 3, 2>>());
}

TEST_CASE_TEMPLATE("a custom kernel runs once for each sample", Backend, cpu, eigen) {
  constexpr function f = [](const auto& xs) {
    return vmap(
        [](const auto& x) { return custom_kernel<tensor<float, 2>>(reverse_counted, x * 2) + x; },
        xs);
  };
  const tensor<float, 3, 2> xs{{1, 2}, {3, 4}, {5, 6}};
  auto program = prepare(Backend{}, f, xs);
  kernel_calls = 0;
  CHECK(holds(program(xs), {5, 4, 11, 10, 17, 16}));
  CHECK(kernel_calls == 3);
}

TEST_CASE("a custom gradient is used for each sample, and leaves no loop") {
  static constexpr function clipped{
      [](const auto& x) { return x * 2; },
      backward([](const auto& dy, const auto&) { return dy / sum(abs(dy)); })};
  constexpr function f = [](const auto& xs, const auto& w) {
    return grad(sum(vmap([&](const auto& x) { return clipped(x * w); }, xs) * xs), xs, w);
  };
  const tensor<float, 2, 2> xs{{1, 3}, {2, 2}};
  const tensor<float, 2> w{4, 8};
  const auto [dx, dw] = f(xs, w);
  CHECK(holds(dx, {1 + 8, 6 + 48, 2 + 16, 4 + 32}));
  CHECK(holds(dw, {0.25 + 1, 2.25 + 1}));
  CHECK(prepare(f, sample<tensor<float, 64, 2>>(), w).stats().flops < 64 * 2 * 16);
}

TEST_CASE("each sample draws the numbers that it would in a plain loop") {
  static constexpr auto noisy = [](generator& rng, const auto& x) {
    const auto step = [&](const auto& last, const auto& now) {
      return std::tuple{last + now * rand<double>(rng), none};
    };
    const auto first = let(rand<double>(rng));
    return std::get<0>(scan(step, first, x));
  };
  constexpr function mapped = [](generator& rng, const auto& xs) {
    const auto ys = vmap([&](const auto& x) { return noisy(rng, x); }, xs);
    return std::tuple{ys, grad(sum(ys), xs)};
  };
  const auto xs = sample<tensor<double, 4, 3>>();
  generator rng(5), plain(5);
  const auto [ys, slopes] = mapped(rng, xs);
  for (int i = 0; i < 4; ++i) {
    double want = item(rand<double>(plain));
    for (int t = 0; t < 3; ++t) {
      const double drawn = item(rand<double>(plain));
      want += xs(i, t) * drawn;
      CHECK(slopes(i, t) == drawn);
    }
    CHECK(ys(i) == doctest::Approx(want).epsilon(1e-12));
  }
  CHECK(item(rng.draws) == 16);
}

TEST_CASE("a layer written for one sample costs what the batched layer does") {
  constexpr function each = [](const auto& w, const auto& xs) {
    return grad(sum(vmap([&](const auto& x) { return tanh(matmul(w, x)); }, xs)), w);
  };
  constexpr function all = [](const auto& w, const auto& xs) {
    return grad(sum(tanh(linear(xs, w))), w);
  };
  const auto w = sample<tensor<float, 24, 32>>();
  const auto xs = sample<tensor<float, 40, 32>>();
  auto mapped = prepare(each, w, xs);
  auto batched = prepare(all, w, xs);
  CHECK(agrees(mapped(w, xs), read(batched(w, xs)), 1e-5));
  CHECK(mapped.stats().kernels == batched.stats().kernels);
  CHECK(mapped.stats().workspace_bytes <= batched.stats().workspace_bytes);
}

TEST_CASE("a bad index in any sample throws") {
  constexpr function f = [](const auto& xs, const auto& ids) {
    return vmap([](const auto& x, const auto& i) { return x[i]; }, xs, ids);
  };
  const tensor<float, 2, 2> xs{{1, 2}, {3, 4}};
  CHECK(holds(f(xs, tensor<int, 2>{1, -2}), {2, 3}));
  CHECK(fails([&] { f(xs, tensor<int, 2>{1, 2}); }, {"index 2"}));
}
