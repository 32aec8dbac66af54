// A loop nest while it is being emitted: its lanes, its slots, its operands and its instructions.
#pragma once

#include <ingot/backend/cpu/abi/nest.hpp>
#include <ingot/backend/cpu/compile/integer_ranges.hpp>
#include <ingot/backend/cpu/compile/nest_shape.hpp>

namespace ingot::detail {

class nest_builder {
 public:
  list<stream> operands;
  i64 scratch_bytes = 0;
  bool overflows = false;      ///< The nest has more values or phases than its code can name.
  bool straight_line = false;  ///< The compiler will know the parameters.
  bool may_repeat = false;     ///< An iteration that runs twice does no harm.
  /// The first buffers, which the next step or call reads. It can start on each number by itself.
  int carried_buffers = 0;

  /// Chooses the lanes of a map, and what it hoists. For a kernel that is this nest alone.
  constexpr void plan_map() {
    if (order_.inner) return;
    const i64 length = lesser(k_.nominal_extent(order_.lane_loop()), INT32_MAX) * k_.period;
    if (!takes_single_elements()) packs_ = integers_.narrowest(length);
    // The values that take turns along the lanes are always arranged in the uniform block.
    const bool may_hoist = length >= tuning::shortest_hoisting_row || k_.period > 1;
    for (int id = 1; id < k_.facts.size && may_hoist && !hoists_; ++id) {
      const scalar_facts& f = k_.facts.data[id];
      hoists_ =
          (f.loops & outer_) && !varies_by_lane(id) && k_.g[id].type != index_type &&
          (k_.g[id].op != op::load || f.family || length >= 4 * tuning::shortest_hoisting_row);
    }
    if (hoists_) outer_ = 1U << order_.lane_loop();
  }

  constexpr nest_listing finish(parameter_list& parameters, list<u64>& instructions) const {
    for (int i = 0; i < order_.size(); ++i) parameters.add_extent(k_.loops[order_.loop[i]].extent);
    for (const stream& s : operands)
      parameters.add_operand(s.buffer, s.first, s.stride, order_.loop, order_.size());
    for (const i64 bits : constants_) nest_constants::add(parameters, bits);

    const u64 packs = instruction{{}, {}, 0, {}, {}, {}, {}, {}, packs_}.packed();
    nest_listing out{};
    out.block_start[0] = instructions.size;
    for (const placed& p : code_)
      out.phases = static_cast<int>(greater(out.phases, (p.block + 2) / 3));
    for (int b = 0; b <= 3 * out.phases; ++b) {
      for (int i = 0; i < code_.size; ++i)
        if (code_.data[i].block == b) instructions.push(code_.data[i].what.packed() | packs);
      out.block_start[b + 1] = instructions.size;
    }
    out.form = {.outer = order_.outer,
                .inner = order_.inner,
                .operands = operands.size,
                .slots = {slots_[0], slots_[1], slots_[2]},
                .lasting = lasting_,
                .accumulators = accumulators_,
                .across = order_.across,
                .stretch = 0,
                .rows = rows_,
                .tail = false,
                .long_sums = false,
                .short_rows = false,
                .group = 0,
                .packs = packs_,
                .period = k_.period,
                .length = 0,
                .backs_up = false,
                .hoists = hoists_};
    shape().complete(out);
    return out;
  }

 protected:
  using placed = placed_instruction;

  strided_kernel& k_;
  loop_order order_;
  unsigned outer_ = 0, inner_ = 0;
  list<int> operand_of_;  ///< For each stream, 1 + its operand.
  list<neighbourhood> neighbours_;
  integer_ranges integers_;
  packing packs_ = packing::wide;
  bool hoists_ = false, is_tile_ = false;
  list<placed> code_;
  list<i64> constants_;
  int slots_[3]{};
  int inner_slots_[nest_listing::max_phases]{};
  int accumulators_ = 0, lasting_ = 0, rows_ = 1;

  constexpr nest_builder(strided_kernel& k, const loop_order& order)
      : k_(k),
        order_(order),
        operand_of_(k.streams.size),
        neighbours_(find_neighbours(k, order.lane_loop())),
        integers_(k) {
    for (int i = 0; i < order.size(); ++i)
      (i < order.outer ? outer_ : inner_) |= 1U << order.loop[i];
  }

  constexpr nest_shape shape() const {
    return {k_, order_, code_, straight_line, packs_, may_repeat, is_tile_};
  }

  constexpr dtype type_of(int id) const {
    const dtype type = k_.g.element(id);
    if (integers_.only_moves && is_float(type)) return dtype::int16;
    if (type != dtype::index && type != dtype::int64) return type;
    return integers_.fit_32_bits ? dtype::int32 : dtype::int64;
  }

