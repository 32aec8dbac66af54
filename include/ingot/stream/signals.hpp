// Finds the time axis of each value of a model, and when its frames can be computed.
#pragma once

#include <ingot/graph/scan.hpp>
#include <ingot/stream/endless.hpp>

namespace ingot::detail {

enum class time_role : std::uint8_t {
  timeless,  ///< Made of weights and controls.
  pattern,   ///< Has a time axis, but reads no signal: a mask, a count, a repeated bias.
  signal,
  head,  ///< Made of a signal's first frames, as reflected padding is.
  refused
};

/// Why a value cannot be streamed.
enum class obstacle : std::uint8_t {
  none,
  reduction,
  two_time_axes,
  from_the_end,
  first_frames,
  reshape,
  indexing,
  whole_axis,
  length,
  reverse_scan,
  last_carry,
  inside_step,
  custom_kernel,
  rates,
  assignment,
  timeless_result
};

struct signal_facts {
  time_role is;
  obstacle why;
  op culprit;
  int axis;
  int timing;
  /// A value that `computes` has one stage, and others read it from a queue. Any other value is
  /// worked out anew for each range of frames that is read.
  bool computes;
  bool shifts;       ///< Its frames are not made from the same frames of its operand.
  bool zero_before;  ///< What it would have before frame 0 is zeros, as in a queue.
  bool in_step;      ///< It lies in the body of a scan.
  /// What it computes, at each tick of this timing, is `per` frames, which come after `prefix`.
  int ticks;
  i64 per, prefix;
  int prefix_ticks;
};

/// Follows the graph forwards. A refusal counts only if a result depends on it.
class signal_analysis {
  using enum time_role;
  const graph& g_;
  const endless_sizes sizes_;

  static constexpr signal_facts refusal(obstacle why, op culprit) {
    return {refused, why, culprit, endless_sizes::no_axis, no_timing, {}, {}, {}, {}, 0, 1, 0, 0};
  }

  /// A timing for a pattern that has to be computed in order. It keeps up with any signal.
  constexpr int pace_of(i64 size) {
    const frame_rate rate = sizes_.rate(size);
    const i64 lead = sizes_.settled(size) * rate.samples - endless_sizes::length * rate.frames;
    return timings.scaled(timing_table::input, rate.frames, greater(lead, 0) + rate.samples - 1,
                          rate.samples);
  }

  /// Makes `f` a signal with a stage of its own. `length` is that of what it is computed from.
  constexpr void compute_in_order(signal_facts& f, i64 length) {
    if (f.timing == no_timing) f.timing = pace_of(length);
    f.is = signal, f.computes = true, f.zero_before = true, f.ticks = f.timing;
  }

  constexpr i64 length_of(int id) const { return g_.shape(id).at[facts[id].axis]; }

  /// From each `over` frames of the operand, makes `times`.
  constexpr obstacle raise_rate(signal_facts& f, int operand, i64 times, i64 before, i64 over = 1) {
    if (f.in_step) return obstacle::inside_step;
    compute_in_order(f, length_of(operand));
    f.ticks = timings.scaled(f.ticks, 1, 0, over), f.shifts = over > 1;
    f.per = times, f.prefix = before, f.timing = timings.scaled(f.ticks, times, before, 1);
    return obstacle::none;
  }

  constexpr obstacle shift(signal_facts& f, i64 plus, i64 over) {
    f.shifts = true;
    if (f.is == signal) f.timing = timings.scaled(f.timing, 1, plus, over);
    return f.in_step ? obstacle::inside_step : obstacle::none;
  }

  constexpr obstacle reshape(signal_facts& f, int id) {
    const int a = g_[id].a, from_axis = facts[a].axis;
    const tuple from = g_.shape(a), to = g_.shape(id);
    if (f.axis < 0 || sizes_.count(from, 0, from_axis) != sizes_.count(to, 0, f.axis))
      return obstacle::reshape;
    const i64 was = sizes_.count(from, from_axis + 1, from.size),
              now = sizes_.count(to, f.axis + 1, to.size);
    if (was == now) return obstacle::none;
    if (lesser(was, now) == 0) return obstacle::reshape;
    const frame_rate change = frame_rate{1, 1}.scaled(was, now);
    return change.frames > 1 ? raise_rate(f, a, change.frames, 0, change.samples)
                             : shift(f, 0, change.samples);
  }

