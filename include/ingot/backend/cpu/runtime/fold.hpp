// Gives a program what its calls read of its frozen inputs: from another program if one has it,
// and otherwise computed, packed or copied.
#pragma once

#include <ingot/backend/cpu/runtime/fold_graph.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

class folder {
  using value = fold_graph::value;
  using use = fold_graph::use;
  using enum use::role;

  fold_graph& g_;
  list<const fold_graph::step*> order_;
  temporary_pool pool_;

  /// Depth first, so that one weight's temporaries end before the next one's start. Values are
  /// asked for in the order of their kernels, which keeps a check before what relies on it.
  INGOT_DETAIL_COLD void demand(const value& wanted) {
    if (wanted.data || !wanted.maker) return;
    fold_graph::step& maker = *wanted.maker;
    if (std::exchange(maker.is_ordered, true)) return;
    for (const use& each : maker.uses)
      if (each.is == input) ++g_.values[each.value].readers, demand(g_.values[each.value]);
    order_.push(&maker);
  }

  static bool is_missing(const value& v) { return v.is_kept && !v.held; }
  static bool stands_alone(const value& v) { return v.bytes >= tuning::least_lone_constant; }

  /// The small values lie end to end in one block, which gives them huge pages too.
  INGOT_DETAIL_COLD void place_missing() {
    i64 end = 0;
    for (const value& v : g_.values)
      if (is_missing(v) && !stands_alone(v)) end += round_up(v.bytes, alignment);
    const auto block = folded_memory::of(std::exchange(end, 0));
    for (value& v : g_.values) {
      if (!is_missing(v)) continue;
      if (!stands_alone(v))
        v.held = folded_memory::of(block, std::exchange(end, end + round_up(v.bytes, alignment)),
                                   v.bytes);
      else if (v.owner) v.held = folded_memory::of(*v.owner);
      else v.held = folded_memory::of(v.bytes);
      if (v.data && v.data != v.held->data())
        v.data = static_cast<char*>(
            std::memcpy(v.held->data(), v.data, static_cast<std::size_t>(v.bytes)));
    }
  }

  INGOT_DETAIL_COLD void run(const fold_graph::step& step) {
    list<folded_memory::handle> discarded;
    const memory room(step.uses.size * i64{sizeof(void*)});
    auto* const buffers = reinterpret_cast<void**>(room.data());
    for (int i = 0; i < step.uses.size; ++i) {
      const use::role is = step.uses[i].is;
      value& v = g_.values[step.uses[i].value];
      if (is == unused) {
        buffers[i] = nullptr;
      } else if (is == output && !v.data) {
        if (!v.held) v.held = pool_.take(v.bytes);
        buffers[i] = v.data = v.held->data();
      } else if (is == input) {
        buffers[i] = v.data;
      } else {
        // An output that is there already must not be written again, since a call may be reading
        // it.
        const int own = discarded.push(pool_.take(is == scratch ? step.scratch_bytes : v.bytes));
        buffers[i] = discarded[own]->data();
      }
    }
    if (step.borders) clear_borders({step.parameters.get(), step.borders}, buffers);
    step.run(step.parameters.get(), buffers);
    for (const use& each : step.uses) {
      if (each.is != input && each.is != output) continue;
      value& v = g_.values[each.value];
      v.readers -= each.is == input;
      if (v.readers == 0 && !v.is_kept) v.held = nullptr;
    }
  }

 public:
  INGOT_DETAIL_COLD explicit folder(fold_graph& g) : g_(g) {
    for (value& v : g.values) {
      if (v.name) v.held = v.name->result.lock();
      if (v.held) v.data = v.held->data();
    }
    for (const value& v : g.values)
      if (v.is_kept) demand(v);
    place_missing();
    for (const fold_graph::step* each : order_) run(*each);
  }

  /// Points the program's buffers at its values, and offers those to other programs. Returns what
  /// keeps them.
  INGOT_DETAIL_COLD std::shared_ptr<const void> finish(void** buffers) {
    auto* const kept = new list<folded_memory::handle>;
    std::shared_ptr<const void> owner(kept);
    for (value& v : g_.values) {
      if (!v.is_kept) continue;
      kept->push(v.held), v.data = v.held->data();
      if (v.name && !v.held->name) v.held->name = v.name, v.name->result = v.held;
    }
    for (const fold_graph::link& each : g_.links) {
      void** const table = each.table == fold_graph::none
                               ? buffers
                               : reinterpret_cast<void**>(g_.values[each.table].data);
      const value& target = g_.values[each.target];
      table[each.position] = target.is_kept ? target.data : nullptr;
    }
    return owner;
  }
};

/// Afterwards neither `buffers` nor what a plan reads of `arguments` lies in a snapshot.
INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE inline std::shared_ptr<const void> fold_and_share(
    const cpu_executable& e, int set, i64* sizes, argument* arguments, const frozen_input* origins,
    void** buffers) {
  fold_graph g(e, set, sizes, arguments, origins);
  list<fold_graph::value_id> shapes(e.interface.inputs);
  for (int p = 0; p < e.interface.inputs; ++p)
    if (const port_info& port = e.interface.ports.data[p]; port.frozen && port.bytes < 0)
      shapes[p] = g.keep(g.add(nullptr, port.rank * i64{sizeof(i64)}, arguments[p].sizes));
  std::shared_ptr<const void> kept = folder(g).finish(buffers);
  for (int p = 0; p < e.interface.inputs; ++p)
    if (shapes[p]) arguments[p].sizes = reinterpret_cast<const i64*>(g.values[shapes[p]].data);
  for (const binding& b : e.interface.bindings)
    if (b.axis == binding::element && e.interface.ports.data[b.port].frozen)
      arguments[b.port].data = static_cast<char*>(buffers[b.port]);
  return kept;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
