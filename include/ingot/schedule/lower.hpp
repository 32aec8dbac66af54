// Lowers one kernel to loops and scalar arithmetic: the form that a backend generates code from.
#pragma once

#include <ingot/rules/movement.hpp>
#include <ingot/schedule/frame.hpp>

namespace ingot::detail {

inline constexpr int max_loops = 12;

struct kernel_loop {
  i64 extent;
  int axis;  ///< Of the kernel's shape; an axis may be split into several loops.
  bool reduced;
};

/// The outputs are `store` nodes. A reduction node covers all the reduced loops.
struct lowered_kernel : graph {
  kernel_loop loops[max_loops]{};
  int loop_count = 0;
};

/// How loads and stores name an element.
enum class addressing : std::uint8_t {
  flat,    ///< By a buffer of the schedule and a position in it.
  by_axis  ///< By a node of the whole graph and an `index_chain`; the layout is yet to be chosen.
};

/// Whatever this reads of a kernel, `dedup.hpp` must spell out.
class lowering {
  const graph& whole_;
  const schedule& schedule_;
  const scheduled_kernel kernel_;
  const bool by_axis_;
  index_graph k_;
  rewriter<index_graph> to_scalars_{direction::top_down};
  /// A kernel meets few of the whole graph's nodes, so they are numbered as it meets them.
  struct met_node {
    int id;
    constexpr bool operator==(const met_node&) const = default;
    constexpr u64 hash() const { return static_cast<u64>(id); }
  };
  interner<met_node> met_;
  list<int> copies_;
  tuple space_{}, rows_{}, element_{}, row_{};

  constexpr int type_of(int id) {
    return make_type(whole_.element(id), k_.tuples.intern(whole_.shape(id)));
  }

  constexpr int strides_of(i64 buffer) {
    const int strides = buffer < whole_.inputs ? whole_.ports.data[buffer].strides : 0;
    return strides ? k_.tuples.intern(whole_.tuples.items[strides]) : 0;
  }

  constexpr int in_memory(int type, i64 buffer, i64 first = 0) {
    return k_.add(
        {op::buffer, type, 0, 0, 0, k_.tuples.intern({3, {buffer, strides_of(buffer), first}})});
  }

  constexpr int by_name(int id) {
    return k_.add({op::buffer, type_of(id), 0, 0, 0, k_.tuples.intern({1, {id}})});
  }

  constexpr int stored_anchor(int id, const placement& place) {
    if (by_axis_) return by_name(id);
    if (!place.minor) return in_memory(type_of(id), place.buffer);
    const tuple shape = whole_.shape(id), order = memory_order(shape.size, place.minor);
    const int type = make_type(whole_.element(id), k_.tuples.intern(in_order(shape, order)));
    return permute(k_, in_memory(type, place.buffer), inverse_of(order));
  }

  /// A product that nothing else sees may skip its rounding. One with other users may not: in a
  /// softmax, `x * s - max(x * s)` has to come to exactly zero.
  constexpr bool fuses_into_sum(int id) const {
    return whole_[id].op == op::multiply && schedule_.places[id].single_use &&
           schedule_.places[id].kernel < 0 && is_float(whole_.element(id)) &&
           whole_.options.fuses_products;
  }

  constexpr int copy_sum(const node& n) {
    const bool first = fuses_into_sum(n.a);
    const node product = whole_[first ? n.a : n.b];
    int factor = copy(product.a), addend = copy(first ? n.b : n.a);
    if (int& negated = first ? addend : factor; n.op == op::subtract)
      negated = k_.make(op::negate, negated);
    return k_.make(op::multiply_add, factor, copy(product.b), addend);
  }

  /// A node with its cone, whether or not it is an anchor.
  constexpr int copy_definition(int id) {
    const node n = whole_[id];
    if ((n.op == op::add || n.op == op::subtract) && (fuses_into_sum(n.a) || fuses_into_sum(n.b)))
      return copy_sum(n);
    if (is_pointwise(n.op) && !is_conversion(n.op))
      return k_.make(n.op, copy(n.a), copy(n.b), copy(n.c));
    if (by_axis_ && (n.op == op::input || n.op == op::literal)) return by_name(id);
    const int type = type_of(id);
    if (n.op == op::input) return in_memory(type, n.value);
    if (n.op == op::literal)
      return in_memory(type, schedule_.literal_buffer(), n.value / size_of(element_of(type)));
    return k_.add({n.op, type, copy(n.a), copy(n.b), 0,
                   has_tuple(n.op) ? k_.tuples.intern(whole_.attribute(id)) : n.value});
  }

