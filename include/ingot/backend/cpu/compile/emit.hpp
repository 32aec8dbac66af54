// Turns the scalar graph of a kernel into the instructions of one loop nest.
#pragma once

#include <ingot/backend/cpu/compile/easy_cases.hpp>
#include <ingot/backend/cpu/compile/nest_builder.hpp>
#include <ingot/backend/cpu/compile/slow_ops.hpp>

namespace ingot::detail {

class nest_emitter : public nest_builder {
 public:
  constexpr nest_emitter(strided_kernel& k, const loop_order& order, int scratch_buffer)
      : nest_builder(k, order), scratch_(scratch_buffer), known_(k.g.size()) {}

  /// Makes operand 0 a tile of the scratch area. If `sum` is a node, it is read from there.
  constexpr void use_tile(int sum) {
    stream tile{scratch_, 0, {}};
    tile.stride[order_.loop[0]] = tuning::blocking::pitch, tile.stride[order_.loop[1]] = 1;
    operands.push(tile), is_tile_ = true;
    if (sum)
      known_[sum] = {
          put(level::row, 0, {opcode::load, type_of(sum), 0, lanes::adjacent, {}, {}, {}, {0}}),
          any_phase, 0, 0};
  }

  constexpr void fill_tile(int value) {
    code_.push({row_block(0),
                {opcode::store, type_of(value), 0, lanes::adjacent, {}, emit(value, 0), {}, {0}}});
  }

  /// Every store comes after every load of its iteration, so a kernel can work in place.
  constexpr void emit_outputs() {
    if (!inner_ && known_.size > tuning::largest_kernel) {
      uses_ = list<int>(known_.size);
      for (const node& n : k_.g.nodes.items)
        ++uses_.data[n.a], ++uses_.data[n.b], ++uses_.data[n.c];
    }
    int last = 0;
    for (const int id : k_.g.outputs)
      last = inner_ ? static_cast<int>(greater(last, k_.facts[id].depth)) : 0;
    if (last + 2 > nest_listing::max_phases) {
      overflows = true;
      return;
    }
    for (int p = 0; p < last; ++p)
      for (int id = 1; id < k_.g.size(); ++id)
        if (k_.facts.data[id].depth == p + 1 && is_reduction(k_.g[id].op)) emit_reduction(id, p);
    lasting_ = slots_[static_cast<int>(level::row)];

    if (straight_line && !last)
      for (const int id : slow_ops_by_start(k_)) emit(id, 0);

    bool ends_in_loop = false;
    for (const int id : k_.g.outputs) ends_in_loop = ends_in_loop || (k_.facts[id].loops & inner_);
    list<placed> stores;
    for (const int id : k_.g.outputs) {
      const int leader = leader_of(id);
      if (leader && leader != id) continue;
      const int to = operand(k_.facts[id].stream);
      const int block =
          k_.facts[id].loops & inner_ ? loop_block(last) : row_block(last + ends_in_loop);
      stores.push(
          {block, leader ? store_neighbours(id, to, last, block) : store_alone(id, to, last)});
    }
    for (const placed& store : stores) code_.push(store);
    if (ends_in_loop) lasting_ = slots_[static_cast<int>(level::row)];
    if (last == 1 && !ends_in_loop) rows_ = shape().rows_of_products();
    if (last > 0 && !order_.across && order_.outer > 0 && rows_ == 1)
      add_prefetches(last, ends_in_loop);
    if (last > 0 && ends_in_loop && !scratch_bytes && shape().suits_pairs()) rows_ = 2;
  }

 private:
  static constexpr int any_phase = -1;

  struct known_value {
    value_ref at;
    int valid_in;  ///< 0 if not computed; `any_phase`; or 1 + the phase whose loop computed it.
    int spilled;   ///< 1 + the operand that keeps it for later phases.
    int cost;      ///< Of the part that an inner loop would have to compute again.
  };

  int scratch_;
  list<known_value> known_;
  list<int> uses_;                  ///< Empty but for a long map.
  list<value_ref> spare_slots_[2];  ///< For `float` and for `double`.

  /// Another op on the same operands, or 0.
  constexpr int twin_of(int id, op code) const {
    node twin = k_.g[id];
    twin.op = code;
    for (int other = twin.a + 1; other < known_.size; ++other)
      if (k_.g.nodes.items.data[other].op == code && k_.g[other] == twin) return other;
    return 0;
  }

