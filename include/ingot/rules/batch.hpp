// Gives values a batch: from the nodes that compute one sample, those that compute all at once.
//
// What is the same for every sample stays as it is, and is only repeated where it meets a batched
// operand. So a shared matrix times each sample's vector becomes one matrix product.
#pragma once

#include <ingot/graph/scan.hpp>

namespace ingot::detail {

/// The order of axes that moves the batch to just before `axis` of a sample with `rank` axes.
constexpr tuple batch_before(i64 axis, int rank) {
  tuple order{};
  for (int i = 0; i <= rank; ++i) order.push(i < axis ? i + 1 : i == axis ? 0 : i);
  return order;
}

/// Adds nodes and never changes one. The batch is a new first axis, but in a value that already has
/// `max_rank` axes it is merged with the first, as the slower of the two.
class batcher {
 public:
  /// `count` may be a run-time size. If the samples are the vectors of a basis, and all that varies
  /// is a derivative along those, its arithmetic is marked as `drops_zeros`.
  constexpr batcher(graph& g, i64 count, bool is_basis = false)
      : g_(g), samples_(count), is_basis_(is_basis) {}

  /// Says what a node is for all samples. Call it for each such node before anything else.
  constexpr void give(int id, int batched) {
    facts_.grow_to(id + 1);
    facts_[id] = {batched, true, false, true};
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
        for (const int each : {n.c, n.b, n.a})
          if (n.op != op::scan && facts_.data[each].varies && !facts_.data[each].batched)
            pending.push(each);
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
    bool is_own;  ///< It depends on a node given to this batcher, not only to one around it.
  };

  graph& g_;
  i64 samples_;
  bool is_basis_;
  list<facts> facts_;
  i64 judged_ = INT32_MAX;  ///< The facts of the nodes before this one are known.

  constexpr facts facts_of(int wanted) {
    facts_.grow_to(wanted + 1);
    for (facts* const of = facts_.data; judged_ <= wanted; ++judged_) {
      const node& n = g_.nodes.items.data[judged_];
      if (!(of[n.a].is_own || of[n.b].is_own || of[n.c].is_own)) continue;
      // A scan whose own parameters were given binds them.
      if ((of[judged_].is_own && of[judged_].batched) || (n.op == op::scan && of[n.b].is_own))
        continue;
      const bool is_stuck = of[n.a].is_stuck || of[n.b].is_stuck || of[n.c].is_stuck ||
                            !has_rule(static_cast<int>(judged_));
      of[judged_] = {0, true, is_stuck, true};
    }
    return facts_.data[wanted];
  }

  constexpr bool is_merged(int id) const { return g_.shape(id).size == max_rank; }

