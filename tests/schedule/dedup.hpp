// Checks each kernel that borrows its translation against one made for it alone.
#pragma once

#include <algorithm>
#include <ingot/backend/cpu/compile/translate.hpp>

namespace support {

/// The number of kernels that have an earlier duplicate, or -1 if one of them should not.
inline int check_duplicates(const ingot::detail::graph& g, const ingot::detail::schedule& s) {
  using namespace ingot::detail;
  const auto same_term = [](const size_term& x, const size_term& y) {
    return x.is == y.is && x.a == y.a && x.b == y.b;
  };
  const duplicates all = find_duplicates(g, s);
  int count = 0;
  for (int k = 0; k < s.kernels.size; ++k) {
    if (all.kernels[k].original == k) continue;
    const cpu_kernel own = translate(g, s, k);
    const cpu_kernel borrowed = translate(g, s, all.kernels[k].original);
    const parameter_list renamed = parameters_of_duplicate(borrowed.parameters.borrow(), all, k);
    if (!std::ranges::equal(own.parameters.words, renamed.words) ||
        !std::ranges::equal(own.instructions, borrowed.instructions) ||
        !std::ranges::equal(own.sizes, borrowed.sizes, same_term) ||
        own.scratch_bytes != borrowed.scratch_bytes || own.packed_bytes != borrowed.packed_bytes)
      return -1;
    ++count;
  }
  return count;
}

}  // namespace support
