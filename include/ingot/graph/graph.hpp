// The graph of a function: its nodes, their shapes, and what it takes and returns.
#pragma once

#include <ingot/core/kept.hpp>
#include <ingot/graph/attributes.hpp>
#include <ingot/graph/callee.hpp>
#include <ingot/graph/op_traits.hpp>
#include <ingot/graph/size_table.hpp>
#include <ingot/rewrite/dag.hpp>

#include <bit>

namespace ingot::detail {

using node = dag_node<op>;

/// A node's `type` is its element type and the id of its shape. Shape 0 has rank 0.
inline constexpr int type_radix = 16;
constexpr int make_type(dtype element, int shape) {
  return shape * type_radix + static_cast<int>(element);
}
constexpr dtype element_of(int type) { return static_cast<dtype>(type % type_radix); }
constexpr int shape_id_of(int type) { return type / type_radix; }

/// A tensor that crosses between the caller and the graph. The inputs come first, then the results.
struct port {
  int type;
  int strides;      ///< A tuple of variables, or 0 if the elements are contiguous.
  bool frozen;      ///< Known when the program is prepared, and the same ever after.
  i64 as_size;      ///< For a lone integer that some size depends on, the variable that equals it.
  bool reassigned;  ///< The body, or one that it calls, assigns to it or to a copy of it.
  precision rounds_to = precision::full;  ///< Until `apply_precision` has done so.
};

/// Something about run-time sizes that the types could not settle.
struct requirement {
  enum class kind : std::uint8_t {
    same_size,
    same_count,
    not_empty,
    index_in_range,
    enough_to_crop,
    enough_to_take,
    holds_strides,
    holds_window,
    not_negative
  };
  kind is;
  i64 a, b;
};

/// Mistakes in a body that its types could not show.
struct graph_faults {
  bool stale_gradient;      ///< Of a variable that was assigned to after the result read it.
  bool unrelated_variable;  ///< A gradient by an op's result that played no part.
  bool idle_loss;           ///< A gradient by a model that it does not reach.
  bool lost_step;           ///< Nothing uses the weights that an optimiser wrote.
  bool unbound_dim;         ///< A dim that no input has.
  bool shared_state;        ///< A callee assigns to a variable that it gets twice.
  bool opaque_gradient;     ///< Through a hand-written kernel.
  bool computed_offset;     ///< A callee needs as a size what only a kernel can compute.
  bool escaped_step;        ///< A value of a scan's step is used after the loop.
  bool unseen_update;       ///< A step may have assigned to a variable that its scan could not see.
  bool mapped_update;       ///< Under `vmap`, a capture is assigned to that is no generator.
  bool retyping_rule;       ///< A user's rule changed an element type.

  constexpr void include(const graph_faults& more) {
    opaque_gradient |= more.opaque_gradient, computed_offset |= more.computed_offset;
    retyping_rule |= more.retyping_rule;
  }
};

struct graph : dag<op> {
  interner<tuple> tuples;
  size_table sizes;
  list<requirement> requirements;
  list<unsigned char> literals;
  list<port> ports;
  int inputs = 0;
  list<int> outputs;  ///< `store` nodes. One whose port is an input updates that input.
  list<callee> callees;
  list<implicit_input> implicit_inputs;  ///< They are the last inputs.
  graph_options options;
  graph_faults faults{};
  int parameters = 0;       ///< Above the serial number of each. It is 0 if there never was a scan.
  bool recomputes = false;  ///< Then the order of the nodes is what keeps the workspace small.
  bool unrolled = false;    ///< Some of its values are split into parts.

  constexpr graph() { tuples.items.push({}); }

  /// `rest` has the other members of a graph, as lists or kept lists.
  static constexpr graph borrow_from(const auto& all_nodes, const auto& all_tuples,
                                     const auto& terms, const auto& rest) {
    graph g;
    g.nodes.items = all_nodes.borrow(), g.tuples.items = all_tuples.borrow();
    g.sizes.terms = terms.borrow(), g.requirements = rest.requirements.borrow();
    g.literals = rest.literals.borrow(), g.ports = rest.ports.borrow();
    g.outputs = rest.outputs.borrow(), g.callees = rest.callees.borrow();
    g.implicit_inputs = rest.implicit_inputs.borrow(), g.inputs = rest.inputs;
    g.options = rest.options, g.faults = rest.faults, g.recomputes = rest.recomputes;
    g.unrolled = rest.unrolled, g.parameters = rest.parameters;
    return g;
  }

  /// A graph on the same memory, which this one has to outlive.
  constexpr graph borrow() const {
    return borrow_from(nodes.items, tuples.items, sizes.terms, *this);
  }

  constexpr graph copy() const {
    graph g = borrow();
    g.nodes.items.own(), g.tuples.items.own(), g.sizes.terms.own(), g.requirements.own();
    g.literals.own(), g.ports.own(), g.outputs.own(), g.callees.own(), g.implicit_inputs.own();
    return g;
  }

  constexpr dtype element(int id) const { return element_of(nodes.items.data[id].type); }
  constexpr int shape_id(int id) const { return nodes.items.data[id].type / type_radix; }
  constexpr tuple shape(int id) const {
    return tuples.items.data[nodes.items.data[id].type / type_radix];
  }
  /// For the ops whose `value` is a tuple.
  constexpr tuple attribute(int id) const { return tuples.items.data[nodes.items.data[id].value]; }
  /// For a `slice` or a `pad`.
  constexpr strided_part part(int id) const {
    return strided_part::from(tuples.items.data[nodes.items.data[id].value]);
  }
  constexpr tuple shape_of_type(int type) const { return tuples.items.data[type / type_radix]; }

