// The rules that simplify index arithmetic. Division rounds down, and a constant is a size.
#pragma once

#include <ingot/rules/notation.hpp>

namespace ingot::detail {

inline constexpr int index_type = make_type(dtype::index, 0);

constexpr int index_constant(graph& g, i64 size) {
  return g.add({op::constant, index_type, 0, 0, 0, size});
}

/// The values that an index can take.
constexpr interval range_of(const graph& g, int id) {
  const node n = g[id];
  switch (n.op) {
    case op::constant:
      return g.sizes.range(n.value);
    case op::add:
      return range_of(g, n.a) + range_of(g, n.b);
    case op::multiply:
      return range_of(g, n.a) * range_of(g, n.b);
    case op::floor_divide:
      return range_of(g, n.a) / range_of(g, n.b);
    case op::loop:
    case op::remainder: {
      const interval limit = range_of(g, n.op == op::loop ? n.a : n.b);
      if (n.op == op::remainder && limit.low < 0) return interval::all();
      return {0, greater((limit + interval{-1, -1}).high, 0)};
    }
    default:
      return interval::all();
  }
}

/// Whether 0 <= index < limit is provable. The limit may be a run-time size.
constexpr bool is_within(graph& g, int id, i64 limit) {
  const node n = g[id];
  if (n.op == op::loop && g[n.a].value == limit) return true;
  const interval values = range_of(g, id);
  return values.low >= 0 && values.high < g.sizes.range(limit).low;
}

namespace notation {

constexpr guard within(const pattern& index, const pattern& limit) {
  return condition([](graph& g, int i, int end) { return is_within(g, i, g[end].value); }, index,
                   limit);
}

constexpr guard divides(const pattern& factor, const pattern& multiple) {
  return condition(
      [](graph& g, int small, int large) {
        return g.sizes.range(g[small].value).low >= 0 && g.sizes.range(g[large].value).low >= 0 &&
               g.sizes.divides(g[small].value, g[large].value);
      },
      factor, multiple);
}

constexpr int fold_sizes(graph& g, const match& found) {
  const i64 a = g[found[m]].value, b = g[found[n]].value;
  size_table& s = g.sizes;
  switch (g[found.root].op) {
    case op::add:
      return index_constant(g, s.plus(a, b));
    case op::multiply:
      return index_constant(g, s.times(a, b));
    case op::floor_divide:
      return index_constant(g, s.over(a, b));
    default:
      return index_constant(g, b == 0 ? 0 : s.minus(a, s.times(s.over(a, b), b)));
  }
}

constexpr int decide_less(graph& g, const match& found) {
  const interval a = range_of(g, found[x]), b = range_of(g, found[y]);
  const node limit = g[found[y]];
  if (a.high < b.low || (limit.op == op::constant && is_within(g, found[x], limit.value)))
    return g.number(1, found.root);
  return a.low >= b.high ? g.number(0, found.root) : 0;
}

// clang-format off
/// A divisor is a size, so it is never negative, and zero only in a kernel that has no elements.
inline constexpr auto index_rules = rules("index",
    rule(any({op::add, op::multiply, op::floor_divide, op::remainder}, m, n), fold_sizes),
    rule(any({op::add, op::multiply}, m, x), swap_operands),
    rule(x + zero,   x),
    rule(x * zero,   zero),
    rule(x * one,    x),
    rule(x * m * n,  x * (m * n)),
    rule(x + m + n,  x + (m + n)),

    // Flattening undoes unflattening.
    rule(floor_div(x, n) * n + x % n,        x),
    rule((y + floor_div(x, n)) * n + x % n,  y * n + x),

    // Unflattening undoes flattening.
    rule(floor_div(x, one),        x),
    rule(x % one,                  zero),
    rule(floor_div(x, n),          zero,                                              within(x, n)),
    rule(x % n,                    x,                                                 within(x, n)),
    rule(floor_div(x * m, n),      x * floor_div(m, n),                              divides(n, m)),
    rule(x * m % n,                zero,                                             divides(n, m)),
    rule(floor_div(x * m + y, n),  x * floor_div(m, n) + floor_div(y, n),            divides(n, m)),
    rule((x * m + y) % n,          y % n,                                            divides(n, m)),
    rule(floor_div(x * m + y, n),  floor_div(x + floor_div(y, m), floor_div(n, m)),  divides(m, n)),
    rule((x * m + y) % n,  (x + floor_div(y, m)) % floor_div(n, m) * m + y % m,      divides(m, n)),

    // Masks.
    rule(x < y,        decide_less),
    rule(equal(x, x),  one),
    rule(x & one,      x),
    rule(one & x,      x),
    rule(x & zero,     zero),
    rule(zero & x,     zero),
    rule(x & x,        x));
// clang-format on

}  // namespace notation

/// A graph that builds index expressions, simplifying each as it is made.
class index_graph : public graph {
  rewriter<graph> simplify_{direction::bottom_up, {op::lookup, op::loop}};

 public:
  constexpr int index(op code, int a, int b) {
    return simplify_(*this, notation::index_rules, make(code, a, b));
  }
  constexpr int index_by(op code, int a, i64 size) {
    return index(code, a, index_constant(*this, size));
  }

  /// The row-major position of an element, given an index for each of the axes `first` to `end`.
  constexpr int flatten(const tuple& indices, const tuple& shape, int first, int end) {
    int flat = 0;
    for (int i = first; i < end; ++i) {
      if (shape.at[i] == 1) continue;
      const auto here = static_cast<int>(indices.at[i]);
      flat = flat ? index(op::add, index_by(op::multiply, flat, shape.at[i]), here) : here;
    }
    return flat ? flat : index_constant(*this, 0);
  }

  /// The indices of the same element after a reshape.
  constexpr tuple reindex(const tuple& indices, const tuple& from, const tuple& to) {
    if (from == to) return indices;
    const int zero = index_constant(*this, 0);
    tuple result{to.size, {}};
    for (int i = 0; i < to.size; ++i) result.at[i] = zero;

    // Axes that the two shapes share at either end keep their index.
    int from_first = 0, to_first = 0, from_end = from.size, to_end = to.size;
    while (from_first < from_end && to_first < to_end) {
      if (from.at[from_first] == 1) ++from_first;
      else if (to.at[to_first] == 1) ++to_first;
      else if (from.at[from_end - 1] == 1) --from_end;
      else if (to.at[to_end - 1] == 1) --to_end;
      else if (from.at[from_first] == to.at[to_first])
        result.at[to_first++] = indices.at[from_first++];
      else if (from.at[from_end - 1] == to.at[to_end - 1])
        result.at[--to_end] = indices.at[--from_end];
      else break;
    }
    if (to_first == to_end) return result;

    int flat = flatten(indices, from, from_first, from_end);
    for (int i = to_end - 1; i > to_first; --i) {
      result.at[i] = index_by(op::remainder, flat, to.at[i]);
      flat = index_by(op::floor_divide, flat, to.at[i]);
    }
    result.at[to_first] = flat;
    return result;
  }
};

}  // namespace ingot::detail
