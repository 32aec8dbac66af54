// Turns a trace into a graph: broadcasts and promotions become nodes, and run-time dims sizes.
#pragma once

#include <ingot/expression/ancestry.hpp>
#include <ingot/expression/print_order.hpp>
#include <ingot/expression/tracer.hpp>
#include <ingot/graph/consecutive.hpp>
#include <ingot/graph/counter.hpp>
#include <ingot/graph/fourier.hpp>
#include <ingot/graph/sort.hpp>
#include <ingot/graph/window.hpp>

namespace ingot::detail {

class importer {
 public:
  graph g;

  constexpr explicit importer(const tracer& t, bool sizes_from_data = true) {
    g.options.sizes_from_data = sizes_from_data;
    for (const tracer::input_record& input : t.inputs)
      input.node->id = add_input(g, input.node->what->type, *input.node->what->shape, input.strided,
                                 input.frozen, input.rounds_to);
    collect(t.arena().printed);
    for (trace_node* result : t.results) collect(result);
    for (int i = 0; i < t.inputs.size; ++i)
      collect(t.inputs[i].final_value), g.ports[i].reassigned = t.inputs[i].node->is_replaced;

    for (trace_node* n : order_) {
      n->id = convert_node(*n);
      if (n->differentiated) n->id = g.add({op::mark, g[n->id].type, n->id, 0, 0, ++marks_});
    }
    for (const trace_node* result : t.results) add_result(g, result->id);
    for (int i = 0; i < t.inputs.size; ++i)
      if (t.inputs[i].final_value) add_update(g, i, t.inputs[i].final_value->id);
    g.faults.escaped_step = g.parameters > 0 && has_free_parameter(g);
    g.faults.unseen_update = t.arena().has_unseen_update;
    if (t.arena().printed) add_update(g, port_of_print_token(g), t.arena().printed->id);
    g.faults.idle_loss = t.arena().has_idle_loss;
    g.faults.lost_step = (t.arena().steps & ~steps_used_) != 0;
  }

 private:
  list<trace_node*> order_;
  list<int> results_;  ///< Those of every call, whose own `id` is the position of its first.
  int marks_ = 0;
  const trace_node* last_searched_ = nullptr;
  int searches_ = 0;
  u64 steps_used_ = 0;

  /// Lists the nodes below `root`, operands first.
  constexpr void collect(trace_node* root) {
    if (!root || root->id) return;
    root->caller = nullptr;
    for (trace_node* n = root; n;) {
      if (trace_node* next = n->a && !n->a->id   ? n->a
                             : n->b && !n->b->id ? n->b
                             : n->c && !n->c->id ? n->c
                                                 : nullptr) {
        next->caller = n, n = next;
        continue;
      }
      if (n->what->kind == origin::apply && n->what->code == static_cast<int>(form::grad))
        note_derivative(*n);
      if (n->what->kind == origin::implicit) n->id = implicit(*n);
      else n->id = -1, order_.push(n);
      n = n->caller;
    }
  }

  /// A tensor that is reached twice is one input.
  constexpr int implicit(const trace_node& n) {
    const auto& kind = static_cast<const implicit_operation&>(*n.what);
    for (int i = 0, p = g.inputs - g.implicit_inputs.size; p < g.inputs; ++i, ++p)
      if (is_same_object(g.implicit_inputs[i].address, n.address))
        return g.add({op::input, g.ports[p].type, 0, 0, 0, p});
    g.implicit_inputs.push({n.address, &kind});
    return add_input(g, kind.type, *kind.shape, kind.strided);
  }

  constexpr int call(const trace_node& n) {
    const routine& target = *static_cast<const call_operation&>(*n.what).target;
    list<int> operands;
    for (const trace_node* link = n.a; link; link = link->b) operands.push(link->a->id);
    if (target.is_by_hand)
      return g.add({op::custom, make_type(n.what->type, shape_for(*n.what->shape, 0)),
                    link_operands(g, operands, true), 0, 0,
                    callee_number(g, {&target, callee::part::by_hand, true, {}, {}})});

    g.faults.shared_state = g.faults.shared_state || n.value;
    return call(target, operands);
  }

  constexpr int call(const routine& target, const list<int>& operands) {
    const graph body = target.body();
    for (int p = 0; p < body.inputs; ++p)
      if (body.ports[p].as_size && as_size(g, operands[p]) == not_a_size)
        return call(*target.masked, operands);
    bool throws = can_throw(body);
    if (target.has_backward) throws = throws || can_throw(target.backward());
    call_site site(g, body, operands);
    const int made =
                  site.add_call({&target, callee::part::forward, throws, {}, {}}, target.barrier),
              first = results_.size;
    for (int i = 0; i < body.outputs.size; ++i) results_.push(site.result(made, i));
    return first;
  }

