// Finds a product, a softmax along its rows and a second product, and makes them one `attend` node,
// whose scores never leave the cache.
//
// It goes by the primitives, so it finds attention however that was written: with any scale, biases
// and masks before the softmax. Scores that something else needs too, as a gradient does, stay.
#pragma once

#include <ingot/backend/cpu/compile/key_limits.hpp>
#include <ingot/backend/cpu/compile/strided_buffer.hpp>
#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/rules/simplify.hpp>
#include <ingot/schedule/contraction.hpp>

#include <algorithm>

namespace ingot::detail {

class attention_search {
  /// The scale and the two limits take no step.
  static constexpr int longest_chain = attend_node::most_steps + 3;
  static constexpr tuple every_axis{max_rank, {0, 1, 2, 3, 4, 5, 6, 7}};

  graph& g_;
  list<int> uses_;
  attend_node found_;
  key_limits limits_;
  tuple scores_{};  ///< Their shape.
  tuple order_{};   ///< The second product's axes, with the scores' first and in their order.

  constexpr bool is(int id, op code, int uses = 1) const {
    return g_[id].op == code && uses_[id] == uses;
  }
  constexpr strided_buffer view(int id) {
    return as_strided_buffer(g_, id, g_.sizes, [](int) { return false; });
  }
  constexpr i64 nominal(i64 size) const { return nominal_count(g_, {1, {size}}); }

  /// What lies below the moves that only reorder axes, or add and drop those of size 1. `axes` has
  /// a number for each other axis of `id`, and is put into the order that they have there.
  constexpr int below_moves(int id, tuple& axes) const {
    for (;; id = g_[id].a) {
      if (is(id, op::reshape) && keeps_proper_axes(g_.shape(g_[id].a), g_.shape(id))) continue;
      if (!is(id, op::permute)) return id;
      const tuple sources = along_proper_axes(g_.attribute(id), g_.shape(id));
      tuple below{};
      for (int i = 0; i < axes.size; ++i) below.at[sources.at[i]] = axes.at[i];
      axes = along_proper_axes(below, g_.shape(g_[id].a));
    }
  }
  /// A reshape where that will do, so that a result can go straight to the caller.
  constexpr int in_order_of(const tuple& order, int id) {
    const tuple shape = in_order(g_.shape(id), order), moved = along_proper_axes(order, shape);
    return std::is_sorted(moved.at, moved.at + moved.size) ? reshape_to(g_, id, shape)
                                                           : permute(g_, id, order);
  }
  constexpr int repeated(int id) const { return g_[id].op == op::expand ? g_[id].a : 0; }
  constexpr bool reduces_keys(int id, op code, int operand) const {
    return g_[id].op == code && g_[id].a == operand && g_[id].value == i64{1} << (scores_.size - 1);
  }

  /// The scores that `weights` are the softmax of, or 0.
  constexpr int scores_under(int weights) {
    node n = g_[weights];
    if (n.op == op::multiply && g_[n.b].op == op::exp) std::swap(n.a, n.b);
    if (uses_[weights] != 1 || !is(n.a, op::exp, 2) || !is(g_[n.a].a, op::subtract)) return 0;
    const node shifted = g_[g_[n.a].a], inverse = g_[repeated(n.b)];
    const bool inverts =
        n.op == op::multiply && inverse.op == op::divide && g_.is_number(inverse.a, 1);
    if (!inverts && n.op != op::divide) return 0;
    int total = inverts ? inverse.b : repeated(n.b), highest = repeated(shifted.b);
    if (const node sum = g_[total], peak = g_[highest]; sum.op == op::where) {
      const node blind = g_[sum.a];
      if (peak.op != op::where || peak.a != sum.a || blind.op != op::equal || blind.a != peak.c ||
          !is_minus_infinity(g_, blind.b) || !g_.is_number(sum.b, 1) || !g_.is_number(peak.b, 0))
        return 0;
      total = sum.c, highest = peak.c, found_.spares_blind_rows = true;
    }
    const bool fits = reduces_keys(total, op::reduce_sum, n.a) && uses_[total] == 1 &&
                      reduces_keys(highest, op::reduce_max, shifted.a) && uses_[shifted.a] == 2 &&
                      uses_[highest] == 1 + found_.spares_blind_rows;
    return fits ? shifted.a : 0;
  }

  /// Whether at most `most` steps lie between `id` and a product that nothing else uses.
  constexpr bool leads_to_product(int id, int uses, int most) const {
    if (uses_[id] != uses || most < 0) return false;
    const node n = g_[id];
    if (n.op == op::reduce_sum) return is(n.a, op::multiply);
    if (n.op != op::reshape) return scores_operand(n, most) != 0;
    return keeps_proper_axes(g_.shape(n.a), g_.shape(id)) && leads_to_product(n.a, 1, most);
  }

