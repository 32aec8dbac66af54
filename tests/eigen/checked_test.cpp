// `checked` functions, and calls between functions on the `eigen` backend.
#include <ingot/eigen.hpp>

#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr wildcard<0> a;

constexpr auto body = [](auto& calls, const auto& x) {
  calls += 1;
  return log(exp(x));
};
constexpr auto cancel = with_rules(rules(rule(log(exp(a)), a)));

}  // namespace

TEST_CASE("a checked function reports a difference, and then writes nothing") {
  constexpr function f{body, cancel, checked, named<"round trip">};
  int counter[] = {0, 9, 0};
  strided_view<int, 2> calls(counter, {2});
  tensor<float, 2> out;
  auto compiled = prepare(f, calls, out);
  f.into(out, calls, tensor<float, 2>{1, 2});
  compiled.into(out, calls, out);
  CHECK(fails([&] { compiled.into(out, calls, tensor<float, 2>{1, 200}); },
              {"round trip", "element 1", "200", "inf"}));
  CHECK(holds(out, {1, 2}));
  CHECK(holds(view<int, 3>(counter), {2, 9, 2}));
}

TEST_CASE("the eigen backend inlines barriers, runs hand-written kernels, and takes no user rule") {
  static constexpr function inner{[](const auto& x) { return log(exp(x)); }, cancel, precompile};
  static constexpr function doubled{
      [](const auto& x) {
        return custom_kernel<tensor<half, 2>>(
            [](auto out, auto in, auto n) { out(0) = in(0) * n(), out(1) = in(1) * n(); }, x, 2);
      },
      backward([](const auto& dy, const auto&) { return dy * 3; })};
  constexpr function f = [](const auto& x) {
    return std::tuple{inner(x), doubled(x), grad(sum(doubled(x)), x)};
  };
  const tensor<float, 2> x{0, 200};
  auto compiled = prepare(eigen{}, f, x);
  const auto got = guarded(compiled, x);
  CHECK(holds(got[0], {0, inf}));
  CHECK(holds(got[1], {0, 400}));
  CHECK(holds(got[2], {3, 3}));
}
