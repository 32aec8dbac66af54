// Works out the values that each integer of a kernel can take, and so the lanes that it needs.
#pragma once

#include <ingot/backend/cpu/abi/code.hpp>
#include <ingot/backend/cpu/compile/streams.hpp>
#include <ingot/backend/cpu/tuning.hpp>

namespace ingot::detail {

constexpr interval range_of(dtype type) {
  if (type == dtype::boolean) return {0, 1};
  if (type == dtype::uint8) return {0, 255};
  if (is_float(type) || size_of(type) == 8) return interval::all();
  const i64 half = i64{1} << (8 * size_of(type) - 1);
  return {-half, half - 1};
}

constexpr bool lies_within(interval inner, interval outer) {
  return inner.low >= outer.low && inner.high <= outer.high;
}

class integer_ranges {
  const strided_kernel& k_;
  list<interval> ranges_;  ///< Empty if the kernel has no use for them.

  /// Before it wraps.
  constexpr interval exact_range(int id) const {
    const node n = k_.g[id];
    const interval a = ranges_.data[n.a], b = ranges_.data[n.b], c = ranges_.data[n.c];
    switch (n.op) {
      case op::constant:
        return n.type == index_type ? k_.g.sizes.range(n.value)
                                    : interval{interval::clamp(n.value), interval::clamp(n.value)};
      case op::loop:
        return range_of(k_.g, id);
      case op::operand:
        return n.b ? interval{lesser(a.low, b.low), greater(a.high, b.high)} : a;
      case op::join:
      case op::cast:
      case op::store:
        return a;
      case op::negate:
        return -a;
      case op::abs:
        return {0, greater(a.high, -a.low)};
      case op::relu:
        return {greater(a.low, 0), greater(a.high, 0)};
      case op::add:
        return a + b;
      case op::subtract:
        return a + -b;
      case op::multiply:
        return a * b;
      case op::floor_divide:
        return a / b;
      case op::remainder:
        return b.low >= 0 ? interval{0, b.high} : interval::all();
      case op::maximum:
        return {greater(a.low, b.low), greater(a.high, b.high)};
      case op::minimum:
        return {lesser(a.low, b.low), lesser(a.high, b.high)};
      case op::where:
        return {lesser(b.low, c.low), greater(b.high, c.high)};
      case op::bit_and:
        return lesser(a.low, b.low) >= 0 ? interval{0, lesser(a.high, b.high)} : interval::all();
      case op::bit_or:
      case op::bit_xor:
        return lesser(a.low, b.low) >= 0 ? interval{0, (a + b).high} : interval::all();
      default:
        return interval::all();
    }
  }

  /// Whether there is an instruction for a node in lanes of this size.
  constexpr bool can_pack(int id, int bytes) const {
    const node n = k_.g[id];
    if (is_float(k_.g.element(id))) return false;
    if (n.op == op::load || n.op == op::store)
      return size_of(k_.g.element(id)) <= bytes && !k_.facts[id].offset &&
             (n.op == op::store || !n.b);
    if (n.op == op::floor_divide || n.op == op::remainder)
      return k_.g[n.b].op == op::constant && k_.g[n.b].value > 0 &&
             std::has_single_bit(static_cast<u64>(k_.g[n.b].value));
    return n.op == op::constant || n.op == op::join || n.op == op::operand ||
           (is_pointwise(n.op) && cost_of(n.op) == 1 && n.op != op::bitcast);
  }

  constexpr bool all_fit(packing lanes) const {
    const interval room = lanes == packing::bytes    ? range_of(dtype::uint8)
                          : lanes == packing::halves ? range_of(dtype::int16)
                                                     : interval{0, 65535};
    for (int id = 1; id < ranges_.size; ++id) {
      const node n = k_.g[id];
      if (n.type == index_type && !k_.facts[id].stream && k_.facts[id].affine) continue;
      const bool is_signed_byte = lanes == packing::bytes && k_.g.element(id) == dtype::int8;
      if (n.type == index_type || !can_pack(id, 4 / lanes_per_word(lanes)) ||
          !(is_signed_byte || lies_within(ranges_[id], room)))
        return false;
    }
    return true;
  }

 public:
  /// Whether every int64 and every index does, and none comes from memory or goes there.
  bool fit_32_bits = false;

  /// Whether the kernel only copies or clears 16-bit floats, which can then pass for integers.
  bool only_moves = true;

  constexpr explicit integer_ranges(const strided_kernel& k) : k_(k) {
    for (int id = 1; id < k.facts.size && only_moves; ++id)
      if (const node& n = k.g.nodes.items.data[id]; n.type != index_type)
        only_moves = is_float(element_of(n.type)) && size_of(element_of(n.type)) == 2 &&
                     !k.facts[id].offset &&
                     (n.op == op::store || k.is_plain_load(id) || k.g.is_number(id, 0));
    bool wanted = false;
    for (int id = 1; id < k.facts.size && !wanted; ++id) {
      const dtype type = element_of(k.g.nodes.items.data[id].type);
      wanted = type == dtype::index || type == dtype::boolean ? k.facts.data[id].stream != 0
                                                              : !is_float(type);
    }
    if (!wanted) return;

    fit_32_bits = true;
    ranges_.push({});
    for (int id = 1; id < k.facts.size; ++id) {
      const dtype type = k.g.element(id);
      const op code = k.g[id].op;
      const interval whole = range_of(type), exact = is_float(type) ? whole : exact_range(id);
      const bool is_exact =
          lies_within(exact, whole) && exact.low > -unlimited && exact.high < unlimited;
      ranges_.push(is_exact && !is_comparison(code) ? exact : whole);
      if (k.facts[id].offset) fit_32_bits = false;
      if (code == op::bitcast && size_of(type) == 8) fit_32_bits = false;
      if (size_of(type) == 8 && !is_float(type))
        fit_32_bits =
            fit_32_bits && code != op::store && lies_within(ranges_[id], range_of(dtype::int32));
    }
  }

  /// Whether a cast between integers changes no value.
  constexpr bool keeps_value(int cast) const {
    return ranges_.size > 0 && lies_within(ranges_[k_.g[cast].a], range_of(k_.g.element(cast)));
  }

  /// For a map whose lanes run along a loop of this length.
  constexpr packing narrowest(i64 extent) const {
    if (only_moves && extent >= 2 * tuning::typical_lanes) return packing::halves;
    for (const packing lanes : {packing::bytes, packing::halves, packing::unsigned_halves})
      if (ranges_.size > 0 && extent >= tuning::typical_lanes * lanes_per_word(lanes) &&
          all_fit(lanes))
        return lanes;
    return packing::wide;
  }
};

}  // namespace ingot::detail
