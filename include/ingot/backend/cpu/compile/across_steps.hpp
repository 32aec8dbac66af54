// Takes work that reads no carry out of a loop, where all steps at once are faster.
//
// Inside, a sine or a division on a few numbers would fill one lane and hold up its step. Before
// the loop the lanes run across the steps. Most of what a gradient's scan computes again from its
// history is such work. Likewise a recurrent layer's input product would load each weight at each
// step, and before the loop it is one matrix product.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/rules/batch.hpp>
#include <ingot/schedule/contraction.hpp>

namespace ingot::detail {

class across_steps {
 public:
  constexpr across_steps(graph& g, int scan)
      : g_(g), scan_(scan), loop_(scan_node::at(g, scan)), batched_(g, loop_.steps), facts_(scan) {}

  /// The scan with a further slice for each value that moved; or as it was.
  constexpr int run() {
    if (g_.sizes.range(loop_.steps).high < tuning::fewest_steps_across || !find_body())
      return scan_;
    judge_body();
    return choose_moved() ? rebuilt() : scan_;
  }

 private:
  struct facts {
    bool in_body;
    bool stays;
    bool can_move;  ///< It reads no carry, and what it needs has room for all steps.
    bool is_slow;   ///< It, or something below it, is a slow op on a few numbers or a thin product.
    bool moves;     ///< It becomes a slice.
    bool at_hand;   ///< The body has it without slow work.
  };

  graph& g_;
  int scan_;
  scan_node loop_;
  batcher batched_;
  list<facts> facts_;

  /// False unless it is an innermost loop.
  constexpr bool find_body() {
    const list<bool> inside = inside_of(g_, loop_.parameters, scan_);
    facts* const of = facts_.data;
    for (const int id : loop_.outputs) of[id].in_body = inside[id];
    for (int id = scan_ - 1; id > 0; --id) {
      const node& n = g_.nodes.items.data[id];
      if (!of[id].in_body) continue;
      if (n.op == op::scan) return false;
      for (const int operand : {n.a, n.b, n.c}) of[operand].in_body = inside.data[operand];
    }
    return true;
  }

  constexpr void judge_body() {
    facts* const of = facts_.data;
    for (int k = 0; const int id : loop_.parameters) {
      if (k < loop_.carries) of[id].stays = true;
      else batched_.give(id, loop_.operands[k]), of[id].can_move = true;
      ++k;
    }
    for (int id = 1; id < scan_; ++id) {
      const node n = g_.nodes.items.data[id];
      if (!of[id].in_body || n.op == op::parameter) continue;
      const i64 count = nominal_count(g_, g_.shape(id));
      of[id].stays = of[n.a].stays || of[n.b].stays || of[n.c].stays || n.op == op::operand ||
                     count > tuning::short_axes::most_scalars || !batched_.can_batch(id);
      of[id].is_slow = of[n.a].is_slow || of[n.b].is_slow || of[n.c].is_slow ||
                       (cost_of(n.op) > 1 && count < tuning::typical_lanes);
      const factors both = factors_of(g_, id);
      of[id].can_move = n.op != op::operand && batched_.can_batch(id) &&
                        (both ? can_move(both.left) && can_move(both.right)
                              : can_move(n.a) && can_move(n.b) && can_move(n.c)) &&
                        (n.op == op::expand || n.op == op::reshape || has_room(id));
      if (both && of[id].can_move && is_thin_product(id))
        of[id].stays = false, of[id].is_slow = true;
    }
  }

  constexpr bool can_move(int id) const {
    return !facts_.data[id].in_body || facts_.data[id].can_move;
  }

  constexpr bool has_room(int id) {
    return nominal_count(g_, batched_.shape_for(g_.shape(id))) <= tuning::most_across_steps;
  }

  /// A few rows times a matrix that is the same at each step.
  constexpr bool is_thin_product(int sum) const {
    const contraction c = contraction_at(g_, sum);
    const int rows = facts_.data[c.left].in_body ? c.left : c.right, matrix = c.other_than(rows);
    const auto along = [&](i64 axes) {
      return nominal_count(g_, reduced_shape(g_.shape(g_[sum].a), ~axes));
    };
    return !facts_.data[matrix].in_body && is_float(c.accumulator) && !c.shared() &&
           along(c.only(rows)) <= tuning::most_rows_across &&
           along(c.only(matrix)) >= tuning::typical_lanes &&
           along(c.reduced) >= tuning::least_depth_across;
  }

  /// Those that the rest of the body reads, unless one cheap op makes them from others.
  constexpr bool choose_moved() {
    facts* const of = facts_.data;
    const auto read = [&](int id) {
      while (is_movement(g_[id].op) && g_[id].op != op::gather) id = g_[id].a;
      of[id].moves = of[id].in_body && of[id].is_slow && !of[id].stays;
    };
    for (const int id : loop_.outputs) read(id);
    for (int id = 1; id < scan_; ++id)
      if (const node& n = g_.nodes.items.data[id]; of[id].stays) read(n.a), read(n.b), read(n.c);

    bool any = false;
    for (int id = 0; id < scan_; ++id) {
      const node& n = g_.nodes.items.data[id];
      const bool is_cheap = is_movement(n.op) || (is_pointwise(n.op) && cost_of(n.op) <= 1);
      const bool follows = is_cheap && of[n.a].at_hand && of[n.b].at_hand && of[n.c].at_hand;
      of[id].moves = of[id].moves && !follows;
      of[id].at_hand = !of[id].in_body || n.op == op::parameter || of[id].moves ||
                       (follows && is_movement(n.op));
      any = any || of[id].moves;
    }
    return any;
  }

  constexpr int rebuilt() {
    list<int> renamed(scan_);
    int* const now = renamed.data;
    for (int& each : loop_.parameters) {
      const int fresh = new_parameter(g_, g_[each].type);
      now[each] = fresh, each = fresh;
    }
    for (int id = 1; id < scan_; ++id) {
      const node n = g_.nodes.items.data[id];
      if (facts_.data[id].moves) {
        loop_.operands.push(batched_(id));
        loop_.parameters.push(now[id] = new_parameter(g_, n.type));
      } else if (!now[id]) {
        now[id] = facts_.data[id].in_body
                      ? g_.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value})
                      : id;
      }
    }
    for (int& each : loop_.outputs) each = now[each];
    return loop_.add_to(g_);
  }
};

constexpr void compute_across_steps(graph& g) {
  list<int> renamed(g.size()), outputs;
  int* const now = renamed.data;
  for (int id = 1; id < renamed.size; ++id) {
    const node n = g.nodes.items.data[id];
    now[id] = now[n.a] == n.a && now[n.b] == n.b && now[n.c] == n.c
                  ? id
                  : g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
    if (n.op == op::scan) now[id] = across_steps(g, now[id]).run();
  }
  for (const int output : g.outputs) outputs.push(now[output]);
  g.outputs = std::move(outputs);
  compact(g);
}

}  // namespace ingot::detail
