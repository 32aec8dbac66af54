// Gives each value that outlives its kernel a slot of the workspace, and completes the schedule.
#pragma once

#include <ingot/schedule/axis_order.hpp>
#include <ingot/schedule/order.hpp>

namespace ingot::detail {

/// Hands out slots, and takes each back after the last kernel that reads it. A slot is as large as
/// its largest value, so the plan holds for every size of the run-time dims.
class slot_pool {
  /// The free slots of one size. A graph has few sizes, however many values it has.
  struct shelf {
    i64 nominal_bytes;
    int first;
  };
  struct state {
    i64 nominal_bytes;
    int next;  ///< On its shelf, or among those that one kernel frees.
  };
  // Slots are linked by their number plus one, so that zero ends a chain.
  list<shelf> shelves_;
  list<state> states_;
  list<int> freed_by_;  ///< For each kernel.
  int kernels_done_ = 0;

  constexpr void free_before(int now) {
    for (; kernels_done_ < now; ++kernels_done_)
      for (int link = freed_by_.data[kernels_done_]; link;) {
        state& freed = states_.data[link - 1];
        int i = 0;
        while (i < shelves_.size && shelves_.data[i].nominal_bytes != freed.nominal_bytes) ++i;
        if (i == shelves_.size) shelves_.push({freed.nominal_bytes, 0});
        const int next = freed.next;
        freed.next = shelves_.data[i].first, shelves_.data[i].first = link, link = next;
      }
  }

  /// The tightest free slot that fits; failing that, the one that has to grow the least; or -1.
  constexpr int take_free(i64 nominal) {
    shelf* best = nullptr;
    for (shelf& each : shelves_)
      if (each.first &&
          (!best || (best->nominal_bytes < nominal ? each.nominal_bytes > best->nominal_bytes
                                                   : each.nominal_bytes >= nominal &&
                                                         each.nominal_bytes < best->nominal_bytes)))
        best = &each;
    return best ? std::exchange(best->first, states_.data[best->first - 1].next) - 1 : -1;
  }

 public:
  list<slot> slots;

  /// A `last_read` may be `kernels`, for a value that outlives them all.
  constexpr explicit slot_pool(int kernels) : freed_by_(kernels + 1) {}

  /// `now` never falls.
  constexpr int take(graph& g, int id, bool early, int now, int last_read) {
    const i64 each = size_of(g.element(id));
    const tuple shape = g.shape(id);
    const i64 nominal = interval::clamp(lesser(nominal_count(g, shape), unlimited / 8) * each);
    free_before(now);
    int best = early ? -1 : take_free(nominal);
    if (best < 0) best = add(early);
    slots[best].bytes = g.sizes.most(slots[best].bytes, g.sizes.times(g.count(shape), each));
    state& taken = states_.data[best];
    taken.nominal_bytes = greater(taken.nominal_bytes, nominal);
    if (!early) taken.next = std::exchange(freed_by_.data[last_read], best + 1);
    return best;
  }

