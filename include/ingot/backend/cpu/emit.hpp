// Turns the scalar graph of a kernel into the instructions and words of one loop nest.
#pragma once

#include <ingot/backend/cpu/code.hpp>
#include <ingot/backend/cpu/easy_cases.hpp>
#include <ingot/backend/cpu/streams.hpp>

namespace ingot::detail {

/// The loops of a nest, outermost first.
struct loop_order {
  int loop[max_loops + 2];
  int outer, inner;
  bool across;

  constexpr int size() const { return outer + inner; }
  constexpr int lane_loop() const { return loop[across ? outer - 1 : size() - 1]; }
};

/// A nest's code as values. Block 0 is the uniform one; each phase then has three.
struct nest_listing {
  static constexpr int max_phases = 34;

  nest_form form;
  int phases;  ///< 0 if there is no nest.
  int unroll[max_phases];
  int block_start[2 + 3 * max_phases];  ///< Among the kernel's instructions.
};

class nest_emitter {
 public:
  list<stream> operands;
  i64 scratch_bytes = 0;
  bool straight_line = false;  ///< The compiler will know the words.

  constexpr nest_emitter(strided_kernel& k, const loop_order& order, int scratch_buffer)
      : k_(k),
        order_(order),
        scratch_(scratch_buffer),
        known_(k.g.size()),
        operand_of_(k.streams.size) {
    for (int i = 0; i < order.size(); ++i)
      (i < order.outer ? outer_ : inner_) |= 1U << order.loop[i];
  }

  /// Makes operand 0 a tile of the scratch area. If `sum` is a node, it is read from there.
  constexpr void use_tile(int sum) {
    stream tile{scratch_, 0, {}};
    tile.stride[order_.loop[0]] = blocking::pitch, tile.stride[order_.loop[1]] = 1;
    operands.push(tile);
    if (sum)
      known_[sum] = {
          put(level::row, 0, {op::load, type_of(sum), 0, lanes::adjacent, {}, {}, {}, {0}}),
          any_phase, 0, 0};
  }

  constexpr void fill_tile(int value) {
    code_.push({row_block(0),
                {op::store, type_of(value), 0, lanes::adjacent, {}, emit(value, 0), {}, {0}}});
  }

  /// Every store comes after every load of its iteration, so a kernel can work in place.
  constexpr void emit_outputs() {
    int last = 0;
    for (const int id : k_.g.outputs)
      last = inner_ ? static_cast<int>(greater(last, k_.facts[id].depth)) : 0;
    if (last + 2 > nest_listing::max_phases)
      fail("ingot: a kernel has too many dependent reductions");
    for (int p = 0; p < last; ++p)
      for (int id = 1; id < k_.g.size(); ++id)
        if (k_.facts.data[id].depth == p + 1 && is_reduction(k_.g[id].op)) emit_reduction(id, p);
    lasting_ = slots_[static_cast<int>(level::row)];

    bool ends_in_loop = false;
    for (const int id : k_.g.outputs) ends_in_loop = ends_in_loop || (k_.facts[id].loops & inner_);
    list<placed> stores;
    for (const int id : k_.g.outputs) {
      const int to = operand(k_.facts[id].stream);
      const bool in_loop = (k_.facts[id].loops & inner_) != 0;
      stores.push(
          {in_loop ? loop_block(last) : row_block(last + ends_in_loop),
           {op::store, type_of(id), 0, layout_of(to), {}, emit(k_.g[id].a, last), {}, {to}}});
    }
    for (const placed& store : stores) code_.push(store);
    if (ends_in_loop) lasting_ = slots_[static_cast<int>(level::row)];
    if (last == 1 && !ends_in_loop) choose_rows();
    if (last > 0 && !order_.across && order_.outer > 0 && rows_ == 1)
      add_prefetches(last, ends_in_loop);
    if (last > 0 && ends_in_loop && suits_pairs()) rows_ = 2;
  }

