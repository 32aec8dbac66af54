// The parameters of an `attend` kernel, and the memory that it works in.
//
// Its rows are numbered so that those which share their keys and values come together, as a
// *group*. A group is cut into *blocks*. The parameters start as those of a loop nest over all
// blocks, so threads divide it as they do any nest.
#pragma once

#include <ingot/backend/cpu/abi/code.hpp>
#include <ingot/backend/cpu/abi/nest.hpp>
#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/graph/attend.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The inner loop's extent is the cost of a block. The one operand's position is the block.
inline constexpr nest_form attention_form = [] {
  nest_form form{};
  form.outer = form.inner = form.operands = form.rows = 1;
  return form;
}();

/// The strides are in elements.
struct attention_operand {
  location at;  ///< A constant has a negative buffer.
  i64 number;   ///< That constant: an integer, or the bits of a float.
  i64 key_stride, feature_stride;
  const i64* row_strides;

  static constexpr i64 size(i64 axes) { return location::size + 3 + axes; }
  constexpr void add_to(parameter_list& out, i64 axes) const {
    out.add(at), out.words.push(number), out.words.push(key_stride), out.words.push(feature_stride);
    for (i64 i = 0; i < axes; ++i) out.words.push(row_strides[i]);
  }
  static attention_operand read(const i64* words) {
    const i64* const rest = words + location::size;
    return {location::read(words), rest[0], rest[1], rest[2], rest + 3};
  }

  bool is_constant() const { return at.buffer < 0; }
};

/// The operands follow these in the order of `role`, and then each step with its operand.
struct attention_parameters {
  enum role : std::uint8_t { queries, keys, values, result, scale, first, last, roles };

  index_range blocks;
  i64 scratch_buffer;
  i64 group_rows, key_count, depth, outputs;
  bool spares_blind_rows;
  i64 steps;
  i64 axes;  ///< Of the rows; at least one.
  const i64* sizes;

  constexpr void add_to(parameter_list& out, i64 cost_of_block) const {
    const i64 strides[] = {1, 0};
    const int order[] = {0, 1};
    out.add_extent(blocks.end), out.add_extent(cost_of_block);
    out.add_operand(-1, 0, strides, order, loops);
    out.add_buffer(scratch_buffer);
    for (const i64 word :
         {group_rows, key_count, depth, outputs, i64{spares_blind_rows}, steps, axes})
      out.words.push(word);
    for (i64 i = 0; i < axes; ++i) out.add_extent(sizes[i]);
  }
  static constexpr void add_step(parameter_list& out, score_op does, i64 fill) {
    out.words.push(static_cast<i64>(does)), out.words.push(fill);
  }

  static attention_parameters read(kernel_parameters p) {
    const nest_view<const i64> nest = as_nest(p, loops);
    const i64 *const own = nest.constants(1).words, start = nest.operand(0).first();
    return {{start, start + nest.extent(0)},
            own[0],
            own[1],
            own[2],
            own[3],
            own[4],
            own[5] != 0,
            own[6],
            own[7],
            own + 8};
  }

  attention_operand operand(role which) const {
    return attention_operand::read(sizes + axes + which * attention_operand::size(axes));
  }
  score_op step(i64 i) const { return static_cast<score_op>(step_words(i)[0]); }
  /// The bits of a float.
  i64 fill_of_step(i64 i) const { return step_words(i)[1]; }
  attention_operand operand_of_step(i64 i) const {
    return attention_operand::read(step_words(i) + 2);
  }

 private:
  static constexpr int loops = 2;

  const i64* step_words(i64 i) const {
    return sizes + axes + (roles + i) * attention_operand::size(axes) + 2 * i;
  }
};

/// In elements. The scratch area holds a tile of scores, a step's operand for half of one, and for
/// each row of a block its query and its sums.
struct attention_layout {
  static constexpr i64 half_tile = tuning::attention::keys * tuning::most_lanes;
  static constexpr i64 operand = 2 * half_tile, rows = 3 * half_tile;

  static constexpr i64 size(size_table& s, i64 depth, i64 outputs) {
    return s.plus(
        s.times(s.plus(depth, s.rounded_up(outputs, tuning::most_lanes)), tuning::attention::rows),
        rows);
  }
  static constexpr i64 sums(i64 depth) { return rows + depth * tuning::attention::rows; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
