// Checks each kernel that borrows its translation against one made for it alone.
#pragma once

#include <algorithm>
#include <ingot/backend/cpu/translate.hpp>

namespace support {

/// The number of kernels that have an earlier twin, or -1 if one of them should not.
inline int check_twins(const ingot::detail::graph& g, const ingot::detail::schedule& s) {
  using namespace ingot::detail;
  const auto same_term = [](const size_term& x, const size_term& y) {
    return x.is == y.is && x.a == y.a && x.b == y.b;
  };
  const twins all = find_twins(g, s);
  int count = 0;
  for (int k = 0; k < s.kernels.size; ++k) {
    if (all.kernels[k].original == k) continue;
    const cpu_kernel own = translate(g, s, k);
    cpu_kernel borrowed = translate(g, s, all.kernels[k].original);
    rename_buffers(borrowed.words.data, borrowed.buffer_words, all, k);
    if (!std::ranges::equal(own.words, borrowed.words) ||
        !std::ranges::equal(own.instructions, borrowed.instructions) ||
        !std::ranges::equal(own.sizes, borrowed.sizes, same_term) ||
        own.scratch_bytes != borrowed.scratch_bytes || own.packed_bytes != borrowed.packed_bytes)
      return -1;
    ++count;
  }
  return count;
}

}  // namespace support
