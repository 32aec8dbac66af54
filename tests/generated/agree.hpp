// What the generated programs share: their memory, and the comparison of two backends.
//
// The programs take views, since a tensor type for each shape would add much to the build.
#pragma once

#include <algorithm>
#include <ingot/eigen.hpp>
#include <vector>

#include "support/compare.hpp"

namespace support {

inline constexpr auto n = ingot::dim<"n">;
inline constexpr int lengths[] = {1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65};

/// The inputs and the two results of one call. Each has a block of just its size, for ASan.
class call_memory {
  std::vector<ingot::detail::memory> blocks_;

  template <class T>
  T* block(int count) {
    return reinterpret_cast<T*>(blocks_.emplace_back(count * sizeof(T)).data());
  }

 public:
  [[gnu::noinline]] call_memory() = default;
  [[gnu::noinline]] ~call_memory() = default;

  /// Multiples of 1/64 in (-2, 2), which every float type holds; or integers below `limit`.
  template <class T>
  [[gnu::noinline]] const T* input(int count, int limit = 0) {
    T* const elements = block<T>(count);
    for (T* x = elements; x != elements + count; ++x)
      *x = static_cast<T>(limit ? draw(limit) : (draw(255) - 127) / 64.0);
    return elements;
  }

  /// NaN until it is written.
  template <class T>
  [[gnu::noinline]] T* result(int count) {
    return std::fill_n(block<T>(count), count, static_cast<T>(qnan)) - count;
  }
};

/// A sum's error follows the size of its terms, not its own, so the largest element sets the scale.
template <class T>
[[gnu::noinline]] void check_close(const T* got, const T* expected, int count, int length) {
  CAPTURE(length);
  REQUIRE(std::all_of(expected, expected + count, [](T x) { return std::isfinite(x); }));
  const auto [least, most] = std::minmax_element(expected, expected + count);
  const double scale = std::max({T{1}, -*least, *most});
  const double tolerance = 128 * std::numeric_limits<T>::epsilon() * std::sqrt(scale);
  CHECK(compare_values({got, got + count}, {expected, expected + count}, tolerance));
}

}  // namespace support