  /// Appends the nest's words and instructions, and the positions of the words that name a buffer.
  constexpr nest_listing finish(list<i64>& words, list<u64>& instructions,
                                list<int>& buffer_words) const {
    for (int i = 0; i < order_.size(); ++i) words.push(k_.loops[order_.loop[i]].extent);
    for (const stream& s : operands) {
      buffer_words.push(words.push(s.buffer)), words.push(s.first);
      for (int i = 0; i < order_.size(); ++i) words.push(s.stride[order_.loop[i]]);
    }
    for (const i64 bits : constants_) words.push(bits & 0xffffffff), words.push(bits >> 32);

    nest_listing out{};
    out.block_start[0] = instructions.size;
    for (const placed& p : code_)
      out.phases = static_cast<int>(greater(out.phases, (p.block + 2) / 3));
    int heaviest_loop = 0, total = 0;
    const int together = interleaved_vectors();
    for (int b = 0, cost = 0; b <= 3 * out.phases; ++b) {
      if (b % 3 != 0) cost = 0;
      for (int i = 0; i < code_.size; ++i) {
        if (code_.data[i].block != b) continue;
        instructions.push(code_.data[i].what.packed());
        const op code = code_.data[i].what.code;
        cost += (code != op::none) + cost_of(code) / 2, total += b != 0;
      }
      out.block_start[b + 1] = instructions.size;
      if (b == 0 || b % 3 != 0) continue;
      // Short loops are bound by the latency of their accumulators, so they get several.
      const int reduces = instructions.size - out.block_start[b];
      out.unroll[b / 3 - 1] = !inner_ || cost > 8         ? together
                              : reduces == 1 && cost <= 4 ? 8
                              : reduces                   ? 4
                                                          : 2;
      heaviest_loop = static_cast<int>(greater(heaviest_loop, cost));
    }
    out.form = form(heaviest_loop, total, together);
    return out;
  }

 private:
  static constexpr int any_phase = -1;

  struct placed {
    int block;
    instruction what;
  };
  struct known_value {
    value_ref at;
    int valid_in;  ///< 0 if not computed; `any_phase`; or 1 + the phase whose loop computed it.
    int spilled;   ///< 1 + the operand that keeps it for later phases.
    int cost;      ///< Of the part that an inner loop would have to compute again.
  };

  strided_kernel& k_;
  loop_order order_;
  int scratch_;
  unsigned outer_ = 0, inner_ = 0;
  list<known_value> known_;
  list<int> operand_of_;  ///< For each stream, 1 + its operand.
  list<placed> code_;
  list<i64> constants_;
  int slots_[3]{};
  int inner_slots_[nest_listing::max_phases]{};
  int accumulators_ = 0, lasting_ = 0, rows_ = 1;
  bool sums_floats_ = false;

  static constexpr int row_block(int phase) { return 1 + 3 * phase; }
  static constexpr int loop_block(int phase) { return 2 + 3 * phase; }
  static constexpr int reduction_block(int phase) { return 3 + 3 * phase; }

  constexpr dtype type_of(int id) const {
    const dtype type = k_.g.element(id);
    return type == dtype::index ? dtype::int64 : type;
  }

  constexpr int operand(int stream_id) {
    if (!operand_of_[stream_id]) operand_of_[stream_id] = 1 + operands.push(k_.streams[stream_id]);
    return operand_of_[stream_id] - 1;
  }

  constexpr lanes layout_of(int which) const {
    const i64 stride = operands[which].stride[order_.lane_loop()];
    return stride == 0 ? lanes::same : stride == 1 ? lanes::adjacent : lanes::strided;
  }

  constexpr bool varies_by_lane(int id) const {
    return k_.facts[id].loops >> order_.lane_loop() & 1;
  }

