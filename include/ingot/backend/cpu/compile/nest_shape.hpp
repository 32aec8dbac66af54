// Chooses how many rows and vectors a nest takes at a time, from its instructions and its sizes.
#pragma once

#include <ingot/backend/cpu/abi/code.hpp>
#include <ingot/backend/cpu/compile/loop_order.hpp>

namespace ingot::detail {

/// A nest's code as values. Block 0 is the uniform one; each phase then has three.
struct nest_listing {
  static constexpr int max_phases = 34;

  nest_form form;
  int phases;  ///< 0 if there is no nest.
  int unroll[max_phases];
  int block_start[2 + 3 * max_phases];  ///< Among the kernel's instructions.
};

constexpr int row_block(int phase) { return 1 + 3 * phase; }
constexpr int loop_block(int phase) { return 2 + 3 * phase; }
constexpr int reduction_block(int phase) { return 3 + 3 * phase; }

struct placed_instruction {
  int block;
  instruction what;

  constexpr bool is_in_loop() const { return block % 3 == 2; }
  constexpr bool is_reduction() const { return block > 0 && block % 3 == 0; }
  constexpr bool is_slow() const { return is_long_chain(primitive_of(what.code)); }
};

struct nest_shape {
  strided_kernel& k;
  const loop_order& order;
  const list<placed_instruction>& code;
  bool straight_line;
  packing packs;
  bool may_repeat;  ///< An iteration that runs twice does no harm.
  bool is_tile;     ///< A product runs it on blocks, whose sizes are its own.

  /// A plain sum of products runs on several rows at once. Across rows, that pays only where the
  /// compiler can see that they share their loads.
  constexpr int rows_of_products() const {
    int length = 0;
    bool products = false;
    for (const placed_instruction& p : code) {
      length += p.block == loop_block(0) || p.block == reduction_block(0);
      products = products || p.what.code == opcode::sum_of_products;
    }
    const int next_out = order.outer - 1 - order.across;
    if (!products || length > tuning::longest_gemv_loop || next_out < 0) return 1;
    const i64 extent = k.loops[order.loop[next_out]].extent;
    if (!is_static(extent) || (order.across && !straight_line)) return 1;
    int rows = tuning::gemv_rows;
    if (!order.across) return extent % rows == 0 || extent >= tuning::many_gemv_rows ? rows : 1;
    while (extent % rows != 0) --rows;
    return rows;
  }

  /// Whether two rows can run together. None may be left over, since it would run twice, perhaps in
  /// place.
  constexpr bool suits_pairs() const {
    if (order.across || order.inner != 1 || order.outer == 0 ||
        code.size > tuning::longest_paired_code)
      return false;
    for (const placed_instruction& p : code)
      if (p.is_in_loop() && p.is_slow()) return false;
    const i64 extent = k.loops[order.loop[order.outer - 1]].extent;
    return is_static(extent) && extent % 2 == 0 &&
           k.nominal_extent(order.lane_loop()) <= tuning::longest_paired_row;
  }

  /// Fills in the unrolling, and the part of the form that follows from the sizes. Those enter the
  /// code only as a few classes, which leave out loops that could never run.
  constexpr void complete(nest_listing& out) const {
    int cost[nest_listing::max_phases]{};
    bool slow = false, slow_loop = false, sums_floats = false;
    for (const placed_instruction& p : code) {
      const op primitive = primitive_of(p.what.code);
      if (p.is_in_loop() || p.is_reduction())
        cost[(p.block - 1) / 3] += (p.what.code != opcode::prefetch) + cost_of(primitive) / 2;
      sums_floats = sums_floats || (primitive == op::reduce_sum && is_float(p.what.type));
      if (!is_long_chain(primitive)) continue;
      slow = true,
      slow_loop = slow_loop || (order.inner ? p.is_in_loop() : p.block == row_block(0));
    }

    const int together = slow_loop ? interleaved_vectors() : 1;
    int heaviest = 0;
    for (int p = 0; p < out.phases; ++p) {
      const int reductions =
          out.block_start[reduction_block(p) + 1] - out.block_start[reduction_block(p)];
      out.unroll[p] = !order.inner || cost[p] > tuning::light_loop_cost ? together
                      : reductions == 1 && cost[p] <= tuning::lone_sum_cost
                          ? tuning::lone_sum_unroll
                      : reductions ? tuning::reduction_unroll
                                   : tuning::map_unroll;
      heaviest = static_cast<int>(greater(heaviest, cost[p]));
    }

    nest_form& form = out.form;
    form.stretch = stretch(heaviest, together);
    form.tail = form.stretch == 0 || !k.g.sizes.divides(form.stretch, lanes_extent());
    const int instructions = code.size - (out.block_start[1] - out.block_start[0]);
    if (!order.inner) complete_map(out, instructions, slow);

    if (form.tail) choose_group(out, slow);

    interval rows{1, 1}, terms{1, 1};
    for (int i = 0; i < order.size(); ++i) {
      interval& count = i < order.outer ? rows : terms;
      count = count * k.g.sizes.range(k.loops[order.loop[i]].extent);
    }
    form.long_sums = sums_floats &&
                     terms.high > tuning::terms_per_stage * (order.across ? 1 : tuning::most_lanes);
    // `exp` and its like round differently on each instruction set, and another kernel of the graph
    // may compute the same value. The kernels of straight-line code all run on one set.
    form.short_rows = k.g.sizes.range(lanes_extent()).high < tuning::most_lanes &&
                      (rows * terms).high <= tuning::most_in_short_rows && (!slow || straight_line);
  }

