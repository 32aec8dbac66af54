// Puts kernels in order, so that the caller's tensors are written only when that is safe.
//
// A kernel that writes to the caller waits for every check, and for every other reader of what it
// overwrites. Where no order allows that, it writes to the workspace, and a copy follows at the
// end.
#pragma once

#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

class ordering {
 public:
  list<int> groups;   ///< In the order in which they run.
  list<bool> staged;  ///< For each `store` node.
  list<int> first_member, next_member;
  /// Each group's readings, without those of its own values. A check counts as its operand too.
  list<int> first_reading, next_reading;
  list<reading> readings;

  constexpr ordering(const graph& g, const fusion& fused)
      : staged(g.size()),
        first_member(fused.groups.size),
        next_member(g.size()),
        first_reading(fused.groups.size),
        next_reading(1),
        readings(1),
        g_(g),
        fused_(fused),
        done_(fused.groups.size),
        readers_(g.ports.size) {
    for (int id = g.size() - 1; id > 0; --id)
      if (fused.facts.data[id].anchor)
        next_member[id] = std::exchange(first_member[fused.group_of(id)], id);
    for (const reading& r : fused.readings) {
      add_reading(r);
      if (g[r.source].op == op::check) add_reading({r.reader, underlying(g, r.source), r.path});
    }

    list<int> waiting;
    for (const bool early : {true, false})
      for (int k = 1; k < fused.groups.size; ++k)
        if (first_member[k] && fused.groups[k].early == early) {
          waiting.push(k);
          checks_ += fused.groups[k].throws;
        }
    done_[0] = true;
    for (int first = 0; first < waiting.size;) {
      run(choose(waiting, first));
      while (first < waiting.size && done_[waiting[first]]) ++first;
    }
  }

  /// The order in which an input is read; -1 unless each element is read at its own position.
  constexpr int order_of(const reading& r) const {
    return r.path == reading::in_order ? fused_.positions[r.reader].permute : -1;
  }

 private:
  const graph& g_;
  const fusion& fused_;
  list<bool> done_;
  list<int> readers_;  ///< For each input, the readings still to come.
  int checks_ = 0;

  constexpr void add_reading(const reading& r) {
    const int reader = fused_.group_of(r.reader);
    if (reader == fused_.group_of(r.source)) return;
    next_reading.push(std::exchange(first_reading[reader], readings.push(r)));
    if (const node source = g_[r.source]; source.op == op::input) ++readers_.data[source.value];
  }

  constexpr bool is_ready(int k) const {
    for (int i = first_reading[k]; i; i = next_reading.data[i])
      if (!done_.data[fused_.group_of(readings.data[i].source)]) return false;
    return true;
  }

  struct hazard {
    bool passing;    ///< Gone once other kernels have run.
    bool permanent;  ///< The kernel itself reads elements that it may already have written.
  };

  constexpr hazard hazard_of(int k, int id) const {
    const node store = g_[id];
    if (store.op != op::store) return {};
    int others = readers_.data[store.value];
    bool permanent = false;
    for (int i = first_reading[k]; i; i = next_reading[i]) {
      const node source = g_[readings[i].source];
      if (source.op != op::input || source.value != store.value) continue;
      --others;
      permanent = permanent || order_of(readings[i]) != fused_.positions[id].permute;
    }
    // A barrier runs its own checks before it writes.
    return {!permanent && (others > 0 || checks_ > int{fused_.groups[k].throws}), permanent};
  }

  constexpr int choose(const list<int>& waiting, int first) const {
    int fallback = 0;
    for (int i = first; i < waiting.size; ++i) {
      const int k = waiting[i];
      if (done_[k] || !is_ready(k)) continue;
      bool safe = true;
      for (int id = first_member[k]; id && safe; id = next_member[id])
        safe = !hazard_of(k, id).passing;
      if (safe) return k;
      if (!fallback) fallback = k;
    }
    return fallback;
  }

  constexpr void run(int k) {
    for (int id = first_member[k]; id; id = next_member[id]) {
      const hazard found = hazard_of(k, id);
      staged[id] = found.passing || found.permanent;
    }
    for (int i = first_reading[k]; i; i = next_reading[i])
      if (const node source = g_[readings[i].source]; source.op == op::input)
        --readers_.data[source.value];
    checks_ -= fused_.groups[k].throws;
    done_[k] = true;
    groups.push(k);
  }
};

}  // namespace ingot::detail
