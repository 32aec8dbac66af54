// Cuts a kernel at the edges of the pads and joins that it reads.
//
// Each piece is lowered by itself, with narrower loops. Their ranges then decide the masks, which
// leaves a plain copy, a fill, or only the arithmetic of that piece. So a cut in the wrong place
// costs time, and never changes a result.
#pragma once

#include <ingot/graph/parts.hpp>
#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

/// Follows one axis of a kernel down to the pads.
class edge_search {
  /// Along `axis` of a node, the kernel's position i reads element `start + step * i`.
  struct line {
    int axis;
    i64 start, step;

    constexpr bool operator==(const line&) const = default;
  };
  struct visit {
    int search;
    line along;
  };

  const graph& g_;
  const schedule& s_;
  list<bool> pads_;  ///< For each node, whether it or its cone has a pad.
  list<visit> visits_;
  list<i64> edges_;
  int search_ = 0;
  i64 extent_ = 0;

  constexpr bool reaches_pad(int id) const {
    return pads_.data[id] && s_.places.data[id].kernel < 0;
  }

  /// Before this element.
  constexpr void add_edge(line along, i64 element) {
    const i64 edge = along.step > 0 ? -floored_quotient(along.start - element, along.step)
                                    : floored_quotient(along.start - element, -along.step) + 1;
    int i = 0;
    while (i < edges_.size && edges_[i] < edge) ++i;
    if (edge <= 0 || edge >= extent_ || (i < edges_.size && edges_[i] == edge)) return;
    for (int j = edges_.push(edge); j > i; --j) std::swap(edges_[j], edges_[j - 1]);
  }

  constexpr void follow_reshaped(const tuple& from, int id, line along) {
    const tuple to = g_.shape(id);
    const auto image = static_cast<u64>(axis_groups(from, to).image_of(i64{1} << along.axis));
    if (!std::has_single_bit(image) || to.at[std::countr_zero(image)] != from.at[along.axis])
      return;
    along.axis = std::countr_zero(image);
    follow(id, along);
  }

  constexpr void follow_operand(int id, line along) {
    if (reaches_pad(id)) follow(id, along);
  }

  constexpr void follow(int id, line along) {
    visit& last = visits_.data[id];
    if (last.search == search_ && last.along == along) return;
    last = {search_, along};
    const node n = g_[id];
    if (n.op == op::reshape || n.op == op::pick) {
      const i64 picked = n.op == op::pick ? picked_axes(g_.attribute(id)) : 0;
      if (reaches_pad(n.a) && !picked) follow_reshaped(g_.shape(id), n.a, along);
      if (!picked) return;
      const tuple axes = without_axes({g_.shape(n.a).size, {0, 1, 2, 3, 4, 5, 6, 7}},
                                      picked | ~proper_axes(g_.shape(n.a)));
      along.axis = static_cast<int>(axes.at[along.axis]);
    } else if (n.op == op::permute) {
      along.axis = static_cast<int>(g_.attribute(id).at[along.axis]);
    } else if (n.op == op::expand || n.op == op::gather) {
      if (n.op == op::gather ? n.value == along.axis : g_.shape(n.a).at[along.axis] == 1) return;
    } else if (const strided_part how = n.op == op::slice || n.op == op::pad
                                            ? g_.part(id)
                                            : strided_part{-1, 0, 0, 0, 0, false};
               how.axis == along.axis) {
      const i64 inside = g_.shape(n.a).at[along.axis];
      if (how.sheared || !is_static(how.start)) return;
      if (n.op == op::slice) {
        along = {along.axis, how.start + how.step * along.start, how.step * along.step};
      } else {
        if ((how.step != 1 && how.step != -1) || !is_static(inside)) return;
        const i64 first = how.step > 0 ? how.start : how.start - inside + 1;
        add_edge(along, first), add_edge(along, first + inside);
        along = {along.axis, (along.start - how.start) * how.step, along.step * how.step};
      }
    }
    follow_operand(n.a, along), follow_operand(n.b, along), follow_operand(n.c, along);
  }

  /// Calls `use` on each value with pads that the kernel computes an element of in each step.
  constexpr void for_each_root(int k, auto use) const {
    for (int id = s_.kernels[k].first_member; id; id = s_.places.data[id].next_member) {
      const node n = g_[id];
      if (const int inside = s_.places.data[id].inside) {
        if (reaches_pad(inside)) use(inside);
      } else if (!pads_.data[id] || (s_.places.data[id].at.per_row && !is_reduction(n.op))) {
        continue;
      } else if (n.op == op::join) {
        for (int link = n.a; link; link = g_[link].b)
          if (reaches_pad(g_[link].a)) use(g_[link].a);
      } else {
        use(needs_buffer(n.op) ? n.a : id);
      }
    }
  }

 public:
  constexpr edge_search(const graph& g, const schedule& s)
      : g_(g), s_(s), pads_(g.size()), visits_(g.size()) {
    for (int id = 1; id < g.size(); ++id) {
      const node& n = g.nodes.items.data[id];
      pads_.data[id] = n.op == op::pad || reaches_pad(n.a) || reaches_pad(n.b) || reaches_pad(n.c);
    }
  }