  /// Loads all that lie with `leader`, into slots that follow each other.
  constexpr void load_neighbours(int leader, level where, int phase) {
    const dtype type = type_of(leader);
    const int offset = k_.facts[leader].offset;
    const opcode code = offset ? opcode::load_interleaved_at : opcode::load_interleaved;
    const value_ref moved_by = offset ? emit(offset, phase) : value_ref{};
    const value_ref first =
        put(where, phase, interleaved(code, leader, operand(k_.facts[leader].stream), moved_by));
    for (int i = 1; i < neighbours_[leader].count; ++i) new_slot(where, type, phase);
    for (int id = leader; id; id = neighbours_[id].next)
      known_[id] = {{first.bits + neighbours_[id].place * size_of(widened(type)) / 4},
                    where == level::inner ? phase + 1 : any_phase,
                    0,
                    0};
  }

  constexpr instruction store_alone(int id, int to, int phase) {
    const int value = k_.g[id].a, offset = k_.facts[id].offset;
    instruction what{opcode::store, type_of(id), 0, layout_of(to), {}, {}, {}, {to}};
    if (offset) what.b = emit(offset, phase), what.detail = instruction::has_offset;
    else if (what.type == dtype::float16 && k_.g[value].op == op::cast &&
             type_of(k_.g[value].a) == dtype::float32)
      what.detail = instruction::unrounded;
    else if (!k_.facts[id].loops && operands[to].buffer < carried_buffers)
      what.detail = instruction::apart;
    what.a = what.detail == instruction::unrounded ? emit(k_.g[value].a, phase) : stored(id, phase);
    return what;
  }

  /// Copies their values to slots that follow each other, and returns the store.
  constexpr instruction store_neighbours(int leader, int to, int phase, int block) {
    const dtype type = type_of(leader);
    list<value_ref> values;
    for (int id = leader; id; id = neighbours_[id].next) values.push(stored(id, phase));
    for (value_ref& value : values) {
      const value_ref slot =
          new_slot(block == loop_block(phase) ? level::inner : level::row, type, phase);
      code_.push({block, {opcode::copy, type, 0, lanes::adjacent, slot, value, {}, {}}});
      value = slot;
    }
    return interleaved(opcode::store_interleaved, leader, to, values[0]);
  }

  /// A store drops the upper bits of an integer by itself.
  constexpr value_ref stored(int store, int phase) {
    const int id = k_.g[store].a;
    const node n = k_.g[id];
    if (n.op != op::cast || is_float(type_of(id)) || type_of(id) == dtype::boolean)
      return emit(id, phase);
    if (type_of(n.a) != dtype::float32 || size_of(type_of(id)) >= 4)
      return emit(is_integer_cast(id) ? n.a : id, phase);
    const opcode code = is_at_most(k_.g, n.a, 0x1p30) ? opcode::truncate_bounded : opcode::truncate;
    return put(level_of(id), phase, instruction::of(code, dtype::int32, emit(n.a, phase)));
  }

  /// The values of a `join` take turns along the lanes. Three of them take three vectors to repeat.
  constexpr instruction in_turns(int id, int phase) {
    const dtype type = type_of(id);
    list<value_ref> values;
    for (int link = k_.g[id].a; link; link = k_.g[link].b) values.push(emit(k_.g[link].a, phase));
    for (value_ref& value : values)
      value = put(level::uniform, phase, instruction::of(opcode::copy, type, value));
    instruction what =
        instruction::of(opcode::repeat, type, values[0], instruction::immediate(values.size));
    if (k_.period != 3) return what;
    const value_ref first = put(level::uniform, phase, what);
    while (++what.detail < 3) put(level::uniform, phase, what);
    return instruction::of(opcode::in_phase, type, first);
  }

  /// Whether a node is a cast between integers that have lanes of one size.
  constexpr bool is_integer_cast(int id) const {
    const node& n = k_.g.nodes.items.data[id];
    return n.op == op::cast && !is_float(type_of(id)) && !k_.facts[n.a].affine &&
           widened(type_of(id)) == widened(type_of(n.a));
  }

  /// The n of an integer constant 2^n, or -1.
  constexpr int power_of_2(int id) const {
    const node n = k_.g[id];
    const auto bits = static_cast<u64>(n.value);
    const bool found = n.op == op::constant && !is_float(type_of(id)) && n.value > 0 &&
                       n.value < unlimited && std::has_single_bit(bits);
    return found ? std::countr_zero(bits) : -1;
  }

  /// For a divisor other than zero, whose quotient the kernel needs anyway.
  constexpr instruction remainder_by_quotient(int id, int phase) {
    const value_ref times = emit(twin_of(id, op::floor_divide), phase);
    instruction product =
        instruction::of(opcode_of(op::multiply), dtype::int32, times, emit(k_.g[id].b, phase));
    instruction rest =
        instruction::of(opcode_of(op::subtract), type_of(id), emit(k_.g[id].a, phase));
    product.detail = rest.detail = static_cast<int>(dtype::int32);
    rest.b = put(level_of(id), phase, product);
    return rest;
  }

