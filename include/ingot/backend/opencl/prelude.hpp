// The functions that kernels call, in OpenCL C.
//
// OpenCL lets `/` be 2.5 ULP off, `sqrt`, `exp2` and `log2` 3, `pow` 16, and `mad` any number. Then
// `x / x` need not be 1, and `floor(6 / 3)` or `floor(log2(8))` may be one too few. These functions
// take the device's answer as an estimate, or step in where the result is exact.
#pragma once

#include <ingot/backend/opencl/spelling.hpp>
#include <ingot/backend/opencl/target.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// `$0` is the type, and `$1` the `int` of as many lanes. Each calls only those before it.
namespace prelude {

/// Either one rounding or two, as the device's compiler finds faster.
inline constexpr const char* multiply_add = R"($0 multiply_add_$0($0 a, $0 b, $0 c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}
)";

/// Divides the significands as integers. What an estimate leaves over is small, so arithmetic that
/// wraps at 32 bits finds it exactly. No quotient of normal size lies midway between two floats.
inline constexpr const char* divide = R"($0 divide_$0($0 a, $0 b) {
  $1 above, below;
  const $0 x = frexp(a, &above), y = frexp(b, &below), inverse = ($0)1 / y, rough = x * inverse;
  const $1 shift = fabs(x) < fabs(y) ? ($1)24 : ($1)23;
  const u$1 m = convert_u$1(fabs(x) * 0x1p24f) << as_u$1(shift), n = convert_u$1(fabs(y) * 0x1p24f);
  u$1 q = convert_u$1(fabs(rough) * convert_$0(($1)1 << shift));
  q += as_u$1(convert_$1(floor(convert_$0(as_$1(m - q * n)) * fabs(inverse) * 0x1p-24f)));
  q = as_$1((m - q * n) << 1) > as_$1(n) ? q + 1u : q;
  return isnormal(rough) ? copysign(ldexp(convert_$0(q), above - below - shift), rough) : rough;
}
)";

/// As `divide`. The root is above q + 1/2 if its square is above q * q + q.
inline constexpr const char* sqrt = R"($0 sqrt_$0($0 a) {
  $1 exponent;
  const $0 fraction = frexp(a, &exponent);
  const $0 x = (exponent & 1) != 0 ? fraction * 2.0f : fraction * 4.0f, rough = sqrt(x);
  const u$1 m = convert_u$1(x * 0x1p23f) << 23;
  u$1 q = convert_u$1(rough * 0x1p23f);
  q += as_u$1(convert_$1(floor(convert_$0(as_$1(m - q * q)) / rough * 0x1p-24f)));
  q = as_$1(m - q * q) > as_$1(q) ? q + 1u : q;
  return isnormal(rough) ? ldexp(convert_$0(q), ((exponent - 1) >> 1) - 23) : rough;
}
)";

inline constexpr const char* exp2 = R"($0 exp2_$0($0 x) {
  return x == rint(x) ? ldexp(($0)1, convert_$1(clamp(x, ($0)-4096, ($0)4096))) : exp2(x);
}
)";

inline constexpr const char* log2 = R"($0 log2_$0($0 x) {
  $1 exponent;
  const $0 fraction = frexp(x, &exponent);
  return fraction == 0.5f ? convert_$0(exponent - 1) : log2(x);
}
)";

/// Exact for a whole power of a power of two, and for one of an integer if the type holds it. `$2`
/// is the type's count of digits.
inline constexpr const char* real_power = R"($0 power_$0($0 a, $0 b) {
  $0 whole = ($0)1, square = a, left = b;
  for (int bit = 0; bit < 6; ++bit, square *= square, left = floor(left * 0.5f))
    whole = left * 0.5f != floor(left * 0.5f) ? whole * square : whole;
  $1 exponent;
  const $0 fraction = frexp(a, &exponent), rough = pow(a, b);
  return (b != rint(b)) | (fabs(b) > 4096.0f) ? rough
         : fraction == 0.5f ? exp2_$0(convert_$0(exponent - 1) * b)
         : (a == rint(a)) & (left == 0.0f) & (fabs(whole) <= 0x1p$2f) ? whole : rough;
}
)";

