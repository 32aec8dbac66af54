// Holds each math function to its row of the table in docs/numerics.md, over its whole range.
//
// With INGOT_ULP_STRIDE=1 it tries every float, and prints the largest errors.
#include <algorithm>
#include <bit>
#include <fstream>
#include <numbers>

#include "support/guarded.hpp"
#include "support/isa.hpp"

using namespace ingot;
using namespace support;

#ifdef __MINGW32__
// MinGW's own are wrong by far more than the bounds, so these are Windows's, in `double`.
extern "C" double (*const windows_sin)(double) __asm__("__imp_sin");
extern "C" double (*const windows_cos)(double) __asm__("__imp_cos");
extern "C" double (*const windows_tan)(double) __asm__("__imp_tan");
extern "C" double (*const windows_pow)(double, double) __asm__("__imp_pow");
#define EXACT(name) windows_##name
#else
#define EXACT(name) std::name
#endif

namespace {

template <class T>
using column = tensor<T, cols>;
/// The C library's result in this type is the exact value.
template <class T>
using wider = std::conditional_t<sizeof(T) == 4, double, long double>;

const char* const asked_stride = std::getenv("INGOT_ULP_STRIDE");

template <class T>
double documented_bound(const std::string& name) {
  const std::string here = __FILE__, start = "| `" + name + "` |";
  std::ifstream page(here.substr(0, here.rfind('/')) + "/../../docs/numerics.md");
  double bounds[2] = {};
  for (std::string line; std::getline(page, line);)
    if (line.starts_with(start))
      std::sscanf(line.c_str() + start.size(), "%lf | %lf", bounds, bounds + 1);
  REQUIRE_MESSAGE(bounds[1] > 0, "docs/numerics.md has no row for ", name);
  return bounds[sizeof(T) == 8];
}

/// Infinity counts as the power of two after the largest number. A zero must have the right sign.
template <class T>
double ulps_between(T got, wider<T> exact) {
  using limits = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(exact)) return std::isnan(got) && std::isnan(exact) ? 0 : inf;
  if (std::signbit(got) != std::signbit(exact) || (exact == 0 && got != 0)) return inf;
  static const wider<T> beyond = std::ldexp(wider<T>{1}, limits::max_exponent);
  if (std::abs(exact) >= beyond) return std::isinf(got) ? 0 : inf;
  const wider<T> value = std::isinf(got) ? std::copysign(beyond, exact) : got;
  const int exponent = std::ilogb(std::fmax(std::abs(exact), wider<T>{limits::min()}));
  return static_cast<double>(std::ldexp(std::abs(value - exact), limits::digits - 1 - exponent));
}

/// The largest error of one function so far, and where it was.
template <class T>
struct worst_case {
  const char* name;
  wider<T> (*exact)(wider<T>, wider<T>);
  double ulps = 0;
  T x = 0, y = 0, got = 0;

  /// Where floats are flushed, a subnormal operand, term or result may be taken for zero.
  double error_of(T result, T a, T b) const {
    double least = ulps_between(result, exact(a, b));
    if constexpr (always_flushes && sizeof(T) == 4)
      for (const double first : {double{a}, as_flushed(a)})
        for (const double second : {double{b}, as_flushed(b)})
          if (least > 0.5) {
            const double value = exact(first, second);
            if (result != 0 && as_flushed(result - value) == 0) return 0;
            least = std::min(
                {least, ulps_between(result, value), ulps_between(result, as_flushed(value))});
          }
    return least;
  }

  void add(const column<T>& results, const column<T>& xs, const column<T>& ys) {
    const T *a = xs.data(), *b = ys.data(), *c = results.data();
    for (const T* end = c + results.size(); c != end; ++a, ++b, ++c)
      if (const double error = error_of(*c, *a, *b); error > ulps)
        ulps = error, x = *a, y = *b, got = *c;
  }

  void check() const {
    const verdict where = failure("%s, %zu bits: %.3f ULP at %a, %a, where it gives %a", name,
                                  8 * sizeof(T), ulps, 1.0 * x, 1.0 * y, 1.0 * got);
    if (asked_stride) std::puts(where.reason);
    INFO(where);
    CHECK(ulps <= documented_bound<T>(name));
  }
};

template <class T>
column<T> column_of(const std::vector<T>& values) {
  column<T> x(cols(static_cast<i64>(values.size())));
  std::memcpy(x.data(), values.data(), values.size() * sizeof(T));
  return x;
}

