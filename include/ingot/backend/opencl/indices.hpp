// The rules that keep an index a sum of distinct terms, and what such sums can prove.
//
// Unrolling turns a counter into `4 * t + 1`. In this form equal addresses are one node, so a tile
// reads each once; and the division by a pixel's four lanes goes away.
#pragma once

#include <ingot/rules/index.hpp>

#include <algorithm>
#include <numeric>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// `offset`, plus each atom times its factor. An atom is any node that is not such a sum.
struct affine {
  struct term {
    int atom;
    i64 factor;
  };
  std::vector<term> terms;  ///< By atom.
  i64 offset = 0;

  affine(i64 constant = 0) : offset(constant) {}
  affine(const graph& g, int id) { add(g, id, 1); }

  void add(term more) {
    auto at = std::ranges::lower_bound(terms, more.atom, {}, &term::atom);
    if (at == terms.end() || at->atom != more.atom) at = terms.insert(at, {more.atom, 0});
    if ((at->factor += more.factor) == 0) terms.erase(at);
  }

  void add(const graph& g, int id, i64 scale) {
    const node n = g[id];
    if (n.op == op::constant && is_static(n.value)) offset += scale * n.value;
    else if (n.op == op::add) add(g, n.a, scale), add(g, n.b, scale);
    else if (n.op == op::multiply && g[n.b].op == op::constant && is_static(g[n.b].value))
      add(g, n.a, scale * g[n.b].value);
    else add({id, scale});
  }

  affine plus(const affine& other, i64 scale = 1) const {
    affine sum = *this;
    for (const term& t : other.terms) sum.add({t.atom, t.factor * scale});
    return sum.offset += other.offset * scale, sum;
  }
  affine times(i64 scale) const { return affine().plus(*this, scale); }

  i64 factor_of(int atom) const {
    const auto at = std::ranges::find(terms, atom, &term::atom);
    return at == terms.end() ? 0 : at->factor;
  }

  interval range(const graph& g) const {
    interval sum{offset, offset};
    for (const term& t : terms) sum = sum + range_of(g, t.atom) * interval{t.factor, t.factor};
    return sum;
  }

  int as_node(graph& g) const {
    int sum = 0;
    for (const term& t : terms) {
      const int scaled =
          t.factor == 1 ? t.atom : g.make(op::multiply, t.atom, index_constant(g, t.factor));
      sum = sum ? g.make(op::add, sum, scaled) : scaled;
    }
    if (sum && offset == 0) return sum;
    const int constant = index_constant(g, offset);
    return sum ? g.make(op::add, sum, constant) : constant;
  }
};

/// `x` as `unit * whole + rest`, where no factor of `rest` is a multiple of `unit`.
struct division {
  affine whole, rest;

  division(const affine& x, i64 unit)
      : whole(floored_quotient(x.offset, unit)), rest(floored_remainder(x.offset, unit)) {
    for (const affine::term& t : x.terms)
      if (t.factor % unit == 0) whole.add({t.atom, t.factor / unit});
      else rest.add(t);
  }

  /// Brings `rest` into [0, unit), if its range lies between two multiples. Says whether it did.
  bool settle(const graph& g, i64 unit) {
    const interval quotient = rest.range(g) / interval{unit, unit};
    if (quotient.low != quotient.high) return false;
    return whole.offset += quotient.low, rest.offset -= quotient.low * unit, true;
  }
};

/// A graph whose indices and masks are simplified as they are made.
class affine_graph : public graph {
  std::vector<int> simplest_;

 public:
  int index(op code, int a, int b);
  int index_by(op code, int a, i64 size) { return index(code, a, index_constant(*this, size)); }
  /// `major * size + minor`.
  int nested(int major, i64 size, int minor) {
    return index(op::add, index_by(op::multiply, major, size), minor);
  }

  int truth(bool value) {
    return add({op::constant, make_type(dtype::boolean, 0), 0, 0, 0, value});
  }
  /// Here, as in a load, node 0 is a mask that always holds.
  int both(int a, int b) {
    const int all = a && b ? index(op::bit_and, a, b) : a + b;
    return is_number(all, 1) ? 0 : all;
  }
};

/// `x / n * n + x % n` is `x`, whatever else is in the sum.
inline bool undo_a_division(const graph& g, affine& sum) {
  for (const affine::term low : sum.terms) {
    const node rest = g[low.atom];
    if (rest.op != op::remainder || !is_static(g[rest.b].value)) continue;
    for (const affine::term high : sum.terms) {
      const node whole = g[high.atom];
      if (whole.op != op::floor_divide || whole.a != rest.a || whole.b != rest.b ||
          high.factor != low.factor * g[rest.b].value)
        continue;
      sum.add({low.atom, -low.factor}), sum.add({high.atom, -high.factor});
      return sum.add(g, rest.a, low.factor), true;
    }
  }
  return false;
}

