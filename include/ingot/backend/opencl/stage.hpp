// The rewrites that fit a graph to a device: they settle sizes, and add the copies that layouts
// need.
#pragma once

#include <ingot/backend/opencl/products.hpp>
#include <ingot/backend/opencl/target.hpp>
#include <ingot/graph/call.hpp>
#include <ingot/rules/simplify.hpp>

#include <set>
#include <string>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// The `value` of a `contiguous` node that this file adds. A copy for a product's weights has
/// `packed_weights` or more, so that two products may lay one tensor out in two ways. Narrow
/// weights are there to save memory, so all their readers share one copy of each `narrow_part`.
enum copy_purpose : std::uint8_t { legal_copy = 1, packed_data, narrow_part, packed_weights };

/// What a call's tensors are like.
struct call_form {
  std::vector<ingot::storage> ports;  ///< The host's tensors go through buffers.
  /// For each term of the graph's sizes: a number, or the term itself to leave it open.
  std::vector<i64> sizes;
  bool is_step = false;  ///< Of a loop, so that the host has none of its inputs.

  bool operator==(const call_form&) const = default;
};

/// A graph with the shapes, sizes and options of `g`, but no nodes or ports.
inline graph with_tables_of(const graph& g) {
  graph made;
  for (int i = 1; i < g.tuples.items.size; ++i) made.tuples.items.push(g.tuples.items[i]);
  for (const size_term& term : g.sizes.terms) made.sizes.terms.push(term);
  made.inputs = g.inputs, made.options = g.options, made.recomputes = g.recomputes;
  return made;
}

/// `g` for one form of call, simplified. Its inputs are contiguous, and since they are copies of
/// the caller's, an update is one more result. A `store` keeps the number of its port.
inline graph specialised(const graph& g, const call_form& form, rule_log* log) {
  graph made = with_tables_of(g);
  size_mapping sizes(g.sizes.terms, made.sizes);
  for (int i = 0; i < g.sizes.terms.size; ++i) sizes.bind(first_symbol + i, form.sizes[i]);
  list<int> inputs;
  for (const port& p : g.ports) {
    tuple shape = g.shape_of_type(p.type);
    for (int i = 0; i < shape.size; ++i) shape.at[i] = sizes(shape.at[i]);
    const int number = made.ports.size;
    const int type = make_type(element_of(p.type), made.tuples.intern(shape));
    made.ports.push({type, 0, p.frozen, 0, false});
    if (number < g.inputs) inputs.push(made.add({op::input, type, 0, 0, 0, number}));
  }
  call_site site(made, g, std::move(inputs), std::move(sizes));
  const list<int> values = site.splice();
  for (int i = 0; i < values.size; ++i)
    made.outputs.push(
        made.add({op::store, made[values[i]].type, values[i], 0, 0, g[g.outputs[i]].value}));
  simplify(made, log);
  return made;
}

/// Where legalisation found that the kernels cannot work on a caller's image itself: for each port,
/// the reason, or nothing.
using copied_ports = std::vector<std::string>;

class staging {
  const graph& old_;
  const target& can_;
  const call_form& form_;
  const list<node_facts> facts_;
  std::vector<int> now_;
  int serial_ = packed_weights;

  int copy_of(int id, int purpose) {
    return g.add({op::contiguous, g[id].type, id, 0, 0, purpose});
  }

  /// A factor, on top of a copy of its base.
  int packed(int id, int purpose) {
    if (id == base_of(old_, id)) return copy_of(now_[id], purpose);
    node moved = old_[id];
    moved.a = packed(moved.a, purpose);
    return g.add(moved);
  }

  /// Whether the base gets a layout of its own without a copy.
  bool is_laid_out(int factor) const {
    const int base = underlying(old_, base_of(old_, factor));
    const node n = old_[base];
    if (n.op == op::input) return form_.ports[n.value] != storage::buffer;
    return n.op == op::contiguous ||
           (facts_[base].anchor && !is_opaque(n.op) && n.op != op::custom && n.op != op::result);
  }

  bool is_computed(int factor) const { return facts_[base_of(old_, factor)].cost > 0; }
  bool is_widened(int factor) const { return !narrow_parts(old_, facts_, factor).empty(); }

  struct packing {
    bool data, weights;
  };

  packing packing_for(int sum, const product& p) const {
    constexpr i64 worth_packing = 8;
    const tuple shape = old_.shape(sum);
    const bool reused = nominal_count(old_, reduced_shape(shape, ~p.rows)) >= worth_packing;
    const bool may_pack_data = !is_laid_out(p.data) && (facts_[p.data].live || !is_widened(p.data));
    if (can_.uses_images()) return {may_pack_data, !is_laid_out(p.weights)};
    return {may_pack_data && reused && (p.is_depthwise || is_computed(p.data)),
            p.lanes >= 0 && (reused || (facts_[p.weights].frozen && !facts_[p.weights].live))};
  }

  int stage_terms(int sum, const product& p) {
    const packing wanted = packing_for(sum, p);
    const auto factor = [&](int id, bool packs, int purpose) {
      return packs && old_[base_of(old_, id)].op != op::constant ? packed(id, purpose) : now_[id];
    };
    const int data = factor(p.data, wanted.data, packed_data);
    const int weights = factor(p.weights, wanted.weights && !is_widened(p.weights), serial_++);
    const bool data_first = old_[old_[sum].a].a == p.data;
    return g.make(op::multiply, data_first ? data : weights, data_first ? weights : data);
  }

  /// These are packed in place of the weights that are widened from them.
  std::set<int> parts_of_narrow_weights() const {
    std::set<int> all;
    for (int id = 1; id < old_.size(); ++id)
      if (const product p(old_, facts_, id); p && packing_for(id, p).weights)
        for (const int part : narrow_parts(old_, facts_, p.weights)) all.insert(part);
    return all;
  }

 public:
  graph g;

  staging(const graph& simplified, const target& can, const call_form& form,
          const copied_ports& copied)
      : old_(simplified),
        can_(can),
        form_(form),
        facts_(choose_anchors(simplified, {.frames = false, .packs = false})),
        now_(static_cast<std::size_t>(simplified.size())),
        g(with_tables_of(simplified)) {
    for (const unsigned char byte : old_.literals) g.literals.push(byte);
    for (const callee& c : old_.callees) g.callees.push(c);
    for (const port& p : old_.ports) g.ports.push(p);
    const std::set<int> narrow = parts_of_narrow_weights();
    for (int id = 1; id < old_.size(); ++id) {
      node n = old_[id];
      n.a = now_[n.a], n.b = now_[n.b], n.c = now_[n.c];
      if (const product p(old_, facts_, id); p) n.a = stage_terms(id, p);
      const bool is_copied = (n.op == op::input || n.op == op::store) && !copied[n.value].empty();
      // The first copy ends the kernel that computes the result, and the second starts another.
      if (is_copied && n.op == op::store) n.a = copy_of(copy_of(n.a, legal_copy), legal_copy);
      now_[id] = g.add(n);
      if (is_copied && n.op == op::input) now_[id] = copy_of(now_[id], legal_copy);
      if (narrow.contains(id))
        now_[id] = copy_of(n.op == op::contiguous ? n.a : now_[id], narrow_part);
    }
    for (const int output : old_.outputs) g.outputs.push(now_[output]);
    compact(g);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
