// Runs a generated program on interleaved rows, on the `cpu` and on the `eigen` backend.
#pragma once

#include <deque>

#include "generated/agree.hpp"
#include "support/fenced.hpp"

namespace support {

template <class View>
inline constexpr bool is_fixed = false;
template <class T, auto... Dims>
inline constexpr bool is_fixed<ingot::view<T, Dims...>> = (Dims.is_fixed() && ...);

/// Views of random numbers, each against a page that cannot be touched.
class fenced_views {
  std::deque<fenced_pages> blocks_;
  int length_;
  bool at_end_;

  template <class T>
  [[gnu::noinline]] T* filled(i64 count) {
    const auto bytes = static_cast<std::size_t>(count) * sizeof(T);
    T* const first = static_cast<T*>(blocks_.emplace_back(bytes).place(bytes, at_end_));
    for (T* x = first; x != first + count; ++x)
      if constexpr (std::is_integral_v<T>) *x = static_cast<T>(draw(65536) - 32768);
      else *x = static_cast<T>((draw(255) - 127) / 64.0);
    return first;
  }

 public:
  fenced_views(int length, bool at_end) : length_(length), at_end_(at_end) {}

  template <class T, auto... Dims>
  ingot::view<T, Dims...> make(std::type_identity<ingot::view<T, Dims...>>) {
    T* const first =
        filled<std::remove_const_t<T>>(((Dims.is_fixed() ? Dims.size : length_) * ...));
    if constexpr (is_fixed<ingot::view<T, Dims...>>) return ingot::view<T, Dims...>(first);
    else return ingot::view<T, Dims...>(first, n(length_));
  }
};

template <class T>
[[gnu::noinline]] void check_same(const T* got, const T* expected, i64 count, int length) {
  CAPTURE(length);
  if constexpr (std::is_floating_point_v<T>)
    check_close(got, expected, static_cast<int>(count), length);
  else CHECK(std::mismatch(got, got + count, expected).first - got == count);
}

/// If the result is like the first input, it is also computed in place.
template <class Out, class First, class... Rest>
void check_rows(const auto& f) {
  for (const int length : {1, 7, 16, 33, 64, 71, 131})
    for (const bool at_end : {false, true}) {
      fenced_views memory(length, at_end);
      Out got = memory.make(std::type_identity<Out>{}),
          expected = memory.make(std::type_identity<Out>{});
      [&](const First& first, const Rest&... rest) {
        auto program = ingot::prepare(f, first, rest...);
        program.into(got, first, rest...);
        ingot::prepare(ingot::eigen{}, f, first, rest...).into(expected, first, rest...);
        check_same(got.data(), expected.data(), got.size(), length);
        if constexpr (std::same_as<ingot::shape_of<Out>, ingot::shape_of<First>> &&
                      std::same_as<ingot::dtype_of<Out>, ingot::dtype_of<First>>) {
          std::copy_n(first.data(), first.size(), got.data());
          program.into(got, First(got), rest...);
          check_same(got.data(), expected.data(), got.size(), length);
        }
      }(memory.make(std::type_identity<First>{}), memory.make(std::type_identity<Rest>{})...);
      if (is_fixed<First> && at_end) return;
    }
}

}  // namespace support
