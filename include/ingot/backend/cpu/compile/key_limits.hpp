// Recognises a mask that leaves each row one run of keys, as a causal one or a sliding window does.
//
// The run's ends take the place of the mask, which is then neither stored nor read, and tell which
// tiles it hides. The keys lie along the last axis.
#pragma once

#include <ingot/core/ieee.hpp>
#include <ingot/graph/parts.hpp>

namespace ingot::detail {

constexpr bool is_minus_infinity(const graph& g, int id) {
  return g[id].op == op::constant && is_float(g.element(id)) &&
         static_cast<u64>(g[id].value) == (infinity_bits | u64{1} << 63);
}

/// Nodes of int64, in the shape of the mask but with one key; 0 where a run is open.
struct key_limits {
  int first = 0, last = 0;

  constexpr explicit operator bool() const { return first || last; }
};

class limit_search {
  /// `slope` times the key's position, plus `rest`. That is 0 if the value has no such form.
  struct linear {
    int slope, rest;
  };

  graph& g_;

  constexpr i64 keys_in(int id) const {
    const tuple shape = g_.shape(id);
    return shape.size > 0 ? shape.at[shape.size - 1] : 1;
  }
  constexpr int row_type(int id, dtype element = dtype::int64) {
    const tuple shape = g_.shape(id);
    return make_type(element, g_.tuples.intern(reduced_shape(shape, i64{1} << (shape.size - 1))));
  }
  constexpr bool only_moves_rows(int id) const {
    const node n = g_[id];
    return n.op == op::expand || (n.op == op::reshape && keys_in(n.a) == keys_in(id));
  }
  /// Moves a value for each row as node `id` moves its operand.
  constexpr int moved_like(int id, int rows) {
    if (!rows) return 0;
    const int type = row_type(id);
    return g_[id].op == op::expand || g_[rows].op == op::constant
               ? conform(g_, rows, type)
               : reshape_to(g_, rows, g_.shape_of_type(type));
  }
  /// The terms of a comparison are regrouped here, so a window of INT64_MAX would overflow.
  constexpr int combined(op code, int a, int b) {
    const auto tamed = [&](int id) {
      const auto bound = [&](i64 value) {
        return g_.add({op::constant, g_[id].type, 0, 0, 0, value});
      };
      if (g_[id].op == op::constant) return bound(interval::clamp(g_[id].value));
      return g_.make(op::minimum, g_.make(op::maximum, id, bound(-unlimited)), bound(unlimited));
    };
    return g_.is_number(b, 0) ? a : g_.make(code, tamed(a), tamed(b));
  }

  constexpr bool is_wide_integer(int id) const {
    return g_.element(id) == dtype::int32 || g_.element(id) == dtype::int64;
  }
  /// Whether a value has only one axis that is not of size 1, and counts along that.
  constexpr bool is_counting_line(int id) const {
    const node n = g_[id];
    const auto axes = static_cast<u64>(proper_axes(g_.shape(id)));
    if (!is_wide_integer(id) || !std::has_single_bit(axes)) return false;
    if (n.op == op::iota) return axes == u64{1} << n.value;
    return (n.op == op::reshape || n.op == op::cast) && is_counting_line(n.a);
  }

  constexpr linear linear_in_keys(int id) {
    const node n = g_[id];
    if (!is_wide_integer(id)) return {};
    if (n.op == op::constant) return {0, conform(g_, id, row_type(id))};
    if (keys_in(id) == 1) return {0, g_.cast(id, dtype::int64)};
    if (is_counting_line(id) || (n.op == op::iota && n.value == g_.shape(id).size - 1))
      return {1, g_.add({op::constant, row_type(id), 0, 0, 0, 0})};
    if (n.op == op::iota || n.op == op::size)
      return {0, g_.add({n.op, row_type(id), 0, 0, 0, n.value})};
    const bool adds = n.op == op::add || n.op == op::subtract;
    if (!adds && n.op != op::cast && !only_moves_rows(id)) return {};
    const linear a = linear_in_keys(n.a);
    if (!adds) return {a.slope, n.op == op::cast ? a.rest : moved_like(id, a.rest)};
    const linear b = linear_in_keys(n.b);
    if (!a.rest || !b.rest) return {};
    return {n.op == op::add ? a.slope + b.slope : a.slope - b.slope,
            combined(n.op, a.rest, b.rest)};
  }

  /// Where `low + gap <= high`.
  constexpr key_limits between(int low, int high, int gap) {
    const linear a = linear_in_keys(low), b = linear_in_keys(high);
    if (!a.rest || !b.rest) return {};
    const int step = g_.number(gap, a.rest);
    if (a.slope - b.slope == 1)
      return {0, combined(op::subtract, combined(op::subtract, b.rest, a.rest), step)};
    if (a.slope - b.slope != -1) return {};
    return {combined(op::add, combined(op::subtract, a.rest, b.rest), step), 0};
  }

 public:
  constexpr explicit limit_search(graph& g) : g_(g) {}

  /// The keys that are within both.
  constexpr key_limits common(key_limits a, key_limits b) {
    return {a.first && b.first ? g_.make(op::maximum, a.first, b.first) : a.first + b.first,
            a.last && b.last ? g_.make(op::minimum, a.last, b.last) : a.last + b.last};
  }

  /// The keys where a mask is not zero, or without `is_set` where it is. One that `is_added` to the
  /// scores has to be minus infinity elsewhere.
  constexpr key_limits of(int mask, bool is_set, bool is_added = false) {
    const node n = g_[mask];
    if (keys_in(mask) == 1) return {};
    if (only_moves_rows(mask)) {
      const key_limits below = of(n.a, is_set, is_added);
      return {moved_like(mask, below.first), moved_like(mask, below.last)};
    }
    if (n.op == op::where && g_.is_number(n.b, 0) != g_.is_number(n.c, 0)) {
      const bool agrees = g_.is_number(n.c, 0);
      const int other = agrees ? n.b : n.c;
      const bool fits = is_added ? is_minus_infinity(g_, other) : g_.is_number(other, 1);
      return fits ? of(n.a, is_set == agrees) : key_limits{};
    }
    if (n.op == op::equal && g_.is_number(n.b, 0)) return of(n.a, !is_set);
    if (n.op == (is_set ? op::bit_and : op::bit_or) && g_.element(mask) == dtype::boolean) {
      const key_limits a = of(n.a, is_set), b = of(n.b, is_set);
      return a && b ? common(a, b) : key_limits{};
    }
    if (n.op != op::less && n.op != op::less_equal) return {};
    return is_set ? between(n.a, n.b, n.op == op::less) : between(n.b, n.a, n.op != op::less);
  }
};

}  // namespace ingot::detail
