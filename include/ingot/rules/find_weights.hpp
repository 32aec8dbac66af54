// Finds what a snapshot's precision rounds: the frozen operands of products, embedding tables, and
// for `int8_dynamic` the rows that those operands multiply.
#pragma once

#include <ingot/graph/consecutive.hpp>
#include <ingot/graph/parts.hpp>
#include <ingot/graph/scan.hpp>
#include <ingot/graph/widening.hpp>

namespace ingot::detail {

constexpr dtype element_for(precision p) {
  return p == precision::bfloat16 ? dtype::bfloat
         : p == precision::half   ? dtype::float16
                                  : dtype::int8;
}

/// The least magnitude that would round to infinity. A scale is a float, and with `int8_dynamic` it
/// comes from sums of weights.
constexpr double overflow_of(precision p) {
  if (p == precision::int8_dynamic) return 0x1p124;
  return p == precision::half ? 65520.0 : p == precision::bfloat16 ? 0x1.ffp127 : 0x1.ffffffp127;
}

/// An operand of a product, or a table, that is rounded.
struct rounded_operand {
  int user;   ///< The sum or the gather.
  int value;  ///< What is rounded: the operand, or what that only moves or widens.
  i64 axes;   ///< Those of `value` that are summed over, or that a look-up takes whole.
  precision to;
  bool is_activation;
  bool meets_integers = false;  ///< Of weights: the other operand is rounded too.
};

constexpr bool has_precision(const graph& g) {
  for (const port& p : g.ports)
    if (p.rounds_to != precision::full) return true;
  return false;
}

constexpr bool rounds_activations(const graph& g) {
  for (const port& p : g.ports)
    if (p.rounds_to == precision::int8_dynamic) return true;
  return false;
}

/// The body of a call, whose inputs have the precision of its operands.
constexpr graph captured_body(const callee& target) {
  graph body =
      target.is == callee::part::custom_backward ? target.of->backward() : target.of->body();
  if (!target.precisions.any) return body;
  body.ports.own();
  for (int p = 0; p < body.inputs; ++p) body.ports[p].rounds_to = target.precisions.of(p);
  return body;
}

/// Whether a node has only elements of its floating-point operands, or zeros.
constexpr bool passes_elements(const node& n) {
  return is_movement(n.op) || is_identity(n.op) || n.op == op::where || n.op == op::cast;
}

class weight_search {
  struct origin {
    bool live, computed;
    precision rounds_to;
  };

  const graph& g_;
  list<origin> origins_;

  constexpr precision precision_of(int id) const {
    const origin& own = origins_.data[id];
    return own.live || !is_float(g_.element(id)) ? precision::full : own.rounds_to;
  }

  constexpr void learn(int id) {
    const node n = g_[id];
    origin& own = origins_.data[id];
    own.live = n.op == op::parameter || n.op == op::size || n.op == op::grad ||
               class_of(n.op) == op_class::call;
    own.computed = !is_leaf(n.op) && !passes_elements(n) && is_float(element_of(n.type));
    if (n.op == op::input) {
      own.rounds_to = g_.ports.data[n.value].rounds_to;
      own.live = (!g_.ports.data[n.value].frozen && own.rounds_to == precision::full) ||
                 fixed_count(g_.shape(id)) == 0;
    }
    for (const int operand : {n.a, n.b, n.c}) {
      const origin below = origins_.data[operand];
      own.live = own.live || below.live, own.computed = own.computed || below.computed;
      if (own.rounds_to == precision::full) own.rounds_to = below.rounds_to;
    }
  }

  /// The axes of a node's operand that become `axes`, or -1 if the node does more than repeat,
  /// widen or turn it. An activation is stored as it is read, so it keeps its turns.
  constexpr i64 axes_before(const node& n, i64 axes, bool is_activation) const {
    const tuple own = g_.shape_of_type(n.type), below = g_.shape(n.a);
    if (n.op == op::expand || n.op == op::mark || n.op == op::detach)
      return axes & proper_axes(below);
    if (n.op == op::cast) return size_of(g_.element(n.a)) < size_of(element_of(n.type)) ? axes : -1;
    if (n.op == op::reshape && part_shape(own, 0) == part_shape(below, 0))
      return axis_groups(own, below).image_of(axes);
    if (n.op != op::permute || is_activation) return -1;
    i64 moved = 0;
    for (int i = 0; i < own.size; ++i)
      moved |= (axes >> i & 1) << g_.tuples.items.data[n.value].at[i];
    return moved;
  }

  /// Weights are rounded as they lie, so that all users of one tensor share the result.
  constexpr rounded_operand at_source(rounded_operand operand) const {
    for (;;) {
      const node n = g_[operand.value];
      const i64 axes = axes_before(n, operand.axes, operand.is_activation);
      if (axes < 0) return operand;
      operand.value = n.a, operand.axes = axes;
    }
  }

  /// Whether there is anything to round, or it is as narrow already.
  constexpr bool add_weights(const rounded_operand& weights) {
    const dtype type = g_.element(weights.value);
    if (weights.to == precision::full || !weights.axes || !fixed_count(g_.shape(weights.value)))
      return false;
    if (is_float(type) && size_of(type) > size_of(element_for(weights.to)) &&
        !is_quantized(weights.value))
      found.push(weights);
    return true;
  }

