// Where in memory the elements of a tensor or view lie, whatever their type.
#pragma once

#include <ingot/core/argument.hpp>
#include <ingot/core/extent.hpp>

namespace ingot::detail {

/// What an `argument` leaves to its type.
struct element_layout {
  int element_size;
  int rank;
  i64 bytes;  ///< -1 if that depends on run-time dims.
};

inline namespace INGOT_DETAIL_ABI {

inline i64 dense_bytes(const element_layout& port, const argument& given) {
  if (port.bytes >= 0) return port.bytes;
  i64 bytes = port.element_size;
  for (int i = 0; i < port.rank; ++i) bytes *= given.sizes[i];
  return bytes;
}

/// In 64 bits on every target, so that the difference of two has a sign.
INGOT_DETAIL_INLINE i64 address_of(const argument& given) {
  return static_cast<i64>(reinterpret_cast<std::uintptr_t>(given.data));
}

/// The addresses from an argument's lowest byte to just past its highest.
struct footprint {
  i64 first, end;
};

/// Axes whose stride in bytes is a multiple of `period` are left out, if one is given.
inline footprint footprint_of(const element_layout& port, const argument& given, i64 period = 0) {
  footprint f{address_of(given), address_of(given) + port.element_size};
  for (i64 i = port.rank - 1, dense = 1; i >= 0; dense *= given.sizes[i--]) {
    const i64 stride = (given.strides ? given.strides[i] : dense) * port.element_size;
    if (period == 0 || stride % period != 0)
      (stride < 0 ? f.first : f.end) += stride * (given.sizes[i] - 1);
  }
  return f;
}

/// Calls `visit(place, start, bytes)` on each run of neighbouring elements. `start` is where it
/// would lie if the argument were contiguous.
INGOT_DETAIL_INLINE void for_each_run(const element_layout& port, const argument& of, auto visit) {
  const i64 bytes = dense_bytes(port, of);
  if (bytes == 0) return;
  const bool dense_rows = !of.strides || of.strides[port.rank - 1] == 1;
  const i64 run =
      !of.strides ? bytes : port.element_size * (dense_rows ? of.sizes[port.rank - 1] : 1);
  const int axes = of.strides ? port.rank - dense_rows : 0;
  i64 index[max_rank] = {}, offset = 0;
  for (i64 start = 0; start != bytes; start += run) {
    visit(of.data + offset * port.element_size, start, static_cast<std::size_t>(run));
    for (int i = axes - 1; i >= 0; index[i--] = 0) {
      offset += of.strides[i];
      if (++index[i] < of.sizes[i]) break;
      offset -= of.strides[i] * of.sizes[i];
    }
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
