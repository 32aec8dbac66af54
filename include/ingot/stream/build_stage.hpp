// Builds the graph of one stage. In it time is the first axis of every value, as in a queue.
#pragma once

#include <ingot/storage/memory.hpp>
#include <ingot/stream/plan.hpp>
#include <ingot/stream/stage.hpp>

namespace ingot::detail {

/// Asks each value that the stage stores for its new frames, and passes that request down.
class stage_builder {
  using kind = stage_port::kind;
  struct built {
    frame_range frames;
    int node, next;
  };
  struct update {
    int port, value;
  };

  const graph& g_;
  const stream_plan& plan_;
  const endless_sizes sizes_;
  const int stage_;
  stage_graph& made_;
  graph& out_ = made_.body;
  i64 ticks_ = 1;  ///< A size.
  int position_ = 0;
  i64 gathered_bytes_ = 0;
  list<int> first_built_;  ///< For each node of the model, a chain in `built_`.
  list<built> built_ = list<built>(1);
  list<update> updates_;

  constexpr int add_port(const stage_port& role, int type, bool frozen = false) {
    made_.ports.push(role), out_.ports.push({type, 0, frozen, 0, false});
    return out_.add({op::input, type, 0, 0, 0, out_.inputs++});
  }

  constexpr i64 add_size(const stage_port& role, const char* name) {
    add_port(role, make_type(dtype::int64, 0));
    return out_.ports[out_.inputs - 1].as_size = out_.sizes.variable(name, {1, unlimited});
  }

  /// Between two taps, as the graph sees it. The dilation stays out of the graph, so that layers
  /// which differ only in that are compiled once.
  constexpr i64 gap_of(const frame_range& r) {
    if (ticks_ == 1 || r.taps == 1) return 1;
    for (int p = 0; p < out_.inputs; ++p)
      if (made_.ports[p].is == kind::gap && made_.ports[p].index == r.gap)
        return out_.ports[p].as_size;
    return add_size({kind::gap, static_cast<int>(r.gap), {}}, "dilation");
  }

  constexpr i64 length(const frame_range& r) {
    size_table& s = out_.sizes;
    const i64 each = s.plus(s.times(ticks_, r.step), r.span - r.step);
    return s.plus(each, s.times(gap_of(r), r.taps - 1));
  }

  constexpr int take_room(i64& end, int type) {
    const i64 bytes = out_.count(out_.shape_of_type(type)) * size_of(element_of(type));
    return static_cast<int>(std::exchange(end, end + round_up(bytes, alignment)));
  }

  constexpr int read(int id, const frame_range& r) {
    const int type = type_for(id, r);
    return add_port({kind::read, plan_.places[id].queue, r,
                     ticks_ == 1 && r.taps > 1 ? take_room(gathered_bytes_, type) : 0},
                    type);
  }

  /// Whether each frame of a node is one frame of a queue, rearranged.
  constexpr bool shows_queue(int id) const {
    for (; !plan_.facts[id].computes; id = g_[id].a) {
      const signal_facts& f = plan_.facts[id];
      if (f.is != time_role::signal || (f.shifts && (g_[id].op != op::pad || g_.part(id).sheared)))
        return false;
    }
    return true;
  }

  /// Where an axis of a node goes.
  constexpr i64 moved(int id, i64 axis) const {
    const int time = plan_.facts[id].axis;
    return axis == time ? 0 : axis < time ? axis + 1 : axis;
  }

  constexpr tuple time_first(int id) const {
    tuple order{g_.shape(id).size, {}};
    for (int i = 0; i < order.size; ++i) order.at[moved(id, i)] = i;
    return order;
  }

  constexpr tuple shape_for(int id, const frame_range& r) {
    tuple shape = sizes_.settled(g_.shape(id));
    if (plan_.facts[id].axis < 0) return shape;
    shape = in_order(shape, time_first(id)), shape.at[0] = length(r);
    return shape;
  }
  constexpr int type_for(int id, const frame_range& r) {
    return make_type(g_.element(id), out_.tuples.intern(shape_for(id, r)));
  }

  constexpr int position() {
    if (!position_) position_ = add_port({kind::position, 0, {}}, make_type(dtype::int64, 0));
    return position_;
  }