  constexpr bool is_quantized(int id) const {
    const int source = narrow_source(g_, id);
    return source && is_byte(g_.element(source));
  }

  constexpr void search_product(int sum) {
    const node terms = g_[g_[sum].a];
    const i64 axes = g_[sum].value;
    const int factor = origins_[terms.a].live ? terms.b : terms.a;
    const int other = factor == terms.a ? terms.b : terms.a;
    if (terms.op != op::multiply || !origins_[other].live || origins_[factor].live) return;
    const auto own_axes = [&](int id) {
      return proper_axes(g_.shape(g_[id].op == op::expand ? g_[id].a : id));
    };
    // With no axis of its own it is a norm's gain, or a plain depthwise filter.
    if (!(own_axes(factor) & ~own_axes(other) & ~axes)) return;
    const rounded_operand weights = at_source({sum, factor, axes, precision_of(factor), false});
    if (!add_weights(weights) || weights.to != precision::int8_dynamic ||
        fixed_count(g_.shape(weights.value)) <= most_widened_weights)
      return;
    // Only the rows of a matrix, whatever their number: a convolution's window would span samples.
    const rounded_operand rows = at_source({sum, other, axes, weights.to, true});
    if (axes != i64{1} << (g_.shape(sum).size - 1) || !rows.axes ||
        !fixed_count(reduced_shape(g_.shape(rows.value), ~rows.axes)) ||
        !is_float(g_.element(rows.value)) || is_quantized(rows.value))
      return;
    // Scaled bytes are rounded anew, since the fast kernel needs room in them.
    const bool is_listed = found.size > 0 && found[found.size - 1].user == sum;
    const bool is_scaled = g_[weights.value].op == op::multiply && is_quantized(weights.value);
    if (!is_listed && is_scaled) found.push(weights);
    if (is_listed || is_scaled) found[found.size - 1].meets_integers = true;
    found.push(rows);
  }

  /// An embedding takes whole rows, at any positions.
  constexpr void search_table(int gather) {
    const node n = g_[gather];
    const i64 row = proper_axes(g_.shape(n.a)) & ~i64{1};
    const node ids = g_[g_[n.b].op == op::cast ? g_[n.b].a : n.b];
    if (n.value == 0 && origins_[n.b].live && ids.op == op::expand &&
        !(proper_axes(g_.shape(ids.a)) & row) && !start_of_consecutive(g_, n.b, 0))
      add_weights(at_source({gather, n.a, row, precision_of(n.a), false}));
  }

 public:
  list<rounded_operand> found;  ///< In the order of their users.

  constexpr explicit weight_search(const graph& g) : g_(g), origins_(g.size()) {
    for (int id = 1; id < g.size(); ++id) {
      learn(id);
      const op code = g.nodes.items.data[id].op;
      if (code == op::reduce_sum) search_product(id);
      else if (code == op::gather) search_table(id);
    }
  }

  constexpr bool is_live(int id) const { return origins_[id].live; }
  /// Whether its elements are not just some of the inputs'.
  constexpr bool is_computed(int id) const { return origins_[id].computed; }

  /// The callee of a `call`, told which of its operands are weights.
  constexpr callee callee_of(int call) const {
    callee target = g_.callees.data[g_[call].value];
    const list<int> operands = operands_of(g_, call);
    for (int i = 0; i < operands.size && i < port_set::capacity; ++i)
      target.precisions.set(i, precision_of(operands[i]));
    return target;
  }
};

/// What the elements of an input have to be like, for the weights that come from it to fit.
enum class weight_demand : std::uint8_t { none, finite, fits };

/// For each port of a graph that is still as it was captured.
constexpr list<weight_demand> demands_on_weights(const graph& g) {
  const weight_search search(g);
  list<weight_demand> of_nodes(g.size()), of_ports(g.ports.size), of_operands;
  const auto ask = [&](int id, weight_demand demand) {
    if (is_float(g.element(id)) && demand > of_nodes[id]) of_nodes[id] = demand;
  };
  for (const rounded_operand& each : search.found)
    if (!each.is_activation) ask(each.value, weight_demand::fits);
  callee last{};
  for (int id = g.size() - 1; id > 0; --id) {
    const node n = g[id];
    const weight_demand own = of_nodes[id];
    if (n.op == op::input) {
      of_ports.data[n.value] = own;
    } else if (n.op == op::call) {
      const callee target = search.callee_of(id);
      if (!target.precisions.any) continue;
      if (std::exchange(last, target) != target)
        of_operands = demands_on_weights(captured_body(target));
      const list<int> operands = operands_of(g, id);
      for (int i = 0; i < operands.size; ++i)
        if (target.precisions.of(i) != precision::full) ask(operands[i], of_operands[i]);
    } else if (own != weight_demand::none && passes_elements(n)) {
      ask(n.a, own), ask(n.b, own), ask(n.c, own);
    } else if (own != weight_demand::none && passes_nan(n.op) && !is_long_chain(n.op)) {
      ask(n.a, weight_demand::finite);
      if (n.op != op::divide) ask(n.b, weight_demand::finite);
    }
  }
  return of_ports;
}

}  // namespace ingot::detail
