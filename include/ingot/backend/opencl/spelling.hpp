// How OpenCL C spells types, numbers and the pointwise ops, with the CPU's results.
//
// A narrow value is held in an `int` or a `float`, and is wrapped or rounded after each op.
#pragma once

#include <ingot/graph/build.hpp>

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// Replaces `$0` to `$9`.
inline std::string fill(std::string_view form, std::initializer_list<std::string_view> parts) {
  std::string text;
  for (std::size_t i = 0; i < form.size(); ++i)
    if (form[i] == '$') text += parts.begin()[form[++i] - '0'];
    else text += form[i];
  return text;
}

inline const char* type_in_memory(dtype type) {
  constexpr const char* names[] = {"uchar", "uchar",  "char",  "short",  "int", "long",
                                   "half",  "ushort", "float", "double", "long"};
  return names[static_cast<int>(type)];
}

inline const char* type_in_register(dtype type) { return type_in_memory(widened(type)); }

/// Printed without the locale, under which `0,5` would compile, as 5.
inline std::string integer_literal(i64 value) {
  if (value == INT64_MIN) return "LONG_MIN";
  const std::string digits = std::to_string(value) + (std::abs(value) > INT32_MAX ? "L" : "");
  return value < 0 ? "(" + digits + ")" : digits;
}

/// It reads the bits, since `-ffast-math` would have every number be finite and every zero be +0.
inline std::string real_literal(i64 bits, dtype type) {
  const bool is_double = type == dtype::float64;
  bits = cast_constant(bits, dtype::float64, type);
  const auto magnitude = static_cast<u64>(bits & INT64_MAX);
  std::string size =
      (is_double ? "(double)" : "") + std::string(magnitude > infinity_bits ? "NAN" : "INFINITY");
  if (magnitude < infinity_bits) {
    char digits[40];
    char* end = std::to_chars(digits, digits + sizeof digits, std::bit_cast<double>(magnitude),
                              std::chars_format::hex)
                    .ptr;
    size = "0x" + std::string(digits, end) + (is_double ? "" : "f");
  }
  return bits < 0 ? "(-" + size + ")" : size;
}

/// Rounds or wraps what a register holds to a value of the type.
inline std::string narrowed(dtype type, const std::string& text) {
  if (type == dtype::boolean) return "(" + text + ") != 0";
  if (type == dtype::float16) return "to_half(" + text + ")";
  if (type == dtype::bfloat) return "to_bfloat(" + text + ")";
  return size_of(type) >= 4 ? text : fill("($0)($1)", {type_in_memory(type), text});
}

inline std::string constant_text(dtype type, i64 value) {
  if (is_float(type)) return real_literal(value, type);
  if (type == dtype::boolean) return value ? "1" : "0";
  return type == dtype::index ? integer_literal(value)
                              : fill("($0)($1)$2", {type_in_register(type), type_in_memory(type),
                                                    integer_literal(value)});
}

inline std::string load_text(dtype type, const std::string& buffer, const std::string& position) {
  return fill(type == dtype::float16  ? "vload_half($1, $0)"
              : type == dtype::bfloat ? "as_float((uint)$0[$1] << 16)"
                                      : "$0[$1]",
              {buffer, position});
}

/// Of `lanes` neighbours, into a vector of the register's type.
inline std::string vector_load_text(dtype type, const std::string& buffer,
                                    const std::string& position, std::size_t lanes) {
  return fill(type == dtype::float16  ? "vload_half$2(0, $0 + $1)"
              : type == dtype::bfloat ? "as_float$2(convert_uint$2(vload$2(0, $0 + $1)) << 16)"
              : size_of(type) < 4     ? "convert_int$2(vload$2(0, $0 + $1))"
                                      : "vload$2(0, $0 + $1)",
              {buffer, position, std::to_string(lanes)});
}

inline std::string store_text(dtype type, const std::string& buffer, const std::string& position,
                              const std::string& value) {
  return fill(type == dtype::float16  ? "vstore_half($2, $1, $0);"
              : type == dtype::bfloat ? "$0[$1] = as_uint($2) >> 16;"
                                      : "$0[$1] = $2;",
              {buffer, position, value});
}

inline std::string cast_text(dtype from, dtype to, const std::string& a) {
  const char* wide = type_in_register(to);
  if (to == dtype::boolean) return a + " != 0";
  if (is_float(from) && !is_float(to))
    return narrowed(to, fill("$1 != $1 ? 0 : convert_$0_sat($1)", {wide, a}));
  if (is_float(to) && size_of(to) == 2 && size_of(from) >= 4 && from != dtype::float32)
    // Rounding to odd first makes the two roundings come to the same as one.
    return narrowed(to, fill("as_float(as_uint(convert_float_rtz($1)) | "
                             "(($0)convert_float_rtz($1) != $1))",
                             {type_in_register(from), a}));
  return narrowed(to, fill("($0)$1", {wide, a}));
}

