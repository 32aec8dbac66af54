// Rewrites a graph with a table of rules until none applies.
#pragma once

#include <ingot/rewrite/rule.hpp>

namespace ingot::detail {

enum class direction : std::uint8_t {
  bottom_up,  ///< A rule sees operands that are already rewritten.
  top_down    ///< A rule sees a node first, and once more if its operands then change.
};

/// Not constexpr, so that at compile time the error names it.
[[noreturn]] inline void rewrite_rules_cycle(const char* table, int rule) {
  fail("ingot: the rewrite rules \"%s\" cycle; the last to fire was number %d", table, rule);
}

/// Adds nodes and never changes one, so ids stay valid. It remembers its results, which makes it
/// cheap to call on a graph that is still growing.
template <class Context>
class rewriter {
 public:
  list<int>* firings = nullptr;  ///< If set, gets the number of each rule that fires.

  /// What lies below a node with one of the `opaque` ops is left alone.
  constexpr explicit rewriter(direction order, op_set<typename Context::op_type> opaque = {})
      : top_down_(order == direction::top_down), opaque_(opaque) {}

  /// Use one table for the life of a rewriter.
  template <int N>
  constexpr int operator()(Context& context, const rule_table<Context, N>& table, int root) {
    // A chain of replacements that outgrows the graph it started from will never end.
    const int longest_chain = 4 * context.size() + 256;
    int last_rule = 0;
    stack_.size = 0;
    for (int next = root; next || stack_.size;) {
      if (visits_.size < context.nodes.items.size) visits_.grow_to(context.nodes.items.size);
      visit* const visits = visits_.data;
      if (next && !visits[next].result) {
        if (visits[next].open || stack_.size > longest_chain)
          rewrite_rules_cycle(table.name, last_rule);
        visits[next].open = true, stack_.push(next);
      } else if (next && !stack_.size) {
        break;
      }

      const int id = stack_.data[stack_.size - 1];
      visit& state = visits[id];
      next = 0;
      if (state.replacement) {
        state.result = visits[state.replacement].result, --stack_.size;
        continue;
      }

      auto here = context.nodes.items.data[id];
      if (!top_down_ || state.tried) {
        if (here.a && !opaque_.has(here.op)) {
          next = !visits[here.a].result             ? here.a
                 : here.b && !visits[here.b].result ? here.b
                 : here.c && !visits[here.c].result ? here.c
                                                    : 0;
          if (next) continue;
          if (visits[here.a].result != here.a || visits[here.b].result != here.b ||
              visits[here.c].result != here.c) {
            here.a = visits[here.a].result, here.b = visits[here.b].result,
            here.c = visits[here.c].result;
            next = state.replacement = context.add(here);
            continue;
          }
        }
        if (top_down_ || !table.by_root[static_cast<int>(here.op)]) {
          state.result = id, --stack_.size;
          continue;
        }
      }

      state.tried = true;
      if (const firing fired = apply_table(context, table, {id, {}}); fired.result) {
        next = state.replacement = fired.result, last_rule = fired.rule;
        if (firings) firings->push(last_rule);
      } else if (!top_down_) {
        state.result = id, --stack_.size;
      }
    }
    return root ? visits_.data[root].result : 0;
  }

 private:
  struct visit {
    int result;       ///< The node's final form, once known.
    int replacement;  ///< The node that it is waiting for.
    bool open;        ///< On the stack, unless it has a result.
    bool tried;
  };

  bool top_down_;
  op_set<typename Context::op_type> opaque_;
  list<visit> visits_;
  list<int> stack_;
};

}  // namespace ingot::detail
