// Rules, tables of them, and applying a table to one node.
//
// A context is a `dag` that also knows what its nodes mean:
//   bool is_number(int id, double value)      whether the node is that number
//   int number(double value, int like)        that number, of the type of node `like`
//   int make(Op op, int a, int b, int c)      a new node, whose type follows from its operands
// It may also have `int replace(terms, match)`, and then builds every replacement itself.
#pragma once

#include <ingot/rewrite/dag.hpp>
#include <ingot/rewrite/pattern.hpp>

#include <bit>

namespace ingot::detail {

/// A condition on one or two of a match's wildcards.
template <class Context>
struct basic_guard {
  bool (*holds)(Context&, int, int) = nullptr;
  int first = -1, second = -1;  ///< Slots; -1 if there is no condition.
};

/// Small, since constant evaluation pays for every term that it copies.
template <class Context>
inline constexpr int pattern_capacity = 16;

template <class Context>
struct basic_rule {
  using pattern = basic_pattern<typename Context::op_type, pattern_capacity<Context>>;
  /// Computes a replacement that no pattern can express. Returns 0 to decline.
  using builder = int (*)(Context&, const match&);

  pattern from, to;
  builder build = nullptr;
  basic_guard<Context> guard;

  constexpr basic_rule(const pattern& before, const pattern& after,
                       basic_guard<Context> only_if = {})
      : from(before), to(after), guard(only_if) {}
  constexpr basic_rule(const pattern& before, builder after, basic_guard<Context> only_if = {})
      : from(before), build(after), guard(only_if) {}
};

/// The first rule that applies wins.
template <class Context, int N>
struct rule_table {
  static_assert(N <= 64, "ingot: a table has at most 64 rules");
  using op_type = typename Context::op_type;

  const char* name;
  basic_rule<Context> rules[N];
  u64 by_root[128]{};  ///< For each op, a bit for each rule whose pattern can start with it.
};

/// `given` has a bit for each wildcard that the caller binds before matching.
template <class Context, class... Rest>
constexpr auto make_table(const char* name, unsigned given, const basic_rule<Context>& first,
                          const Rest&... rest) {
  rule_table<Context, 1 + sizeof...(Rest)> table{name, {first, rest...}};
  for (int i = 0; const basic_rule<Context>& rule : table.rules) {
    if (rule.to.slots() & ~(rule.from.slots() | given))
      fail("ingot: rule %d of \"%s\" uses a wildcard that its pattern does not bind", i, name);
    const auto& roots = rule.from.terms[0].ops;
    for (u64 bits = roots.low; bits; bits &= bits - 1)
      table.by_root[std::countr_zero(bits)] |= u64{1} << i;
    for (u64 bits = roots.high; bits; bits &= bits - 1)
      table.by_root[64 + std::countr_zero(bits)] |= u64{1} << i;
    ++i;
  }
  return table;
}

template <class Context, class... Rest>
constexpr auto rules(const char* name, const basic_rule<Context>& first, const Rest&... rest) {
  return make_table(name, 0, first, rest...);
}

/// The rules of both, under the first one's name, for one pass over a graph instead of two.
template <class Context, int M, int N>
constexpr auto joined(const rule_table<Context, M>& first, const rule_table<Context, N>& second) {
  const auto rule_at = [&](int i) { return i < M ? first.rules[i] : second.rules[i - M]; };
  auto table = [&]<int... I>(std::integer_sequence<int, I...>) {
    return rule_table<Context, M + N>{first.name, {rule_at(I)...}};
  }(std::make_integer_sequence<int, M + N>{});
  for (int i = 0; i < 128; ++i) table.by_root[i] = first.by_root[i] | second.by_root[i] << M;
  return table;
}

template <class Context, class Term>
constexpr bool match_term(Context& context, const Term* term, int id, match& found) {
  using kind = decltype(term->is);
  const auto& here = context.nodes.items.data[id];
  if (id == 0 || !term->ops.has(here.op)) return false;
  if (term->is == kind::number) return context.is_number(id, term->number);
  if (term->is == kind::wildcard)
    return found.bound[term->slot] ? found.bound[term->slot] == id : (found.bound[term->slot] = id);
  const Term* operand = term + 1;
  return (term->arity < 1 || match_term(context, operand, here.a, found)) &&
         (term->arity < 2 || match_term(context, operand += operand->span, here.b, found)) &&
         (term->arity < 3 || match_term(context, operand + operand->span, here.c, found));
}

template <class Context, class Term>
constexpr int build_term(Context& context, const Term* term, const match& found) {
  using kind = decltype(term->is);
  if (term->is == kind::wildcard) return found.bound[term->slot];
  if (term->is == kind::number) return context.number(term->number, found.root);
  const Term* operand = term + 1;
  const int a = term->arity > 0 ? build_term(context, operand, found) : 0;
  const int b = term->arity > 1 ? build_term(context, operand += operand->span, found) : 0;
  const int c = term->arity > 2 ? build_term(context, operand + operand->span, found) : 0;
  return context.make(term->op, a, b, c);
}

/// What `rule` makes of `found.root`, or 0. `found` may come with wildcards bound.
template <class Context>
constexpr int apply_rule(Context& context, const basic_rule<Context>& rule, match found) {
  if (!match_term(context, rule.from.terms, found.root, found) ||
      (rule.guard.first >= 0 &&
       !rule.guard.holds(context, found.bound[rule.guard.first], found.bound[rule.guard.second])))
    return 0;
  // Under UBSan, g++ cannot compare a function's address with null in constant evaluation.
  if constexpr (requires { &Context::replace; }) return context.replace(rule.to.terms, found);
  else return rule.to.size ? build_term(context, rule.to.terms, found) : rule.build(context, found);
}

struct firing {
  int result;  ///< 0 if no rule applied.
  int rule;
};

template <class Context, int N>
constexpr firing apply_table(Context& context, const rule_table<Context, N>& table,
                             const match& start) {
  const auto here = context.nodes.items.data[start.root];
  const auto first_op = context.nodes.items.data[here.a].op;
  const auto second_op = context.nodes.items.data[here.b].op;
  for (u64 left = table.by_root[static_cast<int>(here.op)]; left; left &= left - 1) {
    const int i = INGOT_DETAIL_TRAILING_ZEROS(left);
    // Most rules fail on the ops of the operands, which is far cheaper to see than to match.
    const auto* terms = table.rules[i].from.terms;
    if ((terms->arity < 1 || terms[1].ops.has(first_op)) &&
        (terms->arity < 2 || terms[1 + terms[1].span].ops.has(second_op)))
      if (const int result = apply_rule(context, table.rules[i], start);
          result && result != start.root)
        return {result, i};
  }
  return {0, 0};
}

}  // namespace ingot::detail
