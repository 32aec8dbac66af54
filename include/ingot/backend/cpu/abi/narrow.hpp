// How the factors of a product lie in memory once they are packed in 8 or 16 bits.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A panel of the right operand is strips of `columns` columns, one after another, so it is read
/// from end to end. A strip is groups of terms that share a scale. A group has:
///   a float for each column, its scale;
///   for integer microkernels, an int32 for each column, its start: a multiple of its weights' sum;
///   a row of elements for each term; for integer microkernels, one of words for each four terms.
struct narrow_layout {
  static constexpr i64 columns = tuning::blocking::widest, row_of_words = 4 * columns;
  /// Before frozen weights. Its first byte says whether all keep to `most_in_four_weights`.
  static constexpr i64 preamble = tuning::cache_line;

  i64 element;  ///< In bytes.
  i64 group;    ///< It divides the depth of a pass.
  bool integers;

  constexpr i64 header() const { return (integers ? 2 : 1) * row_of_words; }
  constexpr i64 strip_bytes(i64 depth) const {
    return round_up(depth, integers ? 4 : 1) * element * columns +
           (depth + group - 1) / group * header();
  }
  constexpr i64 bytes(i64 depth, i64 wide) const {
    return (wide + columns - 1) / columns * strip_bytes(depth);
  }
};

/// One pass over a row of the left operand, as an integer microkernel reads it.
struct integer_row {
  static constexpr i64 words = tuning::blocking::depth / 4;

  // These are only bits. AMD's cores broadcast a float without an ALU, but not an integer.
  float bytes[words];     ///< Four terms in each.
  float pairs[2][words];  ///< The even ones of those and the odd ones, in 16 bits.
  /// Of each group. An offset multiplies the starts of the columns.
  float scales[tuning::most_lanes], offsets[tuning::most_lanes];

  static_assert(tuning::blocking::depth <= tuning::most_lanes * tuning::shortest_group);
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