template <class T>
std::vector<T> special_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> all;
  for (const T x :
       {T(0), T(0.5), T(1), T(2), T(3), T(-2.5), limits::infinity(), limits::quiet_NaN(),
        limits::max(), limits::min(), limits::denorm_min(), limits::epsilon()})
    all.insert(all.end(), {x, -x});
  return all;
}

/// The special values, the neighbours of each place where a function turns, and dense ramps.
template <class T>
std::vector<T> hard_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> all = special_values<T>();
  const auto around = [&](long double centre) {
    const auto x = static_cast<T>(centre);
    for (const T near : {std::nextafter(x, T{0}), x, std::nextafter(x, limits::max())})
      all.insert(all.end(), {near, -near});
  };
  for (int e = limits::min_exponent - limits::digits - 1; e <= limits::max_exponent; ++e)
    around(e), around(std::ldexp(1.L, e)), around(e * std::numbers::ln2_v<long double>);
  for (i64 n = 1; n < i64{1} << 40; n += 1 + n / 64)
    around(n * std::numbers::pi_v<long double> / 2);
  constexpr int steps = 10'007;
  for (const double reach : {1., 5., 1.1 * limits::max_exponent, 2e5})
    for (int i = 0; i < steps; ++i) all.push_back(static_cast<T>((2.0 * i / steps - 1) * reach));
  return all;
}

/// Gives `take` every so many of all bit patterns, in batches. A double's lower half is random.
template <class T>
void sweep(auto take) {
  const i64 stride = asked_stride ? std::atoll(asked_stride) : sizeof(T) == 4 ? 16'381 : 131'071;
  REQUIRE(stride > 0);
  for (i64 next = 0; next < i64{1} << 32;) {
    std::vector<T> batch;
    for (; next < i64{1} << 32 && batch.size() < 65'521;
         next += sizeof(T) == 4 ? stride : std::max<i64>(stride, 509))
      if constexpr (sizeof(T) == 4)
        batch.push_back(std::bit_cast<T>(static_cast<std::uint32_t>(next)));
      else batch.push_back(std::bit_cast<T>(next << 32 | i64{draw(1 << 16)} << 16 | draw(1 << 16)));
    take(batch);
  }
  take(hard_values<T>());
}

constexpr function of_one = [](const auto& x) {
  return std::array{exp(x),  exp2(x), expm1(x), log(x),   log2(x),    log1p(x), sqrt(x), rsqrt(x),
                    sin(x),  cos(x),  tanh(x),  erf(x),   sigmoid(x), tan(x),   asin(x), acos(x),
                    atan(x), sinh(x), cosh(x),  asinh(x), acosh(x),   atanh(x), log10(x)};
};
constexpr function of_two = [](const auto& x, const auto& y) {
  return std::array{atan2(x, y), pow(x, y), x / y};
};

}  // namespace

TEST_CASE_TEMPLATE("functions of one number keep their documented bounds", T, float, double) {
  using real = wider<T>;
  worst_case<T> each[] = {
      {"exp", [](real x, real) { return std::exp(x); }},
      {"exp2", [](real x, real) { return std::exp2(x); }},
      {"expm1", [](real x, real) { return std::expm1(x); }},
      {"log", [](real x, real) { return std::log(x); }},
      {"log2", [](real x, real) { return std::log2(x); }},
      {"log1p", [](real x, real) { return std::log1p(x); }},
      {"sqrt", [](real x, real) { return std::sqrt(x); }},
      {"rsqrt", [](real x, real) { return 1 / std::sqrt(x); }},
      {"sin", [](real x, real) { return real{EXACT(sin)(x)}; }},
      {"cos", [](real x, real) { return real{EXACT(cos)(x)}; }},
      {"tanh", [](real x, real) { return std::tanh(x); }},
      {"erf", [](real x, real) { return std::erf(x); }},
      {"sigmoid",
       [](real x, real) { return (x < 0 ? std::exp(x) : 1) / (1 + std::exp(-std::abs(x))); }},
      {"tan", [](real x, real) { return real{EXACT(tan)(x)}; }},
      {"asin", [](real x, real) { return std::asin(x); }},
      {"acos", [](real x, real) { return std::acos(x); }},
      {"atan", [](real x, real) { return std::atan(x); }},
      {"sinh", [](real x, real) { return std::sinh(x); }},
      {"cosh", [](real x, real) { return std::cosh(x); }},
      {"asinh", [](real x, real) { return std::asinh(x); }},
      // musl's and MinGW's own are wrong for some arguments.
      {"acosh",
       [](real x, real) {
         return x < 2 ? std::log1p(x - 1 + std::sqrt(x - 1) * std::sqrt(x + 1)) : std::acosh(x);
       }},
      {"atanh", [](real x, real) { return (std::log1p(x) - std::log1p(-x)) / 2; }},
      {"log10", [](real x, real) { return std::log10(x); }}};
  sweep<T>([&](const std::vector<T>& values) {
    const column<T> x = column_of(values);
    const auto results = of_one(x);
    for (std::size_t i = 0; i < results.size(); ++i) each[i].add(results[i], x, x);
  });
  for (const worst_case<T>& one : each) one.check();
}