  /// The number of each frame, in a shape that has them along its first axis.
  constexpr int frame_numbers(const frame_range& r, int shape) {
    const int first =
        out_.make(op::add, out_.make(op::multiply, position(), size_node(out_, r.step)),
                  size_node(out_, r.offset));
    return out_.make(op::add, iota(out_, dtype::int64, shape, 0), broadcast_to(out_, first, shape));
  }

  /// A port that starts as `start`, or as zeros. Returns its value.
  constexpr int add_state(int type, int start = 0) {
    const int state = add_port({kind::state, take_room(made_.state_bytes, type), {}}, type);
    if (!start || out_.is_number(start, 0)) return take_room(made_.bytes_in_place, type), state;
    const int is_first = out_.make(op::equal, position(), size_node(out_, 0));
    return out_.make(op::where, broadcast_to(out_, is_first, shape_id_of(type)), start, state);
  }

  constexpr int swap_first_axes(int a) {
    tuple order{out_.shape(a).size, {1, 0}};
    for (int i = 2; i < order.size; ++i) order.at[i] = i;
    return permute(out_, a, order);
  }

  constexpr int reshape(int id, const frame_range& r) {
    const int a = g_[id].a, axis = plan_.facts[id].axis;
    const tuple to = g_.shape(id), from = g_.shape(a);
    const i64 before = sizes_.count(to, 0, axis), now = sizes_.count(to, axis + 1, to.size),
              was = sizes_.count(from, plan_.facts[a].axis + 1, from.size);
    const tuple turn{4, {0, 2, 1, 3}};
    if (was == now) return reshape_to(out_, value(a, r), shape_for(id, r));
    const auto [made, taken] = frame_rate{1, 1}.scaled(was, now);
    int frames = value(a, {r.step * taken, r.offset * taken, r.span * taken});
    frames = permute(out_, reshape_to(out_, frames, {4, {length(r), taken, before, was}}), turn);
    frames = permute(out_, reshape_to(out_, frames, {4, {length(r), before, made, now}}), turn);
    return reshape_to(out_, frames, shape_for(id, made > 1 ? written(id) : r));
  }

  constexpr int pad_time(int id, const frame_range& r) {
    const int a = g_[id].a;
    const strided_part how = g_.part(id);
    if (how.step > 1)
      return restride(out_, op::pad, value(a, r), 0, {0, how.step, length(written(id))});
    const i64 reach = signal_analysis::reach_of(g_, sizes_, id), start = sizes_.settled(how.start);
    const frame_range from{r.step, r.offset - start - reach, r.span + reach, r.taps, r.gap};
    int source = value(a, from);
    if (plan_.facts[id].is == time_role::pattern && from.offset < 0) {
      const int shape = out_.shape_id(source);
      const int exists =
          out_.make(op::less_equal, size_node(out_, 0, shape), frame_numbers(from, shape));
      source = out_.make(op::where, exists, source, out_.number(0, source));
    }
    if (reach == 0) return source;
    return restride(out_, op::slice, source, 0, {reach, 1, length(r)},
                    {moved(a, how.other_axis), -how.slope});
  }

  constexpr int slice_time(int id, frame_range r) {
    const int a = g_[id].a;
    const strided_part how = g_.part(id);
    const bool is_head = plan_.facts[id].axis < 0;
    if (is_head) r = {0, 0, sizes_.settled(g_.shape(id).at[how.axis])};
    frame_range from{r.step * how.step, r.offset * how.step + sizes_.settled(how.start),
                     (r.span - 1) * how.step + 1, r.taps, r.gap};
    const i64 reach = signal_analysis::reach_of(g_, sizes_, id);
    const bool is_dilated = reach > 0 && how.slope > 1 && r.span == 1 && shows_queue(a);
    if (is_dilated) from.taps = reach / how.slope + 1, from.gap = how.slope;
    else from.span += reach;
    const i64 slope = is_dilated ? gap_of(from) : reach > 0 ? how.slope : 0;
    const int source = value(a, from);
    const int part = restride(out_, op::slice, source, 0, {0, how.step, length(r)},
                              {moved(a, how.other_axis), slope});
    return is_head ? permute(out_, part, inverse_of(time_first(a))) : part;
  }

