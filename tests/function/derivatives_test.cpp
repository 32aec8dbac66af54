// `jvp`, `vjp`, `jacobian` and `hessian`, through loops, calls and custom gradients. Expected
// values are worked by hand or are central differences in double.
#include <ingot/eigen.hpp>

#include "support/allocations.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n">;

/// The Jacobian of `f` at `x`, in row-major order.
template <class X>
ref::reals differences(const auto& f, const X& x) {
  constexpr double step = 1e-5;
  const i64 rows = f(x).size();
  ref::reals all(static_cast<std::size_t>(rows * x.size()));
  for (i64 j = 0; j < x.size(); ++j) {
    X above = x, below = x;
    above.data()[j] += step, below.data()[j] -= step;
    const auto high = f(above), low = f(below);
    for (i64 i = 0; i < rows; ++i)
      all[static_cast<std::size_t>(i * x.size() + j)] =
          (high.data()[i] - low.data()[i]) / (2 * step);
  }
  return all;
}

verdict is_near(const auto& got, const ref::reals& expected) {
  return compare_values(read(got).values, expected, 1e-7);
}

constexpr auto polar(const auto& p) {
  return stack<0>(p[0] * cos(p[1]), p[0] * sin(p[1]), p[0] * p[0]);
}

/// The states of a pendulum, from `p`, whose torques are `u`.
constexpr auto swing(const auto& p, const auto& u) {
  const auto step = [&](const auto& x, const auto& torque) {
    const auto next = x + 0.3 * stack<0>(x[1], torque * p[0] - sin(x[0]) / (2 + x[1] * x[1]));
    return std::tuple{next, next};
  };
  return std::get<1>(scan(step, p, u));
}

constexpr auto cube_each = [](auto out, auto in) {
  for (i64 i = 0; i < in.size(); ++i) out(i) = in(i)*in(i)*in(i);
};
constexpr auto cube_slopes = [](auto out, auto dy, auto in) {
  for (i64 i = 0; i < in.size(); ++i) out(i) = 3 * in(i)*in(i)*dy(i);
};

}  // namespace

TYPE_TO_STRING(cpu);
TYPE_TO_STRING(eigen);

TEST_CASE_TEMPLATE("each derivative has the shape and the values that its name says", Backend, cpu,
                   eigen) {
  constexpr function all = [](const auto& p, const auto& unused) {
    const auto y = polar(p);
    const auto [by_p, by_unused] = jacobian(y, p, unused);
    return std::tuple{jacobian(y, p),
                      by_p,
                      by_unused,
                      jvp(y, p, tensor<double, 2>{1, 10}),
                      vjp(y, p, tensor<double, 3>{1, 10, 100}),
                      hessian(sum(y), p)};
  };
  const tensor<double, 2> p{2, 0}, unused;
  const auto [tall, by_p, by_unused, forward, reverse, h] =
      prepare(Backend{}, all, p, unused)(p, unused);
  static_assert(std::same_as<decltype(tall), const tensor<double, 3, 2>>);
  CHECK(holds(tall, {1, 0, 0, 2, 4, 0}));
  CHECK(holds(by_p, {1, 0, 0, 2, 4, 0}));
  CHECK(holds(by_unused, {0, 0, 0, 0, 0, 0}));
  CHECK(holds(forward, {1, 20, 4}));
  CHECK(holds(reverse, {401, 20}));
  CHECK(holds(h, {2, 1, 1, -2}));
}

TEST_CASE_TEMPLATE("derivatives pass through a scan of any length, in both modes", Backend, cpu,
                   eigen) {
  constexpr function all = [](const auto& p, const auto& u) {
    const auto y = swing(p, u);
    return std::tuple{jacobian(y, p), jacobian(sum<0>(y), u), hessian(sum(y * y), p)};
  };
  constexpr function states = [](const auto& p, const auto& u) { return swing(p, u); };
  constexpr function slope = [](const auto& p, const auto& u) {
    return grad(sum(pow(swing(p, u), 2)), p);
  };
  const tensor<double, 2> p{0.7, -0.4};
  auto u = sample<tensor<double, n>>(n(3));
  auto program = prepare(Backend{}, all, p, u);
  auto y = prepare(eigen{}, states, p, u);
  auto dy = prepare(eigen{}, slope, p, u);
  for (const int steps : {5, 0, 1}) {
    u = sample<tensor<double, n>>(n(steps));
    const auto [by_p, by_u, h] = program(p, u);
    CHECK(is_near(by_p, differences([&](const auto& x) { return y(x, u); }, p)));
    CHECK(is_near(by_u, differences([&](const auto& x) { return let(sum<0>(y(p, x))); }, u)));
    CHECK(is_near(h, differences([&](const auto& x) { return dy(x, u); }, p)));
  }
}