inline int simplest_node(graph& g, affine sum) {
  while (undo_a_division(g, sum)) {
  }
  return sum.as_node(g);
}

inline int collect_terms(affine_graph& g, const match& found) {
  return simplest_node(g, affine(g, found.root));
}

inline int divide_terms(affine_graph& g, const match& found) {
  const node root = g[found.root];
  const i64 unit = g[root.b].value;
  if (!is_static(unit)) return 0;
  if (unit == 0) return index_constant(g, 0);
  division parts(affine(g, root.a), unit);
  const auto result = [&](const affine& quotient, const affine& remainder) {
    return simplest_node(g, root.op == op::remainder ? remainder : parts.whole.plus(quotient));
  };
  if (parts.settle(g, unit)) return result({}, parts.rest);

  // What is too small to carry into a factor of the divisor takes no part in the division.
  for (const affine::term& t : parts.rest.terms) {
    const i64 common = std::gcd(t.factor, unit);
    if (division inner(parts.rest, common); common > 1 && inner.settle(g, common)) {
      const affine divided(g, g.index_by(root.op, inner.whole.as_node(g), unit / common));
      return result(divided, inner.rest.plus(divided, common));
    }
  }
  const affine divided(g, g.make(root.op, parts.rest.as_node(g), root.b));
  return result(divided, divided);
}

inline int decide_comparison(affine_graph& g, const match& found) {
  const node root = g[found.root];
  const interval gap = affine(g, root.a).plus(affine(g, root.b), -1).range(g);
  if (root.op == op::less) return gap.high < 0 ? g.truth(true) : gap.low >= 0 ? g.truth(false) : 0;
  return gap.low > 0 || gap.high < 0 ? g.truth(false) : gap.low == gap.high ? g.truth(true) : 0;
}

/// Each leaves a node that no rule changes, given operands that are so.
inline constexpr auto affine_rules = [] {
  using notation::any, notation::x, notation::y, notation::m, notation::n;
  using notation::one, notation::zero;
  using rule = basic_rule<affine_graph>;
  // clang-format off
  return rules("affine",
      rule(any({op::add, op::multiply}, x, y),           collect_terms),
      rule(any({op::floor_divide, op::remainder}, x, n), divide_terms),
      rule(any({op::less, op::equal}, x, y),             decide_comparison),
      rule(x & one,  x),
      rule(one & x,  x),
      rule(x & zero, zero),
      rule(zero & x, zero),
      rule(x & x,    x));
  // clang-format on
}();

inline int affine_graph::index(op code, int a, int b) {
  if (code == op::multiply && (*this)[a].op == op::constant && is_static((*this)[a].value))
    std::swap(a, b);
  const int id = make(code, a, b);
  const auto at = static_cast<std::size_t>(id);
  if (at >= simplest_.size()) simplest_.resize(2 * at);
  if (!simplest_[at]) {
    const int result = apply_table(*this, affine_rules, {id, {}}).result;
    simplest_[at] = result ? result : id;
  }
  return simplest_[at];
}

/// The conditions that a mask joins with `&`.
inline std::vector<int> clauses_of(const graph& g, int mask) {
  if (!mask) return {};
  if (g[mask].op != op::bit_and) return {mask};
  std::vector<int> all = clauses_of(g, g[mask].a);
  for (const int clause : clauses_of(g, g[mask].b)) all.push_back(clause);
  return all;
}

inline bool contains(const std::vector<int>& all, int one) {
  return std::ranges::find(all, one) != all.end();
}

/// Whether `x >= bound` is provable wherever the clause is false. Every counter may have any value
/// in its range, so the proof leans on no other clause.
inline bool reaches_when_false(const graph& g, int clause, const affine& x, i64 bound) {
  if (x.range(g).low >= bound) return true;
  if (g[clause].op != op::less) return false;
  affine excess = affine(g, g[clause].a).plus(affine(g, g[clause].b), -1);  // Known to be >= 0.
  i64 common = 0;
  for (const affine::term& t : excess.terms) common = std::gcd(common, t.factor);
  if (common > 1) excess = division(excess, common).whole;

  // For positive p and q, p * x >= p * x - q * excess; these are chosen to cancel an atom.
  return std::ranges::any_of(excess.terms, [&](const affine::term& t) {
    const i64 own = x.factor_of(t.atom), p = std::abs(t.factor);
    if (own == 0 || (own < 0) != (t.factor < 0)) return false;
    const i64 least = x.times(p).plus(excess, -std::abs(own)).range(g).low;
    return least > -unlimited && -floored_quotient(-least, p) >= bound;
  });
}

/// Whether `x` lies outside [0, size) wherever the clause is false.
inline bool leaves_when_false(const graph& g, int clause, int x, i64 size) {
  const affine sum(g, x);
  return reaches_when_false(g, clause, sum, size) ||
         reaches_when_false(g, clause, sum.times(-1), 1);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
