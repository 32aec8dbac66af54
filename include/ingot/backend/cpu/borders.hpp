// Clears the borders of the frames that a kernel writes.
#pragma once

#include <ingot/schedule/frame.hpp>

#include <cstring>

namespace ingot::detail {

/// Appends, for each frame: its rank, its buffer, the size of an element, and for each axis its
/// size, where the inside starts, and the size of that. A zero ends the list. Returns where the
/// list starts, or 0 if there is no frame.
constexpr int describe_borders(const graph& g, const schedule& s, int index, list<i64>& words,
                               list<int>& buffer_words) {
  const int start = words.size;
  for (int id = s.kernels[index].first_member; id; id = s.places[id].next_member) {
    if (!s.places[id].inside) continue;
    const frame_extents frame = extents_of_frame(g, s, id);
    words.push(frame.whole.size), buffer_words.push(words.push(s.places[id].buffer));
    words.push(size_of(g.element(id)));
    for (int i = 0; i < frame.whole.size; ++i)
      words.push(frame.whole.at[i]), words.push(frame.corner.at[i]), words.push(frame.inside.at[i]);
  }
  return words.size == start ? 0 : (words.push(0), start);
}

inline namespace INGOT_DETAIL_ABI {

/// `bytes` is the size of one step along the last of these axes.
[[gnu::noinline]] inline void clear_border(char* data, const i64* axes, i64 rank, i64 bytes) {
  i64 step = bytes;
  for (i64 i = 1; i < rank; ++i) step *= axes[3 * i];
  const i64 first = lesser(axes[1], axes[0]), end = lesser(first + axes[2], axes[0]);
  if (step == 0 || axes[0] == 0) return;
  std::memset(data, 0, static_cast<std::size_t>(first * step));
  std::memset(data + end * step, 0, static_cast<std::size_t>((axes[0] - end) * step));
  for (i64 i = first; i < end && rank > 1; ++i)
    clear_border(data + i * step, axes + 3, rank - 1, bytes);
}

[[gnu::noinline]] inline void clear_borders(const i64* words, void* const* buffers) {
  for (; words[0] > 0; words += 3 + 3 * words[0]) {
    i64 rank = words[0], bytes = words[2];
    for (; rank > 1 && words[3 * rank] == words[3 * rank + 2]; --rank) bytes *= words[3 * rank];
    clear_border(static_cast<char*>(buffers[words[1]]), words + 3, rank, bytes);
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