  /// A map may loop over any shape with the right count. If it flattens a join, that is the join's.
  constexpr int best_space(int k) const {
    int space = s_.kernels[k].space;
    const auto rank = [&](int shape) {
      return std::popcount(static_cast<u64>(proper_axes(g_.tuples.items[shape])));
    };
    if (s_.kernels[k].kind == kernel_kind::map)
      for_each_root(k, [&](int id) {
        while (is_pointwise(g_[id].op) || g_[id].op == op::reshape) {
          const node n = g_[id];
          id = reaches_pad(n.a) ? n.a : reaches_pad(n.b) ? n.b : n.c;
        }
        if (g_[id].op == op::pad && rank(g_.shape_id(id)) > rank(space)) space = g_.shape_id(id);
      });
    return space;
  }

  /// In order, and ending with the size of the axis, which must be fixed.
  constexpr list<i64> edges(int k, const tuple& space, int axis) {
    ++search_, extent_ = space.at[axis], edges_ = {};
    for_each_root(k, [&](int id) { follow_reshaped(space, id, {axis, 0, 1}); });
    if (edges_.size >= tuning::most_pieces) edges_.size = 0;
    edges_.push(extent_);
    return std::move(edges_);
  }

  constexpr bool reads_pads(int k) const {
    bool found = false;
    for_each_root(k, [&](int) { found = true; });
    return found;
  }
};

/// For kernel number `k`. A list of one box means that there is no cut.
constexpr list<kernel_piece> pieces_of(const graph& g, edge_search& search, int k,
                                       const scheduled_kernel& kernel, bool may_copy) {
  const tuple space = g.tuples.items[kernel.space];
  const i64 reduced = kernel.axes, moves = kernel.moves, elements = nominal_count(g, space);
  list<kernel_piece> thin, wide;
  wide.push({{space.size, {}}, space, 0, 1});
  for (int axis = 0; axis < space.size; ++axis) {
    if ((reduced >> axis & 1) || space.at[axis] < 2 || !is_static(space.at[axis])) continue;
    const list<i64> edges = search.edges(k, space, axis);
    // Equal parts of short rows, such as a cell's gates, tend to read the same values.
    bool together = may_copy && !reduced && edges.size > 1 && edges.size <= tuning::most_boxes &&
                    proper_axes(space) >> axis == 1 && edges[0] <= tuning::longest_box;
    for (int i = 0; i < edges.size; ++i) together = together && edges[i] == (i + 1) * edges[0];
    if (together) {
      for (kernel_piece& piece : wide)
        piece.extent.at[axis] = edges[0], piece.axis = axis, piece.copies = edges.size;
      break;
    }
    list<kernel_piece> cut, borders;
    for (kernel_piece piece : wide)
      for (int i = 0; i < edges.size; ++i) {
        const auto is_thin = [&](int j) {
          return j < edges.size &&
                 (edges[j] - (j ? edges[j - 1] : 0)) * tuning::thin_piece_parts < space.at[axis];
        };
        const bool is_border = is_thin(i);
        piece.start.at[axis] = i ? edges[i - 1] : 0;
        while (is_border && is_thin(i + 1)) ++i;
        piece.extent.at[axis] = edges[i] - piece.start.at[axis];
        (is_border ? borders : cut).push(piece);
      }
    // Each piece has code of its own, which a long kernel repays only on enough elements.
    const i64 count = thin.size + borders.size + cut.size;
    if (cut.size > tuning::most_pieces ||
        (borders.size > 0 && count * moves > tuning::most_moves_in_pieces) ||
        (moves > tuning::few_moves && count * moves > elements))
      continue;
    for (const kernel_piece& piece : borders) thin.push(piece);
    wide = std::move(cut);
  }
  for (const kernel_piece& piece : thin) wide.push(piece);
  return wide;
}

/// Replaces maps and row kernels by their pieces, of which equal ones `may_copy` their code.
/// Windows over an image with its channels last are left whole: their masks hold for all lanes at
/// once, and cost less than the code would.
constexpr void cut_into_pieces(const graph& g, schedule& s, bool may_copy) {
  int id = 1;
  while (id < g.size() && (g.nodes.items.data[id].op != op::pad || s.places.data[id].inside)) ++id;
  if (id == g.size()) return;

  edge_search search(g, s);
  list<scheduled_kernel> kernels;
  list<int> leads;
  for (int k = 0; k < s.kernels.size; ++k) {
    scheduled_kernel own = s.kernels[k];
    leads.push(own.lead = kernels.size);
    bool cuts =
        k >= s.early_kernels && (own.kind == kernel_kind::map || own.kind == kernel_kind::row);
    for (id = own.first_member; id && own.kind == kernel_kind::row; id = s.places[id].next_member)
      cuts = cuts && !s.places[id].minor;
    list<kernel_piece> pieces;
    if (cuts && search.reads_pads(k)) {
      own.space = search.best_space(k);
      pieces = pieces_of(g, search, k, own, may_copy);
      if (pieces.size == 1 && pieces[0].copies == 1)
        pieces.size = 0, own.space = s.kernels[k].space;
    }
    if (pieces.size == 0) kernels.push(own);
    else
      for (const kernel_piece& piece : pieces) {
        own.piece = 1 + s.pieces.push(piece);
        kernels.push(own);
        own.flops = own.bytes = 0;
      }
  }

  s.kernels = std::move(kernels);
  for (placement& place : s.places)
    if (place.kernel >= 0) place.kernel = leads[place.kernel];
  for (port_use& use : s.uses)
    for (int* k : {&use.last_read, &use.written})
      if (*k >= 0) *k = leads[*k];
}

}  // namespace ingot::detail