  constexpr bool has_rule(int id) const {
    const node n = g_[id];
    if (n.op == op::scan) return can_batch_scan(id);
    if (n.op == op::result) return !is_merged(id);
    if (n.op == op::permute) return !is_merged(id) || g_.attribute(id).at[0] == 0;
    if (n.op == op::slice || n.op == op::pad) {
      const strided_part how = g_.part(id);
      return !is_merged(id) || (how.axis != 0 && !(how.sheared && how.other_axis == 0));
    }
    if (n.op == op::gather || is_opaque(n.op))
      return !is_merged(id) ||
             (n.value != 0 && (!n.b || g_.shape(n.b).at[0] == g_.shape(n.a).at[0]));
    return is_pointwise(n.op) || is_reduction(n.op) || is_identity(n.op) || n.op == op::check ||
           n.op == op::reshape || n.op == op::expand || n.op == op::operand;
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

  /// In the form that `simplify` gives it, since its rules would lose the mark.
  constexpr int derivative(node n) {
    const bool commutes = n.op == op::add || n.op == op::multiply;
    if (commutes && g_[n.a].op == op::constant) std::swap(n.a, n.b);
    if ((n.op == op::add || n.op == op::subtract) && g_[n.b].op == op::negate)
      n.op = n.op == op::add ? op::subtract : op::add, n.b = g_[n.b].a;
    n.value = drops_zeros;
    return g_.add(n);
  }

  /// One division serves the whole basis.
  constexpr int scaled_by_reciprocal(const node& n) {
    const bool repeats = g_[n.b].op == op::expand;
    const int divisor = repeats ? g_[n.b].a : n.b, a = operand(n.a);
    const int factor = g_.make(op::divide, g_.number(1, divisor), divisor);
    const int all = repeated(broadcast_to(g_, factor, g_.shape_id(n.b)));
    return derivative({op::multiply, g_[a].type, a, all, 0, 0});
  }

  /// All samples read one table in one gather, so its gradient is one scatter into one table.
  constexpr int shared_gather(const node& n) {
    const tuple order = batch_before(n.value, g_.shape(n.b).size);
    const int apart = permute(g_, operand(n.b), order);
    tuple joined = g_.shape(n.b);
    joined.at[n.value] = g_.sizes.times(samples_, joined.at[n.value]);
    const int all = g_.derive(op::gather, n.a, joined, n.value, reshape_to(g_, apart, joined));
    return permute(g_, reshape_to(g_, all, g_.shape(apart)), inverse_of(order));
  }

  // A scan stays a loop, each of whose steps works on all samples.

  /// For the body of a scan. It knows which parameters vary, but not yet what they become.
  constexpr batcher inside(int id, const scan_node& loop) const {
    batcher body(g_, samples_, is_basis_);
    body.facts_ = list<facts>(id);
    for (int i = 1; i < id; ++i)
      body.facts_.data[i] = facts_.data[i], body.facts_.data[i].is_own = false;
    for (bool grew = true; std::exchange(grew, false);)
      for (int k = 0; k < loop.parameters.size; ++k) {
        const int parameter = loop.parameters[k];
        if (body.facts_[parameter].is_own) continue;
        if (facts_[loop.operands[k]].varies || (k < loop.carries && body.varies(loop.outputs[k])))
          body.give(parameter, parameter), grew = true;
      }
    return body;
  }

  constexpr bool can_batch_scan(int id) const {
    const scan_node loop = scan_node::at(g_, id);
    batcher body = inside(id, loop);
    for (const int each : loop.operands)
      if (is_merged(each)) return false;
    for (const int each : loop.outputs)
      if (is_merged(each) || !body.can_batch(each)) return false;
    return true;
  }

  constexpr int batched_scan(int id) {
    const scan_node one = scan_node::at(g_, id);
    scan_node all = scan_node::at(g_, id);
    for (const int each : one.operands)
      if (varies(each)) (*this)(each);
    batcher body = inside(id, one);
    for (int k = 0; k < one.parameters.size; ++k) {
      int type = g_[one.parameters[k]].type;
      const bool is_batched = body.varies(one.parameters[k]);
      if (is_batched) type = type_of_stack(g_, type, samples_);
      all.parameters[k] = new_parameter(g_, type);
      if (!is_batched) continue;
      body.give(one.parameters[k], all.parameters[k]);
      const int whole = (*this)(one.operands[k]);
      all.operands[k] = k < one.carries ? whole : with_first_axes_swapped(whole);
    }
    for (int k = 0; k < one.outputs.size; ++k)
      if (body.varies(k < one.carries ? one.parameters[k] : one.outputs[k]))
        all.outputs[k] = body(one.outputs[k]);
    substitute(g_, one.parameters, all.parameters, all.outputs);

    // What the body reads from outside is not batched a second time.
    const list<bool> in_body = inside_of(g_, one.parameters, id);
    for (int i = 1; i < id; ++i)
      if (!in_body.data[i]) facts_.data[i].batched = body.facts_.data[i].batched;
    return all.add_to(g_);
  }

  constexpr int with_first_axes_swapped(int a) {
    return permute(g_, a, batch_before(1, g_.shape(a).size - 1));
  }

  constexpr int batched_result(int id) {
    const int made = facts_[g_[id].a].batched;
    const auto [output, is] = scan_result::from(g_[id].value);
    const int all = scan_node::at(g_, made).result(g_, made, output, is);
    if (g_.shape(all).size == g_.shape(id).size) return repeated(all);
    return is == yield::last || is == yield::summed ? all : with_first_axes_swapped(all);
  }

  constexpr int apply_rule(int id) {
    const node n = g_[id];
    if (n.op == op::scan) return batched_scan(id);
    if (n.op == op::result) return batched_result(id);
    if (n.op == op::gather && !facts_[n.a].varies && !is_merged(id)) return shared_gather(n);
    if (is_basis_ && n.op == op::divide && !facts_[n.b].varies) return scaled_by_reciprocal(n);
    const int a = operand(n.a), b = operand(n.b), c = operand(n.c);
    if (is_pointwise(n.op)) {
      const node all{n.op, make_type(element_of(n.type), g_.shape_id(a)), a, b, c, n.value};
      return is_basis_ && is_float(element_of(n.type)) ? derivative(all) : g_.add(all);
    }
    if (n.op == op::expand) return batched_expand(id, a);
    if (is_reduction(n.op)) return batched_reduction(id, a);
    const int type = make_type(element_of(n.type), g_.tuples.intern(shape_for(g_.shape(id))));
    return g_.add({n.op, type, a, b, c, is_merged(id) ? n.value : shifted_value(id)});
  }
};

}  // namespace ingot::detail
