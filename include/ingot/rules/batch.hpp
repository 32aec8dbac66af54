// Gives values a batch: from the nodes that compute one sample, those that compute all at once.
//
// What is the same for every sample stays as it is, and is only repeated where it meets a batched
// operand. So a shared matrix times each sample's vector becomes one matrix product.
#pragma once

#include <ingot/graph/call.hpp>

namespace ingot::detail {

/// Adds nodes and never changes one. The batch is a new first axis, but in a value that already has
/// `max_rank` axes it is merged with the first, as the slower of the two.
class batcher {
 public:
  /// `samples` may be a run-time size.
  constexpr batcher(graph& g, i64 samples) : g_(g), samples_(samples) {}

  /// Says what a node is for all samples. Call it for each such node before anything else.
  constexpr void give(int id, int batched) {
    facts_.grow_to(id + 1);
    facts_[id] = {batched, true, false};
    judged_ = lesser(judged_, id);
  }

  /// Whether a node depends on one that was given.
  constexpr bool varies(int id) { return facts_of(id).varies; }
  /// A call, or a kernel written by hand, cannot be batched; nor can what is computed from one.
  constexpr bool can_batch(int id) { return !facts_of(id).is_stuck; }

  constexpr tuple shape_for(const tuple& one) {
    tuple all = one;
    if (one.size == max_rank) return all.at[0] = g_.sizes.times(samples_, one.at[0]), all;
    all = {1, {samples_}};
    for (int i = 0; i < one.size; ++i) all.push(one.at[i]);
    return all;
  }

  /// The value of a node for every sample, whether it varies or not.
  constexpr int operator()(int root) {
    if (!varies(root)) return repeated(root);
    list<int> pending;
    for (pending.push(root); pending.size > 0;) {
      const int id = pending.data[pending.size - 1], before = pending.size;
      if (!facts_.data[id].batched) {
        const node n = g_[id];
        for (const int operand : {n.c, n.b, n.a})
          if (facts_.data[operand].varies && !facts_.data[operand].batched) pending.push(operand);
        if (pending.size > before) continue;
        const int made = apply_rule(id);
        facts_.data[id].batched = made;
      }
      --pending.size;
    }
    return facts_[root].batched;
  }

 private:
  struct facts {
    int batched;
    bool varies, is_stuck;
  };

  graph& g_;
  i64 samples_;
  list<facts> facts_;
  i64 judged_ = INT32_MAX;  ///< The facts of the nodes before this one are known.

  constexpr facts facts_of(int wanted) {
    facts_.grow_to(wanted + 1);
    for (facts* const of = facts_.data; judged_ <= wanted; ++judged_) {
      const node& n = g_.nodes.items.data[judged_];
      if (of[judged_].batched || !(of[n.a].varies || of[n.b].varies || of[n.c].varies)) continue;
      of[judged_] = {0, true,
                     of[n.a].is_stuck || of[n.b].is_stuck || of[n.c].is_stuck ||
                         !has_rule(static_cast<int>(judged_))};
    }
    return facts_.data[wanted];
  }

  constexpr bool is_merged(int id) const { return g_.shape(id).size == max_rank; }

  constexpr bool has_rule(int id) const {
    const node n = g_[id];
    if (n.op == op::permute) return !is_merged(id) || g_.attribute(id).at[0] == 0;
    if (n.op == op::slice || n.op == op::pad) {
      const strided_part how = g_.part(id);
      return !is_merged(id) || (how.axis != 0 && !(how.sheared && how.other_axis == 0));
    }
    if (n.op == op::gather || is_opaque(n.op))
      return !is_merged(id) || (n.value != 0 && (!n.b || g_.shape(n.b).at[0] == g_.shape(n.a).at[0]));
    return is_pointwise(n.op) || is_reduction(n.op) || is_identity(n.op) || n.op == op::check ||
           n.op == op::reshape || n.op == op::expand;
  }

  constexpr int expanded(int a, const tuple& shape) {
    return broadcast_to(g_, a, g_.tuples.intern(shape));
  }

  /// One `expand`, so that a product shows along which axes this factor is used again.
  constexpr int repeated(int id) {
    const node n = g_[id];
    if (n.op == op::contiguous) return g_.make(op::contiguous, repeated(n.a));
    int source = n.op == op::expand ? n.a : id;
    if (const tuple own = g_.shape(source);
        own.size == max_rank && own.at[0] != 1 && n.op != op::constant) {
      const i64 count = g_.count(own);
      source = expanded(reshape_to(g_, source, {2, {1, count}}), {2, {samples_, count}});
      source = reshape_to(g_, source, shape_for(own));
    }
    return expanded(source, shape_for(g_.shape(id)));
  }

  constexpr int operand(int id) {
    return !id ? 0 : facts_.data[id].varies ? facts_.data[id].batched : repeated(id);
  }

  /// The batch, the first axis and the rest, for a sample of `max_rank` axes.
  constexpr tuple unmerged(const tuple& one) {
    return {3, {samples_, one.at[0], g_.count(reduced_shape(one, 1))}};
  }

  constexpr int batched_expand(int id, int a) {
    const tuple to = g_.shape(id);
    if (tuple from = g_.shape(g_[id].a); to.size == max_rank && from.at[0] != to.at[0]) {
      a = reshape_to(g_, a, unmerged(from));
      from.at[0] = to.at[0];
      a = reshape_to(g_, expanded(a, unmerged(from)), shape_for(from));
    }
    return expanded(a, shape_for(to));
  }

  constexpr int batched_reduction(int id, int a) {
    const node n = g_[id];
    if (!is_merged(id)) return reduce(g_, n.op, a, n.value << 1);
    a = reduce(g_, n.op, a, n.value & ~i64{1});
    if (!(n.value & 1)) return a;
    a = reshape_to(g_, a, unmerged(reduced_shape(g_.shape(n.a), n.value & ~i64{1})));
    return reshape_to(g_, reduce(g_, n.op, a, 2), shape_for(g_.shape(id)));
  }

  /// The `value` of a node, with the axes that it names moved up by one.
  constexpr i64 shifted_value(int id) {
    const node n = g_[id];
    if (n.op == op::gather || is_opaque(n.op)) return n.value + 1;
    if (n.op == op::permute) {
      const tuple order = g_.attribute(id);
      tuple shifted{1, {0}};
      for (int i = 0; i < order.size; ++i) shifted.push(order.at[i] + 1);
      return g_.tuples.intern(shifted);
    }
    if (n.op != op::slice && n.op != op::pad) return n.value;
    strided_part how = g_.part(id);
    ++how.axis, how.other_axis += how.sheared;
    return g_.tuples.intern(how.packed());
  }

  constexpr int apply_rule(int id) {
    const node n = g_[id];
    const int a = operand(n.a), b = operand(n.b), c = operand(n.c);
    if (is_pointwise(n.op))
      return g_.add({n.op, make_type(element_of(n.type), g_.shape_id(a)), a, b, c, n.value});
    if (n.op == op::expand) return batched_expand(id, a);
    if (is_reduction(n.op)) return batched_reduction(id, a);
    const int type = make_type(element_of(n.type), g_.tuples.intern(shape_for(g_.shape(id))));
    return g_.add({n.op, type, a, b, c, is_merged(id) ? n.value : shifted_value(id)});
  }
};

}  // namespace ingot::detail