  /// A run-time stride may well be 1.
  constexpr bool takes_single_elements() const {
    for (int id = 1; id < k_.facts.size && k_.period == 1; ++id)
      if (const i64 stride = k_.stream_of(id).stride[order_.lane_loop()];
          stride != 0 && stride != 1 && is_static(stride) && !k_.facts[id].affine && !leader_of(id))
        return true;
    return false;
  }

  constexpr int leader_of(int id) const {
    return neighbours_.size ? neighbours_.data[id].leader : 0;
  }

  constexpr int operand(int stream_id) {
    if (!operand_of_[stream_id]) operand_of_[stream_id] = 1 + operands.push(k_.streams[stream_id]);
    return operand_of_[stream_id] - 1;
  }

  constexpr lanes layout_of(int which) const {
    const i64 stride = operands[which].stride[order_.lane_loop()];
    if (k_.period > 1 && stride != 0) return stride == k_.period ? lanes::adjacent : lanes::quads;
    return stride == 0 ? lanes::same : stride == 1 ? lanes::adjacent : lanes::strided;
  }

  constexpr bool varies_by_lane(int id) const {
    return k_.facts[id].loops >> order_.lane_loop() & 1;
  }

  constexpr level level_of(int id) const {
    const scalar_facts& f = k_.facts.data[id];
    return f.loops & inner_                ? level::inner
           : (f.loops & outer_) || f.depth ? level::row
                                           : level::uniform;
  }

  /// An inner value lives for one phase, so each phase counts its slots from 0.
  constexpr value_ref new_slot(level where, dtype type, int phase) {
    int& most = slots_[static_cast<int>(where)];
    int& used = where == level::inner ? inner_slots_[phase] : most;
    const value_ref result = value_ref::at(where, used);
    used += size_of(widened(type)) / 4;
    most = static_cast<int>(greater(most, used));
    overflows = overflows || used > value_ref::slots;
    return result;
  }

  constexpr value_ref put(level where, int phase, instruction what) {
    what.to = new_slot(where, what.type, phase);
    code_.push({where == level::uniform ? 0
                : where == level::row   ? row_block(phase)
                                        : loop_block(phase),
                what});
    return what.to;
  }

  constexpr instruction interleaved(opcode code, int leader, int which, value_ref from) const {
    return {code,
            type_of(leader),
            neighbours_[leader].count - 1,
            lanes::strided,
            {},
            from,
            instruction::immediate(operands[which].stride[order_.lane_loop()]),
            {which}};
  }

  /// A plain load shares the operand of the first of its family, which saves a register.
  constexpr void address(int id, instruction& what) {
    const int family = k_.facts.data[id].offset ? 0 : k_.facts.data[id].family;
    int from = id;
    for (int other = family; family && other < k_.facts.size; ++other)
      if (k_.facts.data[other].family == family &&
          k_.stream_of(other).first < k_.stream_of(from).first &&
          k_.stream_of(id).first - k_.stream_of(other).first <= instruction::longest_distance)
        from = other;
    if (from != id) what.set_distance(k_.stream_of(id).first - k_.stream_of(from).first);
    what.c.bits = operand(k_.facts[from].stream), what.layout = layout_of(what.c.bits);
  }

  /// A long row is read in the first phase and written in the last, and in between memory would
  /// idle. So the phase before the last fetches the output. The next row's input is fetched there
  /// too if that phase is a slow one, and otherwise by the last loop.
  constexpr void add_prefetches(int last, bool ends_in_loop) {
    const int next_row = order_.loop[order_.outer - 1];
    if (k_.nominal_extent(order_.lane_loop()) < tuning::shortest_prefetched_row) return;
    bool before_last = !ends_in_loop;
    for (const placed& p : code_)
      before_last = before_last || (p.block == loop_block(last - 1) && p.is_slow());
    for (int i = 0, end = code_.size; i < end; ++i) {
      const placed p = code_[i];
      const bool first_read =
          p.what.code == opcode::load && p.block == loop_block(0) && !p.what.detail;
      const bool output = p.what.code == opcode::store && p.block == loop_block(last);
      if ((!first_read && !output) || p.what.layout != lanes::adjacent) continue;
      stream ahead = operands[p.what.c.bits];
      if (ahead.stride[next_row] == 0) continue;
      if (first_read)
        ahead.first = k_.g.sizes.plus(ahead.first,
                                      k_.g.sizes.plus(ahead.stride[next_row], p.what.distance()));
      code_.push({loop_block(last - (output || before_last)),
                  instruction::of(opcode::prefetch, p.what.type, {}, {}, {operands.push(ahead)})});
    }
  }
};

}  // namespace ingot::detail
