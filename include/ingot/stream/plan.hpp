// Cuts a model into stages, which queues of frames connect.
//
// A stage has the values of one timing that need no history of each other. So it is an ordinary
// graph over the frames that are new, and any backend can run it. A window reads a queue.
#pragma once

#include <ingot/stream/signals.hpp>

namespace ingot::detail {

/// The frames of one value, one after another. Each tick of a timing adds `per`, after `prefix`.
struct queue_form {
  int ticks, prefix_ticks;
  i64 per, prefix;
  i64 frame_bytes;
};

struct stage_form {
  int ticks;
  int depth;  ///< The stages between it and the results.

  constexpr bool operator==(const stage_form&) const = default;
};

struct stream_place {
  int stage, prefix_stage, queue;  ///< -1 for none.
};

struct stream_plan {
  list<signal_facts> facts;
  list<stream_place> places;  ///< For each node.
  list<timing> timings;
  list<queue_form> queues;
  list<stage_form> stages;  ///< In the order that they run.
  list<int> port_queues;    ///< For each port of the model; -1 for one with no time axis.
  obstacle why = obstacle::none;
  op culprit = op::none;
};

template <int Room>
struct kept_stream_plan {
  kept_list<signal_facts, Room, 8> facts;
  kept_list<stream_place, Room, 8> places;
  kept_list<timing, Room> timings;
  kept_list<queue_form, Room> queues;
  kept_list<stage_form, Room> stages;
  kept_list<int, Room> port_queues;
  obstacle why;
  op culprit;

  constexpr int room() const {
    return room_for(
        {facts.room(), timings.room(), queues.room(), stages.room(), port_queues.room()});
  }
  static constexpr kept_stream_plan of(const stream_plan& plan) {
    kept_stream_plan kept{};
    kept.facts.keep(plan.facts), kept.places.keep(plan.places), kept.timings.keep(plan.timings);
    kept.queues.keep(plan.queues), kept.stages.keep(plan.stages);
    kept.port_queues.keep(plan.port_queues), kept.why = plan.why, kept.culprit = plan.culprit;
    return kept;
  }
  constexpr stream_plan borrow() const {
    return {facts.borrow(),
            places.borrow(),
            timings.borrow(),
            queues.borrow(),
            stages.borrow(),
            port_queues.borrow(),
            why,
            culprit};
  }
};

/// Each value is computed as late as it can be, in the first stage that reads it where that is
/// allowed. A node's uses are told by twice the depth of their stage, plus 1 if through a queue.
class stage_assignment {
  struct uses {
    int deepest = -1, shallowest = std::numeric_limits<int>::max();
  };

  const graph& g_;
  stream_plan& plan_;
  list<uses> uses_;

  constexpr int depth_of(int id) const {
    return (uses_[g_[id].op == op::result ? g_[id].a : id].deepest + 1) / 2;
  }

  constexpr void pass_on(int operand, uses how, int timing, bool shifts) {
    const signal_facts& f = plan_.facts[operand];
    if (f.is != time_role::signal && f.is != time_role::head) return;
    const int queued = shifts || timing != f.timing || (f.computes && f.ticks != f.timing);
    uses& own = uses_[operand];
    if (how.deepest + queued > own.deepest) own.deepest = how.deepest | queued;
    if (how.shallowest < own.shallowest) own.shallowest = how.shallowest | queued;
  }

  constexpr void find_uses() {
    for (const int output : g_.outputs) uses_[output] = {1, 1};
    for (int id = g_.size() - 1; id > 0; --id) {
      const node n = g_[id];
      const signal_facts& f = plan_.facts[id];
      if (uses_[id].deepest < 0) continue;
      const int own = (uses_[id].deepest + 1) / 2 * 2;
      const uses how = f.computes ? uses{own, own} : uses_[id];
      if (f.prefix_ticks != no_timing) {
        pass_on(g_[n.b].a, how, f.prefix_ticks, false), pass_on(g_[n.c].a, how, f.ticks, false);
        continue;
      }
      for (const int operand : {n.a, n.b, n.c})
        pass_on(operand, how, f.computes ? f.ticks : f.timing, f.shifts);
    }
  }

  constexpr int stage_for(const stage_form& wanted) {
    for (int i = 0; i < plan_.stages.size; ++i)
      if (plan_.stages[i] == wanted) return i;
    return plan_.stages.push(wanted);
  }

  constexpr void add_queue(int id, const endless_sizes& sizes) {
    const signal_facts& f = plan_.facts[id];
    const tuple shape = g_.shape(id);
    const i64 elements = sizes.count(shape, 0, f.axis) * sizes.count(shape, f.axis + 1, shape.size);
    const int queue = plan_.places[id].queue = plan_.queues.push(
        {f.ticks, f.prefix_ticks, f.per, f.prefix, elements * size_of(g_.element(id))});
    if (g_[id].op == op::input || g_[id].op == op::store)
      plan_.port_queues.data[g_[id].value] = queue;
  }

 public:
  constexpr stage_assignment(const graph& g, stream_plan& plan)
      : g_(g), plan_(plan), uses_(g.size()) {
    find_uses();
    plan.places.grow_to(g.size()), plan.port_queues.grow_to(g.ports.size);
    for (stream_place& place : plan.places) place = {-1, -1, -1};
    for (int& queue : plan.port_queues) queue = -1;

    const endless_sizes sizes(g.sizes);
    list<int> members, depths;
    int deepest = 0;
    for (int id = 1; id < g.size(); ++id) {
      if (!plan.facts.data[id].computes || uses_.data[id].deepest < 0) continue;
      const int depth = depth_of(id);
      if (g[id].op == op::input || uses_[id].shallowest < 2 * depth) add_queue(id, sizes);
      if (g[id].op == op::input) continue;
      members.push(id), depths.push(depth);
      deepest = static_cast<int>(greater(deepest, depth));
    }
    for (int depth = deepest; depth > 0; --depth)
      for (int i = 0; i < members.size; ++i) {
        if (depths.data[i] != depth) continue;
        const signal_facts& f = plan.facts[members[i]];
        stream_place& place = plan.places[members[i]];
        place.stage = stage_for({f.ticks, depth});
        if (f.prefix_ticks != no_timing) place.prefix_stage = stage_for({f.prefix_ticks, depth});
      }
  }
};

/// `g` has been through `rewrite_for_stream`. If there is an obstacle, the plan has nothing else.
constexpr stream_plan plan_stream(const graph& g) {
  signal_analysis found(g);
  stream_plan plan{std::move(found.facts), {}, std::move(found.timings.all), {}, {}, {}};
  if (g.outputs.size == 0) plan.why = obstacle::timeless_result;
  for (const int output : g.outputs) {
    const signal_facts &f = plan.facts[output], &first = plan.facts[g.outputs[0]];
    plan.why = f.why, plan.culprit = f.culprit;
    if (f.why == obstacle::none && plan.timings[f.timing].rate != plan.timings[first.timing].rate)
      plan.why = obstacle::rates;
    if (plan.why != obstacle::none) break;
  }
  for (const int output : g.outputs)
    if (g[output].value < g.inputs) plan.why = obstacle::assignment;
  if (plan.why == obstacle::none) const stage_assignment assigned(g, plan);
  return plan;
}

}  // namespace ingot::detail