  constexpr int add(bool early) {
    states_.push({});
    return slots.push({0, early});
  }
};

/// Whether a port may be the very memory that its kernel reads, in the same order.
constexpr bool may_overwrite_input(const graph& g, const schedule& s, int port) {
  const port_use target = s.uses.data[port];
  if (port < g.inputs) return target.last_read == target.written;
  for (int p = 0; p < g.inputs; ++p)
    if (s.uses.data[p].last_read == target.written && s.uses.data[p].order == target.order &&
        size_of(element_of(g.ports.data[p].type)) == size_of(element_of(g.ports.data[port].type)))
      return true;
  return false;
}

/// Fuses, orders and places a simplified graph. Adds terms to its sizes.
constexpr schedule make_schedule(graph& g, fusion_options can = {}) {
  fusion fused(g, can);
  const ordering order(g, fused);
  const int count = order.groups.size;
  schedule s{{}, list<placement>(g.size()), {}, list<port_use>(g.ports.size), {}, {}, 0};
  for (int id = 0; id < g.size(); ++id)
    s.places.data[id] = {-1,
                         order.next_member.data[id],
                         -1,
                         false,
                         fused.facts.data[id].uses == 1,
                         fused.positions.data[id],
                         0,
                         0};
  for (port_use& use : s.uses) use = {-1, -1, -1};

  list<i64> counts(g.tuples.items.size), traffic(count);
  const auto count_of = [&](int shape) {
    return counts.data[shape] ? counts.data[shape]
                              : counts.data[shape] = g.count(g.tuples.items.data[shape]);
  };
  const auto add_traffic = [&](int k, int id) {
    traffic.data[k] = g.sizes.plus(traffic.data[k],
                                   g.sizes.times(count_of(g.shape_id(id)), size_of(g.element(id))));
  };

  list<int> last_read(g.size());
  for (int& k : last_read) k = -1;
  for (int k = 0; k < count; ++k)
    for (int i = order.first_reading[order.groups[k]]; i; i = order.next_reading[i]) {
      const reading r = order.readings[i];
      if (std::exchange(last_read[r.source], k) != k && g[r.source].op != op::check)
        add_traffic(k, r.source);
      if (g[r.source].op != op::input) continue;
      port_use& use = s.uses.data[g[r.source].value];
      use.order = use.last_read != k || use.order == order.order_of(r) ? order.order_of(r) : -1;
      use.last_read = k;
    }

  const list<axis_choice> axes = choose_axis_orders(g);
  slot_pool pool(count);
  list<int> staged;
  for (int k = 0; k < count; ++k) {
    const group& own = fused.groups[order.groups[k]];
    const int first = order.first_member[order.groups[k]];
    const bool sums_image = axes.size > 0 && axes[first].minor && g[first].op == op::reduce_sum;
    const bool may_pack =
        (own.kind == kernel_kind::contraction || sums_image || g[first].op == op::call) &&
        !own.early && fused.facts[first].frozen;
    s.kernels.push({own.kind, own.space, own.axes, first,
                    may_pack ? s.first_slot() + pool.add(true) : -1, 0, 0, 0, k, 0, false});
    s.early_kernels += own.early;

    for (int id = first; id; id = order.next_member[id]) {
      placement& place = s.places[id];
      place.kernel = k;
      if (g[id].op != op::store) continue;
      const auto target = static_cast<int>(g[id].value);
      place.stored = true;
      place.buffer = order.staged[id] ? s.first_slot() + pool.take(g, id, false, k, count) : target;
      s.uses[target].written = order.staged[id] ? count + staged.push(id) : k;
      if (target >= g.inputs) s.uses[target].order = order.order_of(id);
      // Other kernels can read the value from where it is delivered.
      placement& source = s.places[underlying(g, g[id].a)];
      if (source.kernel == k && !g.ports[target].strides) source.buffer = place.buffer;
    }
    for (int id = first; id; id = order.next_member[id]) {
      placement& place = s.places[id];
      if (place.buffer < 0 && last_read[id] > k && own.kind != kernel_kind::check) {
        place.stored = true;
        place.buffer = s.first_slot() + pool.take(g, id, own.early, k, last_read[id]);
        if (axes.size > 0) place.minor = axes_that_move(axes[id].minor, g.shape(id));
      }
      place.inside = fused.inside_of(id);
      if (place.stored) add_traffic(k, id);
    }
    s.kernels[k].bytes = traffic[k];
  }
  for (int p = 0; p < g.ports.size; ++p)
    if (const port_use target = s.uses.data[p]; target.written >= 0 && target.written < count)
      s.kernels.data[target.written].in_place |= may_overwrite_input(g, s, p);
  for (const work& w : fused.arithmetic) {
    scheduled_kernel& own = s.kernels.data[s.places.data[w.anchor].kernel];
    own.moves += w.moves;
    if (w.ops) own.flops = g.sizes.plus(own.flops, g.sizes.times(count_of(w.shape), w.ops));
  }
  for (const int id : staged)
    s.kernels.push({kernel_kind::copy, g.shape_id(id), 0, id, -1, 0,
                    g.sizes.times(count_of(g.shape_id(id)), 2 * size_of(g.element(id))), 0,
                    s.kernels.size, 0, false});

  s.slots = std::move(pool.slots);

  for (const size_term& term : g.sizes.terms) s.sizes.push(term);
  return s;
}

}  // namespace ingot::detail