  constexpr obstacle restride(signal_facts& f, int id) {
    const node n = g_[id];
    const strided_part how = g_.part(id);
    const int axis = facts[n.a].axis;
    if (how.axis != axis) {
      const bool follows_time = sizes_.grows(how.start) || (how.sheared && how.other_axis == axis);
      return follows_time ? obstacle::indexing : obstacle::none;
    }
    if (sizes_.grows(how.start) || how.step < 0) return obstacle::from_the_end;
    const i64 start = sizes_.settled(how.start), reach = reach_of(g_, sizes_, id);
    if (reach < 0 || start < 0) return obstacle::indexing;

    if (n.op == op::pad) {
      if (how.step > 1)
        return how.sheared ? obstacle::indexing : raise_rate(f, n.a, how.step, start);
      if (start + reach == 0) return obstacle::none;
      if (signal_facts& source = facts[n.a]; f.is == signal && !source.zero_before)
        compute_in_order(source, 0), f.zero_before = true;
      return shift(f, start, 1);
    }
    if (f.axis >= 0) {
      if (start + reach == 0 && how.step == 1) return obstacle::none;
      f.zero_before = f.zero_before && start + reach < how.step;
      return shift(f, how.step - 1 - start - reach, how.step);
    }
    const i64 last = start + (sizes_.settled(g_.shape(id).at[axis]) - 1) * how.step + reach;
    if (f.is == signal) f.timing = timings.once(f.timing, last + 1);
    f.is = f.is == signal ? head : timeless, f.shifts = true;
    return f.in_step ? obstacle::inside_step : obstacle::none;
  }

  /// The form that `concat` gives to some frames and then a signal.
  constexpr bool is_prefixed(int id, int axis) const {
    const node n = g_[id], mask = g_[n.a];
    if (n.op != op::where || mask.op != op::less || g_[mask.a].op != op::iota ||
        g_[mask.a].value != axis || g_[n.b].op != op::pad || g_[n.c].op != op::pad)
      return false;
    const signal_facts &front = facts[g_[n.b].a], &rest = facts[g_[n.c].a];
    const i64 count = g_.shape(g_[n.b].a).at[axis];
    const bool ends_there =
        (g_[mask.b].op == op::constant || g_[mask.b].op == op::size) && g_[mask.b].value == count;
    const auto pads_by = [&](int pad, i64 start) {
      return g_.attribute(pad) == strided_part{axis, start, 1, 0, 0, false}.packed();
    };
    return (front.is == timeless || front.is == head) && rest.is != refused && rest.axis == axis &&
           ends_there && pads_by(n.b, 0) && pads_by(n.c, count);
  }

  constexpr obstacle prefix(signal_facts& f, int id) {
    const int front = g_[g_[id].b].a, rest = g_[g_[id].c].a;
    f.timing = facts[rest].timing;
    const obstacle why = raise_rate(f, rest, 1, sizes_.settled(g_.shape(front).at[f.axis]));
    const bool waits = facts[front].is == head;
    f.prefix_ticks = waits ? facts[front].timing : timings.once(timing_table::input, 0);
    if (waits) f.timing = timings.gated(f.timing, f.prefix_ticks);
    return why;
  }

  constexpr obstacle scan(signal_facts& f, int id) {
    const scan_node loop = scan_node::at(g_, id);
    if (!sizes_.grows(loop.steps)) {
      if (!f.in_step && f.is == signal) compute_in_order(f, 0);
      return obstacle::none;
    }
    if (loop.order == step_order::reverse) return obstacle::reverse_scan;
    for (const int output : loop.outputs)
      if (facts[output].is != timeless) return obstacle::two_time_axes;
    compute_in_order(f, loop.steps);
    return f.in_step ? obstacle::inside_step : obstacle::none;
  }

