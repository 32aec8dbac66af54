// Clears the borders of the frames that a kernel writes.
#pragma once

#include <ingot/backend/cpu/abi/borders.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// Along the axes from `axis` to `end`. `bytes` is the size of one step along the last of them.
INGOT_DETAIL_NOINLINE inline void clear_border(char* data, border_view frame, i64 axis, i64 end,
                                               i64 bytes) {
  i64 step = bytes;
  for (i64 i = axis + 1; i < end; ++i) step *= frame.whole(i);
  const i64 size = frame.whole(axis);
  const i64 first = lesser(frame.corner(axis), size),
            stop = lesser(first + frame.inside(axis), size);
  if (step == 0 || size == 0) return;
  std::memset(data, 0, static_cast<std::size_t>(first * step));
  std::memset(data + stop * step, 0, static_cast<std::size_t>((size - stop) * step));
  for (i64 i = first; i < stop && axis + 1 < end; ++i)
    clear_border(data + i * step, frame, axis + 1, end, bytes);
}

INGOT_DETAIL_NOINLINE inline void clear_borders(border_view frame, void* const* buffers) {
  for (; !frame.is_end(); frame = frame.next()) {
    i64 end = frame.rank(), bytes = frame.element_size();
    for (; end > 1 && frame.whole(end - 1) == frame.inside(end - 1); --end)
      bytes *= frame.whole(end - 1);
    clear_border(static_cast<char*>(buffers[frame.buffer()]), frame, 0, end, bytes);
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