TEST_CASE_TEMPLATE("a Jacobian inside a step sees only that step", Backend, cpu, eigen) {
  constexpr function newton = [](const auto& targets) {
    const auto step = [](const auto& x, const auto& target) {
      const auto miss = x * x - target;
      const auto slopes = jacobian(miss, x);
      return std::tuple{x - miss / sum<1>(slopes), slopes};
    };
    return scan(step, tensor<double, 2>{1, 2}, targets);
  };
  const tensor<double, 2, 2> targets{{3, 12}, {8, 8}};
  const auto [last, slopes] = prepare(Backend{}, newton, targets)(targets);
  CHECK(holds(last, {3, 3}));
  CHECK(holds(slopes, {2, 0, 0, 4, 4, 0, 0, 8}));
}

TEST_CASE_TEMPLATE("both modes use a custom gradient, and go through a barrier", Backend, cpu,
                   eigen) {
  static constexpr function steps{[](const auto& x) { return round(x); },
                                  backward([](const auto& dy, const auto& x) { return dy * x; })};
  static constexpr function square{[](const auto& x) { return x * x; }, precompile,
                                   precompile_backward};
  constexpr function all = [](const auto& x) {
    const auto y = square(steps(x));
    return std::tuple{jacobian(y, x), jacobian(concat<0>(y, x), x), jvp(y, x, x)};
  };
  const tensor<float, 2> x{1.25, 2.75};
  const auto [reverse, forward, along] = prepare(Backend{}, all, x)(x);
  CHECK(holds(reverse, {2.5, 0, 0, 16.5}));
  CHECK(holds(forward, {2.5, 0, 0, 16.5, 1, 0, 0, 1}));
  CHECK(holds(along, {2.5 * 1.25, 16.5 * 2.75}));
}

TEST_CASE_TEMPLATE("forward mode gives way to a backward pass that is written by hand", Backend,
                   cpu, eigen) {
  using pair = tensor<double, 2>;
  static constexpr function cube{[](const auto& x) { return custom_kernel<pair>(cube_each, x); },
                                 backward([](const auto& dy, const auto& x) {
                                   return custom_kernel<pair>(cube_slopes, dy, x);
                                 })};
  constexpr function all = [](const auto& x) {
    const auto y = concat<0>(cube(x), sum<0>(cube(x), keepdim));
    return std::tuple{jacobian(y, x), jvp(y, x, pair{1, 10})};
  };
  const pair x{1, 2};
  const auto [tall, along] = prepare(Backend{}, all, x)(x);
  CHECK(holds(tall, {3, 0, 0, 12, 3, 12}));
  CHECK(holds(along, {3, 120, 123}));
}

TEST_CASE("a Jacobian takes a variable that played no part, beside one that did") {
  constexpr function both = [](const auto& x) {
    const auto used = x * 2, idle = x + 1;
    return jacobian(used * used, used, idle);
  };
  const auto [by_used, by_idle] = both(tensor<float, 2>{1, 2});
  CHECK(holds(by_used, {4, 0, 0, 8}));
  CHECK(holds(by_idle, {0, 0, 0, 0}));
}

TEST_CASE("a Jacobian takes the mode with fewer passes, and allocates nothing") {
  constexpr function tall = [](const auto& t, const auto& p) { return jacobian(exp(t * p), p); };
  constexpr function wide = [](const auto& t, const auto& p) {
    return jacobian(sum(exp(t * p)), t);
  };
  const auto t = sample<tensor<float, 1000>>();
  const tensor<float> p(0.5F);
  auto program = prepare(tall, t, p);
  CHECK(program.stats().flops < 20 * 1000);
  CHECK(prepare(wide, t, p).stats().flops < 20 * 1000);
  tensor<float, 1000> out;
  CHECK(allocations_in([&] { program.into(out, t, p); }) == 0);
  CHECK(holds(out[7], {t(7) * std::exp(t(7) * 0.5)}, 1e-6));
}

TEST_CASE("a structural zero costs nothing, and a product that the user wrote stays one") {
  constexpr auto chain = [](const auto& x) {
    return stack<0>(x[0] * x[1], x[1] * x[2], x[2] * x[3], x[3] * x[0]);
  };
  constexpr function sparse = [=](const auto& x) { return jacobian(chain(x), x); };
  const tensor<double, 4> x{1, 2, 3, inf};
  CHECK(prepare(sparse, x).stats().flops == 0);
  CHECK(holds(sparse(x), {2, 1, 0, 0, 0, 3, 2, 0, 0, 0, inf, 3, inf, 0, 0, 1}));

  constexpr function own = [=](const auto& p) {
    return std::tuple{jacobian(chain(p), p)[0] * p, chain(p) * 0};
  };
  const auto [scaled, zeroed] = own(x);
  CHECK(holds(scaled, {2, 2, 0, qnan}));
  CHECK(holds(zeroed, {0, 0, qnan, qnan}));
}
