// `print` in a body: when it runs, how often, and what it writes.
#include <ingot/eigen.hpp>

#include "support/guarded.hpp"
#include "support/system.hpp"

using namespace ingot;
using namespace support;

namespace {

std::string printed_by(const auto& action) { return written_to(stdout, action); }

/// On two backends, nothing is printed by `prepare`, and the same by each of two calls.
void check_prints(const std::string& wanted, const auto& f, const auto&... x) {
  const auto twice = [&](auto backend) {
    return printed_by([&] {
      auto program = prepare(backend, f, x...);
      program(x...), program(x...);
    });
  };
  CHECK(twice(cpu{}) == wanted + wanted);
  CHECK(twice(eigen{}) == wanted + wanted);
}

const tensor<float, 2> pair{1.5, -2};

constexpr auto noisy = [](const auto& x) {
  print("in", x);
  return x * x;
};
constexpr function inlined = noisy;
constexpr function barrier{noisy, precompile};

}  // namespace

TEST_CASE("outside a body it prints at once") {
  CHECK(printed_by([] { print("100%", pair * 2); }) == "100%: [ 3, -4]\n");
  CHECK(printed_by([] { print("m", eye<bool, 2>()); }) ==
        "m:\n[[ true, false],\n [false,  true]]\n");
}

TEST_CASE("prints keep their order and their repeats, though no result needs them") {
  constexpr function f = [](const auto& x) {
    print("slow", sum(exp(x * 0)));
    print("", x[0]), print("", x[0]);
    print("ids", argmax<0>(x));
  };
  check_prints("slow: 2\n: 1.5\n: 1.5\nids: 0\n", f, pair);
}

TEST_CASE("it shows a variable as it is at that line, with its run-time size") {
  constexpr function f = [](auto& x) { print("old", x), x += 1, print("new", x); };
  tensor<std::int8_t, rows> x(rows(3));
  CHECK(printed_by([&] { f(x); }) == "old: [0, 0, 0]\nnew: [1, 1, 1]\n");
  x.resize(rows(0));
  CHECK(printed_by([&] { f(x); }) == "old: []\nnew: []\n");
}

TEST_CASE("a frozen value is printed by each call") {
  constexpr function f = [](const auto& w, const auto& x) { return print("w", w[1]), w + x; };
  CHECK(printed_by([&] {
          auto program = prepare(f, frozen(pair), pair);
          program(pair), program(pair);
        }) == "w: -2\nw: -2\n");
}

TEST_CASE("an inner function prints in its turn, and a gradient does not repeat that") {
  constexpr function f = [](const auto& x) {
    const auto y = inlined(x[0]);
    print("between", y);
    barrier(x[1]);
    print("slope", grad(barrier(x[1]) + y, x));
  };
  check_prints("in: 1.5\nbetween: 2.25\nin: -2\nin: -2\nslope: [ 3, -4]\n", f, pair);
}

TEST_CASE("in a scan it prints once for each step") {
  constexpr function f = [](const auto& xs) {
    const auto step = [&](const auto& total, const auto& x) {
      print("x", x), print("same", xs[0]);
      return std::tuple{total * x, none};
    };
    const auto product = std::get<0>(scan<{.reverse = true}>(step, 1.F, xs));
    print("slope", grad(product, xs));
  };
  check_prints("x: -2\nsame: 1.5\nx: 1.5\nsame: 1.5\nslope: [ -2, 1.5]\n", f, pair);

  constexpr function nested = [](const auto& grid) {
    print("rows", size<0>(grid));
    const auto inner = [](const auto& c, const auto& x) { return std::tuple{c, noisy(x)}; };
    scan([&](const auto& c, const auto& row) { return scan(inner, c, row); }, 0.F, grid);
  };
  check_prints("rows: 2\nin: 1\nin: 2\nin: 3\nin: 4\n", nested,
               tensor<float, 2, 2>{{1, 2}, {3, 4}});
  check_prints("rows: 0\n", nested, tensor<float, rows, 2>());
}

TEST_CASE("under vmap it prints once for each sample, and a Jacobian does not repeat that") {
  constexpr function f = [](const auto& x) { print("slopes", diag(jacobian(vmap(noisy, x), x))); };
  check_prints("in: 1.5\nin: -2\nslopes: [ 3, -4]\n", f, pair);
}
