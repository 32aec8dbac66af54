// Element types as values, and PyTorch's rule for promoting two of them.
#pragma once

#include <ingot/core/narrow_float.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace ingot::detail {

using i64 = std::int64_t;
using u64 = std::uint64_t;

/// `index` is the type of positions inside a kernel: 64 bits wide, and known not to overflow.
enum class dtype : std::uint8_t {
  boolean,
  uint8,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat,
  float32,
  float64,
  index
};

constexpr bool is_float(dtype t) { return t >= dtype::float16 && t <= dtype::float64; }

/// 0 for bool, 1 for integers, 2 for floating point.
constexpr int category(dtype t) { return is_float(t) ? 2 : t != dtype::boolean; }

constexpr int size_of(dtype t) {
  constexpr int bytes[] = {1, 1, 1, 2, 4, 8, 2, 2, 4, 8, 8};
  return bytes[static_cast<int>(t)];
}

constexpr const char* name_of(dtype t) {
  constexpr const char* names[] = {"bool",    "uint8",    "int8",    "int16",   "int32", "int64",
                                   "float16", "bfloat16", "float32", "float64", "index"};
  return names[static_cast<int>(t)];
}

/// The type in which values of `t` are held while a kernel works on them.
constexpr dtype widened(dtype t) {
  if (t == dtype::index) return dtype::int64;
  return size_of(t) >= 4 ? t : is_float(t) ? dtype::float32 : dtype::int32;
}

constexpr dtype promoted(dtype a, dtype b) {
  const dtype low = a < b ? a : b;
  const dtype high = a < b ? b : a;
  if (low == dtype::uint8 && high == dtype::int8) return dtype::int16;
  if (low == dtype::float16 && high == dtype::bfloat) return dtype::float32;
  return high;
}

template <int I, class First, class... Rest>
struct nth : nth<I - 1, Rest...> {};
template <class First, class... Rest>
struct nth<0, First, Rest...> {
  using type = First;
};

template <dtype T>
using element_t = typename nth<static_cast<int>(T), bool, std::uint8_t, std::int8_t, std::int16_t,
                               std::int32_t, i64, half, bfloat16, float, double, i64>::type;

/// For a C++ number that is no element type, the nearest one that holds it.
template <class T>
inline constexpr dtype dtype_v = std::same_as<T, bool>           ? dtype::boolean
                                 : std::same_as<T, std::uint8_t> ? dtype::uint8
                                 : std::same_as<T, std::int8_t>  ? dtype::int8
                                 : std::same_as<T, std::int16_t> ? dtype::int16
                                 : std::same_as<T, std::int32_t> ? dtype::int32
                                 : std::is_integral_v<T>         ? dtype::int64
                                 : std::same_as<T, half>         ? dtype::float16
                                 : std::same_as<T, bfloat16>     ? dtype::bfloat
                                 : std::same_as<T, float>        ? dtype::float32
                                                                 : dtype::float64;

template <class X>
using bare = std::remove_cvref_t<X>;

template <class T>
concept element = std::same_as<T, element_t<dtype_v<T>>>;

template <class X>
concept number = std::is_arithmetic_v<bare<X>> || element<bare<X>>;

}  // namespace ingot::detail
