// Rounding, conversions and integer arithmetic in kernels, over the whole range of each type.
#include <bit>

#include "support/guarded.hpp"
#include "support/isa.hpp"

using namespace ingot;
using namespace support;

namespace {

/// Bit patterns spread evenly over all there are, a dense ramp, and the special values.
template <class T>
tensor<T, cols> whole_range() {
  using limits = std::numeric_limits<T>;
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr int each = 40'009;
  const T special[] = {0,
                       1,
                       T(0.5),
                       T(1.5),
                       T(2.5),
                       T(88.72),
                       T(709.7),
                       limits::infinity(),
                       limits::max(),
                       limits::min(),
                       limits::denorm_min()};
  tensor<T, cols> x(cols(3 * each + 2 * std::size(special)));
  T* out = x.data();
  for (int i = 0; i < each; ++i) {
    *out++ = std::bit_cast<T>(static_cast<bits>(~bits{0} / each * static_cast<bits>(i)));
    *out++ = static_cast<T>((2.0 * i / each - 1) * 5);
    *out++ = static_cast<T>((2.0 * i / each - 1) * (sizeof(T) == 4 ? 106 : 750));
  }
  for (const T value : special) *out++ = value, *out++ = -value;
  return x;
}

}  // namespace

TEST_CASE_TEMPLATE("rounding and negation are exact over the whole range", T, float, double) {
  constexpr function f = [](const auto& x) { return std::tuple{floor(x), ceil(x), round(x), -x}; };
  const auto x = whole_range<T>();
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], ref::map(read(x), std::floor)));
  CHECK(agrees(got[1], ref::map(read(x), std::ceil)));
  CHECK(agrees(got[2], ref::map(read(x), std::nearbyint)));
  CHECK(agrees(got[3], ref::map(read(x), [](double v) { return -v; })));

  int wrong_signs = 0;
  for (i64 i = 0; i < x.size(); ++i)
    for (int r = 0; r < 4; ++r)
      wrong_signs +=
          !std::isnan(x(i)) && std::signbit(got[r].values[i]) != (std::signbit(x(i)) != (r == 3));
  CHECK(wrong_signs == 0);
}

TEST_CASE("exp gives the same bits where its operand is known not to be positive") {
  constexpr function known = [](const auto& x) { return std::tuple{exp(-abs(x)), exp(-(x * x))}; };
  constexpr function unknown = [](const auto& x) { return std::tuple{exp(x)}; };
  const auto x = whole_range<float>();
  const auto got = guarded(known, x);
  CHECK(agrees(got[0], guarded(unknown, let(-abs(x)))[0]));
  CHECK(agrees(got[1], guarded(unknown, let(-(x * x)))[0]));
}

TEST_CASE("1 + erf is within 6u, stays between 0 and 2, and reaches both") {
  constexpr function f = [](const auto& x) { return std::tuple{1 + erf(x)}; };
  const auto x = whole_range<float>();
  const auto got = guarded(f, x)[0].values;
  int wrong = 0;
  for (i64 i = 0; i < x.size(); ++i) {
    const double exact = std::erfc(-double{x(i)}), bound = std::abs(x(i)) > 100 ? 0 : 0x6p-24;
    wrong += std::isnan(exact) ? !std::isnan(got[i])
                               : !(std::abs(got[i] - exact) <= bound && got[i] >= 0 && got[i] <= 2);
  }
  CHECK(wrong == 0);
}

TEST_CASE("a function has the same bits however many vectors it takes at once") {
  // Only a length that is known to be a multiple of 32 is taken four vectors at a time.
  const auto ramp = let((arange<float, 640>() - 320) / 50);
  const auto check = [&](const auto& f) {
    const view<const float, cols> any_length(ramp.data(), cols(640));
    CHECK(agrees(f(ramp), read(f(any_length))));
  };
  check(function([](const auto& x) { return tanh(x) + erf(x); }));
  check(function([](const auto& x) { return sigmoid(x); }));
  check(function([](const auto& x) { return (1 + erf(x)) * exp(-abs(x)); }));
}

TEST_CASE("a constant bound lets a NaN through, and a bound that is NaN always wins") {
  static constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr function f = [](const auto& x) {
    return std::tuple{maximum(x, 1), minimum(x, 1), maximum(x, nan), minimum(x, nan)};
  };
  const auto [above, below, most, least] = f(tensor<float, 3>{0, nan, 2});
  CHECK(holds(above, {1, nan, 2}));
  CHECK(holds(below, {0, nan, 1}));
  CHECK(holds(most, {nan, nan, nan}));
  CHECK(holds(least, {nan, nan, nan}));
}