  /// The operand through which the scores come to a step, or 0 if the node is no step.
  constexpr int scores_operand(const node& n, int most) const {
    const auto leads = [&](int id) { return leads_to_product(id, 1, most - 1) ? id : 0; };
    if (n.op == op::where)
      return g_[n.c].op == op::constant ? leads(n.b) : g_[n.b].op == op::constant ? leads(n.c) : 0;
    if (n.op == op::add || n.op == op::multiply) return leads(n.a) ? n.a : leads(n.b);
    return n.op == op::subtract || n.op == op::divide || n.op == op::tanh ? leads(n.a) : 0;
  }

  constexpr score_step step_of(const node& n, int scores) {
    const int none = size_node(g_, 0), other = n.a == scores ? n.b : n.a;
    if (n.op == op::where)
      return n.b == scores ? score_step{score_op::keep, n.a, n.c}
                           : score_step{score_op::drop, n.a, n.b};
    if (n.op == op::tanh) return {score_op::tanh, none, none};
    return {n.op == op::add        ? score_op::add
            : n.op == op::subtract ? score_op::subtract
            : n.op == op::multiply ? score_op::multiply
                                   : score_op::divide,
            other, none};
  }

  constexpr bool keeps_minus_infinity(const score_step& step) const {
    if (step.does == score_op::multiply || step.does == score_op::divide)
      return g_[step.operand].op == op::constant && g_[step.operand].value > 0;
    return step.does == score_op::add || step.does == score_op::subtract ||
           is_minus_infinity(g_, step.fill);
  }

  /// False unless the step only hides the keys outside of some limits.
  constexpr bool take_as_limits(const score_step& step) {
    const bool adds = step.does == score_op::add;
    if ((!adds && !is_minus_infinity(g_, step.fill)) || g_.shape(step.operand) != scores_)
      return false;
    limit_search search(g_);
    const key_limits own = search.of(step.operand, step.does == score_op::keep, adds);
    limits_ = search.common(limits_, own);
    return static_cast<bool>(own);
  }

  /// Takes the steps from the product up to `id`, and returns that product. `hides` says whether
  /// the later steps leave a hidden score hidden.
  constexpr int take_steps(int id, int most, bool hides) {
    const node n = g_[id];
    if (n.op == op::reduce_sum) return id;
    if (n.op == op::reshape) return take_steps(n.a, most, hides);
    const int scores = scores_operand(n, most);
    const score_step step = step_of(n, scores);
    const int product = take_steps(scores, most - 1, hides && keeps_minus_infinity(step));
    if (hides && take_as_limits(step)) return product;
    const bool scales = step.does == score_op::multiply && !found_.scale &&
                        found_.steps.size == 0 &&
                        view(step.operand).strides == tuple{g_.shape(id).size, {}};
    if (scales) found_.scale = step.operand;
    else found_.steps.push(step);
    return product;
  }

  /// `id`, as a view of a buffer or of a constant.
  constexpr int in_memory(int id, int base = 0) {
    if (!base) base = view(id).base;
    if (g_[base].op == op::constant || is_in_memory(g_, base)) return id;
    if (id == base) return g_.make(op::contiguous, id);
    node n = g_[id];
    n.a = in_memory(n.a, base);
    return g_.add(n);
  }

  constexpr int limit_operand(int limit, i64 if_open) {
    return limit ? in_memory(broadcast_to(g_, limit, g_.tuples.intern(scores_)))
                 : size_node(g_, if_open);
  }

  /// Tells the queries from the keys, and whether tiles would be the faster.
  constexpr bool take_factors(int product) {
    const node terms = g_[g_[product].a];
    const tuple first = g_.shape(terms.a), second = g_.shape(found_.values);
    const i64 depth = found_.depth_axis, output = found_.output_axis;
    const tuple sizes = along_proper_axes(first, first, depth);
    const int key = sizes.size - 1;
    const bool in_order = along_proper_axes(view(terms.a).strides, first, depth).at[key] == 0;
    found_.queries = in_order ? terms.a : terms.b, found_.keys = in_order ? terms.b : terms.a;
    const strided_buffer q = view(found_.queries), k = view(found_.keys), v = view(found_.values);
    if (along_proper_axes(q.strides, first, depth).at[key] != 0) return false;
    for (const int base : {q.base, k.base, v.base})
      if (g_[base].op == op::constant) return false;

    const tuple of_keys = along_proper_axes(k.strides, first, depth),
                of_values = along_proper_axes(v.strides, second, output);
    tuple sharing{};
    for (int i = 0; i < key; ++i)
      if (of_keys.at[i] == 0 && of_values.at[i] == 0) sharing.push(sizes.at[i]);
    using limits = tuning::attention;
    // A lone row reads each key once anyway, and has no more scores than there are keys.
    if (sharing.size == 0 || nominal(sizes.at[key]) < limits::fewest_keys) return false;
    if (nominal_count(g_, sharing) > limits::few_rows) return true;
    // A few rows would not repay a copy of the keys, nor lanes that stay empty.
    return is_in_memory(g_, k.base) && is_in_memory(g_, v.base) && q.strides.at[depth] == 1 &&
           k.strides.at[depth] == 1 && v.strides.at[output] == 1 &&
           lesser(nominal(first.at[depth]), nominal(second.at[output])) >= limits::least_depth;
  }

