// Does one pointwise op on the host. A value is held as a constant node holds it: as an integer, or
// as the bits of a `double`.
#pragma once

#include <ingot/backend/cpu/kernels/math/scalar_ops.hpp>
#include <ingot/graph/build.hpp>
#include <optional>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

inline std::optional<double> real_result(op code, double a, double b) {
  // clang-format off
  switch (code) {
    case op::negate:       return -a;
    case op::abs:          return std::fabs(a);
    case op::relu:         return a < 0 ? 0 : a;
    case op::floor:        return std::floor(a);
    case op::round:        return std::rint(a);
    case op::add:          return a + b;
    case op::subtract:     return a - b;
    case op::multiply:     return a * b;
    case op::maximum:      return a > b || a != a ? a : b;
    case op::minimum:      return a < b || a != a ? a : b;
    case op::less:         return a < b;
    case op::less_equal:   return a <= b;
    case op::equal:        return a == b;
    case op::divide:       return a / b;
    case op::sqrt:         return std::sqrt(a);
    case op::floor_divide: return scalar_op<op::floor_divide>(a, b);
    case op::remainder:    return scalar_op<op::remainder>(a, b);
    case op::exp:          return std::exp(a);
    case op::exp2:         return std::exp2(a);
    case op::expm1:        return std::expm1(a);
    case op::log:          return std::log(a);
    case op::log2:         return std::log2(a);
    case op::log1p:        return std::log1p(a);
    case op::sin:          return std::sin(a);
    case op::cos:          return std::cos(a);
    case op::tanh:         return std::tanh(a);
    case op::erf:          return std::erf(a);
    case op::atan2:        return std::atan2(a, b);
    case op::pow:          return std::pow(a, b);
    default:               return std::nullopt;
  }
  // clang-format on
}

inline std::optional<i64> integer_result(op code, i64 a, i64 b) {
  const auto x = static_cast<u64>(a), y = static_cast<u64>(b);
  // clang-format off
  switch (code) {
    case op::negate:       return static_cast<i64>(0 - x);
    case op::abs:          return static_cast<i64>(a < 0 ? 0 - x : x);
    case op::relu:         return greater(a, 0);
    case op::add:          return static_cast<i64>(x + y);
    case op::subtract:     return static_cast<i64>(x - y);
    case op::multiply:     return static_cast<i64>(x * y);
    case op::maximum:      return greater(a, b);
    case op::minimum:      return lesser(a, b);
    case op::bit_and:      return a & b;
    case op::bit_or:       return a | b;
    case op::bit_xor:      return a ^ b;
    case op::less:         return a < b;
    case op::less_equal:   return a <= b;
    case op::equal:        return a == b;
    case op::floor_divide: return floored_quotient(a, b);
    case op::remainder:    return floored_remainder(a, b);
    case op::pow:          return integer_power(a, b);
    case op::floor:
    case op::round:        return a;
    default:               return std::nullopt;
  }
  // clang-format on
}

/// An op that the two tables lack stays on the device.
inline bool has_scalar_form(const graph& g, int id) {
  const op code = g[id].op;
  return code == op::where || code == op::cast ||
         (is_float(g.element(g[id].a)) ? real_result(code, 1, 1).has_value()
                                       : integer_result(code, 1, 1).has_value());
}

/// The value of a node that has a scalar form, from those of its operands.
inline i64 scalar_result(const graph& g, int id, i64 a, i64 b, i64 c) {
  const op code = g[id].op;
  const dtype from = g.element(g[id].a), to = g.element(id);
  if (code == op::where) return a ? b : c;
  if (code == op::cast) return cast_constant(a, from, to);
  if (!is_float(from))
    return cast_constant(integer_result(code, a, b).value_or(0), dtype::int64, to);
  const double result =
      real_result(code, std::bit_cast<double>(a), std::bit_cast<double>(b)).value_or(0);
  return cast_constant(std::bit_cast<i64>(result), dtype::float64, to);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
