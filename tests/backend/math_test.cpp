// The accuracy of the vector math and conversions, over the whole range of each type.
#include <bit>

#include "support/guarded.hpp"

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

/// Errors count in units of the last place of the exact value, or of `floor` if that is larger.
template <class T>
verdict within_ulps(const tensor<T, cols>& got, const tensor<T, cols>& x,
                    long double (*exact)(long double), double allowed, T floor = 0) {
  double worst = 0;
  i64 at = 0, too_far = 0;
  for (i64 i = 0; i < x.size(); ++i) {
    const long double wanted = exact(x(i));
    const T nearest = static_cast<T>(wanted);
    if (got(i) == nearest || (std::isnan(got(i)) && std::isnan(nearest))) continue;
    const T scale = std::fmax(std::abs(nearest), floor);
    const T unit = std::nextafter(scale, std::numeric_limits<T>::infinity()) - scale;
    const auto ulps = static_cast<double>(std::abs(got(i) - wanted) / unit);
    too_far += !(ulps <= allowed);
    if (std::isnan(ulps) || ulps > worst) worst = std::isnan(ulps) ? inf : ulps, at = i;
  }
  if (too_far == 0) return {};
  return failure("%lld are too far, up to %g ULP: at %.17g it gives %.17g, not %.17Lg",
                 0LL + too_far, worst, 1.0 * x(at), 1.0 * got(at), exact(x(at)));
}

}  // namespace

TEST_CASE_TEMPLATE("math functions are accurate over the whole range", T, float, double) {
  constexpr function f = [](const auto& x) {
    return std::array{exp(x), expm1(x), log(x), log1p(x), sin(x), cos(x), tanh(x), erf(x)};
  };
  const auto x = whole_range<T>();
  const auto y = f(x);
  CHECK(within_ulps(y[0], x, std::exp, 2));
  CHECK(within_ulps(y[1], x, std::expm1, 4));
  CHECK(within_ulps(y[2], x, std::log, 4));
  CHECK(within_ulps(y[3], x, std::log1p, 4));
  CHECK(within_ulps(y[4], x, std::sin, 4, T(0.01)));
  CHECK(within_ulps(y[5], x, std::cos, 4, T(0.01)));
  CHECK(within_ulps(y[6], x, std::tanh, 4));
  CHECK(within_ulps(y[7], x, std::erf, 4));
}

TEST_CASE_TEMPLATE("rounding and square roots are exact over the whole range", T, float, double) {
  constexpr function f = [](const auto& x) {
    return std::tuple{floor(x), ceil(x), round(x), sqrt(x)};
  };
  const auto x = whole_range<T>();
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], ref::map(read(x), std::floor)));
  CHECK(agrees(got[1], ref::map(read(x), std::ceil)));
  CHECK(agrees(got[2], ref::map(read(x), std::nearbyint)));
  CHECK(agrees(got[3], ref::map(read(x), [](double v) -> double { return std::sqrt(T(v)); })));

  int wrong_signs = 0;
  for (i64 i = 0; i < x.size(); ++i)
    for (int r = 0; r < 3; ++r)
      wrong_signs += !std::isnan(x(i)) && std::signbit(got[r].values[i]) != std::signbit(x(i));
  CHECK(wrong_signs == 0);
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
    CHECK(agrees(got[1], nearest - read(x)));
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