TEST_CASE_TEMPLATE("functions of two numbers keep their documented bounds", T, float, double) {
  using real = wider<T>;
  worst_case<T> each[] = {{"atan2", [](real y, real x) { return std::atan2(y, x); }},
                          {"pow", [](real x, real y) { return real{EXACT(pow)(x, y)}; }},
                          {"/", [](real x, real y) { return x / y; }}};
  const auto add = [&](const std::vector<T>& first, const std::vector<T>& second) {
    const column<T> x = column_of(first), y = column_of(second);
    const auto results = of_two(x, y);
    for (std::size_t i = 0; i < results.size(); ++i) each[i].add(results[i], x, y);
  };
  sweep<T>([&](const std::vector<T>& values) {
    std::vector<T> near = values, small = values;
    for (T& x : near) x *= static_cast<T>((draw(1 << 20) - (1 << 19)) * 0x1p-17);
    for (T& x : small) x = static_cast<T>((draw(4001) - 2000) / 400.0);
    add(values, near), add(values, small), add(small, values);
    // For `pow`: integer exponents, and results of every size from bases near 1.
    std::vector<T> whole = small, bases = small, scaling = small;
    for (std::size_t i = 0; i < values.size(); ++i) {
      whole[i] = std::round(8 * small[i]);
      bases[i] =
          static_cast<T>(std::exp2(std::ldexp(draw(1 << 20) * 0x1p-19 - 1, -draw(3) * draw(12))));
      scaling[i] = static_cast<T>(small[i] / 4.7 * std::numeric_limits<T>::max_exponent /
                                  std::log2(bases[i]));
    }
    add(near, whole), add(small, whole), add(bases, scaling);
  });
  const std::vector<T> special = special_values<T>();
  for (const T y : special) add(special, std::vector<T>(special.size(), y));
  for (const worst_case<T>& one : each) one.check();
}

TEST_CASE_TEMPLATE("erf and tanh level off at exactly 1, and never pass it", T, float, double) {
  constexpr T top = std::numeric_limits<T>::infinity();
  const tensor<T, 4> x{20, top, -20, -top};
  CHECK(holds(erf(x), {1, 1, -1, -1}));
  CHECK(holds(tanh(x), {1, 1, -1, -1}));

  std::vector<T> ramp(100'000);
  for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = 3 + static_cast<T>(i) / 4096;
  const auto results = of_one(column_of(ramp));
  for (const column<T>& y : {results[10], results[11]})
    CHECK(*std::max_element(y.data(), y.data() + y.size()) == 1);
}

TEST_CASE_TEMPLATE("exp2 is exact at integers, and log2 at powers of two", T, float, double) {
  using limits = std::numeric_limits<T>;
  std::vector<T> exponents, powers;
  const int subnormal_powers = always_flushes && sizeof(T) == 4 ? 0 : limits::digits - 1;
  for (int e = limits::min_exponent - 1 - subnormal_powers; e < limits::max_exponent; ++e)
    exponents.push_back(static_cast<T>(e)), powers.push_back(std::ldexp(T{1}, e));
  const column<T> e = column_of(exponents), p = column_of(powers);
  CHECK(agrees(of_one(e)[1], read(p)));
  CHECK(agrees(of_one(p)[4], read(e)));
}

TEST_CASE_TEMPLATE("log10 is exact at the powers of ten that a number can hold", T, float, double) {
  std::vector<T> exponents{0}, powers{1};
  for (int e = 1; e <= (sizeof(T) == 4 ? 10 : 22); ++e)
    exponents.push_back(static_cast<T>(e)), powers.push_back(powers.back() * 10);
  CHECK(agrees(of_one(column_of(powers)).back(), read(column_of(exponents))));
}

TEST_CASE_TEMPLATE("pow is exact where its result is a small integer", T, float, double) {
  std::vector<T> bases, exponents, powers;
  for (int base = -40; base <= 40; ++base)
    for (i64 e = 0, power = 1; e < 24 && std::abs(power) < 1 << 24; ++e, power *= base)
      bases.push_back(T(base)), exponents.push_back(T(e)), powers.push_back(T(power));
  CHECK(agrees(of_two(column_of(bases), column_of(exponents))[1], read(column_of(powers))));
}
