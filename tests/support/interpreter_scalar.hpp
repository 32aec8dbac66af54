// What each pointwise op and reduction does to single numbers, for the reference interpreters.
//
// Every element is held as a double, which is exact for integers up to 2^53.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/graph/op.hpp>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

namespace support {

using namespace ingot::detail;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

[[noreturn]] inline void complain(const std::string& what) { throw std::runtime_error(what); }

/// Tells 0.0 from -0.0, and takes any NaN for any other.
inline bool identical(double a, double b) {
  return std::bit_cast<u64>(a) == std::bit_cast<u64>(b) || (std::isnan(a) && std::isnan(b));
}

/// Calls `use` with a value of the element type.
inline auto with_element(dtype type, auto use) {
  if (type == dtype::float64) return use(0.0);
  if (type == dtype::float32) return use(0.F);
  if (type == dtype::int32) return use(std::int32_t{});
  if (type == dtype::boolean) return use(false);
  if (type != dtype::int64 && type != dtype::index) complain("the interpreter lacks this type");
  return use(i64{});
}

inline double as_element(dtype type, double x) {
  return with_element(type, [x]<class T>(T) { return static_cast<double>(convert<T>(x)); });
}

inline double read_element(dtype type, const unsigned char* bytes) {
  return with_element(type, [bytes](auto element) {
    std::memcpy(&element, bytes, sizeof element);
    return static_cast<double>(element);
  });
}

inline void write_element(dtype type, double x, unsigned char* bytes) {
  with_element(type, [&]<class T>(T element) {
    element = convert<T>(x);
    std::memcpy(bytes, &element, sizeof element);
  });
}

/// The number that a constant's `value` stands for.
inline double decode(dtype type, i64 value) {
  return is_float(type) ? as_element(type, std::bit_cast<double>(value))
                        : static_cast<double>(value);
}

inline double before_rounding(op code, bool integers, double a, double b, double c) {
  switch (code) {
    case op::cast:
      return a;
    case op::negate:
      return -a;
    case op::abs:
      return std::abs(a);
    case op::relu:
      return a < 0 ? 0 : a;
    case op::floor:
      return std::floor(a);
    case op::round:
      return std::nearbyint(a);
    case op::add:
      return a + b;
    case op::subtract:
      return a - b;
    case op::multiply:
      return a * b;
    case op::maximum:
      return std::isnan(a) || a > b ? a : b;
    case op::minimum:
      return std::isnan(a) || a < b ? a : b;
    case op::bit_and:
      return static_cast<double>(convert<i64>(a) & convert<i64>(b));
    case op::bit_or:
      return static_cast<double>(convert<i64>(a) | convert<i64>(b));
    case op::bit_xor:
      return static_cast<double>(convert<i64>(a) ^ convert<i64>(b));
    case op::less:
      return a < b;
    case op::less_equal:
      return a <= b;
    case op::equal:
      return a == b;
    case op::where:
      return a != 0 ? b : c;
    case op::divide:
      return a / b;
    case op::sqrt:
      return std::sqrt(a);
    case op::floor_divide:
      return integers && b == 0 ? 0 : std::floor(a / b);
    case op::remainder:
      return integers && b == 0 ? 0 : a - b * std::floor(a / b);
    case op::exp:
      return std::exp(a);
    case op::expm1:
      return std::expm1(a);
    case op::log:
      return std::log(a);
    case op::log1p:
      return std::log1p(a);
    case op::sin:
      return std::sin(a);
    case op::cos:
      return std::cos(a);
    case op::tanh:
      return std::tanh(a);
    case op::erf:
      return std::erf(a);
    case op::pow:
      return b == 2 ? a * a : std::pow(a, b);  // Correctly rounded, unlike std::pow.
    default:
      complain(std::string(name_of(code)) + " is not pointwise");
  }
}

/// `multiply_add` rounds twice here, so that fusing changes no bit of a result.
inline double pointwise(op code, dtype result, double a, double b, double c) {
  if (code == op::multiply_add) {
    const volatile double product = as_element(result, a * b);
    return as_element(result, product + c);
  }
  return as_element(result, before_rounding(code, !is_float(result), a, b, c));
}

inline double empty_reduction(op code, dtype type) {
  if (code == op::reduce_sum || (code == op::reduce_max && type == dtype::boolean)) return 0;
  return as_element(type, code == op::reduce_prod  ? 1
                          : code == op::reduce_max ? -infinity
                                                   : infinity);
}

inline double accumulate(op code, dtype type, double so_far, double x) {
  constexpr op step[] = {op::add, op::multiply, op::maximum, op::minimum};
  return pointwise(step[static_cast<int>(code) - static_cast<int>(op::reduce_sum)], type, so_far, x,
                   0);
}

inline bool passes_check(double x, i64 limit, i64 kind) {
  return (x >= 0 && x < static_cast<double>(limit)) ||
         (kind == static_cast<i64>(check_kind::label) && x == ignored_label);
}

}  // namespace support