  /// An inner value lives for one phase, so each phase counts its slots from 0.
  constexpr value_ref new_slot(level where, dtype type, int phase) {
    int& most = slots_[static_cast<int>(where)];
    int& used = where == level::inner ? inner_slots_[phase] : most;
    const value_ref result = value_ref::at(where, used);
    used += size_of(widened(type)) / 4;
    most = static_cast<int>(greater(most, used));
    if (used > value_ref::slots) fail("ingot: a kernel has too many values");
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

  constexpr bool is_easy_case(const node& n) const {
    if (n.op == op::exp) return is_never_positive(k_.g, n.a);
    return (n.op == op::maximum || n.op == op::minimum) && is_plain_number(k_.g, n.b);
  }

  constexpr instruction instruction_for(int id, int phase) {
    const node n = k_.g[id];
    const scalar_facts f = k_.facts.data[id];
    instruction what{n.op, type_of(id), 0, lanes::adjacent, {}, {}, {}, {}};
    if (f.affine || (n.op == op::cast && k_.facts.data[n.a].affine)) {
      what.code = op::iota;
      what.c.bits = operand(k_.facts[f.affine ? id : n.a].stream),
      what.layout = layout_of(what.c.bits);
    } else if (n.op == op::constant) {
      const bool as_float = widened(what.type) == dtype::float32;
      what.c.bits = constants_.push(
          as_float ? std::bit_cast<std::uint32_t>(convert<float>(std::bit_cast<double>(n.value)))
                   : n.value);
    } else if (n.op == op::load) {
      if (f.offset) what.a = emit(f.offset, phase), what.detail |= instruction::has_offset;
      if (f.offset && varies_by_lane(f.offset)) what.detail |= instruction::offset_varies;
      if (n.b) what.b = emit(n.b, phase), what.detail |= instruction::has_mask;
      what.c.bits = operand(f.stream), what.layout = layout_of(what.c.bits);
    } else if (const int source = what.type == dtype::float32 ? under_one_plus_erf(k_.g, id) : 0) {
      what.code = op::erf, what.detail = instruction::easy_case, what.a = emit(source, phase);
    } else if (const int x = what.type == dtype::float32 ? under_sigmoid(k_.g, id) : 0) {
      what.code = op::tanh, what.detail = instruction::easy_case, what.a = emit(x, phase);
    } else {
      // The longer chain starts first, and the shorter one runs while the CPU waits for it.
      if (straight_line && k_.facts.data[n.b].cost > k_.facts.data[n.a].cost) emit(n.b, phase);
      what.a = emit(n.a, phase);
      if (n.b) what.b = emit(n.b, phase);
      if (n.c) what.c = emit(n.c, phase);
      what.detail = static_cast<int>(type_of(n.a));
      if (what.type == dtype::float32 && is_easy_case(n)) what.detail = instruction::easy_case;
      if (is_long_chain(n.op) && !varies_by_lane(id)) what.layout = lanes::same;
    }
    return what;
  }

  /// Keeps a costly value of an earlier phase in a scratch row, and reads it back from there.
  constexpr instruction reload(int id) {
    known_value& value = known_[id];
    if (!value.spilled) {
      size_table& sizes = k_.g.sizes;
      stream row{scratch_, sizes.over(scratch_bytes, size_of(type_of(id))), {}};
      i64 count = 1;
      for (int i = order_.size() - 1; i >= order_.outer; --i)
        row.stride[order_.loop[i]] = count,
        count = sizes.times(count, k_.loops[order_.loop[i]].extent);
      scratch_bytes =
          sizes.plus(scratch_bytes, sizes.rounded_up(sizes.times(count, size_of(type_of(id))), 64));
      value.spilled = 1 + operands.push(row);
      code_.push(
          {loop_block(value.valid_in - 1),
           {op::store, type_of(id), 0, lanes::adjacent, {}, value.at, {}, {value.spilled - 1}}});
    }
    return {op::load, type_of(id), 0, lanes::adjacent, {}, {}, {}, {value.spilled - 1}};
  }

  constexpr value_ref emit(int id, int phase) {
    if (k_.g[id].op == op::lookup) return emit(k_.g[id].a, phase);
    const known_value before = known_.data[id];
    if (before.valid_in == any_phase || before.valid_in == phase + 1) return before.at;
    const scalar_facts f = k_.facts.data[id];
    const level where = f.loops & inner_                ? level::inner
                        : (f.loops & outer_) || f.depth ? level::row
                                                        : level::uniform;
    const bool worth_keeping = before.valid_in && !order_.across && before.cost >= cost_of(op::exp);
    const instruction what = worth_keeping ? reload(id) : instruction_for(id, phase);
    const value_ref at = put(where, phase, what);
    if (const node n = k_.g[id]; where == level::inner && !before.valid_in)
      known_.data[id].cost = static_cast<int>(
          lesser(cost_of(op::exp), cost_of(what.code) + known_.data[n.a].cost +
                                       known_.data[n.b].cost + known_.data[n.c].cost));
    known_.data[id].at = at,
    known_.data[id].valid_in = where == level::inner ? phase + 1 : any_phase;
    return at;
  }

  constexpr void emit_reduction(int id, int phase) {
    const node n = k_.g[id], source = k_.g[n.a];
    const bool float_sum = n.op == op::reduce_sum && is_float(type_of(id));
    instruction what{n.op, type_of(id), 0, lanes::adjacent, {}, {}, {}, {accumulators_}};
    if (float_sum && source.op == op::multiply)
      what.a = emit(source.a, phase), what.b = emit(source.b, phase),
      what.detail = instruction::of_product;
    else what.a = emit(n.a, phase);
    if (n.op == op::reduce_max && what.type == dtype::float32 && may_skip_nan(k_.g, id))
      what.detail = instruction::easy_case;
    what.to = new_slot(level::row, what.type, phase);
    accumulators_ += size_of(widened(what.type)) / 4;
    sums_floats_ = sums_floats_ || float_sum;
    code_.push({reduction_block(phase), what});
    known_[id] = {what.to, any_phase, 0, 0};
  }

  /// A plain sum of products runs on several rows at once. Across rows, that pays only where the
  /// compiler can see that they share their loads.
  constexpr void choose_rows() {
    int length = 0;
    bool products = false;
    for (const placed& p : code_) {
      length += p.block == loop_block(0) || p.block == reduction_block(0);
      products =
          products || (p.block == reduction_block(0) && p.what.detail == instruction::of_product);
    }
    const int next_out = order_.outer - 1 - order_.across;
    if (!products || length > 3 || next_out < 0) return;
    const i64 extent = k_.loops[order_.loop[next_out]].extent;
    if (!is_static(extent)) return;
    if (!order_.across) rows_ = extent % 4 == 0 || extent >= 32 ? 4 : 1;
    else if (straight_line)
      for (int n = 2; n <= 4; ++n) rows_ = extent % n == 0 ? n : rows_;
  }

  /// Between the passes over a row, as of a norm, the CPU waits for a sum, a division and a root.
  /// Two rows wait together. None may be left over, since it would run twice, perhaps in place.
  constexpr bool suits_pairs() const {
    if (order_.across || order_.inner != 1 || order_.outer == 0 || scratch_bytes || code_.size > 64)
      return false;
    for (const placed& p : code_)
      if (p.block % 3 == 2 && is_long_chain(p.what.code)) return false;
    const i64 extent = k_.loops[order_.loop[order_.outer - 1]].extent;
    return is_static(extent) && extent % 2 == 0 && k_.nominal_extent(order_.lane_loop()) < 1024;
  }

  /// A long row is read in the first phase and written in the last, and in between memory would
  /// idle. So the phase before the last fetches the output. The next row's input is fetched there
  /// too if that phase is a slow one, and otherwise by the last loop.
  constexpr void add_prefetches(int last, bool ends_in_loop) {
    const int next_row = order_.loop[order_.outer - 1];
    if (k_.nominal_extent(order_.lane_loop()) < 128) return;
    bool before_last = !ends_in_loop;
    for (const placed& p : code_)
      before_last = before_last || (p.block == loop_block(last - 1) && is_long_chain(p.what.code));
    for (int i = 0, end = code_.size; i < end; ++i) {
      const placed p = code_[i];
      const bool first_read = p.what.code == op::load && p.block == loop_block(0) && !p.what.detail;
      const bool output = p.what.code == op::store && p.block == loop_block(last);
      if ((!first_read && !output) || p.what.layout != lanes::adjacent) continue;
      stream ahead = operands[p.what.c.bits];
      if (ahead.stride[next_row] == 0) continue;
      if (first_read) ahead.first = k_.g.sizes.plus(ahead.first, ahead.stride[next_row]);
      code_.push({loop_block(last - (output || before_last)),
                  {op::none, p.what.type, 0, lanes::adjacent, {}, {}, {}, {operands.push(ahead)}}});
    }
  }

  /// The vectors on which a slow block works at once, to hide its latency. Each is a copy of the
  /// code, so only a short block gets several, or a tiny graph, which has nothing else to overlap.
  constexpr int interleaved_vectors() const {
    bool slow = false;
    for (const placed& p : code_)
      slow = slow || (is_long_chain(p.what.code) && (inner_ ? p.block % 3 == 2 : p.block == 1));
    if (!slow || (inner_ && order_.across)) return 1;
    const i64 extent = k_.loops[order_.lane_loop()].extent;
    if (code_.size > (straight_line ? 80 : 24)) return 1;
    return (straight_line || !inner_) && k_.g.sizes.divides(32, extent) ? 4 : 2;
  }

  /// `exp` and its like round differently on each instruction set, and another kernel of the graph
  /// may compute the same value. The kernels of straight-line code all run on one set.
  constexpr bool must_keep_its_set() const {
    for (const placed& p : code_)
      if (is_long_chain(p.what.code)) return !straight_line;
    return false;
  }

  /// Sizes enter the code only as these few classes, which leave out loops that could never run.
  constexpr nest_form form(int heaviest_loop, int instructions, int together) const {
    const i64 extent = k_.loops[order_.lane_loop()].extent;
    const i64 most = k_.g.sizes.range(extent).high;
    int stretch = inner_ && (!order_.across || heaviest_loop <= 6) ? 64 : 16;
    // Each accumulator costs a step at the end of the row, so it should get several terms.
    while (!order_.across && stretch > 16 && stretch * 4 > most) stretch /= 2;
    // Across an image's channels, each stretch is another pass over all of its memory.
    const bool over_image = order_.across && order_.inner > 2 && k_.g.sizes.divides(32, extent);
    if (together > 2 || over_image) stretch = static_cast<int>(greater(stretch, 32));
    while (stretch > most) stretch = stretch > 16 ? stretch / 2 : 0;
    const bool tail = stretch == 0 || !k_.g.sizes.divides(stretch, extent);
    // A long body hardly notices a test for the tail, and is slow to compile twice.
    if (tail && !inner_ && instructions > 16) stretch = 0;

    interval rows{1, 1}, terms{1, 1};
    for (int i = 0; i < order_.size(); ++i) {
      interval& count = i < order_.outer ? rows : terms;
      count = count * k_.g.sizes.range(k_.loops[order_.loop[i]].extent);
    }
    return {.outer = order_.outer,
            .inner = order_.inner,
            .operands = operands.size,
            .slots = {slots_[0], slots_[1], slots_[2]},
            .lasting = lasting_,
            .accumulators = accumulators_,
            .across = order_.across,
            .stretch = stretch,
            .rows = rows_,
            .tail = tail,
            .long_sums = sums_floats_ && terms.high > (order_.across ? 256 : 4096),
            .slight = most < 16 && (rows * terms).high <= 1024 && !must_keep_its_set()};
  }
};

}  // namespace ingot::detail
