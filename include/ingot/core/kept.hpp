// How one constant evaluation hands its lists to the next, which it cannot do through the heap.
#pragma once

#include <ingot/core/list.hpp>

#include <bit>
#include <initializer_list>

namespace ingot::detail {

/// A kept structure scales all its lists by one number, its room.
inline constexpr int most_room = 16384;

/// A `T` with default member initialisers would make clang fill in the whole array.
template <class T, int Room, int PerRoom = 1>
struct kept_list {
  T data[Room * PerRoom];
  int size;

  constexpr void keep(const list<T>& source) {
    if (source.size > Room * PerRoom) fail("ingot: the graph is too large; split the function");
    for (size = 0; size < source.size; ++size) data[size] = source.data[size];
  }
  constexpr list<T> borrow() const { return {data, size}; }
  constexpr int room() const { return (size + PerRoom - 1) / PerRoom; }
};

constexpr int room_for(std::initializer_list<int> each) {
  unsigned room = 16;
  for (const int needed : each) room |= static_cast<unsigned>(needed);
  return static_cast<int>(std::bit_ceil(room > most_room ? most_room : room));
}

/// The result of `Pass::run()`, in a form that a constexpr variable can hold. Compilers do not
/// store the unused tail of an array, so room is free, except that an unoptimised g++ writes such
/// variables into the binary. There the result is copied into the least room that it needs.
/// No such variable may be a template argument or have a local reference, since clang's debug
/// information would then keep it. Were this only constexpr, g++ would run the pass once more, to
/// optimise the body.
template <template <int> class Kept, class Pass>
consteval auto keep() {
#if !INGOT_DETAIL_KEEPS_CONSTANTS
  return Kept<most_room>::of(Pass::run());
#else
  constexpr auto roomy = Kept<most_room>::of(Pass::run());
  return Kept<roomy.room()>::of(roomy.borrow());
#endif
}

}  // namespace ingot::detail