  constexpr bool match(int sum, int factor, int values) {
    found_ = {}, limits_ = {};
    if (!is(factor, op::expand)) return false;
    const tuple all = g_.shape(factor), own = g_.shape(g_[factor].a);
    const auto outputs = static_cast<u64>(differing_axes(all, own));
    if (!std::has_single_bit(outputs) || g_[values].op != op::expand) return false;
    tuple axes = along_proper_axes(every_axis, own);
    const int weights = below_moves(g_[factor].a, axes);
    if (axes.size == 0 || g_[sum].value != i64{1} << axes.at[axes.size - 1]) return false;
    scores_ = g_.shape(weights);
    const int scores = scores_under(weights);
    if (!scores || nominal_count(g_, all) == 0 || !leads_to_product(scores, 2, longest_chain))
      return false;
    const int product = take_steps(scores, longest_chain, true);
    const auto depth = static_cast<u64>(g_[product].value);
    if (found_.steps.size > attend_node::most_steps || !std::has_single_bit(depth) ||
        nominal_count(g_, g_.shape(g_[product].a)) == 0)
      return false;
    found_.depth_axis = std::countr_zero(depth), found_.output_axis = axes.size;
    order_ = axes, order_.push(std::countr_zero(outputs));
    for (int i = 0; i < all.size; ++i)
      if (all.at[i] == 1) order_.push(i);
    const int turned = in_order_of(order_, g_[values].a);
    found_.values = broadcast_to(g_, turned, g_.tuples.intern(in_order(all, order_)));
    return take_factors(product);
  }

 public:
  /// For each node, whether an `attend` reads it as queries, keys or values.
  list<bool> is_factor;

  constexpr explicit attention_search(graph& g) : g_(g), uses_(g.size()), is_factor(g.size()) {
    for (const node& n : g.nodes.items) ++uses_.data[n.a], ++uses_.data[n.b], ++uses_.data[n.c];
  }

  /// A node with the value of `sum`, or 0.
  constexpr int fused(int sum) {
    const node terms = g_[g_[sum].a];
    if (g_.element(sum) != dtype::float32 || !is(g_[sum].a, op::multiply) ||
        (!match(sum, terms.a, terms.b) && !match(sum, terms.b, terms.a)))
      return 0;
    for (const int id : {found_.queries, found_.keys, found_.values})
      is_factor[view(id).base] = true;
    found_.scale = found_.scale ? in_memory(found_.scale) : g_.number(1, sum);
    found_.first = limit_operand(limits_.first, 0);
    found_.last = limit_operand(limits_.last, unlimited);
    for (score_step& step : found_.steps) step.operand = in_memory(step.operand);
    const int type = make_type(dtype::float32, g_.tuples.intern(in_order(g_.shape(sum), order_)));
    return in_order_of(inverse_of(order_), found_.add_to(g_, type));
  }
};

/// All users of a factor get its buffer, or the kernel that computes it would store it twice.
constexpr void fuse_attention(graph& g) {
  const int end = g.size();
  int first = 1;
  while (first < end && g.nodes.items.data[first].op != op::reduce_max) ++first;
  if (first == end) return;
  attention_search search(g);
  list<int> fused(end);
  bool any = false;
  for (int id = first; id < end; ++id)
    if (g.nodes.items.data[id].op == op::reduce_sum)
      fused[id] = search.fused(id), any = any || fused[id];
  if (!any) return g.size() > end ? compact(g) : void();

  list<int> renamed(g.size()), outputs;
  int* const now = renamed.data;
  const interner<node> old = std::exchange(g.nodes, {});
  g.nodes.items.push({});
  const auto copy = [&](const auto& again, int id) -> int {
    if (id == 0 || now[id]) return now[id];
    const node n = old.items.data[id < end && fused.data[id] ? fused.data[id] : id];
    const auto operand = [&](int of) { return of == 0 || now[of] ? now[of] : again(again, of); };
    now[id] = g.add({n.op, n.type, operand(n.a), operand(n.b), operand(n.c), n.value});
    if (id < end && search.is_factor.data[id] && !is_in_memory(g, now[id]))
      now[id] = g.make(op::contiguous, now[id]);
    return now[id];
  };
  for (int id = 1; id < end; ++id) copy(copy, id);
  for (const int output : g.outputs) outputs.push(now[output]);
  g.outputs = std::move(outputs);
  compact(g);
}

}  // namespace ingot::detail
