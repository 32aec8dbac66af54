// Works out the shuffles between interleaved data and vectors that have one row of it in each lane.
//
// Memory moves in chunks of 16 bytes, which are placed so that each block of a vector gets those of
// its own rows. No shuffle then crosses between blocks, and none depends on the vector's width.
#pragma once

#include <ingot/core/scalar.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// For each of a block's four words, the vector and the word of it that it comes from.
struct word_sources {
  int vector[4], place[4];

  /// The other one besides the first; the first if there is none; or -1 if there are more.
  constexpr int second_vector() const {
    int second = vector[0];
    for (const int v : vector)
      if (v != vector[0] && v != second) second = second == vector[0] ? v : -1;
    return second;
  }
};

/// For each byte of a vector, the byte of the same block of another that it comes from.
struct byte_sources {
  static constexpr std::int8_t zero = -128;

  std::int8_t from[64];
  bool any;
};

/// Distances are in bytes, from the first row.
struct row_layout {
  int size;   ///< Of an element.
  int lane;   ///< At least as large.
  int pitch;  ///< From one row to the next; it may be negative.
  int run;    ///< What is wanted of a row.
  int blocks;

  constexpr int rows() const { return 16 / lane; }
  constexpr bool is_sparse() const { return pitch >= 16 || pitch <= -16; }
  constexpr int chunks_per_row() const { return (run + 15) / 16; }

  /// The range that some rows cover.
  constexpr int low(int count) const { return pitch < 0 ? (count - 1) * pitch : 0; }
  constexpr int high(int count) const { return (pitch < 0 ? 0 : (count - 1) * pitch) + run; }
  constexpr int span(int count) const { return high(count) - low(count); }

  // Loads. A chunk may hold bytes that lie between the rows, but none from beyond them.

  constexpr int loaded_chunks() const {
    return is_sparse() ? rows() * chunks_per_row() : (span(rows()) + 15) / 16;
  }
  constexpr int chunk_with(int row, int byte) const {
    return is_sparse() ? row * chunks_per_row() + byte / 16
                       : (row * pitch + byte - low(rows())) / 16;
  }
  constexpr int load_start(int block, int chunk) const {
    const int all = blocks * rows(), origin = block * rows() * pitch;
    const int start = is_sparse() ? chunk / chunks_per_row() * pitch + chunk % chunks_per_row() * 16
                                  : low(rows()) + chunk * 16;
    if (span(rows()) >= 16) return origin + static_cast<int>(lesser(start, high(rows()) - 16));
    return static_cast<int>(greater(lesser(origin + start, high(all) - 16), low(all)));
  }

  constexpr word_sources words_of(int element) const {
    word_sources s{};
    for (int i = 0; i < 4; ++i) {
      const int row = 4 * i / lane, byte = element * size + 4 * i % lane;
      s.vector[i] = chunk_with(row, byte);
      s.place[i] = (row * pitch + byte - load_start(0, s.vector[i])) / 4;
    }
    return s;
  }

  /// What one chunk gives. The element lands in the low end of its lane, or else in the high one.
  constexpr byte_sources bytes_of(int element, int chunk, bool high_end) const {
    byte_sources s{};
    for (int i = 0; i < 16 * blocks; ++i) {
      const int own = i % lane - (high_end ? lane - size : 0), byte = element * size + own;
      const bool here = own >= 0 && own < size && chunk_with(i % 16 / lane, byte) == chunk;
      s.from[i] =
          here ? static_cast<std::int8_t>(i / lane * pitch + byte - load_start(i / 16, chunk))
               : byte_sources::zero;
      s.any = s.any || here;
    }
    return s;
  }

  // Stores. The rows either lie end to end, or have a chunk's worth of bytes each.

  constexpr bool is_dense() const { return pitch == run; }
  constexpr int stored_chunks() const {
    return is_dense() ? (rows() * run + 15) / 16 : rows() * chunks_per_row();
  }
  /// Within a block's rows. A last chunk overlaps the one before, if there is one.
  constexpr int store_start(int chunk) const {
    if (is_dense()) return static_cast<int>(greater(lesser(16 * chunk, rows() * run - 16), 0));
    return chunk / chunks_per_row() * pitch +
           static_cast<int>(lesser(chunk % chunks_per_row() * 16, run - 16));
  }

  constexpr word_sources words_for(int chunk) const {
    word_sources s{};
    for (int i = 0; i < 4; ++i) {
      const int at = store_start(chunk) + 4 * i;
      s.vector[i] = at % pitch / size, s.place[i] = (at / pitch * lane + at % pitch % size) / 4;
    }
    return s;
  }

  /// What the vector of one element gives.
  constexpr byte_sources bytes_for(int chunk, int element) const {
    byte_sources s{};
    for (int i = 0; i < 16 * blocks; ++i) {
      const int at = store_start(chunk) + i % 16;
      const bool here = at / pitch < rows() && at % pitch / size == element;
      s.from[i] = here ? static_cast<std::int8_t>(at / pitch * lane + at % pitch % size)
                       : byte_sources::zero;
      s.any = s.any || here;
    }
    return s;
  }
};

template <row_layout L, int Element, int Chunk, bool HighEnd>
inline constexpr byte_sources loaded_bytes = L.bytes_of(Element, Chunk, HighEnd);
template <row_layout L, int Chunk, int Element>
inline constexpr byte_sources stored_bytes = L.bytes_for(Chunk, Element);

/// Copies `count` rows to `room`, and fills the rest with zeros. Returns where the first one is.
INGOT_DETAIL_NOINLINE inline const char* padded_rows(char* room, int bytes, const char* first,
                                                     int pitch, int run, int count) {
  const int low = pitch < 0 ? (count - 1) * pitch : 0;
  char* const copy = pitch < 0 ? room + bytes - run : room;
  std::memset(room, 0, static_cast<std::size_t>(bytes));
  std::memcpy(copy + low, first + low,
              static_cast<std::size_t>((count - 1) * greater(pitch, -pitch) + run));
  return copy;
}

/// Leaves alone what lies between the rows.
INGOT_DETAIL_NOINLINE inline void copy_rows(char* to, const char* from, int pitch, int run,
                                            int count) {
  if (pitch == run) run *= count, count = 1;
  for (int i = 0; i < count; ++i)
    std::memcpy(to + i * pitch, from + i * pitch, static_cast<std::size_t>(run));
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
