// Calls a function with its outputs in misaligned memory between guard bytes.
#pragma once

#include <ingot/ingot.hpp>
#include <tuple>

#include "support/compare.hpp"

namespace support {

/// Room for one result, which starts as garbage, one element past an aligned address.
class guarded_memory {
  static constexpr char garbage = 0x7b;
  static constexpr std::size_t guard = 512;
  std::vector<char> bytes_;
  std::size_t first_ = 0, length_ = 0;

  [[gnu::noinline]] void* reserve(std::size_t each, i64 count) {
    first_ = guard + each, length_ = each * static_cast<std::size_t>(count);
    bytes_.assign(first_ + length_ + guard, garbage);
    return bytes_.data() + first_;
  }

 public:
  template <class T, auto... Dims>
  ingot::view<T, Dims...> shaped_like(ingot::tensor<T, Dims...>& x) {
    ingot::view<T, Dims...> result(x);
    ingot::detail::access::storage(result).pointer = static_cast<T*>(reserve(sizeof(T), x.size()));
    return result;
  }

  [[gnu::noinline]] void check_holds_only(const void* expected) const {
    std::size_t changed_guards = 0;
    for (std::size_t i = 0; i < guard; ++i)
      changed_guards +=
          (bytes_[first_ - 1 - i] != garbage) + (bytes_[first_ + length_ + i] != garbage);
    CHECK(changed_guards == 0);
    CHECK(std::memcmp(bytes_.data() + first_, expected, length_) == 0);
  }
};

/// The results of a function or program that returns a tuple. It runs a second time into guarded
/// views, and must write the same bytes there and nothing around them.
template <class Function, class... Argument>
[[gnu::noinline]] auto guarded(Function& f, const Argument&... arguments) {
  auto fresh = f(arguments...);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    guarded_memory memory[sizeof...(I)];
    [&](auto... out) {
      f.into(std::tie(out...), arguments...);
    }(memory[I].shaped_like(std::get<I>(fresh))...);
    (memory[I].check_holds_only(std::get<I>(fresh).data()), ...);
    return std::array<ref::array, sizeof...(I)>{ref::of(std::get<I>(fresh))...};
  }(std::make_index_sequence<std::tuple_size_v<decltype(fresh)>>{});
}

/// Around the widths of one to four vectors of each instruction set.
inline constexpr int vector_edges[] = {1,  2,  3,  4,  5,  7,  8,  9,   15,  16, 17,
                                       31, 32, 33, 47, 63, 64, 65, 127, 129, 257};

inline constexpr auto rows = ingot::dim<"rows">;
inline constexpr auto cols = ingot::dim<"cols">;

template <class T>
using matrix = ingot::tensor<T, rows, cols>;

}  // namespace support
