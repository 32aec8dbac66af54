// A tiny language of integer expressions, on which to test the engine apart from tensors.
#pragma once

#include <ingot/rewrite/rewriter.hpp>

namespace toy {

using namespace ingot::detail;

/// `twice` lies in the upper half of an `op_set`.
enum class code : std::uint8_t {
  none,
  number,
  name,
  minus,
  plus,
  times,
  choose,
  quote,
  twice = 100
};

struct terms : dag<code> {
  i64 bindings[4]{};  ///< The value of each name, for builders to read.
  int firings = 0;    ///< For builders to count in.

  constexpr int make(code what, int a, int b = 0, int c = 0) { return add({what, 0, a, b, c, 0}); }
  constexpr int name(int which) { return add({code::name, 0, 0, 0, 0, which}); }
  constexpr int integer(i64 x) { return add({code::number, 0, 0, 0, 0, x}); }
  constexpr int number(double x, int) { return integer(static_cast<i64>(x)); }
  constexpr bool is_number(int id, double x) const {
    return (*this)[id].op == code::number && static_cast<double>((*this)[id].value) == x;
  }
};

using pattern = basic_pattern<code>;
using rule = basic_rule<terms>;

inline constexpr pattern x = pattern::wildcard(0), y = pattern::wildcard(1),
                         z = pattern::wildcard(2);
inline constexpr pattern m = pattern::wildcard(3, code::number),
                         n = pattern::wildcard(4, code::number);

constexpr pattern minus(const pattern& a) { return pattern::of(code::minus, a); }
constexpr pattern twice(const pattern& a) { return pattern::of(code::twice, a); }
constexpr pattern plus(const pattern& a, const pattern& b) { return pattern::of(code::plus, a, b); }
constexpr pattern times(const pattern& a, const pattern& b) {
  return pattern::of(code::times, a, b);
}
constexpr pattern choose(const pattern& a, const pattern& b, const pattern& c) {
  return pattern::of(code::choose, a, b, c);
}

constexpr int fold(terms& t, const match& found) {
  const i64 a = t[found[m]].value, b = t[found[n]].value;
  ++t.firings;
  return t.integer(t[found.root].op == code::plus ? a + b : a * b);
}

inline constexpr rule folding(pattern::any_of({code::plus, code::times}, m, n), fold);

template <int N>
constexpr int rewritten(terms& t, const rule_table<terms, N>& table, int root,
                        direction order = direction::bottom_up) {
  return rewriter<terms>(order)(t, table, root);
}

}  // namespace toy
