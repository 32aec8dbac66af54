// Patterns: small trees of ops, numbers and wildcards that a rule matches or builds.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>

#include <initializer_list>

namespace ingot::detail {

template <class Op>
struct op_set {
  u64 low = 0, high = 0;

  constexpr op_set() = default;
  constexpr op_set(Op op) { insert(op); }
  constexpr op_set(std::initializer_list<Op> ops) {
    for (const Op op : ops) insert(op);
  }
  static constexpr op_set all() {
    op_set set;
    set.low = set.high = ~u64{0};
    return set;
  }

  constexpr bool has(Op op) const {
    return ((static_cast<int>(op) < 64 ? low : high) >> (static_cast<int>(op) & 63) & 1) != 0;
  }

  constexpr void insert(Op op) {
    (static_cast<int>(op) < 64 ? low : high) |= u64{1} << (static_cast<int>(op) & 63);
  }
};

inline constexpr int max_wildcards = 8;

enum class term_kind : std::uint8_t { wildcard, number, operation };

template <class Op>
struct pattern_term {
  term_kind is = term_kind::wildcard;
  Op op{};         ///< What an operation builds.
  op_set<Op> ops;  ///< What the term matches.
  int slot = 0;    ///< Where a wildcard is bound.
  int arity = 0;   ///< Operands beyond these are not looked at.
  int span = 1;    ///< The terms in this subtree.
  double number = 0;
};

template <class Op, int Capacity = 16>
class basic_pattern {
 public:
  using kind = term_kind;
  using term = pattern_term<Op>;

  term terms[Capacity];  ///< In preorder.
  int size = 0;

  constexpr basic_pattern() = default;
  /// Matches a node that the context takes for this number.
  constexpr basic_pattern(double number) : size(1) {
    terms[0] = {.is = kind::number, .ops = op_set<Op>::all(), .number = number};
  }

  /// Matches any node with one of `ops`; the same node wherever the slot recurs.
  static constexpr basic_pattern wildcard(int slot, op_set<Op> ops = op_set<Op>::all()) {
    basic_pattern result;
    result.terms[result.size++] = {.ops = ops, .slot = slot};
    return result;
  }

  template <class... Operand>
  static constexpr basic_pattern of(Op op, const Operand&... operands) {
    basic_pattern result = any_of(op, operands...);
    result.terms[0].op = op;
    return result;
  }

  /// For matching only.
  template <class... Operand>
  static constexpr basic_pattern any_of(op_set<Op> ops, const Operand&... operands) {
    basic_pattern result;
    result.size = 1;
    (result.append(operands), ...);
    result.terms[0] = {
        .is = kind::operation, .ops = ops, .arity = sizeof...(Operand), .span = result.size};
    return result;
  }

  /// A bit for each slot that occurs.
  constexpr unsigned slots() const {
    unsigned used = 0;
    for (int i = 0; i < size; ++i)
      if (terms[i].is == kind::wildcard) used |= 1U << terms[i].slot;
    return used;
  }

 private:
  constexpr void append(const basic_pattern& operand) {
    if (size + operand.size > Capacity) fail("ingot: a pattern has at most %d terms", Capacity);
    for (int i = 0; i < operand.size; ++i) terms[size++] = operand.terms[i];
  }
};

/// The nodes that a pattern matched.
struct match {
  int root;
  int bound[max_wildcards];

  template <class Op>
  constexpr int operator[](const basic_pattern<Op>& wildcard) const {
    return bound[wildcard.terms[0].slot];
  }
};

}  // namespace ingot::detail