  /// A position in `copies_`.
  constexpr int number_of(int id) {
    const int number = met_.intern({id});
    return number < copies_.size ? number : copies_.push(0);
  }

  constexpr int copy(int id) {
    if (!id) return 0;
    const int number = number_of(id);
    if (const int known = copies_.data[number]) return known;
    const placement& place = schedule_.places.data[id];
    const int result = whole_[id].op == op::check ? copy(whole_[id].a)
                       : place.kernel < 0         ? copy_definition(id)
                                                  : stored_anchor(id, place);
    return copies_.data[number] = result;
  }

  /// The element of a tensor with this shape that the loops are at.
  constexpr tuple indices_for(const tuple& shape, position at) {
    if (!at.per_row) return k_.reindex(element_, space_, shape);
    if (!at.permute) return k_.reindex(row_, rows_, shape);
    const tuple before = k_.reindex(row_, rows_, whole_.shape(whole_[at.permute].a));
    return k_.reindex(in_order(before, whole_.attribute(at.permute)), whole_.shape(at.permute),
                      shape);
  }

  constexpr int scalar(int tensor, const tuple& indices) {
    return to_scalars_(k_, notation::movement_rules, element_at(k_, tensor, indices));
  }

  constexpr void store(int value, int buffer, const tuple& indices, const tuple& shape) {
    const int position =
        by_axis_ ? index_chain(k_, indices) : position_of(k_, indices, shape, strides_of(buffer));
    k_.outputs.push(k_.add({op::store, k_[value].type, value, position, 0, buffer}));
  }

  constexpr void store_anchor(int id, int value, tuple indices) {
    const placement& place = schedule_.places[id];
    const tuple shape = whole_.shape(id);
    if (by_axis_) return store(value, id, indices, shape);
    if (place.inside) {
      const tuple corner = frame_corner(whole_, id, place.inside);
      for (int i = 0; i < shape.size; ++i)
        if (corner.at[i])
          indices.at[i] = k_.index_by(op::add, static_cast<int>(indices.at[i]), corner.at[i]);
    }
    if (!place.minor) return store(value, place.buffer, indices, shape);
    const tuple order = memory_order(shape.size, place.minor);
    store(value, place.buffer, in_order(indices, order), in_order(shape, order));
  }

  /// Stores the parts of a join as anchor `id`: the join itself, or the `store` that delivers it.
  constexpr void store_parts(int id, int join) {
    const tuple shape = whole_.shape(join);
    const tuple in_part =
        indices_for(whole_.shape(whole_[whole_[join].a].a), schedule_.places[id].at);
    for (int link = whole_[join].a, number = 0; link; link = whole_[link].b, ++number) {
      const tuple indices =
          indices_in_whole(k_, shape, part_at(shape, whole_[join].value, number), in_part);
      store_anchor(id, scalar(copy(whole_[link].a), in_part),
                   k_.reindex(indices, shape, whole_.shape(id)));
    }
  }

  constexpr void lower_member(int id) {
    const node n = whole_[id];
    const placement place = schedule_.places[id];
    if (const int join = n.op == op::store ? underlying(whole_, n.a) : id;
        whole_[join].op == op::join && schedule_.places[join].kernel == place.kernel)
      return place.stored ? store_parts(id, join) : void();
    const tuple indices = indices_for(whole_.shape(place.inside ? place.inside : id), place.at);
    int value = 0;
    if (is_reduction(n.op))
      value = k_.make(n.op, scalar(copy(n.a), indices_for(whole_.shape(n.a), {})));
    else if (place.inside) value = scalar(copy(place.inside), indices);
    else value = scalar(needs_buffer(n.op) ? copy(n.a) : copy_definition(id), indices);
    // In the kernel's own shape, a dense position has no division, whatever the reshapes between.
    if (place.stored && !by_axis_ && !place.minor && !place.inside && !place.at.permute &&
        !strides_of(place.buffer))
      store(value, place.buffer, place.at.per_row ? row_ : element_,
            place.at.per_row ? rows_ : space_);
    else if (place.stored) store_anchor(id, value, indices);
    const int as_tensor = k_.add({op::splat, type_of(id), value, 0, 0, 0});
    const int number = number_of(id);
    copies_.data[number] = as_tensor;
  }