  constexpr int running_sum(int id) {
    const int sums = opaque(out_, op::cumsum, 0, value(g_[id].a, own_frames));
    const int before = add_state(type_for(id, {0, 0, 1})), port = out_.inputs - 1;
    const int total = out_.make(op::add, sums, broadcast_to(out_, before, out_.shape_id(sums)));
    updates_.push({port, restride(out_, op::slice, total, 0, {out_.sizes.plus(ticks_, -1), 1, 1})});
    return total;
  }

  /// A loop over time takes its carries from the state, and leaves them there.
  constexpr int scan(int id, const frame_range& r) {
    scan_node loop = scan_node::at(g_, id);
    const bool over_time = sizes_.grows(loop.steps);
    loop.steps = over_time ? ticks_ : sizes_.settled(loop.steps);
    list<int> ports;
    for (int k = 0; int& operand : loop.operands) {
      const bool is_carry = k++ < loop.carries, has_time = plan_.facts[operand].axis > 0;
      operand = value(operand, r);
      if (!is_carry && has_time) operand = swap_first_axes(operand);
      if (is_carry && over_time)
        ports.push(out_.inputs), operand = add_state(out_[operand].type, operand);
    }
    for (int& each : loop.parameters) each = value(each, r);
    for (int& each : loop.outputs) each = value(each, r);
    if (over_time && ticks_ == 1) return one_step(loop, ports);
    const int made = loop.add_to(out_);
    for (int k = 0; k < ports.size; ++k)
      updates_.push({ports[k], loop.result(out_, made, k, yield::last)});
    return made;
  }

  /// Returns links to the step's outputs, and then to the carries as it found them.
  constexpr int one_step(scan_node& loop, const list<int>& ports) {
    for (int k = loop.carries; k < loop.operands.size; ++k)
      loop.operands[k] = reshape_to(out_, loop.operands[k], out_.shape(loop.parameters[k]));
    substitute(out_, loop.parameters, loop.operands, loop.outputs);
    for (int k = 0; k < loop.carries; ++k)
      updates_.push({ports[k], loop.outputs[k]}), loop.outputs.push(loop.operands[k]);
    return link_operands(out_, loop.outputs, false);
  }

  constexpr int result(int id, const frame_range& r) {
    const int loop = value(g_[id].a, r);
    const scan_result which = scan_result::from(g_[id].value);
    if (out_[loop].op == op::scan) {
      const int made = scan_node::at(out_, loop).result(out_, loop, which.output, which.is);
      const bool stacks = which.is == yield::history || which.is == yield::stacked;
      return stacks && plan_.facts[id].axis > 0 ? swap_first_axes(made) : made;
    }
    const int outputs = scan_node::at(g_, g_[id].a).outputs.size;
    const int step = linked(out_, loop)[which.output + (which.is == yield::history ? outputs : 0)];
    return reshape_to(out_, step, shape_for(id, r));
  }

  /// The `value` of a node that is copied with its axes moved.
  constexpr i64 attribute(int id) {
    const node n = g_[id];
    if (is_reduction(n.op)) {
      i64 axes = 0;
      for (int i = 0; i < max_rank; ++i) axes |= (n.value >> i & 1) << moved(id, i);
      return axes;
    }
    if (n.op == op::iota || n.op == op::gather || is_opaque(n.op)) return moved(id, n.value);
    if (n.op == op::custom) return callee_number(out_, g_.callees.data[n.value]);
    if (!has_tuple(n.op)) return n.value;
    tuple t = sizes_.settled(g_.attribute(id));
    if (n.op == op::permute) {
      const tuple order = t;
      for (int i = 0; i < t.size; ++i) t.at[moved(id, i)] = moved(n.a, order.at[i]);
    } else if (n.op != op::check) {
      strided_part how = strided_part::from(t);
      how.axis = moved(id, how.axis), how.other_axis = moved(id, how.other_axis);
      t = how.packed();
    }
    return out_.tuples.intern(t);
  }