  /// In a step of a recurrent layer, all waits for the last vector of a short row.
  constexpr void choose_group(nest_listing& out, bool slow) const {
    nest_form& form = out.form;
    const i64 length = lanes_extent();
    if (!order.across || is_tile || packs != packing::wide || k.period != 1 || form.rows != 1 ||
        length <= tuning::typical_lanes || !(straight_line || form.length))
      return;
    if (!order.inner && slow && length <= tuning::longest_fixed_row &&
        code.size <= tuning::longest_interleaved_straight)
      form.group = tuning::map_group;
    if (order.outer == 1 && order.inner && !slow && out.unroll[0] == tuning::lone_sum_unroll &&
        length <= tuning::longest_grouped_sums)
      form.group = tuning::lone_sum_unroll;
    if (form.group) form.length = static_cast<int>(length);
  }

  constexpr void complete_map(nest_listing& out, int instructions, bool slow) const {
    nest_form& form = out.form;
    const i64 least = k.g.sizes.range(lanes_extent()).low;
    const auto is_whole = [&](i64 lanes) { return k.g.sizes.divides(lanes, lanes_extent()); };
    if (k.period == 3) form.tail = form.stretch == 0 || !is_whole(3 * i64{form.stretch});
    form.backs_up =
        may_repeat && form.tail && form.stretch > 0 && least >= form.stretch && k.period != 3;
    if (form.backs_up) form.tail = false;
    if (form.tail && instructions > tuning::longest_map_with_tail) form.stretch = 0;
    if (is_tile) return;

    interval rows{1, 1};
    for (int i = 0; i + 1 < order.outer; ++i)
      rows = rows * interval{0, k.nominal_extent(order.loop[i])};
    if (lanes_extent() <= tuning::longest_fixed_row && rows.high >= tuning::fewest_fixed_rows)
      form.length = static_cast<int>(lanes_extent());
    for (const placed_instruction& p : code)
      if (p.block > 0 && p.what.has_immediate()) instructions += p.what.detail;
      else if (p.what.layout == lanes::strided && packs == packing::wide)
        instructions += tuning::typical_lanes;
    if (k.period == tuning::most_lanes && !slow) out.unroll[0] = tuning::map_unroll;
    if (slow || instructions > tuning::light_loop_cost || form.stretch == 0 || k.period == 3)
      return;

    // A loop of a few instructions takes twice as long where it straddles a cache line.
    const bool is_long = least >= i64{tuning::steps_for_overlap} * form.stretch;
    if (is_long || is_whole(form.stretch)) out.unroll[0] = tuning::map_unroll;
    if (straight_line && (is_whole(2 * i64{form.stretch}) || (is_long && form.backs_up)) &&
        2 * form.stretch <= tuning::longest_stretch)
      out.unroll[0] *= 2, form.stretch *= 2;
  }

  constexpr i64 lanes_extent() const {
    return k.g.sizes.times(k.loops[order.lane_loop()].extent, k.period);
  }

  /// The vectors on which a slow block works at once, to hide its latency.
  constexpr int interleaved_vectors() const {
    const int longest =
        straight_line ? tuning::longest_interleaved_straight : tuning::longest_interleaved;
    if ((order.inner && order.across) || code.size > longest) return 1;
    return (straight_line || !order.inner) &&
                   k.g.sizes.divides(tuning::middle_stretch, lanes_extent())
               ? 4
               : 2;
  }

  constexpr int stretch(int heaviest_loop, int together) const {
    const int shortest = tuning::most_lanes * lanes_per_word(packs);
    const i64 most = k.g.sizes.range(lanes_extent()).high;
    const bool is_light = !order.across || heaviest_loop <= tuning::light_across_cost;
    int length = order.inner && is_light ? tuning::longest_stretch : shortest;
    while (!order.across && length > shortest && length * tuning::terms_per_accumulator > most)
      length /= 2;
    // Across an image's channels, each stretch is another pass over all of its memory.
    const bool over_image = order.across && order.inner > 2 &&
                            k.g.sizes.divides(tuning::middle_stretch, lanes_extent());
    if (together > 2 || over_image)
      length = static_cast<int>(greater(length, tuning::middle_stretch));
    while (length > most) length = length > shortest ? length / 2 : 0;
    return length;
  }
};

}  // namespace ingot::detail