  /// Returns the place of its first result.
  constexpr int scan(const trace_node& n) {
    scan_node loop;
    loop.carries = static_cast<int>(n.value);
    loop.order = static_cast<step_order>(n.what->attribute[0]);
    for (const trace_node* link = n.b; link; link = link->b)
      loop.parameters.push(link->a->differentiated ? g[link->a->id].a : link->a->id),
          loop.operands.push(link->a->a->id);
    loop.steps = g.shape(loop.operands[loop.carries]).at[0];
    for (int k = loop.carries; k < loop.operands.size; ++k) {
      tuple shape = g.shape(loop.operands[k]);
      require_same(loop.steps, std::exchange(shape.at[0], loop.steps));
      loop.operands[k] = reshape_to(g, loop.operands[k], shape);
    }
    for (const trace_node* link = n.c; link; link = link->b) {
      const int k = loop.outputs.push(link->a->id);
      if (k >= loop.carries) continue;
      const tuple before = g.shape(loop.parameters[k]), after = g.shape(link->a->id);
      for (int i = 0; i < before.size; ++i) require_same(before.at[i], after.at[i]);
      loop.outputs[k] = reshape_to(g, link->a->id, before);
    }
    for (int k = 0; k < loop.carries && loop.order == step_order::any; ++k)
      if (!n.written || loop.parameters[k] != n.written->id)
        g.faults.mapped_update = g.faults.mapped_update || counter_step(g, loop, k) == no_counter;
    // Samples that print take turns.
    if (n.written && loop.order == step_order::any) loop.order = step_order::forward;
    const int made = loop.add_to(g), first = results_.size;
    for (int k = 0; k < loop.outputs.size; ++k)
      results_.push(loop.result(g, made, k, k < loop.carries ? yield::last : yield::stacked));
    return first;
  }

  /// A Jacobian has all its variables in `c`, and is refused only if each of them would be.
  constexpr void note_derivative(const trace_node& n) {
    n.b->differentiated = true;
    if (n.what->attribute[0] == static_cast<i64>(derivative_kind::jacobian))
      for (const trace_node* link = n.c; link; link = link->b)
        if (!is_astray(n.a, link->a)) return;
    if (is_astray(n.a, n.b)) note_stray(n.b);
  }

  /// Whether `y` does not depend on a variable that is not an argument as it was passed.
  constexpr bool is_astray(trace_node* y, const trace_node* x) {
    if (!x->previous && !is_result_of_op(*x)) return false;
    if (std::exchange(last_searched_, y) != y) mark_ancestors(y, ++searches_);
    return x->search != searches_;
  }

  constexpr void note_stray(const trace_node* x) {
    const bool computed = is_result_of_op(*x);
    bool stale = false;
    for (const trace_node* old = x->previous; old; old = old->previous)
      stale = stale || old->search == searches_;
    g.faults.stale_gradient |= stale, g.faults.unrelated_variable |= computed && !stale;
  }

  /// The size that a type gives an axis; `otherwise` for an unnamed one.
  constexpr i64 size_for(const extent& e, i64 otherwise) {
    if (e.is_fixed()) return e.size;
    if (e.is_unnamed()) return otherwise;
    const int known = g.sizes.terms.size;
    const i64 size = g.sizes.variable(e);
    g.faults.unbound_dim = g.faults.unbound_dim || g.sizes.terms.size > known;
    return size;
  }

  /// The declared shape, with its unnamed axes taken from `like`, aligned at the end.
  constexpr int shape_for(const extents& declared, int like) {
    const tuple source = g.shape(like);
    tuple shape{};
    for (int i = 0, j = source.size - declared.rank; i < declared.rank; ++i, ++j) {
      g.faults.unbound_dim = g.faults.unbound_dim || (j < 0 && declared.axis[i].is_unnamed());
      shape.push(size_for(declared.axis[i], j < 0 ? 1 : source.at[j]));
    }
    return g.tuples.intern(shape);
  }

