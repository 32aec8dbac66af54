// A staged graph cut into kernels, each lowered to loops before any value has a layout.
#pragma once

#include <ingot/backend/opencl/products.hpp>
#include <ingot/schedule/lower.hpp>
#include <ingot/schedule/order.hpp>

#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// A vector that takes the `int` with which graphs number things.
template <class T>
struct table : std::vector<T> {
  table() = default;
  explicit table(int count, const T& value = {})
      : std::vector<T>(static_cast<std::size_t>(count), value) {}

  int count() const { return static_cast<int>(this->size()); }
  T& operator[](i64 i) { return this->data()[i]; }
  const T& operator[](i64 i) const { return this->data()[i]; }
};

/// Results get memory of their own on the device, so no kernel has to wait or stage for them. The
/// slots are left to `memory_plan`.
inline schedule schedule_for_device(graph& g, const fusion& fused) {
  const ordering order(g, fused);
  schedule s{{}, list<placement>(g.size()), {}, list<port_use>(g.ports.size), {}, {}, 0};
  for (int id = 0; id < g.size(); ++id)
    s.places[id] = {
        -1, order.next_member[id], -1, false, fused.facts[id].uses == 1, fused.positions[id], 0, 0};
  const auto bytes_of = [&](int id) {
    return g.sizes.times(g.count(g.shape(id)), size_of(g.element(id)));
  };

  for (const int number : order.groups) {
    const group& own = fused.groups[number];
    scheduled_kernel kernel{
        own.kind,       own.space, own.axes, order.first_member[number], -1, 0, 0, 0,
        s.kernels.size, 0,         false};
    for (int id = kernel.first_member; id; id = order.next_member[id]) {
      s.places[id].kernel = s.kernels.size;
      if (g[id].op == op::store || is_opaque(g[id].op) || g[id].op == op::custom ||
          g[id].op == op::result)
        s.places[id].stored = true;
    }
    for (int i = order.first_reading[number]; i; i = order.next_reading[i])
      if (const int source = order.readings[i].source; g[source].op != op::check) {
        s.places[source].stored = s.places[source].kernel >= 0;
        kernel.bytes = g.sizes.plus(kernel.bytes, bytes_of(source));
      }
    s.kernels.push(kernel);
    s.early_kernels += own.early;
  }
  for (int id = 1; id < g.size(); ++id) {
    placement& place = s.places[id];
    if (!place.stored) continue;
    scheduled_kernel& kernel = s.kernels[place.kernel];
    kernel.bytes = g.sizes.plus(kernel.bytes, bytes_of(id));
    if (g[id].op == op::store) place.buffer = static_cast<int>(g[id].value);
  }
  for (const work& w : fused.arithmetic) {
    i64& flops = s.kernels[s.places[w.anchor].kernel].flops;
    flops = g.sizes.plus(flops, g.sizes.times(g.count(g.tuples.items[w.shape]), w.ops));
  }
  for (const size_term& term : g.sizes.terms) s.sizes.push(term);
  return s;
}

/// A bit for each loop of a kernel.
using loop_set = unsigned;

constexpr bool has(loop_set loops, int loop) { return (loops >> loop & 1U) != 0; }

/// The index along each axis that a load or a store names.
inline tuple indices_of(const graph& k, int access) {
  tuple indices{};
  for (int link = k[access].op == op::load ? k[access].a : k[access].b; k[link].op == op::operand;
       link = k[link].b)
    indices.push(k[link].a);
  return indices;
}

/// Whether a node sums products that something else uses too, and so must round each first.
inline bool sums_shared_products(const graph& g, const list<node_facts>& facts, int sum) {
  if (g[sum].op != op::reduce_sum) return false;
  bool is_shared = false;
  for (int id = g[sum].a;; id = g[id].a) {
    is_shared = is_shared || facts[id].uses > 1;
    if (!is_movement(g[id].op)) return is_shared && factors_of_terms(g, id);
  }
}

/// A kernel that is made of loops, with what tiling and the choice of layouts ask about it.
struct loop_kernel {
  lowered_kernel k;
  table<loop_set> varies;  ///< For each node.
  loop_set reduced = 0;
  int reductions = 0;
  table<int> accesses;        ///< Its stores, and then its loads.
  bool shares_terms = false;  ///< See `sums_shared_products`.

  // If it has a product:
  bool is_product = false, is_depthwise = false, is_windowed = false;
  int lanes = -1;  ///< A loop.
  loop_set rows = 0;

  loop_kernel() = default;
  loop_kernel(const graph& g, const list<node_facts>& facts, const schedule& s, int index)
      : k(lower(g, s, index, addressing::by_axis)), varies(k.size()) {
    for (int l = 0; l < k.loop_count; ++l) reduced |= loop_set{k.loops[l].reduced} << l;
    accesses.assign(k.outputs.begin(), k.outputs.end());
    for (int id = 1; id < k.size(); ++id) {
      const node n = k[id];
      varies[id] = n.op == op::loop ? 1U << n.value : varies[n.a] | varies[n.b] | varies[n.c];
      if (is_reduction(n.op)) varies[id] &= ~reduced, ++reductions;
      if (n.op == op::load) accesses.push_back(id);
    }

    const scheduled_kernel& own = s.kernels[index];
    for (int id = own.first_member; id; id = s.places[id].next_member)
      shares_terms = shares_terms || sums_shared_products(g, facts, id);
    for (int id = own.first_member; id && !is_product; id = s.places[id].next_member) {
      const product p(g, facts, id);
      if (!p || g.shape_id(g[id].a) != own.space) continue;
      is_product = true, is_depthwise = p.is_depthwise, is_windowed = has_windows(g, p.data);
      for (int l = 0; l < k.loop_count; ++l) {
        if (k.loops[l].axis == p.lanes) lanes = l;
        if (p.rows >> k.loops[l].axis & 1) rows |= 1U << l;
      }
    }
  }

  i64 extent(int loop) const { return k.loops[loop].extent; }
};

constexpr bool has_loops(kernel_kind kind) {
  return kind == kernel_kind::map || kind == kernel_kind::row || kind == kernel_kind::contraction;
}

/// The operands that a check, an opaque op, a loop or a hand-written kernel reads whole.
inline table<int> whole_operands(const graph& g, int id) {
  table<int> operands;
  if (g[id].op == op::custom || g[id].op == op::call) {
    for (int link = g[id].a; link; link = g[link].b) operands.push_back(g[link].a);
  } else {
    for (const int operand : {g[id].a, g[id].b, g[id].c})
      if (operand) operands.push_back(operand);
  }
  return operands;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
