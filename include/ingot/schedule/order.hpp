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
        unmet_(fused.groups.size),
        first_user_(fused.groups.size),
        next_ready_(fused.groups.size),
        users_(1),
        readers_(g.ports.size) {
    for (int id = g.size() - 1; id > 0; --id)
      if (fused.facts.data[id].anchor)
        next_member[id] = std::exchange(first_member[fused.group_of(id)], id);
    for (const reading& r : fused.readings) {
      add_reading(r);
      if (g[r.source].op == op::check) add_reading({r.reader, underlying(g, r.source), r.path});
    }

    for (int k = fused.groups.size - 1; k > 0; --k) {
      if (!first_member.data[k]) continue;
      checks_ += fused.groups.data[k].throws;
      if (unmet_.data[k] == 0) make_ready(k);
    }
    while (next_ready_.data[0]) run(take_next());
  }

  /// The order in which an input is read; -1 unless each element is read at its own position.
  constexpr int order_of(const reading& r) const {
    const int permute = fused_.positions[r.reader].permute;
    if (r.path == reading::in_order) return permute;
    if (r.path == reading::scattered || g_[r.path].op != op::pick || permute) return -1;
    return by_parts(g_[r.path].a, picked_axes(g_.attribute(r.path)));
  }

  /// The order in which a `store` writes.
  constexpr int order_of(int store) const {
    const int permute = fused_.positions[store].permute, source = underlying(g_, g_[store].a);
    const bool joins =
        g_[source].op == op::join && fused_.group_of(source) == fused_.group_of(store);
    return joins && !permute ? by_parts(source, g_[source].value) : permute;
  }

 private:
  const graph& g_;
  const fusion& fused_;
  struct user {
    int group, next;
  };
  list<int> unmet_;  ///< For each group, its readings of groups that have yet to run.
  list<int> first_user_;
  list<int> next_ready_;  ///< From group 0: those that could run, the early ones first, in order.
  list<user> users_;
  list<int> readers_;  ///< For each input, the readings still to come.
  int checks_ = 0;

  /// Names the order of a kernel in which each iteration has an element of every part of `whole`.
  constexpr int by_parts(int whole, i64 axes) const {
    return -2 - (g_.shape_id(whole) << max_rank | static_cast<int>(axes));
  }

  constexpr void add_reading(const reading& r) {
    const int reader = fused_.group_of(r.reader), maker = fused_.group_of(r.source);
    if (reader == maker) return;
    if (maker)
      ++unmet_.data[reader],
          first_user_.data[maker] = users_.push({reader, first_user_.data[maker]});
    next_reading.push(std::exchange(first_reading[reader], readings.push(r)));
    if (const node source = g_[r.source]; source.op == op::input) ++readers_.data[source.value];
  }

  constexpr void make_ready(int k) {
    const group* const all = fused_.groups.data;
    int* link = next_ready_.data;
    while (*link && (all[*link].early == all[k].early ? *link < k : all[*link].early))
      link = next_ready_.data + *link;
    next_ready_.data[k] = *link, *link = k;
  }

  struct hazard {
    bool passing;    ///< Gone once other kernels have run.
    bool permanent;  ///< The kernel itself reads elements that it may already have written.
  };

  /// Whether a call's carry goes to the input that it starts from, which is no other operand.
  constexpr bool is_carried_back(const node& store) const {
    const node result = g_[underlying(g_, store.a)];
    if (result.op != op::result) return false;
    const node call = g_[result.a];
    int carries = 0, found = 0;
    for (int i = 0, link = call.a; link; ++i, link = g_[link].b) {
      const node operand = g_[underlying(g_, g_[link].a)];
      const bool is_own = is_carry(g_.callees.data[call.value], i) && carries++ == result.value;
      if (is_own != (operand.op == op::input && operand.value == store.value)) return false;
      found += is_own;
    }
    return found > 0;
  }

  constexpr hazard hazard_of(int k, int id) const {
    const node store = g_[id];
    if (store.op != op::store) return {};
    int others = readers_.data[store.value];
    bool permanent = false;
    for (int i = first_reading[k]; i; i = next_reading[i]) {
      const node source = g_[readings[i].source];
      if (source.op != op::input || source.value != store.value) continue;
      --others;
      permanent = permanent || order_of(readings[i]) != order_of(id);
    }
    if (fused_.groups[k].kind == kernel_kind::call && is_carried_back(store)) permanent = false;
    // A barrier runs its own checks before it writes.
    return {!permanent && (others > 0 || checks_ > int{fused_.groups[k].throws}), permanent};
  }

  constexpr bool is_safe(int k) const {
    for (int id = first_member.data[k]; id; id = next_member.data[id])
      if (hazard_of(k, id).passing) return false;
    return true;
  }

  /// The first group that is ready and safe, or else the first that is ready.
  constexpr int take_next() {
    int* link = next_ready_.data;
    while (*link && !is_safe(*link)) link = next_ready_.data + *link;
    if (!*link) link = next_ready_.data;
    return std::exchange(*link, next_ready_.data[*link]);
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
    for (int i = first_user_.data[k]; i; i = users_.data[i].next)
      if (--unmet_.data[users_.data[i].group] == 0) make_ready(users_.data[i].group);
    groups.push(k);
  }
};

}  // namespace ingot::detail