// core/narrow_float_test.cpp holds the scalar conversions to the definition of the formats.
TEST_CASE_TEMPLATE("kernels convert narrow floats as the scalar types do", T, half, bfloat16) {
  constexpr function widen = [](const auto& x) { return std::tuple{cast<float>(x)}; };
  constexpr function shorten = [](const auto& x) { return std::tuple{cast<T>(x), cast<T>(x) - x}; };
  tensor<T, cols> patterns(cols(65536));
  tensor<float, cols> ties(cols(65535));
  for (int i = 0; i < 65536; ++i) patterns(i) = std::bit_cast<T>(static_cast<std::uint16_t>(i));
  for (int i = 0; i < 65535; ++i) ties(i) = patterns(i) / 2 + patterns(i + 1) / 2;
  CHECK(agrees(guarded(widen, patterns)[0], read(patterns)));

  for (const auto& x : {ties, whole_range<float>()}) {
    const ref::array nearest = ref::map(read(x), [](double v) -> double { return T(v); });
    const auto got = guarded(shorten, x);
    CHECK(agrees(got[0], nearest));
    CHECK(agrees(got[1], ref::map(ref::map(nearest, as_flushed) - ref::map(read(x), as_flushed),
                                  as_flushed)));
  }
}

TEST_CASE_TEMPLATE("floats become integers toward zero, saturating, with 0 for NaN", T, float,
                   double) {
  constexpr function f = [](const auto& x) {
    return std::tuple{cast<std::int32_t>(x), cast<i64>(x), cast<bool>(x)};
  };
  const auto x = whole_range<T>();
  const ref::array whole =
      ref::map(read(x), [](double v) { return std::isnan(v) ? 0 : std::trunc(v); });
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], ref::minimum(ref::maximum(whole, -0x1p31), 0x1p31 - 1)));
  CHECK(agrees(got[1], ref::minimum(ref::maximum(whole, -0x1p63), 0x1p63)));
  CHECK(agrees(got[2], ref::map(read(x), [](double v) -> double { return v != 0; })));
}

TEST_CASE_TEMPLATE("integer arithmetic wraps and compares at the limits", T, std::int8_t,
                   std::int32_t, i64) {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{a * b - abs(a), minimum(a, b), a <= b};
  };
  using limits = std::numeric_limits<T>;
  const T values[] = {limits::min(),
                      limits::min() + 1,
                      limits::min() / 3,
                      -1,
                      0,
                      1,
                      T(limits::max() >> sizeof(T) * 4),
                      T(limits::max() >> (sizeof(T) * 4 - 1)),
                      limits::max()};
  tensor<T, 81> a, b;
  for (int i = 0; i < 81; ++i) a(i) = values[i / 9], b(i) = values[i % 9];
  const auto [mixed, least, ordered] = f(a, b);
  for (int i = 0; i < 81; ++i) {
    INFO(+a(i), " and ", +b(i));
    const auto x = static_cast<std::uint64_t>(i64{a(i)}), y = static_cast<std::uint64_t>(i64{b(i)});
    CHECK(mixed(i) == static_cast<T>(x * y - (a(i) < 0 ? -x : x)));
    CHECK(least(i) == (a(i) < b(i) ? a(i) : b(i)));
    CHECK(ordered(i) == (a(i) <= b(i)));
  }
}

TEST_CASE_TEMPLATE("a bitcast keeps every bit, those of a NaN too", T, half, bfloat16, float,
                   double) {
  using integer = std::conditional_t<sizeof(T) == 2, std::int16_t,
                                     std::conditional_t<sizeof(T) == 4, std::int32_t, i64>>;
  constexpr function f = [](const auto& x, const auto& bits) {
    return std::tuple{bitcast<integer>(x), bitcast<T>(bits)};
  };
  constexpr int count = 65537;
  tensor<T, cols> x(cols(count));
  tensor<integer, cols> bits(cols(count));
  for (int i = 0; i < count; ++i)
    bits(i) = static_cast<integer>(std::uint64_t(i) << (8 * sizeof(T) - 16) | (sizeof(T) > 2));
  std::memcpy(static_cast<void*>(x.data()), bits.data(), count * sizeof(T));
  const auto [from_floats, from_bits] = f(x, bits);
  const auto has_the_bits = [&](const void* got) {
    return std::memcmp(got, bits.data(), count * sizeof(T)) == 0;
  };
  CHECK(has_the_bits(from_floats.data()));
  CHECK(has_the_bits(from_bits.data()));
}

TEST_CASE("scramble gives SplitMix64's published stream for the seed 1234567") {
  constexpr function f = [](const auto& x) { return detail::map<detail::op::scramble>(x); };
  const std::uint64_t stream[] = {6457827717110365317U, 3203168211198807973U, 9817491932198370423U,
                                  4593380528125082431U, 16408922859458223821U};
  tensor<i64, 35> states;
  for (int i = 0; i < 35; ++i)
    states(i) = static_cast<i64>(1234567 + (i % 5 + 1U) * 0x9e3779b97f4a7c15U);
  const auto got = f(states);
  for (int i = 0; i < 35; ++i) CHECK(got(i) == static_cast<i64>(stream[i % 5]));
}

TEST_CASE("a floored quotient of zero has the sign of the true quotient") {
  const tensor<double, 4> a{-0.8, -0.0, 0.0, 0.5}, b{-0.9, 1.0, -1.0, 2.0};
  const tensor got = floor_div(a, b);
  CHECK(holds(got, {0, 0, 0, 0}));
  for (int i = 0; i < 4; ++i) CHECK(std::signbit(got(i)) == std::signbit(a(i) / b(i)));
}
