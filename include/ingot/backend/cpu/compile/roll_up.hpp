// Rolls the parts of a map up again where they all do the same, as in adding [3] to [N, 3].
//
// The lanes then run through the elements as they lie in memory, `period` of them for each step of
// their loop, and nothing has to be taken apart or put together. Two more ops stand in the kernel:
//   join      values that all steps share, and that take turns along the lanes
//   permute   a load with each four lanes reordered; value: two bits for each
#pragma once

#include <ingot/backend/cpu/compile/neighbours.hpp>

namespace ingot::detail {

class roller {
  /// A node for each lane of a period.
  struct bundle {
    int at[4];

    constexpr bool operator==(const bundle&) const = default;
    constexpr u64 hash() const { return static_cast<u64>(at[0] + 31 * at[1]); }
  };

  strided_kernel& k_;
  const int loop_, period_;
  const list<neighbourhood>& neighbours_;
  interner<bundle> seen_;
  list<int> rolled_;

  constexpr bool varies(int id) const { return k_.facts.data[id].loops >> loop_ & 1; }

  constexpr int in_turns(const bundle& b) {
    int chain = 0;
    for (int i = period_ - 1; i >= 0; --i) {
      if (k_.g[b.at[i]].type == index_type) return 0;
      chain = k_.add({op::operand, k_.g[b.at[i]].type, b.at[i], chain, 0, 0});
    }
    const int join = k_.add({op::join, k_.g[chain].type, chain, 0, 0, 0});
    if (period_ == 3) k_.facts[join].loops |= 1U << loop_;
    return join;
  }

  /// The loads must lie within one period, whose first and last elements are loaded too.
  constexpr int loaded(const bundle& b) {
    const int leader = neighbours_[b.at[0]].leader, start = neighbours_[b.at[0]].place / period_ * period_;
    int order = 0, first = leader;
    for (int i = 0; i < 4; ++i) {
      const neighbourhood own = neighbours_[b.at[i % period_]];
      if (!leader || own.leader != leader || own.place / period_ * period_ != start) return 0;
      order |= (period_ == 2 ? own.place - start + i / 2 * 2 : own.place - start) << 2 * i;
    }
    while (first && neighbours_[first].place != start) first = neighbours_[first].next;
    if (!first || start + period_ > neighbours_[leader].count || !has_layout(first)) return 0;
    if (order == (period_ == 3 ? 0b00100100 : 0b11100100)) return first;
    if (period_ == 3 || size_of(k_.g.element(first)) != 4) return 0;
    return ++cost, k_.add({op::permute, k_.g[first].type, first, 0, 0, order});
  }

  constexpr int roll_anew(const bundle& b) {
    const node n = k_.g[b.at[0]];
    bool same = true, alike = true, shared = true;
    bundle operands[3]{};
    for (int i = 0; i < period_; ++i) {
      const node own = k_.g[b.at[i]];
      same = same && b.at[i] == b.at[0], shared = shared && !varies(b.at[i]);
      alike = alike && own.op == n.op && own.type == n.type && varies(b.at[i]) &&
              k_.g[own.a].type == k_.g[n.a].type;
      operands[0].at[i] = own.a, operands[1].at[i] = own.b, operands[2].at[i] = own.c;
    }
    if (shared) return same ? b.at[0] : in_turns(b);
    if (!alike || n.type == index_type) return 0;
    cost += 1 + cost_of(n.op) / 2;
    if (n.op == op::load) return loaded(b);
    int rolled[3]{};
    for (int i = 0; i < 3 && operands[i].at[0]; ++i) {
      rolled[i] = roll(operands[i]);
      if (!rolled[i]) return 0;
    }
    return k_.add({n.op, n.type, rolled[0], rolled[1], rolled[2], 0});
  }

  /// 0 if it cannot be.
  constexpr int roll(const bundle& b) {
    const int number = seen_.intern(b);
    if (number < rolled_.size) return rolled_[number];
    rolled_.push(0);
    const int result = roll_anew(b);
    return rolled_[number] = result;
  }

  constexpr bool has_layout(int id) const {
    const i64 stride = k_.stream_of(id).stride[loop_];
    return stride == period_ || (period_ == 4 && size_of(k_.g.element(id)) == 4);
  }

 public:
  int cost = 0;  ///< Of the rolled instructions, each of which runs `period` times as often.
  list<node> stores;

  constexpr roller(strided_kernel& k, int loop, int period, const list<neighbourhood>& neighbours)
      : k_(k), loop_(loop), period_(period), neighbours_(neighbours) {}

  constexpr bool roll_outputs() {
    for (const int store : k_.g.outputs) {
      const neighbourhood own = neighbours_[store];
      if (!own.leader || own.count % period_ != 0 || !has_layout(store)) return false;
      if (own.place % period_ != 0) continue;
      bundle b{};
      for (int i = 0, id = store; i < period_; ++i, id = neighbours_[id].next) b.at[i] = k_.g[id].a;
      node rolled = k_.g[store];
      rolled.a = roll(b), ++cost;
      if (!rolled.a) return false;
      stores.push(rolled);
    }
    return true;
  }
};

/// For a map whose lanes run along `loop`. It does nothing unless that saves instructions.
constexpr void roll_up(strided_kernel& k, int loop) {
  const list<neighbourhood> neighbours = find_neighbours(k, loop);
  const int count = neighbours.size ? neighbours[k.g.outputs[0]].count : 0;
  const int period = count % 4 == 0 ? 4 : count;
  if (count < 2 || period > 4) return;
  int cost = 0;
  for (int id = 1; id < k.facts.size; ++id)
    if ((k.facts[id].loops >> loop & 1) && k.g[id].type != index_type)
      cost += 1 + cost_of(k.g[id].op) / 2 + (neighbours[id].leader ? tuning::shuffles_per_access : 0);

  roller parts(k, loop, period, neighbours);
  if (!parts.roll_outputs() || parts.cost * period >= cost) return;
  k.g.outputs = {}, k.period = period;
  for (const node& store : parts.stores) k.g.outputs.push(k.add(store));
}

}  // namespace ingot::detail
