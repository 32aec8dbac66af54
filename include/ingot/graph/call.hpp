// Calls one graph from another: as a node, or by copying its nodes in.
#pragma once

#include <ingot/graph/prefix.hpp>

namespace ingot::detail {

/// The operands of a `call` or a `custom` node.
constexpr list<int> operands_of(const graph& g, int id) {
  list<int> operands;
  for (int link = g[id].a; link; link = g[link].b) operands.push(g[link].a);
  return operands;
}

constexpr int callee_number(graph& g, const callee& wanted) {
  for (int i = 0; i < g.callees.size; ++i)
    if (g.callees[i] == wanted) return i;
  return g.callees.push(wanted);
}

/// Links have a floating-point type, so that gradients look through them.
inline constexpr int link_type = make_type(dtype::float32, 0);

constexpr int link_operands(graph& g, const list<int>& operands, bool as_buffers) {
  list<int> linked;
  for (const int id : operands) linked.push(as_buffers ? g.make(op::contiguous, id) : id);
  int chain = 0;
  for (int i = linked.size - 1; i >= 0; --i)
    chain = g.add({op::operand, link_type, linked[i], chain, 0, 0});
  return chain;
}

constexpr bool can_throw(const graph& g) {
  for (const callee& inner : g.callees)
    if (inner.throws) return true;
  for (int id = 1; id < g.nodes.items.size; ++id)
    if (g.nodes.items.data[id].op == op::check) return true;
  return false;
}

/// Gives the variables of `body` the sizes that its operands have in `g`.
constexpr void bind_sizes(size_mapping& sizes, graph& g, const graph& body,
                          const list<int>& operands) {
  for (int p = 0; p < body.inputs && body.sizes.terms.size > 0; ++p) {
    const port& input = body.ports[p];
    const tuple declared = body.shape_of_type(input.type), given = g.shape(operands[p]);
    for (i64 i = declared.size - 1, stride = 1; i >= 0; --i) {
      sizes.bind(declared.at[i], given.at[i]);
      if (!input.strides) continue;
      sizes.bind(body.tuples.items[input.strides].at[i], stride);
      stride = g.sizes.times(stride, given.at[i]);
    }
    if (!input.as_size) continue;
    const i64 size = as_size(g, operands[p]);
    g.faults.computed_offset = g.faults.computed_offset || size == not_a_size;
    sizes.bind(input.as_size, size == not_a_size ? 0 : size);
  }
}

/// One call of `body` from `g`. What the callee requires of its sizes, the caller then does.
class call_site {
 public:
  /// There may be more operands than the body has inputs.
  constexpr call_site(graph& g, const graph& body, const list<int>& operands)
      : g_(g), body_(body), sizes_(body.sizes.terms, g.sizes), shapes_(body.tuples.items.size) {
    bind_sizes(sizes_, g, body, operands);
    for (const int id : operands)
      operands_.push(operands_.size < body.inputs
                         ? conform(g, id, type_of(body.ports[operands_.size].type))
                         : id);
    for (const requirement& r : body.requirements)
      if (const i64 a = sizes_(r.a), b = sizes_(r.b); !is_static(a) || !is_static(b))
        g.require(r.is, a, b);
    g.faults.include(body.faults);
  }

  /// With sizes that are already bound, and whose requirements have been checked.
  constexpr call_site(graph& g, const graph& body, list<int> operands, size_mapping sizes)
      : g_(g),
        body_(body),
        sizes_(std::move(sizes)),
        shapes_(body.tuples.items.size),
        operands_(std::move(operands)) {}

  /// A node for the call. A barrier's operands are buffers.
  constexpr int add_call(const callee& target, bool is_barrier) {
    return g_.add({op::call, link_type, link_operands(g_, operands_, is_barrier), 0, 0,
                   callee_number(g_, target)});
  }

  constexpr int result(int call, int position) {
    return g_.add({op::result, type_of(body_[body_.outputs[position]].type), call, 0, 0, position});
  }

  /// Copies the body, which has no `grad` node, into the caller. Returns its outputs.
  constexpr list<int> splice() {
    const int literals = static_cast<int>(round_up(g_.literals.size, 8));
    if (body_.literals.size) g_.literals.grow_to(literals);
    for (const unsigned char byte : body_.literals) g_.literals.push(byte);
    g_.recomputes = g_.recomputes || body_.recomputes;
    const int parameters = std::exchange(g_.parameters, g_.parameters + body_.parameters);

    list<int> renamed(body_.size()), outputs;
    int* const now = renamed.data;
    for (int id = 1; id < renamed.size; ++id) {
      const node& n = body_.nodes.items.data[id];
      if (n.op == op::input) now[id] = operands_.data[n.value];
      else if (n.op == op::store || n.op == op::mark) now[id] = now[n.a];
      else if (is_reduction(n.op)) now[id] = reduce(g_, n.op, now[n.a], n.value);
      else
        now[id] = g_.add({n.op, type_of(n.type), now[n.a], now[n.b], now[n.c],
                          is_pointwise(n.op)      ? n.value
                          : n.op == op::literal   ? literals + n.value
                          : n.op == op::parameter ? parameters + n.value
                                                  : value_of(n)});
    }
    for (const int output : body_.outputs) outputs.push(now[output]);
    return outputs;
  }

  // What the type and the `value` of a node of the body are in the caller.

  constexpr int type_of(int type) {
    return make_type(element_of(type), tuple_for(shape_id_of(type)));
  }

  constexpr i64 value_of(const node& n) {
    if (has_tuple(n.op)) return tuple_for(n.value);
    if (n.op == op::call || n.op == op::custom)
      return callee_number(g_, body_.callees.data[n.value]);
    return n.op == op::size ? sizes_(n.value) : n.value;
  }

 private:
  graph& g_;
  const graph& body_;
  size_mapping sizes_;
  list<int> shapes_;  ///< The caller's tuple for each of the body's, once known.
  list<int> operands_;

  constexpr int tuple_for(i64 id) {
    if (id == 0 || shapes_.data[id]) return shapes_.data[id];
    tuple values = body_.tuples.items.data[id];
    for (int i = 0; i < values.size; ++i) values.at[i] = sizes_(values.at[i]);
    return shapes_.data[id] = g_.tuples.intern(values);
  }
};

}  // namespace ingot::detail
