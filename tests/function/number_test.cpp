// C++ numbers beside tensors and as arguments keep their full value.
#include <doctest/doctest.h>

#include <cmath>
#include <ingot/ingot.hpp>

using namespace ingot;

TEST_CASE("a number outside an integer type's range is compared, not wrapped") {
  constexpr function limits = [](const auto& x) {
    return std::tuple{x < 256, clamp(x, -1, 300), minimum(x, 300), floor_div(x, 257)};
  };
  const auto [below, clamped, least, quotient] = limits(tensor<std::uint8_t, 2>{1, 200});
  static_assert(std::same_as<dtype_of<decltype(least)>, std::uint8_t>);
  CHECK((below(0) && below(1)));
  CHECK((clamped(0) == 1 && clamped(1) == 200));
  CHECK((least(0) == 1 && least(1) == 200));
  CHECK((quotient(0) == 0 && quotient(1) == 0));
}

TEST_CASE("arithmetic on integer arguments alone has 64 bits") {
  constexpr function scale = [](const auto& x, auto k) {
    return std::pair{x * (k * k), x / sqrt(k)};
  };
  const auto [squared, rooted] = scale(tensor<double>(1), 96000);
  CHECK(item(squared) == 96000.0 * 96000.0);
  CHECK(item(rooted) == 1 / std::sqrt(96000.0));
}

TEST_CASE("a program prepared with a small integer takes a large one") {
  constexpr function shift = [](const auto& x, auto k) { return x + k; };
  const tensor<std::int64_t> x = 1;
  auto program = prepare(shift, x, 0);
  CHECK(item(program(x, std::int64_t{5'000'000'000})) == 5'000'000'001);
}
