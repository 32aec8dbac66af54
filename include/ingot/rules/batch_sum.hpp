// Sums a value over a batch, as early as its ops allow.
//
// The gradient of a shared weight is such a sum of outer products. Taken at the product it is one
// contraction, and nobody stores a gradient for each sample.
#pragma once

#include <ingot/rules/batch.hpp>

namespace ingot::detail {

class batch_sum {
 public:
  constexpr batch_sum(graph& g, batcher& batched) : g_(g), batched_(batched) {}

  /// For a floating-point node that can be batched. The sum has the node's type.
  constexpr int operator()(int id) { return sum(id, deepest); }

 private:
  /// Each level is a few nested calls, and compilers allow 512.
  static constexpr int deepest = 96;

  graph& g_;
  batcher& batched_;
  list<int> sums_;
  list<bool> gains_;

  /// Whether the op commutes with a sum.
  constexpr bool is_linear(const node& n) const {
    if (n.op == op::cast) return is_float(g_.element(n.a));
    return n.op == op::add || n.op == op::subtract || n.op == op::negate || n.op == op::reshape ||
           n.op == op::expand || n.op == op::permute || n.op == op::pad || n.op == op::contiguous ||
           n.op == op::mark;
  }

  constexpr bool is_scatter_into_zeros(const node& n) const {
    return n.op == op::scatter_add && g_.is_number(g_[n.a].a, 0) &&
           g_.shape_of_type(n.type).size < max_rank;
  }

  /// Whether a sum that moves below this node has less to store.
  constexpr bool gains(int wanted) {
    for (int id = gains_.size; id <= wanted; ++id) {
      const node& n = g_.nodes.items.data[id];
      gains_.push(
          n.op == op::reduce_sum || n.op == op::pad || n.op == op::expand ||
          is_scatter_into_zeros(n) ||
          (n.op == op::multiply && (g_[n.a].op == op::expand || g_[n.b].op == op::expand)) ||
          (is_linear(n) && (gains_.data[n.a] || gains_.data[n.b])));
    }
    return gains_.data[wanted];
  }

  /// Over the batch and some axes of `terms`, which leaves the shape of `id`. Narrow floats are
  /// summed in float.
  constexpr int reduced(int id, int terms, i64 axes) {
    const tuple shape = g_.shape(id);
    const dtype element = g_.element(id);
    int all = 0;
    if (shape.size < max_rank) all = batched_(terms), axes <<= 1;
    else if (shape.at[0] == 1) all = batched_(terms);
    else all = reshape_to(g_, batched_(id), batched_.shape_for({1, {g_.count(shape)}})), axes = 0;
    all = reduce(g_, op::reduce_sum, g_.cast(all, widened(element)), axes | 1);
    return g_.cast(reshape_to(g_, all, shape), element);
  }

  /// The samples' positions, one after another along the axis, make one scatter.
  constexpr int scattered(const node& n) {
    tuple joined = g_.shape(n.b);
    joined.at[n.value] = g_.count(batched_.shape_for({1, {joined.at[n.value]}}));
    const tuple order = batch_before(n.value, joined.size);
    const auto join = [&](int buffer) {
      const int value = g_[buffer].op == op::contiguous ? g_[buffer].a : buffer;
      return g_.make(op::contiguous, reshape_to(g_, permute(g_, batched_(value), order), joined));
    };
    const int positions = join(n.b);
    return g_.add({n.op, n.type, n.a, positions, join(n.c), n.value});
  }

  constexpr int sum(int id, int depth) {
    sums_.grow_to(id + 1);
    if (!id || sums_[id]) return sums_[id];
    const node n = g_[id];
    int total = 0;
    if (n.op == op::reduce_sum) {
      total = reduced(id, n.a, n.value);
    } else if (is_scatter_into_zeros(n)) {
      total = scattered(n);
    } else if (depth > 0 && is_linear(n) && gains(id)) {
      const int a = sum(n.a, depth - 1);
      total = g_.add({n.op, n.type, a, sum(n.b, depth - 1), 0, n.value});
    } else {
      total = reduced(id, id, 0);
    }
    return sums_[id] = total;
  }
};

}  // namespace ingot::detail