  constexpr int literal(const trace_node& n) {
    const int each = size_of(n.what->type);
    const int start = static_cast<int>(round_up(g.literals.size, 8));
    const int shape = shape_for(*n.what->shape, 0);
    auto end = static_cast<int>(start + each * g.count(g.tuples.items[shape]));
    g.literals.grow_to(end);
    for (const trace_node* element = n.a; element; element = element->b) {
      const u64 bits = element_bits(element->a->value, n.what->type);
      end -= each;
      for (int i = 0; i < each; ++i)
        g.literals[end + i] = static_cast<unsigned char>(
            bits >> 8 * (std::endian::native == std::endian::little ? i : each - 1 - i));
    }
    const int type = make_type(n.what->type, shape);
    if (!n.a->b) return g.add({op::constant, type, 0, 0, 0, n.a->a->value});
    return g.add({op::literal, type, 0, 0, 0, start});
  }

  static constexpr u64 element_bits(i64 value, dtype type) {
    const auto real = std::bit_cast<double>(value);
    if (type == dtype::float32) return std::bit_cast<std::uint32_t>(convert<float>(real));
    if (type == dtype::float16) return std::bit_cast<std::uint16_t>(half(real));
    if (type == dtype::bfloat) return std::bit_cast<std::uint16_t>(bfloat16(real));
    return static_cast<u64>(value);
  }

  /// Attributes: the op, and the type that its operands are promoted to.
  constexpr int pointwise(const operation& what, int a, int b, int c) {
    const auto code = static_cast<op>(what.attribute[0]);
    auto operands = static_cast<dtype>(what.attribute[1]);
    if (is_float(operands) && size_of(operands) < 4 && code != op::where && !is_comparison(code)) {
      // As in PyTorch, a number keeps its precision only where it scales a narrow float.
      if (code != op::multiply && code != op::divide && code != op::floor_divide)
        for (int* each : {&a, &b})
          if (*each) *each = conform(g, *each, make_type(operands, g.shape_id(*each)));
      operands = dtype::float32;
    }
    const int shape = common_shape(g, common_shape(g, g.shape_id(a), g.shape_id(b)), g.shape_id(c));
    const int type = make_type(operands, shape);
    if (g[a].type != type || code == op::where)
      a = conform(g, a, code == op::where ? make_type(dtype::boolean, shape) : type);
    if (b && g[b].type != type) b = conform(g, b, type);
    if (c && g[c].type != type) c = conform(g, c, type);
    // Rules need look for a constant on one side only.
    if ((code == op::add || code == op::multiply) && g[a].op == op::constant) std::swap(a, b);
    return g.cast(g.make(code, a, b, c), what.type);
  }

  /// Attributes: the axes kept at the front and at the back, and the one inferred (or -1).
  constexpr int reshape(const operation& what, int a) {
    const tuple from = g.shape(a);
    const i64 front = what.attribute[0], back = what.attribute[1], inferred = what.attribute[2];
    tuple to{what.shape->rank, {}};
    i64 have = 1, placed = 1;
    for (i64 i = front; i < from.size - back; ++i) have = g.sizes.times(have, from.at[i]);
    for (int i = 0; i < to.size; ++i) {
      if (i < front) to.at[i] = from.at[i];
      else if (i >= to.size - back) to.at[i] = from.at[i + from.size - to.size];
      else if (i != inferred)
        placed = g.sizes.times(placed, to.at[i] = size_for(what.shape->axis[i], 1));
    }
    if (inferred >= 0) placed = g.sizes.times(placed, to.at[inferred] = g.sizes.over(have, placed));
    if (have != placed) g.require(requirement::kind::same_count, have, placed);
    return reshape_to(g, a, to);
  }

  constexpr int reshape_as(int a, int like, bool may_differ) {
    if (may_differ) {
      const i64 have = g.count(g.shape(a)), placed = g.count(g.shape(like));
      if (have != placed) g.require(requirement::kind::same_count, have, placed);
    }
    return reshape_to(g, a, g.shape(like));
  }

  constexpr int concat(int a, int b, i64 axis) {
    const i64 first = g.shape(a).at[axis], total = g.sizes.plus(first, g.shape(b).at[axis]);
    const int front = restride(g, op::pad, a, axis, {0, 1, total});
    const int back = restride(g, op::pad, agree_except(g, b, a, axis), axis, {first, 1, total});
    const int shape = g.shape_id(front);
    const int in_front =
        g.make(op::less, iota(g, dtype::int64, shape, axis), size_node(g, first, shape));
    return g.make(op::where, in_front, front, back);
  }

  constexpr void require_same(i64 a, i64 b) {
    if (a != b && !(is_static(a) && is_static(b))) g.require(requirement::kind::same_size, a, b);
  }