  /// For an op with an operand that has a time axis.
  constexpr obstacle along_time(signal_facts& f, int id) {
    const node n = g_[id];
    const int axis = facts[n.a].axis;
    if (n.op == op::reshape) return reshape(f, id);
    if (n.op == op::slice || n.op == op::pad) return restride(f, id);
    if (n.op == op::expand || n.op == op::permute || n.op == op::operand) return obstacle::none;
    if (n.op == op::scan) return scan(f, id);
    if (n.op == op::custom) return obstacle::custom_kernel;
    if (n.op == op::result && f.axis < 0) {
      const bool over_time = sizes_.grows(scan_node::at(g_, n.a).steps);
      return over_time ? obstacle::last_carry : obstacle::two_time_axes;
    }
    if (n.op == op::argsort && n.value == axis) return obstacle::whole_axis;
    if (f.axis < 0) return obstacle::indexing;
    const bool indexes = n.op == op::gather || n.op == op::scatter || n.op == op::scatter_add;
    if (indexes && n.value == axis) return obstacle::indexing;
    if (is_opaque(n.op) && !indexes && n.op != op::cumsum && n.value <= axis)
      return obstacle::whole_axis;
    if (n.op == op::check && sizes_.grows(range_check::from(g_.attribute(id)).limit))
      return obstacle::indexing;

    const bool in_order = n.op == op::store || (n.op == op::cumsum && n.value == axis);
    if (in_order && f.in_step) return obstacle::inside_step;
    // A pattern is also computed at frames that padding then hides, where a check might throw.
    if (in_order || ((f.is == signal || n.op == op::check) && !f.in_step))
      compute_in_order(f, g_.shape(id).at[f.axis]);
    return obstacle::none;
  }

  constexpr signal_facts judge(int id) {
    const node n = g_[id];
    signal_facts f = refusal(obstacle::none, n.op);
    f.is = timeless, f.in_step = facts[id].in_step, f.axis = sizes_.time_axis(g_.shape(id));
    f.zero_before = facts[n.a].zero_before, f.prefix_ticks = no_timing;
    const auto unless = [&](obstacle why) {
      return why == obstacle::none ? f : refusal(why, n.op);
    };
    if (f.axis >= 0 && is_prefixed(id, f.axis)) return unless(prefix(f, id));

    if (const int axis = sizes_.time_axis(g_.shape(n.a));
        is_reduction(n.op) && axis >= 0 && (n.value >> axis & 1))
      return unless(obstacle::reduction);
    // A mean uses the signal's length too, but is better told by its sum.
    for (const bool any : {false, true})
      for (const int operand : {n.a, n.b, n.c})
        if (const signal_facts& from = facts.data[operand];
            from.is == refused && (any || from.why != obstacle::length))
          return from;

    bool has_head = false;
    for (const int operand : {n.a, n.b, n.c}) {
      const signal_facts& from = facts.data[operand];
      if (from.is == timeless) continue;
      has_head = has_head || from.is == head;
      if (from.is > f.is) f.is = from.is;
      if (from.timing != no_timing && f.timing != no_timing &&
          timings.all[from.timing].rate != timings.all[f.timing].rate)
        return unless(has_head ? obstacle::first_frames : obstacle::rates);
      f.timing = timings.least(f.timing, from.timing);
    }
    if (f.axis == endless_sizes::several_axes) return unless(obstacle::two_time_axes);
    if (n.op == op::size && sizes_.grows(n.value)) return unless(obstacle::length);
    if (has_head)
      return unless(f.axis >= 0 || n.op == op::store ? obstacle::first_frames : obstacle::none);
    if (f.is != timeless) return unless(along_time(f, id));
    if (n.op == op::store) return unless(obstacle::timeless_result);
    if (f.axis < 0) return f;
    f.is = pattern;
    if (n.op == op::input) f.timing = timing_table::input, compute_in_order(f, 0);
    return unless(is_leaf(n.op) || n.op == op::expand ? obstacle::none : obstacle::indexing);
  }

 public:
  timing_table timings;
  list<signal_facts> facts;

  /// How many frames more than one the taps of a slice or a pad cover.
  static constexpr i64 reach_of(const graph& g, const endless_sizes& sizes, int id) {
    const strided_part how = g.part(id);
    return how.sheared ? (sizes.settled(g.shape(id).at[how.other_axis]) - 1) * how.slope : 0;
  }

  constexpr explicit signal_analysis(const graph& g) : g_(g), sizes_(g.sizes), facts(g.size()) {
    for (int id = 1; id < g.size() && g.parameters > 0; ++id) {
      if (g[id].op != op::scan) continue;
      const list<bool> inside = inside_of(g, linked(g, g[id].b), id);
      for (int i = 1; i < id; ++i) facts.data[i].in_step |= inside.data[i];
    }
    for (int id = 1; id < g.size(); ++id) {
      signal_facts& f = facts[id] = judge(id);
      // A share of the signal, as from `chunk`, ends at a place that only its length can tell.
      if (f.is == signal && f.axis >= 0 && timings.all[f.timing].rate != sizes_.rate(length_of(id)))
        f = refusal(g[id].op == op::reshape ? obstacle::rates : obstacle::length, g[id].op);
    }
  }
};

}  // namespace ingot::detail