  constexpr int compute(int id, const frame_range& r) {
    const node n = g_[id];
    const signal_facts& f = plan_.facts[id];
    const int time = n.a ? plan_.facts[n.a].axis : endless_sizes::no_axis;
    if (n.op == op::input)
      return add_port({kind::argument, static_cast<int>(n.value), {}}, type_for(id, r),
                      g_.ports.data[n.value].frozen);
    if (n.op == op::store) return value(n.a, r);
    if (f.prefix_ticks != no_timing) return value(g_[n.c].a, r);
    if (n.op == op::size)
      return size_node(out_, sizes_.settled(n.value), shape_id_of(type_for(id, r)));
    if (n.op == op::scan) return scan(id, r);
    if (n.op == op::result) return result(id, r);
    if (n.op == op::reshape && time >= 0) return reshape(id, r);
    if (n.op == op::cumsum && n.value == time) return running_sum(id);
    if (n.op == op::slice && g_.part(id).axis == time) return slice_time(id, r);
    if (n.op == op::pad && g_.part(id).axis == time) return pad_time(id, r);
    if (n.op == op::iota && n.value == f.axis)
      return out_.cast(frame_numbers(r, shape_id_of(type_for(id, r))), g_.element(id));

    int operands[] = {n.a, n.b, n.c};
    for (int& each : operands) each = each ? value(each, r) : 0;
    if ((n.op == op::expand || n.op == op::gather) && time < 0 && f.axis >= 0)
      operands[0] = permute(out_, operands[0], time_first(id));
    if (is_opaque(n.op) || n.op == op::check)
      for (int& each : operands) each = each ? out_.make(op::contiguous, each) : 0;
    const int type = type_for(id, r);
    return out_.add({n.op, type, operands[0], operands[1], operands[2], attribute(id)});
  }

  /// The frames `r` of a node, or all of one that has no time axis.
  constexpr int value(int id, frame_range r) {
    const signal_facts& f = plan_.facts[id];
    if (f.is == time_role::timeless || f.is == time_role::head) r = own_frames;
    for (int link = first_built_[id]; link; link = built_[link].next)
      if (built_[link].frames == r) return built_[link].node;
    const stream_place place = plan_.places[id];
    const int made = f.computes && place.stage != stage_ ? read(id, r) : compute(id, r);
    first_built_[id] = built_.push({r, made, first_built_[id]});
    return made;
  }

  constexpr frame_range written(int id) const {
    const signal_facts& f = plan_.facts[id];
    return {f.per, f.prefix, f.per};
  }

 public:
  /// With `one_tick`, all its sizes are fixed.
  constexpr stage_builder(const graph& g, const stream_plan& plan, int stage, bool one_tick,
                          stage_graph& made)
      : g_(g), plan_(plan), sizes_(g.sizes), stage_(stage), made_(made), first_built_(g.size()) {
    out_.options.name = "stream", out_.literals = g.literals.borrow();
    out_.parameters = g.parameters, out_.options.folds_constants = true;
    if (!one_tick) ticks_ = add_size({kind::ticks, 0, {}}, "frames");
    list<int> results;
    list<stage_port> writes;
    for (int id = 1; id < g.size(); ++id) {
      const stream_place place = plan.places.data[id];
      if (place.stage == stage) value(id, own_frames);  // In order, so that no recursion is deep.
      if (place.stage == stage && place.queue >= 0)
        results.push(value(id, own_frames)), writes.push({kind::write, place.queue, written(id)});
      if (place.prefix_stage != stage) continue;
      results.push(permute(out_, value(g[g[id].b].a, own_frames), time_first(id)));
      writes.push({kind::write, place.queue, {0, 0, plan.facts[id].prefix}});
    }
    for (int i = 0; i < results.size; ++i) add_result(out_, results[i]), made.ports.push(writes[i]);
    for (const update& each : updates_) add_update(out_, each.port, each.value);
    // The carries come first, where the stage for any number of ticks has them too.
    for (stage_port& port : made.ports) port.gathered += made.state_bytes;
    made.state_bytes += gathered_bytes_;
    compact(out_);
    bool loops = false;
    for (const node& n : out_.nodes.items) loops = loops || n.op == op::scan;
    if (!loops) out_.parameters = 0;
  }
};

constexpr stage_graph build_stage(const graph& g, const stream_plan& plan, int stage,
                                  bool one_tick) {
  stage_graph made;
  const stage_builder builder(g, plan, stage, one_tick, made);
  return made;
}

}  // namespace ingot::detail
