// Sample inputs, and checks on values and errors that say what differs.
#pragma once

#include <doctest/doctest.h>

#include <cstdio>
#include <ingot/tensor.hpp>
#include <initializer_list>
#include <string>

#include "support/reference.hpp"

namespace support {

using i64 = std::int64_t;
using ref::inf;
inline constexpr double qnan = ref::nan;

/// The outcome of a check; doctest prints the reason for a failure.
struct verdict {
  char reason[600] = "";
  explicit operator bool() const { return reason[0] == 0; }
};
inline doctest::String toString(const verdict& v) {  // NOLINT(*-identifier-naming): doctest's hook
  return v.reason;
}

template <class... Value>
verdict failure(const char* format, Value... values) {
  verdict result;
  std::snprintf(result.reason, sizeof result.reason, format, values...);
  return result;
}

[[gnu::noinline]] inline verdict compare_values(const ref::reals& got, const ref::reals& expected,
                                                double tolerance) {
  if (got.size() != expected.size())
    return failure("%zu elements, not %zu", got.size(), expected.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double a = got[i], b = expected[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (std::isinf(b) || !(std::abs(a - b) <= tolerance * (1 + std::abs(b))))
      return failure("element %zu of %zu is %.17g, not %.17g", i, got.size(), a, b);
  }
  return {};
}

/// Sizes, NaNs and infinities must agree; other elements within `tolerance * (1 + |expected|)`.
[[gnu::noinline]] inline verdict agrees(const ref::array& got, const ref::array& expected,
                                        double tolerance = 0) {
  if (got.rank() != expected.rank())
    return failure("rank %zu, not %zu", got.rank(), expected.rank());
  for (std::size_t i = 0; i < got.rank(); ++i)
    if (got.sizes[i] != expected.sizes[i])
      return failure("axis %zu has %lld, not %lld", i, 0LL + got.sizes[i], 0LL + expected.sizes[i]);
  return compare_values(got.values, expected.values, tolerance);
}

/// Evaluates `x` unless its elements are in memory already.
template <ingot::expression X>
[[gnu::noinline]] ref::array read(const X& x) {
  if constexpr (requires {
                  x.data();
                  requires !ingot::detail::storage_of<X>::strided;
                })
    return ref::of(x);
  else return ref::of(ingot::tensor(x));
}

template <ingot::expression X>
[[gnu::noinline]] verdict agrees(const X& got, const ref::array& expected, double tolerance = 0) {
  return agrees(read(got), expected, tolerance);
}

/// Compares the elements in row-major order, whatever the shape.
template <class X>
[[gnu::noinline]] verdict holds(const X& got, std::initializer_list<double> expected,
                                double tolerance = 0) {
  if constexpr (ingot::expression<X>) return compare_values(read(got).values, expected, tolerance);
  else return compare_values(got.values, expected, tolerance);
}

/// Whether `action` throws an `ingot::error` whose message has all the words.
template <class Action>
[[gnu::noinline]] verdict fails(Action action, std::initializer_list<const char*> words) {
  try {
    action();
  } catch (const ingot::error& e) {
    for (const char* word : words)
      if (std::strstr(e.what(), word) == nullptr)
        return failure("no \"%s\" in the message: %.512s", word, e.what());
    return {};
  }
  return failure("%s", "nothing was thrown");
}

/// In [0, count), and the same sequence on every run.
[[gnu::noinline]] inline int draw(int count) {
  static std::uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return static_cast<int>((state >> 33) % static_cast<std::uint64_t>(count));
}

/// Floats are multiples of 1/64 in (-2, 2). Every element type holds those exactly, and float holds
/// sums of their products, so a kernel that only adds and multiplies can be checked exactly.
template <class Tensor, class... Size>
[[gnu::noinline]] Tensor sample(Size... sizes) {
  using T = typename Tensor::value_type;
  Tensor result = Tensor(sizes...);
  for (T *x = result.data(), *end = x + result.size(); x != end; ++x)
    if constexpr (std::same_as<T, bool>) *x = draw(2) != 0;
    else if constexpr (std::is_integral_v<T>) *x = static_cast<T>(draw(255) - 127);
    else *x = static_cast<T>((draw(255) - 127) / 64.0);
  return result;
}

/// Integers in [0, count).
template <class Tensor, class... Size>
[[gnu::noinline]] Tensor sample_ids(int count, Size... sizes) {
  Tensor result = Tensor(sizes...);
  for (i64 i = 0; i < result.size(); ++i)
    result.data()[i] = static_cast<typename Tensor::value_type>(draw(count));
  return result;
}

}  // namespace support
