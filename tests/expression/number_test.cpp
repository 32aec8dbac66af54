// A number, and a value made of numbers alone, takes the precision of the tensor that it meets.
#include <ingot/ingot.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

/// Eagerly, and as a function.
template <class Body>
void check_both(Body body, const auto& x, std::initializer_list<double> expected) {
  CHECK(holds(body(x), expected, 4e-16));
  CHECK(holds(function{Body{}}(x), expected, 4e-16));
}

}  // namespace

TEST_CASE("beside a double, numbers are computed in double") {
  const tensor<double, 2> x{0, 1};
  check_both([](const auto& a) { return a + where(a > 0, -0.1, 0.1); }, x, {0.1, 0.9});
  check_both([](const auto& a) { return a + arange_like<0>(a) * 0.1; }, x, {0, 1.1});
  check_both([](const auto& a) { return a + cumsum<0>((a >= 0) * 0.1); }, x, {0.1, 1.2});
  check_both([](const auto& a) { return a * exp(arange_like<0>(a) / 3); }, x,
             {0, std::exp(1. / 3)});
  check_both([](const auto& a) { return a + (a > 0) * 1e-60 * 1e60; }, x, {0, 2});
  check_both([](const auto& a) { return where(a + 0.1 == where(a > 0, 0.3, 0.1), a + 2, a); }, x,
             {2, 1});
}

TEST_CASE("elsewhere they are float, and a cast or a tensor of float stays one") {
  const tensor<double, 2> x{0, 1};
  const double tenth = 0.1F;
  static_assert(std::same_as<dtype_of<decltype(where(x > 0, -0.1, 0.1))>, float>);
  check_both([](const auto& a) { return a + cast<float>(where(a > 0, 0, 0.1)); }, x, {tenth, 1});
  check_both([](const auto& a) { return a + cast<float>(a) * 0.1; }, x, {0, 1 + tenth});

  const tensor<half, 2> narrow{0, 1};
  check_both([](const auto& a) { return a + where(a > 0, 0, 0.1); }, narrow, {tenth, 1});
}

TEST_CASE_TEMPLATE("a number is rounded to a 16-bit tensor's type, as in PyTorch", T, half,
                   bfloat16) {
  const tensor<T, 1> x{1.7};
  check_both([](const auto& a) { return a - 1.7; }, x, {0});
  check_both([](const auto& a) { return 1.7 - a; }, x, {0});
  check_both([](const auto& a) { return -a + 1.7; }, x, {0});
  check_both([](const auto& a) { return remainder(-a, 1.7); }, x, {0});
}