  constexpr i64 count(const tuple& extents) {
    i64 product = 1;
    for (int i = 0; i < extents.size; ++i) product = sizes.times(product, extents.at[i]);
    return product;
  }

  /// `a` moved, or reduced, to a new shape.
  constexpr int derive(op code, int a, const tuple& new_shape, i64 value = 0, int b = 0) {
    return add({code, make_type(element(a), tuples.intern(new_shape)), a, b, 0, value});
  }

  constexpr int cast(int a, dtype to) {
    return element(a) == to ? a : add({op::cast, make_type(to, shape_id(a)), a, 0, 0, 0});
  }

  constexpr void require(requirement::kind is, i64 a, i64 b) {
    for (const requirement& r : requirements)
      if (r.is == is && r.a == a && r.b == b) return;
    requirements.push({is, a, b});
  }

  // What the rewrite engine asks of its context.

  constexpr int make(op code, int a, int b = 0, int c = 0) {
    const int type = nodes.items.data[code == op::where ? b : a].type;
    return add({code, is_comparison(code) ? type / type_radix * type_radix : type, a, b, c, 0});
  }

  /// The `value` of a constant of this type that equals `x`.
  static constexpr i64 encode(int type, double x) {
    return is_float(element_of(type)) ? std::bit_cast<i64>(x) : static_cast<i64>(x);
  }

  constexpr int number(double x, int like) {
    const int type = nodes.items.data[like].type;
    return add({op::constant, type, 0, 0, 0, encode(type, x)});
  }

  /// Tells 0.0 from -0.0.
  constexpr bool is_number(int id, double x) const {
    const node& n = nodes.items.data[id];
    return n.op == op::constant && n.value == encode(n.type, x) &&
           (is_float(element_of(n.type)) || static_cast<double>(n.value) == x);
  }
};

/// Drops the nodes that no output needs, and renumbers the rest.
constexpr void compact(graph& g) {
  list<int> renamed(g.size());
  int* const id = renamed.data;
  const node* const old = g.nodes.items.data;
  for (const int output : g.outputs) id[output] = 1;
  for (int i = g.size() - 1; i > 0; --i)
    if (id[i]) id[old[i].a] = id[old[i].b] = id[old[i].c] = 1;

  interner<node> live;
  id[0] = live.items.push({});
  for (int i = 1; i < renamed.size; ++i)
    if (id[i])
      id[i] = live.items.push(
          {old[i].op, old[i].type, id[old[i].a], id[old[i].b], id[old[i].c], old[i].value});
  list<int> outputs;
  for (const int output : g.outputs) outputs.push(id[output]);
  g.nodes = std::move(live);
  g.outputs = std::move(outputs);
}

/// Renumbers the nodes so that each of `firsts` comes as early as its operands allow, in turn.
constexpr void reorder(graph& g, const list<int>& firsts) {
  list<int> renamed(g.size()), pending;
  int* const id = renamed.data;
  const node* const old = g.nodes.items.data;
  interner<node> sorted;
  sorted.items.push({});
  for (const int first : firsts)
    for (pending.push(first); pending.size > 0;) {
      const int top = pending.data[pending.size - 1];
      const node n = old[top];
      if (const int next = n.a && !id[n.a]   ? n.a
                           : n.b && !id[n.b] ? n.b
                           : n.c && !id[n.c] ? n.c
                                             : 0) {
        pending.push(next);
        continue;
      }
      if (!id[top]) id[top] = sorted.items.push({n.op, n.type, id[n.a], id[n.b], id[n.c], n.value});
      --pending.size;
    }
  list<int> outputs;
  for (const int output : g.outputs) outputs.push(id[output]);
  g.nodes = std::move(sorted);
  g.outputs = std::move(outputs);
}

/// A graph between two constant evaluations.
template <int Room>
struct kept_graph {
  kept_list<node, Room, 8> nodes;
  kept_list<tuple, Room> tuples;
  kept_list<size_term, Room> sizes;
  kept_list<requirement, Room> requirements;
  kept_list<unsigned char, Room, 16> literals;
  kept_list<port, Room> ports;
  kept_list<int, Room> outputs;
  kept_list<callee, Room / 16> callees;
  kept_list<implicit_input, Room / 4> implicit_inputs;
  int inputs, parameters;
  graph_options options;
  graph_faults faults;
  bool recomputes, unrolled;

  constexpr int room() const {
    return room_for({nodes.room(), tuples.room(), sizes.room(), requirements.room(),
                     literals.room(), ports.room(), 16 * callees.size, 4 * implicit_inputs.size});
  }

  static constexpr kept_graph of(const graph& g) {
    kept_graph kept{};
    kept.nodes.keep(g.nodes.items), kept.tuples.keep(g.tuples.items);
    kept.sizes.keep(g.sizes.terms), kept.requirements.keep(g.requirements);
    kept.literals.keep(g.literals), kept.ports.keep(g.ports), kept.outputs.keep(g.outputs);
    kept.callees.keep(g.callees), kept.implicit_inputs.keep(g.implicit_inputs);
    kept.inputs = g.inputs, kept.parameters = g.parameters, kept.options = g.options;
    kept.faults = g.faults, kept.recomputes = g.recomputes, kept.unrolled = g.unrolled;
    return kept;
  }

  constexpr graph borrow() const { return graph::borrow_from(nodes, tuples, sizes, *this); }
};

/// `Source::value` with no more room than it needs, which is fit to reach the binary.
template <class Source>
inline constexpr auto snug = kept_graph<Source::value.room()>::of(Source::value.borrow());

template <class Source>
constexpr graph borrow_snug() {
  return snug<Source>.borrow();
}

}  // namespace ingot::detail
