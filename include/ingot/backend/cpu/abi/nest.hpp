// The parameters of a loop nest: the extent of each loop, outermost first; its operands; and its
// constants.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Each is two 32-bit halves, so that none is taken for a run-time size.
struct nest_constants {
  const i64* words;

  static constexpr void add(parameter_list& out, i64 bits) {
    out.words.push(bits & 0xffffffff), out.words.push(bits >> 32);
  }
  INGOT_DETAIL_INLINE std::int32_t bits32(int number) const {
    return static_cast<std::int32_t>(words[2 * number]);
  }
  INGOT_DETAIL_INLINE i64 bits64(int number) const {
    return words[2 * number] | words[2 * number + 1] << 32;
  }
};

template <class Word>
struct nest_view {
  Word* words;
  int loops;

  INGOT_DETAIL_INLINE Word& extent(int loop) const { return words[loop]; }
  INGOT_DETAIL_INLINE operand_view<Word> operand(i64 number) const {
    return {words + loops + number * (2 + loops)};
  }
  /// The same as `operand(number).stride(loop)`, for code that every kernel has many copies of.
  INGOT_DETAIL_INLINE i64 stride(int number, int loop) const {
    return words[loops + number * (2 + loops) + 2 + loop];
  }
  INGOT_DETAIL_INLINE nest_constants constants(int operands) const {
    return {words + loops + operands * (2 + loops)};
  }
  kernel_parameters parameters() const { return {words}; }
};

INGOT_DETAIL_INLINE nest_view<const i64> as_nest(kernel_parameters p, int loops) {
  return {p.words, loops};
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