  constexpr opcode opcode_for(const node& n, dtype type) const {
    if (type != dtype::float32) return opcode_of(n.op);
    if (n.op == op::exp && is_never_positive(k_.g, n.a)) return opcode::exp_of_nonpositive;
    if (n.op == op::maximum && is_plain_number(k_.g, n.b)) return opcode::maximum_with_number;
    if (n.op == op::minimum && is_plain_number(k_.g, n.b)) return opcode::minimum_with_number;
    return opcode_of(n.op);
  }

  constexpr instruction constant_of(dtype type, i64 bits) {
    if (widened(type) == dtype::float32)
      bits = std::bit_cast<std::uint32_t>(convert<float>(std::bit_cast<double>(bits)));
    return {opcode::constant, type, 0, lanes::adjacent, {}, {}, {}, {constants_.push(bits)}};
  }

  constexpr instruction instruction_for(int id, int phase) {
    const node n = k_.g[id];
    const scalar_facts f = k_.facts.data[id];
    instruction what{opcode::load, type_of(id), 0, lanes::adjacent, {}, {}, {}, {}};
    if (f.affine || (n.op == op::cast && k_.facts.data[n.a].affine)) {
      what.code = opcode::position;
      what.c.bits = operand(k_.facts[f.affine ? id : n.a].stream),
      what.layout = layout_of(what.c.bits);
    } else if (n.op == op::constant) {
      return constant_of(what.type, n.value);
    } else if (const i64 factor = n.op == op::divide ? exact_reciprocal(k_.g, n.b) : 0) {
      what.code = opcode_of(op::multiply), what.detail = static_cast<int>(what.type);
      what.a = emit(n.a, phase),
      what.b = put(level::uniform, phase, constant_of(what.type, factor));
    } else if (n.op == op::load) {
      if (f.offset) what.a = emit(f.offset, phase), what.detail |= instruction::has_offset;
      if (f.offset && varies_by_lane(f.offset)) what.detail |= instruction::offset_varies;
      if (n.b) what.b = emit(n.b, phase), what.detail |= instruction::has_mask;
      if (n.b && varies_by_lane(n.b)) what.detail |= instruction::mask_varies;
      address(id, what);
      if (what.type == dtype::float16 && !what.detail && what.layout == lanes::adjacent &&
          is_only_computed_with(k_.g, id))
        what.code = opcode::load_quietly;
    } else if (n.op == op::join) {
      return in_turns(id, phase);
    } else if (n.op == op::expand) {
      what.code = opcode::load_repeated, address(n.a, what);
    } else if (n.op == op::remainder && widened(what.type) == dtype::int32 && power_of_2(n.b) < 0 &&
               k_.g[n.b].op == op::constant && k_.g[n.b].value != 0 &&
               twin_of(id, op::floor_divide)) {
      return remainder_by_quotient(id, phase);
    } else if (n.op == op::permute) {
      what.code = opcode::swizzle, what.a = emit(n.a, phase),
      what.b = instruction::immediate(n.value);
    } else if (const int source = what.type == dtype::float32 ? under_one_plus_erf(k_.g, id) : 0) {
      what.code = opcode::one_plus_erf, what.a = emit(source, phase);
    } else if (const int x = what.type == dtype::float32 ? under_sigmoid(k_.g, id) : 0) {
      what.code = opcode::sigmoid, what.a = emit(x, phase);
    } else if ((n.op == op::floor_divide || n.op == op::remainder) && power_of_2(n.b) >= 0) {
      what.code = n.op == op::remainder ? opcode::low_bits : opcode::shift_right;
      what.a = emit(n.a, phase), what.b = instruction::immediate(power_of_2(n.b));
    } else {
      // The longer chain starts first, and the shorter one runs while the CPU waits for it.
      if (straight_line && k_.facts.data[n.b].cost > k_.facts.data[n.a].cost) emit(n.b, phase);
      what.a = emit(n.a, phase);
      if (n.b) what.b = emit(n.b, phase);
      if (n.c) what.c = emit(n.c, phase);
      what.detail = static_cast<int>(type_of(n.a));
      what.code = opcode_for(n, what.type);
      if (cost_of(n.op) > 1 && !varies_by_lane(id)) what.layout = lanes::same;
      if (!f.loops && size_of(type_of(n.b ? n.b : id)) == 8) what.layout = lanes::same;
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
      scratch_bytes = sizes.plus(
          scratch_bytes,
          sizes.rounded_up(sizes.times(count, size_of(type_of(id))), tuning::cache_line));
      value.spilled = 1 + operands.push(row);
      code_.push({loop_block(value.valid_in - 1),
                  instruction::of(opcode::store, type_of(id), value.at, {}, {value.spilled - 1})});
    }
    return {opcode::load, type_of(id), 0, lanes::adjacent, {}, {}, {}, {value.spilled - 1}};
  }

