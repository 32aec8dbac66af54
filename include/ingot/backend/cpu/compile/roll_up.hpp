// Rolls the parts of a map up again where they all do the same, as in adding [3] to [N, 3].
//
// The lanes then run through the elements as they lie in memory, `period` of them for each step of
// their loop, and nothing has to be taken apart or put together. Two more ops stand in the kernel:
//   join      values that all steps share, and that take turns along the lanes
//   expand    a load of four elements, which each four lanes of a period of 16 share
//   permute   a load with each four lanes reordered; value: two bits for each
#pragma once

#include <ingot/backend/cpu/compile/neighbours.hpp>

namespace ingot::detail {

class roller {
  /// A node for each lane of a period.
  struct bundle {
    int at[16];

    constexpr bool operator==(const bundle&) const = default;
    constexpr u64 hash() const { return static_cast<u64>(at[0]) + 31 * static_cast<u64>(at[1]); }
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
      if (k_.g[b.at[i]].type == index_type || b.at[i] != b.at[i % 4]) return 0;
      if (i >= 4) continue;
      chain = k_.add({op::operand, k_.g[b.at[i]].type, b.at[i], chain, 0, 0});
    }
    const int join = k_.add({op::join, k_.g[chain].type, chain, 0, 0, 0});
    if (period_ == 3) k_.facts[join].loops |= 1U << loop_;
    return join;
  }

  /// Each run of up to four loads must lie within that many elements, in the same order. The runs
  /// follow each other, or are all the same.
  constexpr int loaded(const bundle& b) {
    const int run = static_cast<int>(lesser(period_, 4)), leader = neighbours_[b.at[0]].leader;
    const int start = neighbours_[b.at[0]].place / run * run;
    const bool repeats = period_ > run && b.at[run] == b.at[0];
    int order = 0, first = leader;
    for (int i = 0; i < period_; ++i) {
      const neighbourhood own = neighbours_[b.at[i]];
      const int place = own.place - start - (repeats ? 0 : i / run * run);
      if (!leader || own.leader != leader || place < 0 || place >= run) return 0;
      if (i < run) order |= place << 2 * i;
      else if (place != (order >> 2 * (i % run) & 3)) return 0;
    }
    while (first && neighbours_[first].place != start) first = neighbours_[first].next;
    // Nothing may be read beyond the last element that the kernel needs.
    if (!first || start + (repeats ? run : period_) > neighbours_[leader].count ||
        !has_layout(first))
      return 0;

    const bool in_order = order == (0b11100100 & ((1 << 2 * run) - 1));
    if (in_order && !repeats) return first;
    if (run == 3 || (repeats && k_.facts[first].offset) || size_of(k_.g.element(first)) != 4)
      return 0;
    if (repeats) first = k_.add({op::expand, k_.g[first].type, first, 0, 0, 0});
    if (run == 2) order |= (order | 0b1010) << 4;
    return in_order ? first : k_.add({op::permute, k_.g[first].type, first, 0, 0, order});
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
  if (count < 2) return;
  int cost = 0;
  for (int id = 1; id < k.facts.size; ++id)
    if ((k.facts[id].loops >> loop & 1) && k.g[id].type != index_type)
      cost +=
          1 + cost_of(k.g[id].op) / 2 + (neighbours[id].leader ? tuning::shuffles_per_access : 0);

  for (const int period : {16, 4, 3, 2}) {
    if (period < 4 ? count != period : count % period != 0) continue;
    roller parts(k, loop, period, neighbours);
    if (!parts.roll_outputs() || parts.cost * period >= cost) continue;
    k.g.outputs = {}, k.period = period;
    for (const node& store : parts.stores) k.g.outputs.push(k.add(store));
    return;
  }
}

}  // namespace ingot::detail
