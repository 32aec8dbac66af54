// Extents, run-time dims and shapes: what a tensor's type says about its size.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>

#include <cstddef>
#include <utility>

namespace ingot {
namespace detail {

inline constexpr int max_rank = 8;

/// One axis. Being a class, it makes `3`, `3u` and `std::size_t{3}` the same template argument.
struct extent {
  i64 size = 0;     ///< For a run-time dim, its bound; 0 if it has none.
  char name[24]{};  ///< Empty for a fixed size; "?" for a size computed from run-time dims.

  constexpr extent() = default;
  constexpr extent(i64 fixed_size) : size(fixed_size) {}
  /// Spelling out each character is what makes clang print the name as text.
  template <std::size_t... I>
  constexpr extent(i64 bound, const char* text, std::index_sequence<I...>)
      : size(bound), name{text[I]...} {}

  static constexpr extent unnamed(i64 bound) { return {bound, "?", std::make_index_sequence<2>{}}; }

  constexpr bool is_fixed() const { return name[0] == 0; }
  constexpr bool is_unnamed() const { return name[0] == '?' && name[1] == 0; }
  constexpr bool is(i64 n) const { return name[0] == 0 && size == n; }

  /// Lets a template that deduced an extent compute with it.
  constexpr operator i64() const {
    if (!is_fixed()) fail("ingot: a run-time dim has no size at compile time");
    return size;
  }
};

constexpr bool same_name(const char* a, const char* b) {
  for (; *a && *a == *b; ++a) ++b;
  return *a == *b;
}

/// Whether two axes may stand for each other. Run-time sizes are compared at the call.
constexpr bool matches(const extent& a, const extent& b) {
  if (a.is_fixed() || b.is_fixed()) return a.is_fixed() && b.is(a.size);
  return a.is_unnamed() || b.is_unnamed() || same_name(a.name, b.name);
}

/// A shape as a value.
struct extents {
  int rank = 0;
  extent axis[max_rank]{};

  constexpr void push(const extent& e) {
    if (rank == max_rank) fail("ingot: a tensor has at most 8 axes");
    axis[rank++] = e;
  }
};

constexpr bool matches(const extents& a, const extents& b) {
  bool all = a.rank == b.rank;
  for (int i = 0; all && i < a.rank; ++i) all = matches(a.axis[i], b.axis[i]);
  return all;
}

/// A string as a template argument.
template <std::size_t N>
struct text {
  char chars[N]{};
  constexpr text(const char (&literal)[N]) {
    for (std::size_t i = 0; i < N; ++i) chars[i] = literal[i];
  }
};

/// `batch(32)`: a run-time dim with its size.
template <extent Dim>
struct sized {
  i64 size;
};

template <text Name, i64 Bound>
struct dim_t {
  static_assert(sizeof Name.chars > 1 && sizeof Name.chars <= sizeof extent{}.name,
                "ingot: the name of a dim has 1 to 23 characters");
  static_assert(Bound >= 0, "ingot: the bound of a dim cannot be negative");
  static constexpr extent value{Bound, Name.chars, std::make_index_sequence<sizeof Name.chars>{}};

  constexpr operator extent() const { return value; }
  template <std::integral Size>
  constexpr sized<value> operator()(Size size) const {
    return {static_cast<i64>(size)};
  }
};

}  // namespace detail

/// An axis that is sized at run time, up to `Bound` if one is given.
template <detail::text Name, std::int64_t Bound = 0>
inline constexpr detail::dim_t<Name, Bound> dim{};

/// The extents of a tensor, as a type.
template <detail::extent... Dims>
struct shape {
  static_assert(sizeof...(Dims) <= detail::max_rank, "ingot: a tensor has at most 8 axes");
  static constexpr int rank = sizeof...(Dims);
};

namespace detail {

template <class Shape>
struct shape_facts;
template <extent... Dims>
struct shape_facts<shape<Dims...>> {
  static constexpr extents value{sizeof...(Dims), {Dims...}};
  static constexpr bool fixed = (Dims.is_fixed() && ...);
  /// The number of elements; with run-time dims the most there can be, or 0 if there is no limit.
  static constexpr i64 capacity = [] {
    i64 count = 1;
    return (INGOT_DETAIL_MULTIPLY_OVERFLOWS(count, Dims.size, &count) || ...) ? 0 : count;
  }();

  template <template <class, extent...> class Tensor, class T>
  using spell = Tensor<T, Dims...>;
};

template <class Shape>
inline constexpr const extents& extents_of = shape_facts<Shape>::value;

template <extents Value>
struct shape_spelling {
  static constexpr extents value = Value;
  template <int... I>
  static auto spell(std::integer_sequence<int, I...>) -> shape<value.axis[I]...>;
  using type = decltype(spell(std::make_integer_sequence<int, value.rank>{}));
};

/// From a shape as a value back to its type.
template <extents Value>
using shape_from = typename shape_spelling<Value>::type;

}  // namespace detail
}  // namespace ingot
