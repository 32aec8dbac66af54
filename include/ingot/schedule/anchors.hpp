// Decides which nodes are computed once, in one kernel, and which are recomputed by each user.
//
// The first kind are anchors. Everything between an anchor and the anchors or inputs below it is
// its cone, and is inlined into it.
#pragma once

#include <ingot/schedule/contraction.hpp>

namespace ingot::detail {

struct node_facts {
  bool live;       ///< Depends on something that changes from call to call.
  bool frozen;     ///< Depends on a frozen input.
  bool trails;     ///< Has the elements of a reduction, in order, so it is as cheap to store.
  bool contracts;  ///< A sum of products in which each factor is reused: a matrix product.
  bool anchor;
  bool frames;  ///< Padding that a product reads through windows, which gets a buffer.
  int cost;     ///< Of recomputing one element.
  int uses;
};

/// The input, literal or anchor whose memory holds a value that needs no computing.
constexpr int underlying(const graph& g, int id) {
  while (g[id].op == op::reshape || g[id].op == op::check) id = g[id].a;
  return id;
}

/// Whether a node is a slice whose start moves along another axis, as in sliding windows.
constexpr bool slides(const graph& g, int id) {
  return g.nodes.items.data[id].op == op::slice && g.part(id).sheared;
}

/// Whether a node only puts zeros at the ends of an axis.
constexpr bool adds_border(const graph& g, int id) {
  if (g.nodes.items.data[id].op != op::pad) return false;
  const strided_part how = g.part(id);
  return !how.sheared && how.step == 1 && how.start >= 0 && is_static(how.start);
}

constexpr list<node_facts> gather_facts(const graph& g) {
  list<node_facts> result(g.size());
  node_facts* const facts = result.data;
  for (int id = 1; id < result.size; ++id) {
    const node& n = g.nodes.items.data[id];
    node_facts &f = facts[id], &a = facts[n.a], &b = facts[n.b], &c = facts[n.c];
    ++a.uses, ++b.uses, ++c.uses;
    f.frozen = a.frozen || b.frozen || c.frozen;
    f.live = a.live || b.live || c.live || n.op == op::store || n.op == op::size ||
             (n.op == op::check && !is_static(range_check::from(g.attribute(id)).limit));
    if (n.op == op::input) f.frozen = g.ports.data[n.value].frozen, f.live = !f.frozen;
    if (!f.live) {
      const tuple& shape = g.tuples.items.data[shape_id_of(n.type)];
      for (int i = 0; i < shape.size; ++i) f.live = f.live || shape.at[i] >= first_symbol;
      f.frozen = f.frozen || (g.options.folds_constants && !f.live && is_long_chain(n.op));
    }

    if (is_reduction(n.op)) {
      f.trails = true, f.contracts = is_matrix_product(g, id);
    } else if (is_pointwise(n.op) || n.op == op::reshape) {
      f.trails = a.trails || b.trails || c.trails;
      f.cost =
          static_cast<int>(lesser(cost_of(n.op) + a.cost + b.cost + c.cost, tuning::highest_cost));
    } else if (is_movement(n.op) && n.op != op::expand) {
      f.cost = a.cost + (n.op == op::pad || n.op == op::gather);
    }
  }
  return result;
}

/// Whether a sum is a vector times a frozen matrix that is worth packing. A table of floats is not
/// if something else reads it too, since it would be kept twice.
constexpr bool multiplies_packed_matrix(const graph& g, const node_facts* facts, int sum) {
  const contraction c = contraction_at(g, sum);
  const int matrix = facts[c.left].live ? c.right : c.left;
  if (!c || !facts[sum].live || facts[matrix].live || !facts[matrix].frozen || c.shared() ||
      c.only(c.other_than(matrix)) || fixed_count(g.shape(sum)) < tuning::fewest_packed_outputs ||
      (c.accumulator != dtype::float32 && !multiplies_bytes(g, c)))
    return false;
  int source = matrix;
  while (g[source].op == op::reshape || g[source].op == op::permute) source = g[source].a;
  if (g[source].op != op::input) return stays_narrow(g, matrix);
  return facts[source].uses == 1 && fixed_count(g.shape(matrix)) > tuning::most_unpacked_weights;
}

/// Whether a product is a batch of ones with too few outputs to pack, as a depthwise convolution
/// is.
constexpr bool has_thin_groups(const graph& g, const node_facts* facts, int sum) {
  const contraction c = contraction_at(g, sum);
  const i64 outputs = c.only(facts[c.left].live ? c.right : c.left);
  return c.shared() &&
         fixed_count(reduced_shape(g.shape(sum), ~outputs)) < tuning::fewest_packed_outputs;
}

/// A limit on the size of a kernel or a cone, in ops.
constexpr int size_limit(const graph& g, int usual, int splits) {
  return usual * (g.unrolled ? tuning::unrolled_size_factor : 1) >> splits;
}

/// What a backend's kernels can do.
struct fusion_options {
  bool frames = true;           ///< Write into padded buffers.
  bool packs = true;            ///< Multiply a vector by a matrix that is packed for products.
  bool opaque_delivers = true;  ///< Run an opaque op straight into the caller's memory.
  int splits = 0;               ///< How often the limits on a kernel's size are halved.
};

/// Walks from the outputs down, so each node is judged knowing all of its users.
constexpr list<node_facts> choose_anchors(const graph& g, fusion_options can) {
  const int largest_cone = size_limit(g, tuning::largest_cone, can.splits);
  int shared_moves = 0;
  constexpr int several = -1;
  enum repetition : std::uint8_t { once, amortised, repeated };
  enum summation : std::uint8_t { other, as_factor, as_windows };

  struct demand {
    int context;  ///< The anchor or movement op above, which fixes the indices; or `several`.
    int owner;    ///< The anchor above, or `several`.
    repetition repeats;
    summation summed;
    bool by_live;
    bool by_store;  ///< It goes to the caller as it is, so other users may as well share it.
    bool by_plain;  ///< A user is slow on anything but a plain load, so it does not stay narrow.
    int cone;       ///< For an anchor, the ops inlined into it so far.
  };

  list<node_facts> facts = gather_facts(g);
  list<demand> demands(g.size());
  for (int id = g.size() - 1; id > 0; --id) {
    const node& n = g.nodes.items.data[id];
    node_facts& f = facts.data[id];
    demand d = demands.data[id];

    if (is_pointwise(n.op) && f.frozen && !f.live && !d.by_plain && stays_narrow(g, id)) {
      demands.data[scales_of(g, n)].by_plain = true;
    } else if (is_pointwise(n.op)) {
      // A lone element is hoisted out of its kernel's loops, so repeating it costs nothing.
      const bool is_repeated = d.repeats == repeated && nominal_count(g, g.shape(id)) > 1;
      f.anchor = (d.by_live && f.frozen && !f.live) ||
                 (f.trails && (d.context == several || d.repeats != once)) ||
                 (d.context == several && (d.by_store || f.cost > tuning::cheap_to_duplicate)) ||
                 (is_repeated && f.cost > tuning::cheap_to_repeat) ||
                 (d.repeats == amortised && is_byte(element_of(n.type))) ||
                 (d.owner != several && ++demands.data[d.owner].cone > largest_cone);
    } else if (reindexes(n.op)) {
      f.frames = can.frames && d.summed == as_windows && adds_border(g, id);
      f.anchor =
          f.frames || (d.owner != several && (demands.data[d.owner].cone += 2) > 2 * largest_cone);
      // Moves that several anchors share count towards no cone, until a kernel has proved too
      // large.
      if (can.splits > 0 && d.owner == several && ++shared_moves > largest_cone)
        f.anchor = true, shared_moves = 0;
      if (d.summed == as_factor && slides(g, id)) d.summed = as_windows;
    } else {
      f.anchor = needs_buffer(n.op);
      if (f.trails && f.frozen && can.packs && !g.options.folds_in_each_call && !f.contracts)
        f.contracts = multiplies_packed_matrix(g, facts.data, id);
    }
    if (!n.a) continue;

    if (f.anchor) d = {id, id, f.contracts ? amortised : once, other, f.live, false, false, 0};
    else if (is_movement(n.op) && d.context != several) d.context = id;
    if (f.trails && factors_of(g, id)) {
      d.summed = as_factor;
      d.by_plain = f.frozen && can.packs && has_thin_groups(g, facts.data, id);
    }
    if ((n.op == op::expand || n.op == op::gather) && d.repeats == once) d.repeats = repeated;

    for (const int operand : {n.a, n.b, n.c}) {
      if (!operand) break;
      demand& below = demands.data[operand];
      below = {below.context && below.context != d.context ? several : d.context,
               below.owner && below.owner != d.owner ? several : d.owner,
               below.repeats > d.repeats ? below.repeats : d.repeats,
               below.summed > d.summed ? below.summed : d.summed,
               below.by_live || d.by_live || f.live,
               below.by_store || n.op == op::store,
               below.by_plain || d.by_plain,
               0};
    }
  }
  // A product that is stored anyway is only summed.
  for (int id = 1; id < g.size(); ++id)
    if (facts.data[id].contracts) facts[id].contracts = !facts[g[id].a].anchor;
  return facts;
}

}  // namespace ingot::detail
