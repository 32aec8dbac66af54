// A user's own rewrite rules. Most of these are unsound, so that a result shows whether one fired.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr wildcard<0> a;
constexpr wildcard<1> b;

constexpr auto round_trip = [](const auto& x) { return log(exp(x)); };
constexpr auto cancel = rules(rule(log(exp(a)), a));

const tensor<float, 2> large{200, -1};

}  // namespace

TEST_CASE(
    "a rule applies in its own function, before the gradient is taken, and not in the caller") {
  static constexpr function inner{round_trip, with_rules(cancel)};
  constexpr function outer = [](const auto& x) {
    return std::tuple{inner(x), round_trip(x), grad(sum(inner(x)), x)};
  };
  const auto got = guarded(outer, large);
  CHECK(holds(got[0], {200, -1}));
  CHECK(holds(got[1], {inf, -1}, 1e-6));
  CHECK(holds(got[2], {1, 1}));
}

TEST_CASE("a caller's rules see through inlined calls, and into gradients") {
  static constexpr function raised{[](const auto& x) { return exp(x); }, named<"raised">};
  constexpr function f{
      [](const auto& x) { return std::tuple{log(raised(x)), grad(sum(sin(x)), x)}; },
      with_rules(rules(rule(log(exp(a)), a), rule(cos(a), constant<7>)))};
  const auto got = guarded(f, large);
  CHECK(holds(got[0], {200, -1}));
  CHECK(holds(got[1], {7, 7}));
}

TEST_CASE("patterns hold numbers, composites, conditions and repeated wildcards, for any type") {
  constexpr auto table = rules(
      rule(a * constant<0.1>, a + constant<2>), rule(sigmoid(a) + b, b), rule(a - a, constant<5>),
      rule(where(a, b, constant<0>), where(!a, b, -b)), rule(a > constant<3>, a > constant<0>));
  constexpr function f{[](const auto& x, const auto& n) {
                         return std::tuple{
                             0.1 * x,     cast<double>(x) * 0.1, x * 0.2, sigmoid(x) + x, n - n,
                             n - (n + 1), where(x < 0, x, 0),    n > 3};
                       },
                       with_rules(table)};
  const auto got = guarded(f, large, tensor<int, 2>{1, -1});
  CHECK(holds(got[0], {202, 1}));
  CHECK(holds(got[1], {202, 1}));
  CHECK(holds(got[2], {40, -0.2}, 1e-6));
  CHECK(holds(got[3], {200, -1}));
  CHECK(holds(got[4], {5, 5}));
  CHECK(holds(got[5], {-1, -1}));
  CHECK(holds(got[6], {200, 1}));
  CHECK(holds(got[7], {1, 0}));
}

TEST_CASE("a guard chooses where a rule applies") {
  constexpr auto is_large = [](auto value) { return value.is_constant && value.value > 10; };
  constexpr auto table = rules(rule(abs(a), a, is_integer(a)), rule(a + b, a, when(b, is_large)));
  constexpr function f{
      [](const auto& x, const auto& n) { return std::tuple{abs(x), abs(n), x + 11, x + 10}; },
      with_rules(table)};
  const auto got = guarded(f, large, tensor<int, 2>{1, -1});
  CHECK(holds(got[0], {200, 1}));
  CHECK(holds(got[1], {1, -1}));
  CHECK(holds(got[2], {200, -1}));
  CHECK(holds(got[3], {210, 9}));
}

TEST_CASE("a matched constant keeps its type, and an op's default arguments are constants") {
  constexpr auto table =
      rules(rule(sqrt(a) < b, a < b * b), rule(log(constant<1> + exp(a)), softplus(a)));
  constexpr function f{[](const auto& x) { return std::tuple{sqrt(x) < 2, log(1 + exp(x))}; },
                       with_rules(table)};
  const auto got = guarded(f, tensor<double, 2>{3, 1000});
  CHECK(holds(got[0], {1, 0}));
  CHECK(holds(got[1], {std::log1p(std::exp(3)), 1000}, 1e-12));
}