  constexpr int whole_buffers(op code, i64 axis, int a, int ids, int values) {
    for (int i = 0; i < g.shape(ids).size; ++i)
      if (i != axis) require_same(g.shape(a).at[i], g.shape(ids).at[i]);
    return opaque(g, code, axis, a, ids, ids ? agree_except(g, values, ids, -1) : 0);
  }

  /// The product of the sizes of some axes.
  constexpr i64 count_of(int a, i64 axes) { return g.count(reduced_shape(g.shape(a), ~axes)); }

  constexpr int derivative(derivative_kind kind, int y, int x, int seed) {
    int type = g[kind == derivative_kind::vjp ? x : y].type;
    if (kind == derivative_kind::jacobian) type = type_of_jacobian(g, y, x), seed = 0;
    else if (seed) seed = conform(g, seed, g[kind == derivative_kind::vjp ? y : x].type);
    return g.add({op::grad, type, y, x, seed, static_cast<i64>(kind)});
  }

  constexpr int apply(const operation& what, int a, int b, int c) {
    const i64* const at = what.attribute;
    size_table& s = g.sizes;
    switch (static_cast<form>(what.code)) {
      case form::pointwise:
        return pointwise(what, a, b, c);
      case form::cast:
        return conform(g, a, make_type(what.type, g.shape_id(a)));
      case form::bitcast:
        return g.add({op::bitcast, make_type(what.type, g.shape_id(a)), a, 0, 0, 0});
      case form::identity:
        return g.make(static_cast<op>(at[0]), a, b ? conform(g, b, g[a].type) : 0);
      case form::reshape:  // To the shape of `b`, if there is one: whether the counts may differ.
        return b ? reshape_as(a, b, at[0] != 0) : reshape(what, a);
      case form::expand:  // To the shape of `b`, if there is one.
        return conform(g, a, make_type(what.type, b ? g.shape_id(b) : shape_for(*what.shape, a)));
      case form::permute: {
        tuple order{};
        for (int i = 0; i < what.shape->rank; ++i) order.push(at[i]);
        return permute(g, a, order);
      }
      case form::slice:  // axis, start, stop, step, the least size that the axis must have
        if (const i64 size = g.shape(a).at[at[0]]; at[4] && !is_static(size))
          g.require(requirement::kind::enough_to_crop, size, at[4]);
        return restride(g, op::slice, a, at[0],
                        python_slice(s, g.shape(a).at[at[0]], at[1], at[2], at[3]));
      case form::select: {  // axis, and the index unless that is the constant `b`
        const i64 size = g.shape(a).at[at[0]], index = b ? g[b].value : at[1];
        if (!is_static(size)) g.require(requirement::kind::index_in_range, size, index);
        return restride(g, op::slice, a, at[0], {index < 0 ? s.plus(size, index) : index, 1, 1});
      }
      case form::edge: {  // axis, start, the least size that the axis must have
        const i64 size = g.shape(a).at[at[0]], start = at[1] < 0 ? s.plus(size, at[1]) : at[1];
        if (!is_static(size)) g.require(requirement::kind::enough_to_crop, size, at[2]);
        return restride(g, op::slice, a, at[0], {start, 1, what.shape->axis[at[0]].size});
      }
      case form::chunk: {  // axis, pieces, which
        const i64 size = g.shape(a).at[at[0]], each = s.over(s.plus(size, at[1] - 1), at[1]);
        const i64 start = s.least(s.times(each, at[2]), size);
        return restride(g, op::slice, a, at[0],
                        {start, 1, s.most(s.least(each, s.minus(size, start)), 0)});
      }
      case form::prefix:  // axis
        return prefix(g, a, at[0], b);
      case form::shear:  // axis, start, the other axis, slope, the last index that is read
        if (const i64 size = g.shape(a).at[at[0]]; !is_static(size))
          g.require(requirement::kind::holds_strides, size, at[4]);
        return restride(g, op::slice, a, at[0], {at[1], 1, what.shape->axis[at[0]].size},
                        {at[2], at[3]});
      case form::diagonal:  // the axis that shrinks to 1, the axis that it follows, may they differ
        if (const i64 own = g.shape(a).at[at[0]], other = g.shape(a).at[at[1]]; !at[2])
          require_same(own, other);
        else a = restride(g, op::slice, a, at[1], {0, 1, s.least(own, other)});
        return restride(g, op::slice, a, at[0], {0, 1, 1}, {at[1], 1});
      case form::unfold:  // axis, a `sliding`, and the taps or the axis of `b` that has them
        return unfold(g, a, at[0], b ? g.shape(b).at[at[6]] : at[6],
                      {at[1], at[2], at[3], at[4], at[5] != 0});
      case form::fold:  // axis, a `sliding`
        return fold(g, a, at[0], {at[1], at[2], at[3], at[4], false});
      case form::opaque:  // op, axis
        return whole_buffers(static_cast<op>(at[0]), at[1], a, b, c);
      case form::fourier:  // op, samples
        return fourier(g, static_cast<op>(at[0]), a, at[1]);
      case form::argsort:  // how many to keep
        return argsort(g, a, at[0]);
      case form::pad:  // axis, before, after
        return restride(g, op::pad, a, at[0],
                        {at[1], 1, s.plus(g.shape(a).at[at[0]], at[1] + at[2])});
      case form::concat:
        return concat(a, b, at[0]);
      case form::gather:
        return gather(g, a, b, at[0]);
      case form::check:  // The limit is an axis of `b`, or without `b` the first attribute.
        return g.derive(op::check, g.make(op::contiguous, a), g.shape(a),
                        g.tuples.intern({2, {b ? g.shape(b).at[at[0]] : at[0], at[1]}}));
      case form::consecutive:  // axis of `b`, that of `c` with the length, whether `a` may wrap
        return consecutive_positions(g, g.cast(a, dtype::int64), g.shape(b), at[0],
                                     g.shape(c).at[at[1]], at[2] != 0);
      case form::reduce:  // op, axes, whether an empty axis is an error
        if (const i64 terms = count_of(a, at[1]); at[2] && !is_static(terms))
          g.require(requirement::kind::not_empty, terms, 0);
        return reduce(g, static_cast<op>(at[0]), a, at[1]);
      case form::iota: {  // Along an axis of `a`, with the others of size 1.
        const tuple line = reduced_shape(g.shape(a), ~(i64{1} << at[0]));
        return iota(g, what.type, g.tuples.intern(line), at[0]);
      }
      case form::count:  // axes, and how many to leave out
        return size_node(g, s.most(s.plus(count_of(a, at[0]), -at[1]), 0), 0);
      case form::grad:  // a `derivative_kind`
        return derivative(static_cast<derivative_kind>(at[0]), a, b, c);
    }
    return 0;
  }