inline std::string bitcast_text(dtype from, dtype to, const std::string& a) {
  if (from == dtype::float16) return "half_bits(" + a + ")";
  if (to == dtype::float16) return "half_of_bits(" + a + ")";
  if (from == dtype::bfloat) return "(short)(as_uint(" + a + ") >> 16)";
  if (to == dtype::bfloat) return "as_float((uint)" + a + " << 16)";
  return fill("as_$0($1)", {type_in_register(to), a});
}

/// `$0` is the register type and the operands follow. These also work on vectors of floats, except
/// the quotient and the remainder. `with_prelude` defines the functions whose names end in a type.
inline std::string real_form(op code) {
  // clang-format off
  switch (code) {
    case op::negate:       return "-$1";
    case op::abs:          return "fabs($1)";
    case op::relu:         return "$1 < ($0)0 ? ($0)0 : $1";
    case op::round:        return "rint($1)";
    case op::add:          return "$1 + $2";
    case op::subtract:     return "$1 - $2";
    case op::multiply:     return "$1 * $2";
    case op::multiply_add: return "multiply_add_$0($1, $2, $3)";
    case op::divide:       return "divide_$0($1, $2)";
    case op::sqrt:         return "sqrt_$0($1)";
    case op::exp2:         return "exp2_$0($1)";
    case op::log2:         return "log2_$0($1)";
    case op::maximum:      return "($1 > $2) | ($1 != $1) ? $1 : $2";
    case op::minimum:      return "($1 < $2) | ($1 != $1) ? $1 : $2";
    case op::floor_divide: return "quotient_$0($1, $2)";
    case op::remainder:    return "remainder_$0($1, $2)";
    case op::atan2:        return "atan2($1, $2)";
    case op::pow:          return "power_$0($1, $2)";
    default:               return name_of(code) + std::string("($1)");
  }
  // clang-format on
}

/// Signed overflow is undefined, so arithmetic is unsigned.
inline std::string integer_form(op code) {
  // clang-format off
  switch (code) {
    case op::negate:       return "($0)(0 - (u$0)$1)";
    case op::abs:          return "$1 < 0 ? ($0)(0 - (u$0)$1) : $1";
    case op::relu:         return "$1 < 0 ? 0 : $1";
    case op::add:          return "($0)((u$0)$1 + (u$0)$2)";
    case op::subtract:     return "($0)((u$0)$1 - (u$0)$2)";
    case op::multiply:     return "($0)((u$0)$1 * (u$0)$2)";
    case op::multiply_add: return "($0)((u$0)$1 * (u$0)$2 + (u$0)$3)";
    case op::maximum:      return "$1 > $2 ? $1 : $2";
    case op::minimum:      return "$1 < $2 ? $1 : $2";
    case op::bit_and:      return "$1 & $2";
    case op::bit_or:       return "$1 | $2";
    case op::bit_xor:      return "$1 ^ $2";
    case op::floor_divide: return "quotient_$0($1, $2)";
    case op::remainder:    return "remainder_$0($1, $2)";
    case op::pow:          return "power_$0($1, $2)";
    case op::scramble:     return "scramble($1)";
    default:               return "$1";  // floor and round
  }
  // clang-format on
}

/// The sum or the product. A vector cannot be cast.
inline std::string integer_vector_form(op code) {
  return code == op::add ? "as_$0(as_u$0($1) + as_u$0($2))" : "as_$0(as_u$0($1) * as_u$0($2))";
}

/// `type` is that of the operands, which are names or literals. `held_in` may be a vector type.
inline std::string pointwise_text(op code, dtype type, const std::string& held_in,
                                  const std::string& a, const std::string& b = {},
                                  const std::string& c = {}) {
  if (code == op::where) return a + " ? " + b + " : " + c;
  if (is_comparison(code))
    return a + (code == op::less ? " < " : code == op::equal ? " == " : " <= ") + b;
  const std::string form = is_float(type)                      ? real_form(code)
                           : held_in == type_in_register(type) ? integer_form(code)
                                                               : integer_vector_form(code);
  return narrowed(type, fill(form, {held_in, a, b, c}));
}

inline std::string identity_text(op reduction, dtype type) {
  if (reduction == op::reduce_sum) return "0";
  if (reduction == op::reduce_prod) return "1";
  const bool lowest = reduction == op::reduce_max;
  if (is_float(type)) return lowest ? "-INFINITY" : "INFINITY";
  if (type <= dtype::uint8) return lowest ? "0" : type == dtype::uint8 ? "255" : "1";
  const i64 highest = INT64_MAX >> (64 - 8 * size_of(type));
  return integer_literal(lowest ? -highest - 1 : highest);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