  /// An axis with no loop has the counter 0.
  constexpr void lower_box(const tuple& counters, const tuple& start) {
    row_ = element_ = counters;
    for (int i = 0; i < space_.size; ++i) {
      i64& at = element_.at[i];
      if (!at) at = index_constant(k_, start.at[i]);
      else if (start.at[i]) at = k_.index_by(op::add, static_cast<int>(at), start.at[i]);
      row_.at[i] = rows_.at[i] == 1 ? index_constant(k_, 0) : at;
    }
    const int first = kernel_.first_member;
    if (kernel_.kind == kernel_kind::copy)
      store(scalar(in_memory(type_of(first), schedule_.places[first].buffer), element_),
            static_cast<int>(whole_[first].value), element_, space_);
    else
      for (int id = first; id; id = schedule_.places[id].next_member) lower_member(id);
  }

 public:
  /// `out` comes with its loops and sizes.
  constexpr lowering(const graph& g, const schedule& s, int index, addressing how,
                     lowered_kernel& out)
      : whole_(g), schedule_(s), kernel_(s.kernels[index]), by_axis_(how == addressing::by_axis) {
    k_.sizes = std::move(out.sizes);
    space_ = g.tuples.items[kernel_.space], rows_ = reduced_shape(space_, kernel_.axes);
    element_.size = space_.size;
    for (int i = 0; i < out.loop_count; ++i) {
      const kernel_loop loop = out.loops[i];
      const int counter = k_.add({op::loop, index_type, index_constant(k_, loop.extent), 0, 0, i});
      i64& whole = element_.at[loop.axis];
      whole =
          whole ? k_.index(op::add, k_.index_by(op::multiply, static_cast<int>(whole), loop.extent),
                           counter)
                : counter;
    }
    const tuple counters = element_;
    kernel_piece piece = s.piece_of(g, index);
    for (int i = 0; i < piece.copies; ++i) {
      if (i > 0)
        met_ = {}, copies_.size = 0, piece.start.at[piece.axis] += piece.extent.at[piece.axis];
      lower_box(counters, piece.start);
    }
    compact(k_);
    static_cast<graph&>(out) = std::move(k_);
  }
};

/// Splits a loop whose counter is divided by a factor of its extent, which makes the division go
/// away. Returns whether there was one.
constexpr bool split_a_loop(lowered_kernel& k) {
  for (int id = 1; id < k.size() && k.loop_count < max_loops; ++id) {
    const node& n = k.nodes.items.data[id];
    if ((n.op != op::floor_divide && n.op != op::remainder) || k[n.a].op != op::loop) continue;
    const auto which = static_cast<int>(k[n.a].value);
    const i64 inner = k[n.b].value, extent = k.loops[which].extent;
    if (inner == extent || extent == 0 || !k.sizes.divides(inner, extent)) continue;
    const i64 outer = k.sizes.over(extent, inner);
    for (int i = k.loop_count++; i > which; --i) k.loops[i] = k.loops[i - 1];
    k.loops[which].extent = outer, k.loops[which + 1].extent = inner;
    return true;
  }
  return false;
}

constexpr lowered_kernel lower(const graph& g, const schedule& s, int index,
                               addressing how = addressing::flat) {
  lowered_kernel k;
  k.sizes.terms = s.sizes.borrow();
  const tuple space = s.piece_of(g, index).extent;
  for (int i = 0; i < space.size; ++i)
    if (space.at[i] != 1)
      k.loops[k.loop_count++] = {space.at[i], i, (s.kernels[index].axes >> i & 1) != 0};

  do {
    const lowering pass(g, s, index, how, k);
  } while (split_a_loop(k));
  return k;
}

}  // namespace ingot::detail