  /// The operand of a node that works in `double`.
  constexpr int in_double(trace_node* n) {
    if (!n || !n->is_untyped) return n ? n->id : 0;
    if (n->differentiated) return g.cast(n->id, dtype::float64);
    if (!n->in_double) {
      operation wide = *n->what;
      wide.type = dtype::float64;
      if (is_form(*n, form::pointwise)) wide.attribute[1] = static_cast<i64>(dtype::float64);
      const int a = in_double(n->a), b = in_double(n->b);
      n->in_double = apply(wide, a, b, in_double(n->c));
    }
    return n->in_double;
  }

  static constexpr bool works_in_double(const trace_node& n) {
    if (is_form(n, form::pointwise))
      return n.what->attribute[1] == static_cast<i64>(dtype::float64);
    return n.what->type == dtype::float64 && !is_form(n, form::grad);
  }

  constexpr int convert_node(const trace_node& n) {
    const operation& what = *n.what;
    int a = n.a ? n.a->id : 0, b = n.b ? n.b->id : 0, c = n.c ? n.c->id : 0;
    if (((n.a && n.a->is_untyped) || (n.b && n.b->is_untyped) || (n.c && n.c->is_untyped)) &&
        works_in_double(n))
      a = in_double(n.a), b = in_double(n.b), c = in_double(n.c);
    if (what.kind == origin::apply) return apply(what, a, b, c);
    if (what.kind == origin::number)
      return g.add({op::constant, make_type(what.type, 0), 0, 0, 0, n.value});
    if (what.kind == origin::literal) return literal(n);
    if (what.kind == origin::element || what.kind == origin::operand) return a;
    if (what.kind == origin::call) return call(n);
    if (what.kind == origin::scan) return scan(n);
    if (what.kind == origin::parameter)
      return new_parameter(g, n.value ? type_of_slice(g, g[a].type) : g[a].type);
    if (what.kind == origin::result) return results_.data[a + n.value];
    steps_used_ |= static_cast<u64>(n.value);
    return conform(g, a, make_type(what.type, shape_for(*what.shape, b ? b : a)));
  }
};

}  // namespace ingot::detail