  /// A rotation, or the gradient of either, needs both the sine and the cosine.
  constexpr value_ref put_circular(int id, level where, int phase, instruction what) {
    const bool is_sine = k_.g[id].op == op::sin;
    const int twin = size_of(what.type) >= 4 ? twin_of(id, is_sine ? op::cos : op::sin) : 0;
    if (!twin || known_[twin].valid_in) return put(where, phase, what);
    what.code = opcode::sine_and_cosine;
    const value_ref sine = put(where, phase, what), cosine = new_slot(where, what.type, phase);
    known_[twin] = {is_sine ? cosine : sine, where == level::inner ? phase + 1 : any_phase, 0,
                    cost_of(op::exp)};
    return is_sine ? sine : cosine;
  }

  /// A step of a long map's arithmetic takes the slot of an earlier one that has no reader left.
  /// Without optimisation, every slot is on the stack.
  constexpr value_ref put_in_place(int id, level where, int phase, instruction what) {
    const auto is_arithmetic = [&](int each) {
      const op code = k_.g.nodes.items.data[each].op;
      return (code == op::add || code == op::multiply || code == op::multiply_add) &&
             is_float(type_of(each)) && level_of(each) == level::row;
    };
    if (!is_arithmetic(id)) return put(where, phase, what);
    const node n = k_.g[id];
    list<value_ref>& spare = spare_slots_[what.type == dtype::float64];
    for (const int before : {n.a, n.b, n.c})
      if (is_arithmetic(before) && --uses_.data[before] == 0) spare.push(known_.data[before].at);
    if (spare.size == 0) return put(where, phase, what);
    what.to = spare.data[--spare.size];
    return code_.push({row_block(0), what}), what.to;
  }

  constexpr value_ref emit(int id, int phase) {
    if (const node& n = k_.g.nodes.items.data[id];
        n.op == op::lookup ||
        (n.op == op::cast && is_integer_cast(id) && integers_.keeps_value(id)))
      return emit(n.a, phase);
    const known_value before = known_.data[id];
    if (before.valid_in == any_phase || before.valid_in == phase + 1) return before.at;
    const level where = level_of(id);
    if (const int leader = leader_of(id))
      return load_neighbours(leader, where, phase), known_[id].at;
    const bool worth_keeping = before.valid_in && !order_.across && before.cost >= cost_of(op::exp);
    instruction what = worth_keeping ? reload(id) : instruction_for(id, phase);
    const value_ref at = what.code == opcode_of(op::sin) || what.code == opcode_of(op::cos)
                             ? put_circular(id, where, phase, what)
                         : uses_.size > 0 ? put_in_place(id, where, phase, what)
                                          : put(where, phase, what);
    if (const node n = k_.g[id]; where == level::inner && !before.valid_in)
      known_.data[id].cost = static_cast<int>(
          lesser(cost_of(op::exp), cost_of(primitive_of(what.code)) + known_.data[n.a].cost +
                                       known_.data[n.b].cost + known_.data[n.c].cost));
    known_.data[id].at = at,
    known_.data[id].valid_in = where == level::inner ? phase + 1 : any_phase;
    return at;
  }

  constexpr void emit_reduction(int id, int phase) {
    const node n = k_.g[id];
    instruction what{opcode_of(n.op), type_of(id), 0, lanes::adjacent, {}, {}, {}, {accumulators_}};
    if (const factors both = factors_of(k_.g, id); both && is_float(what.type))
      what.code = opcode::sum_of_products, what.a = emit(both.left, phase),
      what.b = emit(both.right, phase);
    else what.a = emit(n.a, phase);
    if (n.op == op::reduce_max && what.type == dtype::float32 && may_skip_nan(k_.g, id))
      what.code = opcode::reduce_max_skipping_nan;
    what.to = new_slot(level::row, what.type, phase);
    accumulators_ += size_of(widened(what.type)) / 4;
    code_.push({reduction_block(phase), what});
    known_[id] = {what.to, any_phase, 0, 0};
  }
};

}  // namespace ingot::detail
