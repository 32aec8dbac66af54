// Applies a table of rules to a whole graph, and can say which of them fired.
#pragma once

#include <ingot/graph/graph.hpp>
#include <ingot/rewrite/rewriter.hpp>

namespace ingot::detail {

struct fired_rule {
  const char* table;
  int number;
  const pattern_term<op>* from;
  const pattern_term<op>* to;  ///< Null if the replacement is computed.
};

/// One entry for each firing.
using rule_log = list<fired_rule>;

template <class Context, int N>
constexpr fired_rule describe_rule(const rule_table<Context, N>& table, int number) {
  const auto& rule = table.rules[number];
  return {table.name, number, rule.from.terms, rule.to.size ? rule.to.terms : nullptr};
}

/// Rewrites the outputs until no rule applies, and drops what is then unused.
template <class Context, int N>
constexpr void rewrite_outputs(Context& g, const rule_table<Context, N>& table,
                               rule_log* log = nullptr, direction order = direction::bottom_up) {
  rewriter<Context> rewrite(order);
  list<int> firings, in_order, outputs;
  if (log) rewrite.firings = &firings;
  for (int id = 1, end = g.recomputes ? g.size() : 0; id < end; ++id)
    in_order.push(rewrite(g, table, id));
  for (const int output : g.outputs) outputs.push(rewrite(g, table, output));
  g.outputs = std::move(outputs);
  if (g.recomputes) reorder(g, in_order);
  compact(g);
  for (const int number : firings) log->push(describe_rule(table, number));
}

}  // namespace ingot::detail
