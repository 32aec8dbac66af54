// Integer ranges, for proving things about sizes and indices.
#pragma once

#include <ingot/core/scalar.hpp>

namespace ingot::detail {

/// Stands for "no limit" in an interval.
inline constexpr i64 unlimited = i64{1} << 60;

/// Both ends are included.
struct interval {
  i64 low, high;

  static constexpr interval all() { return {-unlimited, unlimited}; }
  static constexpr i64 clamp(i64 x) { return greater(-unlimited, lesser(x, unlimited)); }

  friend constexpr interval operator-(interval x) { return {-x.high, -x.low}; }

  friend constexpr interval operator+(interval x, interval y) {
    return {lesser(x.low, y.low) == -unlimited ? -unlimited : clamp(x.low + y.low),
            greater(x.high, y.high) == unlimited ? unlimited : clamp(x.high + y.high)};
  }

  friend constexpr interval operator*(interval x, interval y) {
    const i64 a = times(x.low, y.low), b = times(x.low, y.high);
    const i64 c = times(x.high, y.low), d = times(x.high, y.high);
    return {lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d))};
  }

  /// Rounding down; division by zero gives zero.
  friend constexpr interval operator/(interval x, interval y) {
    if (y.low < 0) return all();
    if (y.low != y.high || y.low == 0) return {lesser(x.low, 0), greater(x.high, 0)};
    return {x.low == -unlimited ? x.low : floored_quotient(x.low, y.low),
            x.high == unlimited ? x.high : floored_quotient(x.high, y.low)};
  }

 private:
  static constexpr i64 times(i64 a, i64 b) {
    i64 product = 0;
    if (INGOT_DETAIL_MULTIPLY_OVERFLOWS(a, b, &product))
      return (a < 0) == (b < 0) ? unlimited : -unlimited;
    return clamp(product);
  }
};

}  // namespace ingot::detail