inline constexpr const char* real_remainder = R"($0 remainder_$0($0 a, $0 b) {
  const $0 rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
)";

inline constexpr const char* real_quotient = R"($0 quotient_$0($0 a, $0 b) {
  const $0 rest = fmod(a, b), plain = divide_$0(a, b);
  const $0 whole = round(divide_$0(a - rest, b) - (rest != 0 && (rest < 0) != (b < 0)));
  return b == 0 ? plain : whole == 0 ? copysign(($0)0, plain) : whole;
}
)";

inline constexpr const char* integer_remainder = R"($0 remainder_$0($0 a, $0 b) {
  const $0 rest = a % (b == 0 || b == -1 ? 1 : b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
)";

inline constexpr const char* integer_quotient = R"($0 quotient_$0($0 a, $0 b) {
  if (b == 0 || b == -1) return b ? ($0)(0 - (u$0)a) : 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
)";

inline constexpr const char* integer_power = R"($0 power_$0($0 base, $0 exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  u$0 result = 1;
  for (u$0 square = base; exponent; exponent >>= 1, square *= square)
    if (exponent & 1) result *= square;
  return result;
}
)";

inline constexpr const char* halves = R"(int half_bits(float x) {
  short bits;
  vstore_half_rte(x, 0, (__private half*)&bits);
  return bits;
}
float half_of_bits(short bits) { return vload_half(0, (__private half*)&bits); }
float to_half(float x) { return half_of_bits(half_bits(x)); }
)";

inline constexpr const char* bfloats = R"(float to_bfloat(float x) {
  const uint bits = as_uint(x);
  return as_float((x != x ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1)) & 0xffff0000u);
}
)";

inline constexpr const char* scramble = R"(long scramble(ulong x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
  return x ^ x >> 31;
}
)";

inline constexpr const char* sampler = R"(__constant sampler_t clamped =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
)";

}  // namespace prelude

/// Kernels, after the functions that they call and the settings that they assume.
inline std::string with_prelude(std::string source, const target& can) {
  const auto uses = [&](const std::string& word) { return source.find(word) != std::string::npos; };
  const auto define_for = [&](const std::string& type, const std::string& lanes) {
    const auto define = [&](const std::string& name, const char* text) {
      if (uses(name + "_" + type + lanes + "("))
        source.insert(0, fill(text, {type + lanes, "int" + lanes, type == "double" ? "53" : "24"}));
    };
    const bool is_real = type == "float" || type == "double";
    define("quotient", is_real ? prelude::real_quotient : prelude::integer_quotient);
    define("remainder", is_real ? prelude::real_remainder : prelude::integer_remainder);
    define("power", is_real ? prelude::real_power : prelude::integer_power);
    define("log2", prelude::log2);
    define("exp2", prelude::exp2);
    const bool rounds = type == "double" || can.rounds_divide_and_sqrt;
    define("sqrt", rounds ? "#define sqrt_$0 sqrt\n" : prelude::sqrt);
    define("divide", rounds ? "#define divide_$0(a, b) ((a) / (b))\n" : prelude::divide);
    define("multiply_add",
           can.has_fast_fma ? "#define multiply_add_$0 fma\n" : prelude::multiply_add);
  };
  for (const char* type : {"int", "long", "float", "double"}) define_for(type, "");
  for (const char* lanes : {"4", "8", "16"}) define_for("float", lanes);
  if (uses("scramble(")) source.insert(0, prelude::scramble);
  if (uses("to_bfloat(")) source.insert(0, prelude::bfloats);
  if (uses("to_half(") || uses("_bits(")) source.insert(0, prelude::halves);
  if (uses("read_imagef")) source.insert(0, prelude::sampler);
  if (uses("double")) source.insert(0, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  return "#pragma OPENCL FP_CONTRACT OFF\n" + source;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
