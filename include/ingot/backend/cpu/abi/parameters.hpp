// A kernel's parameters: the sizes, strides, constants and buffer numbers that it gets at run time.
//
// They are an array of words, so that one loop can fill in those that depend on run-time dims. Only
// this folder knows what lies where. Everything else goes through the views of its other headers.
#pragma once

#include <ingot/core/kept.hpp>
#include <ingot/graph/size_table.hpp>
#include <ingot/storage/memory.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

struct kernel_parameters {
  const i64* words;
};

/// Runs a kernel on its parameters and the table of buffers.
using kernel_entry = void (*)(kernel_parameters, void* const* buffers);

/// A position in a buffer that moves by a fixed stride in each loop. `Word` is const for a reader.
template <class Word>
struct operand_view {
  Word* words;

  static constexpr int size(int loops) { return 2 + loops; }
  /// Negative if the operand has no memory.
  INGOT_DETAIL_INLINE constexpr i64 buffer() const { return words[0]; }
  /// In elements, as the strides are.
  INGOT_DETAIL_INLINE constexpr Word& first() const { return words[1]; }
  INGOT_DETAIL_INLINE constexpr Word& stride(int loop) const { return words[2 + loop]; }
  INGOT_DETAIL_INLINE constexpr const i64* strides() const { return words + 2; }
};

/// Where a whole value lies.
struct location {
  i64 buffer, first_byte;

  static constexpr int size = 2;
  static location read(const i64* words) { return {words[0], words[1]}; }

  template <class T>
  T* in(void* const* buffers) const {
    return reinterpret_cast<T*>(static_cast<char*>(buffers[buffer]) + first_byte);
  }
};

/// Parameters as the compiler writes them. Any may be a size that is not known yet.
struct parameter_list {
  list<i64> words;
  list<int> buffer_words;  ///< Those that name a buffer.

  constexpr int size() const { return words.size; }
  constexpr parameter_list borrow() const { return {words.borrow(), buffer_words.borrow()}; }
  /// Run-time sizes are still symbols there.
  constexpr kernel_parameters unresolved() const { return {words.data}; }
  constexpr void add_extent(i64 extent) { words.push(extent); }
  constexpr void add_buffer(i64 buffer) { buffer_words.push(words.push(buffer)); }
  constexpr void add(location at) { add_buffer(at.buffer), words.push(at.first_byte); }

  /// An `operand_view`, whose stride in loop i is `stride[order[i]]`.
  constexpr void add_operand(i64 buffer, i64 first, const i64* stride, const int* order,
                             int loops) {
    buffer_words.push(words.push(buffer)), words.push(first);
    for (int i = 0; i < loops; ++i) words.push(stride[order[i]]);
  }

  /// Replaces each buffer `b` by `renamed(b).buffer`, and moves the operands in it by its `origin`.
  constexpr void rename_buffers(auto renamed) {
    words.own();
    for (const int at : buffer_words) {
      const auto [buffer, origin] = renamed(words.data[at]);
      words.data[at] = buffer;
      if (origin) operand_view<i64>{words.data + at}.first() += origin;
    }
  }
};

template <int Room>
struct kept_parameters {
  kept_list<i64, Room, 4> words;
  kept_list<int, Room> buffer_words;

  constexpr int size() const { return words.size; }
  constexpr int buffer_count() const { return buffer_words.size; }
  constexpr int room() const { return room_for({words.room(), buffer_words.room()}); }
  constexpr void keep(const parameter_list& p) {
    words.keep(p.words), buffer_words.keep(p.buffer_words);
  }
  constexpr parameter_list borrow() const { return {words.borrow(), buffer_words.borrow()}; }
};

/// A kernel's parameters in the binary.
///
/// With run-time dims a call reads them from a *plan*, which has those of every kernel of the graph
/// as numbers, one after another. Without any, the plan is null.
struct parameter_table {
  const i64* words;
  int size;
  /// The words that name a buffer. Only a graph that folds has this list.
  const int* buffer_words = nullptr;
  int buffer_count = 0;

  constexpr i64 bytes() const { return size * i64{sizeof(i64)}; }

  /// Calls `visit(position, buffer)` wherever they name one.
  void for_each_buffer(auto visit) const {
    for (int i = 0; i < buffer_count; ++i)
      if (const i64 buffer = words[buffer_words[i]]; buffer >= 0)
        visit(buffer_words[i], static_cast<int>(buffer));
  }

  /// Appends them to a plan, given the value of each size.
  void resolve(i64*& plan, const i64* values) const {
    for (int i = 0; i < size; ++i) *plan++ = value_of(words[i], values);
  }
  /// Takes them from the front of a plan.
  INGOT_DETAIL_INLINE kernel_parameters take(const i64*& plan) const {
    if (!plan) return {words};
    plan += size;
    return {plan - size};
  }
  /// Copies what `take` gave to `room`, where a view can change it.
  void copy(i64* room, kernel_parameters taken) const {
    std::memcpy(room, taken.words, static_cast<std::size_t>(bytes()));
  }
};

/// A kernel's parameters as numbers, in memory of their own.
class parameter_copy {
  memory room_;

  i64* words() const { return reinterpret_cast<i64*>(room_.data()); }

 public:
  /// `values` has that of each size. It is null for a graph with no run-time dims.
  parameter_copy(const parameter_table& table, const i64* values) : room_(table.bytes()) {
    if (i64* next = words(); values) table.resolve(next, values);
    else table.copy(next, {table.words});
  }

  kernel_parameters get() const { return {words()}; }
  /// At a position that `for_each_buffer` gave.
  void rename_buffer(int position, int buffer) { words()[position] = buffer; }
  /// Calls `visit` on each of them.
  void for_each(auto visit) const {
    for (int at = 0; at * i64{sizeof(i64)} < room_.size(); ++at) visit(words()[at]);
  }
};

/// Exactly the room that a kernel's parameters need.
template <int Size>
struct parameter_array {
  i64 words[Size > 0 ? Size : 1];

  constexpr explicit parameter_array(const parameter_list& p) : words{} {
    for (int i = 0; i < Size; ++i) words[i] = p.words.data[i];
  }
  constexpr parameter_table table(const int* buffer_words = nullptr, int buffer_count = 0) const {
    return {words, Size, buffer_words, buffer_count};
  }
  /// For a graph with no run-time dims.
  constexpr kernel_parameters known() const { return {words}; }
};

/// Where a kernel's parameters name buffers. Duplicates share that of their original.
template <int Size>
struct buffer_positions {
  int at[Size > 0 ? Size : 1];

  constexpr explicit buffer_positions(const parameter_list& p) : at{} {
    for (int i = 0; i < Size; ++i) at[i] = p.buffer_words.data[i];
  }
};

struct index_range {
  i64 first, end;
};

/// A thread's own parameters and table of buffers, which follow its scratch area.
constexpr i64 share_table_bytes(i64 most_words, i64 buffers) {
  return round_up((most_words + buffers) * i64{sizeof(i64)}, alignment);
}

/// Share `which` of `shares` of a loop, in whole multiples of `grain` up to its end.
constexpr index_range share_of(i64 extent, i64 grain, i64 which, i64 shares) {
  const i64 grains = (extent + grain - 1) / grain;
  return {lesser(grains * which / shares * grain, extent),
          lesser(grains * (which + 1) / shares * grain, extent)};
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
