// Finds the positions of the least keys of a row, in order, with no memory but the result's.
#pragma once

#include <ingot/core/dtype.hpp>

#include <algorithm>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

// A row is sorted as *entries*, each of which stands for one key. No two are equal, since their
// positions break ties, so any algorithm is stable.

/// An entry is a position.
template <class Key>
struct indirect_entries {
  const Key* keys;

  static i64 entry(i64 position) { return position; }
  static i64 position(i64 entry) { return entry; }
  bool operator()(i64 a, i64 b) const { return keys[a] != keys[b] ? keys[a] < keys[b] : a < b; }
};

/// An entry has its key above its position, so that a comparison loads nothing.
template <class Key>
struct packed_entries {
  static constexpr i64 most_keys = i64{1} << 32;
  const Key* keys;

  i64 entry(i64 position) const { return keys[position] * most_keys + position; }
  static i64 position(i64 entry) { return entry & (most_keys - 1); }
  bool operator()(i64 a, i64 b) const { return a < b; }
};

/// A heap holds the `kept` least keys so far, so most others take one comparison with its top.
template <class Entries>
void sort_row(Entries row, i64 length, i64* out, i64 kept) {
  i64* const end = out + kept;
  for (i64 i = 0; i < kept; ++i) out[i] = row.entry(i);
  if (kept < length) std::make_heap(out, end, row);
  auto bar = row.keys[row.position(*out)];
  for (i64 i = kept; i < length; ++i) {
    if (row.keys[i] >= bar) continue;
    std::pop_heap(out, end, row);
    end[-1] = row.entry(i);
    std::push_heap(out, end, row);
    bar = row.keys[row.position(*out)];
  }
  std::sort(out, end, row);
  for (i64 i = 0; i < kept; ++i) out[i] = row.position(out[i]);
}

template <class Key>
void sort_rows(const Key* keys, i64 rows, i64 length, i64* out, i64 kept) {
  for (i64 i = 0; i < rows && kept > 0; ++i, keys += length, out += kept) {
    if constexpr (sizeof(Key) < sizeof(i64))
      if (length <= packed_entries<Key>::most_keys) {
        sort_row(packed_entries<Key>{keys}, length, out, kept);
        continue;
      }
    sort_row(indirect_entries<Key>{keys}, length, out, kept);
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
