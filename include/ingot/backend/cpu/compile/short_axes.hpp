// Chooses the axes to unroll: those that would leave a kernel's innermost loop too short for a
// vector.
//
// A few ops *seed* such an axis, as a sum over the 3 of [N, 3] does. It then spreads to every value
// that shares the axis, so that the parts stay apart from the inputs to the results.
#pragma once

#include <ingot/backend/cpu/compile/known_parts.hpp>
#include <ingot/graph/parts.hpp>
#include <ingot/schedule/axis_order.hpp>

namespace ingot::detail {

/// The axes of a node's first operand that become its `axes`.
constexpr i64 axes_below(const graph& g, const node& n, i64 axes) {
  const tuple own = g.shape_of_type(n.type), below = g.shape(n.a);
  if (n.op == op::reshape) return axis_groups(own, below).image_of(axes);
  if (n.op != op::permute) return axes & proper_axes(below);
  i64 moved = 0;
  for (int i = 0; i < own.size; ++i) moved |= (axes >> i & 1) << g.tuples.items.data[n.value].at[i];
  return moved;
}

/// The reverse.
constexpr i64 axes_above(const graph& g, const node& n, i64 axes) {
  const tuple own = g.shape_of_type(n.type);
  if (n.op == op::reshape) return axis_groups(g.shape(n.a), own).image_of(axes);
  if (n.op != op::permute) return axes;
  i64 moved = 0;
  for (int i = 0; i < own.size; ++i) moved |= (axes >> g.tuples.items.data[n.value].at[i] & 1) << i;
  return moved;
}

/// The length of the axis that a slice takes one element from, or a pad puts one into; or else 0.
constexpr i64 length_around_one(const graph& g, int id) {
  const node& n = g.nodes.items.data[id];
  if (n.op != op::slice && n.op != op::pad) return 0;
  const strided_part how = g.part(id);
  const i64 own = g.shape(id).at[how.axis], below = g.shape(n.a).at[how.axis];
  return how.sheared || lesser(own, below) != 1 ? 0 : greater(own, below);
}

/// The longest axis that a graph works on element by element, as on the state of a machine; or 0.
constexpr i64 longest_state(const graph& g) {
  using limits = tuning::short_axes;
  int uses[limits::longest_state + 1]{};
  i64 longest = 0;
  for (int id = 1; id < g.size(); ++id)
    if (const op code = g.nodes.items.data[id].op; code == op::slice || code == op::pad)
      if (const i64 length = length_around_one(g, id);
          length <= limits::longest_state && 2 * ++uses[length] >= length)
        longest = greater(longest, length);
  return longest;
}

struct unrolled_axes {
  i64 split;   ///< Along these, the value itself is made in parts.
  i64 wanted;  ///< Those, and more along which its users pick parts from it.
};

class short_axes {
  using limits = tuning::short_axes;

  const graph& g_;
  list<i64> short_;   ///< For each shape, the axes that are short enough.
  list<bool> whole_;  ///< For each node, whether it must stay as it is.
  i64 longest_, state_;
  bool changed_ = false, has_jacobian_ = false;

  constexpr i64 count_along(const tuple& shape, i64 along) const {
    return nominal_count(g_, reduced_shape(shape, ~along));
  }

  /// Whether a product fills the microkernels, or has too many terms to spell out.
  constexpr bool is_for_microkernels(int sum) const {
    const contraction c = contraction_at(g_, sum);
    if (!is_matrix_product(g_, sum, c)) return false;
    const tuple shape = g_.shape(g_[sum].a);
    const i64 rows = count_along(shape, c.only(c.left)),
              columns = count_along(shape, c.only(c.right));
    const i64 fewer = lesser(rows, columns), more = greater(rows, columns);
    if (fewer >= tuning::fewest_channels_last) return true;
    const i64 depth = lesser(count_along(shape, c.reduced), limits::most_parts + 1);
    if (c.reduced & ~short_[g_.shape_id(g_[sum].a)]) return more > limits::always;
    return depth * fewer * (more > longest_ ? 1 : more) > limits::most_parts;
  }

  /// Leaves alone products, gathers, images with their channels last and what `prepare` computes,
  /// with the views that they read through.
  constexpr void find_whole_values() {
    enum : std::uint8_t { frozen = 1, live = 2 };
    const node* const nodes = g_.nodes.items.data;
    const list<axis_choice> orders = choose_axis_orders(g_);
    list<int> sources(g_.size());
    bool* const whole = whole_.data;
    for (int id = 1, *const from = sources.data; id < sources.size; ++id) {
      const node& n = nodes[id];
      const op_class is = class_of(n.op);
      from[id] = n.op != op::input               ? from[n.a] | from[n.b] | from[n.c]
                 : g_.ports.data[n.value].frozen ? frozen
                                                 : live;
      whole[id] = is == op_class::pointwise || is == op_class::reduction ? from[id] == frozen
                  : is == op_class::movement                             ? n.op == op::gather
                                                                         : n.op != op::iota;
      if (orders.size > 0 && orders.data[id].minor) whole[id] = true;
    }
    for (int id = sources.size - 1; id > 0; --id) {
      const node& n = nodes[id];
      if (n.op == op::reduce_sum && is_for_microkernels(id)) whole[id] = whole[n.a] = true;
      if (is_on_matrices(n.op) && nodes[n.a].op == op::contiguous) whole[nodes[n.a].a] = true;
      if (!whole[id] || needs_buffer(n.op)) continue;
      for (const int operand : {n.a, n.b, n.c})
        if (operand && is_movement(nodes[operand].op)) whole[operand] = true;
    }
  }

  /// The axes that a node can be split along.
  constexpr i64 allowed_in(int id) const {
    const node& n = g_.nodes.items.data[id];
    i64 allowed = whole_.data[id] ? 0 : short_.data[shape_id_of(n.type)];
    if (allowed && n.op == op::reshape) {
      const axis_groups groups(g_.shape(id), g_.shape(n.a));
      i64 whole_groups = 0;
      for (int i = 0; i < groups.size; ++i)
        if (!(groups.first[i] & ~allowed) && !(groups.second[i] & ~short_[g_.shape_id(n.a)]))
          whole_groups |= groups.first[i];
      return whole_groups;
    }
    if (allowed && (n.op == op::slice || n.op == op::pad))
      if (const strided_part how = g_.part(id);
          how.sheared || !is_static(how.start) || !is_static(g_.shape(n.a).at[how.axis]))
        allowed &= ~(i64{1} << how.axis);
    return allowed;
  }

  constexpr void add(int id, i64 more) {
    unrolled_axes& own = axes.data[id];
    const i64 possible = short_.data[g_.shape_id(id)];
    if (!(more & possible & ~own.wanted) || g_[id].op == op::constant) return;
    changed_ = true, own.wanted |= more & possible;
    // Beside single numbers, a short vector would have to be taken apart and put together again.
    if (const tuple shape = g_.shape(id);
        possible == proper_axes(shape) && is_small(shape, possible & ~own.wanted))
      own.wanted = possible;
    own.split = own.wanted & allowed_in(id);
  }

  /// The loops that are left.
  constexpr tuple rolled_shape(int id) const {
    return reduced_shape(g_.shape(id), axes.data[id].wanted);
  }

  constexpr bool is_small(const tuple& shape, i64 rest) const {
    return count_along(shape, rest) < limits::fewest_rows &&
           nominal_count(g_, shape) <= limits::most_scalars;
  }

  /// Whether a value is enough of the graph's work to repay more code.
  constexpr bool is_heavy(const tuple& shape, i64 rows) const {
    if (rows < limits::many_rows) return false;
    const i64 count = nominal_count(g_, shape);
    for (const node& n : g_.nodes.items)
      if (is_reduction(n.op) && nominal_count(g_, g_.shape(n.a)) / limits::lightest_share > count)
        return false;
    return true;
  }

  /// `starts` has a bit for each axis that an op keeps from sharing a loop with the one before.
  /// Returns the axes of the innermost loops that are too short. Where there is no long loop
  /// either, it is all of them, unless the op `suits_vectors` and has half of one to work on.
  constexpr i64 short_loops(const tuple& shape, i64 starts, bool suits_vectors, bool sums) const {
    i64 rest = proper_axes(shape), chosen = 0, loop = 0, innermost = 0;
    for (int i = shape.size - 1; i >= 0; --i) {
      loop |= rest & i64{1} << i;
      if (!loop || !(starts >> i & 1)) continue;
      const i64 steps = count_along(shape, loop), rows = count_along(shape, rest & ~loop);
      if (!innermost) innermost = steps;
      const bool fills_vector = steps % tuning::typical_lanes == 0 && !sums;
      if (rows < limits::fewest_rows ||
          (steps > limits::always &&
           (steps > limits::if_many || !is_heavy(shape, rows) || fills_vector)))
        break;
      chosen |= loop, rest &= ~loop, loop = 0;
    }
    for (int i = 0; i < shape.size; ++i)
      if (shape.at[i] > limits::if_many) return chosen;
    // The rows of a larger Jacobian fill vectors, at a fraction of the code of single numbers.
    if (has_jacobian_ && chosen && count_along(shape, rest) >= limits::fewest_rows) return chosen;
    const i64 count = nominal_count(g_, shape);
    if (!innermost || (innermost >= tuning::typical_lanes / 2 && suits_vectors &&
                       count <= limits::most_in_short_vectors))
      return 0;
    return count <= limits::most_scalars ? rest | chosen : chosen;
  }

  /// A bit for each axis of `shape` that is in `set` while the one before is not, or the reverse.
  static constexpr i64 changes(const tuple& shape, i64 set) {
    i64 starts = 0;
    for (int i = 0, last = -1; i < shape.size; ++i) {
      if (shape.at[i] == 1) continue;
      if (last >= 0 && (set >> i & 1) != (set >> last & 1)) starts |= i64{1} << i;
      last = i;
    }
    return starts;
  }

  /// The same for the axes that a permutation tears from the one before.
  static constexpr i64 tears(const tuple& shape, const tuple& order) {
    i64 starts = 0, kept = 0;
    for (int i = 0; i < shape.size; ++i) kept |= i64{shape.at[i] != 1} << order.at[i];
    for (i64 i = 0, last = -1; i < shape.size; ++i) {
      if (shape.at[i] == 1) continue;
      const i64 after_last = kept >> (last + 1) << (last + 1);
      if (last >= 0 && (after_last & -after_last) != i64{1} << order.at[i]) starts |= i64{1} << i;
      last = order.at[i];
    }
    return starts;
  }

  constexpr void seed(int id) {
    const node n = g_[id];
    const tuple own = rolled_shape(id), below = rolled_shape(n.a);
    if (n.op == op::expand) {
      add(id,
          short_loops(own, changes(own, differing_axes(g_.shape(id), g_.shape(n.a))), true, false));
    } else if (n.op == op::iota) {
      add(id, short_loops(own, changes(own, i64{1} << n.value), true, false));
    } else if (n.op == op::permute) {
      const tuple order = g_.attribute(id);
      const tuple back = inverse_of(order), source = in_order(own, back);
      add(id, short_loops(own, tears(own, order), true, false));
      add(id, axes_above(g_, n, short_loops(source, tears(source, back), true, false)));
    } else if (is_reduction(n.op)) {
      add(n.a, short_loops(below, changes(below, n.value), true, true));
      // Over a few planes. A plain sum may be one over a small batch, which is better left a loop.
      const contraction c = contraction_at(g_, id);
      if ((c ? c.only(c.left) && c.only(c.right) : needs_a_term(n.op)) &&
          !(n.value & ~short_[g_.shape_id(n.a)]) && is_heavy(below, nominal_count(g_, own)))
        add(n.a, n.value);
    } else if (n.op == op::slice || n.op == op::pad) {
      const strided_part how = g_.part(id);
      if (how.sheared && g_.shape(id).at[how.other_axis] <= limits::if_many)
        add(id, i64{1} << how.other_axis);
      const i64 axis = i64{1} << how.axis;
      const bool is_dense = how.step == 1 && !how.sheared;
      for (const int side : {id, n.a}) {
        const tuple shape = rolled_shape(side);
        // Whatever the other side is like, a lone position is no loop.
        if (shape.at[how.axis] == 1) continue;
        const i64 starts = axis | (is_dense ? 0 : changes(shape, 2 * axis - 1));
        const i64 found = short_loops(
            shape, starts, n.op == op::slice && g_.shape(id).at[how.axis] != 1, n.op == op::pad);
        add(side, found);
        if (side == n.a) add(id, found & ~axis);
      }
    }
  }

  /// In a Jacobian, or where it is too long for the other seeds, a state is split however light.
  constexpr void seed_state(int id) {
    if (length_around_one(g_, id) != state_) return;
    const bool in_jacobian = has_structural_zeros(g_, id);
    has_jacobian_ = has_jacobian_ || in_jacobian;
    if (state_ > limits::if_many || in_jacobian)
      add(g_[id].op == op::pad ? id : g_[id].a, i64{1} << g_.part(id).axis);
  }

  constexpr void spread_all() {
    for (int id = g_.size() - 1; id > 0; --id) spread(id);
    for (int id = 1; id < g_.size(); ++id) spread(id);
  }

  constexpr void spread(int id) {
    const node& n = g_.nodes.items.data[id];
    const unrolled_axes* const of = axes.data;
    const i64 first = is_reduction(n.op) ? of[n.a].wanted : of[n.a].split;
    const i64 all = of[id].split | first | of[n.b].split | of[n.c].split;
    if (!all || whole_.data[id]) return;
    if (is_pointwise(n.op)) {
      add(id, all), add(n.a, all), add(n.b, all), add(n.c, all);
    } else if (n.a) {
      if (first) add(id, axes_above(g_, n, first) & allowed_in(id));
      // The groups of a reshape are split whole, so this may add to its own axes too.
      const i64 below = axes_below(g_, n, of[id].split);
      if (n.op == op::reshape) add(id, axes_above(g_, n, below));
      add(n.a, below);
    }
  }

  /// Along a state, the parts of a join or of a sum of pads are nearly all some other part.
  constexpr bool is_mostly_wiring(int id) const {
    const node n = g_[id];
    if (state_ <= limits::always) return false;
    if (n.op == op::where) return !is_float(g_.element(g_[n.a].a)) || g_[n.a].op == op::expand;
    return g_[n.a].op == op::iota ||
           (n.op == op::add && (g_[n.a].op == op::pad || g_[n.b].op == op::pad));
  }

  constexpr bool has_too_many_parts(int id, i64 parts) const {
    if (parts > limits::most_parts) return true;
    return parts > limits::most_scalars &&
           std::popcount(static_cast<u64>(axes.data[id].split)) > limits::most_scalar_axes &&
           nominal_count(g_, rolled_shape(id)) < limits::fewest_rows;
  }

  /// Finds the groups of values that pass parts to each other, and those that would grow too much.
  constexpr void judge_growth() {
    list<int> parent(g_.size());
    const auto group_of = [&](int id) {
      while (parent.data[id] != id) id = parent.data[id] = parent.data[parent.data[id]];
      return id;
    };
    for (int id = 1; id < g_.size(); ++id) {
      parent.data[id] = id;
      const node& n = g_.nodes.items.data[id];
      if (axes.data[id].split)
        for (const int operand : {n.a, n.b, n.c})
          if (axes.data[operand].split) parent.data[group_of(operand)] = id;
    }
    list<i64> growth(g_.size());
    for (int id = 1; id < g_.size(); ++id) {
      if (!axes.data[id].wanted) continue;
      const i64 parts = part_count(g_.shape(id), axes.data[id].wanted);
      const op code = g_[id].op;
      if ((code == op::exp || code == op::tanh || code == op::erf) && parts >= limits::always &&
          nominal_count(g_, rolled_shape(id)) < limits::fewest_rows)
        growth[group_of(id)] += (parts - 1) * limits::lone_activation;
      growth[group_of(id)] += has_too_many_parts(id, parts) ? INT32_MAX
                              : is_mostly_wiring(id)        ? 0
                              : is_pointwise(code)
                                  ? (parts - 1) * (1 + cost_of(code) / 4) /
                                            (g_[id].value == drops_zeros ? limits::sparsity : 1) -
                                        limits::growth_per_value
                                  : 0;
    }
    for (int id = 1; id < g_.size(); ++id)
      if (axes.data[id].wanted && growth[group_of(id)] > limits::growth) too_large.push(id);
  }

 public:
  list<unrolled_axes> axes;  ///< For each node; empty if there are none at all.
  list<int> too_large;

  constexpr short_axes(const graph& g, i64 longest, i64 state = 0)
      : g_(g), longest_(greater(longest, state)), state_(state) {
    i64 any = 0;
    for (const tuple& shape : g.tuples.items) {
      i64 found = 0;
      for (int i = 0; i < shape.size; ++i)
        found |= i64{shape.at[i] > 1 && shape.at[i] <= longest_} << i;
      short_.push(found);
    }
    for (const node& n : g.nodes.items) any |= short_.data[shape_id_of(n.type)];
    if (!any) return;

    whole_ = list<bool>(g.size()), axes = list<unrolled_axes>(g.size());
    find_whole_values();
    // First, or the joins that build a state up would look like values with no long axis.
    for (int id = 1; id < g.size() && state > limits::always; ++id)
      if (!whole_.data[id]) seed_state(id);
    const bool has_state = changed_;
    while (std::exchange(changed_, false)) spread_all();
    changed_ = has_state;
    list<int> seeds;
    for (int id = 1; id < g.size(); ++id)
      if (const node& n = g.nodes.items.data[id];
          !whole_.data[id] && !is_pointwise(n.op) && n.op != op::reshape &&
          (short_.data[shape_id_of(n.type)] | short_.data[g.shape_id(n.a)]))
        seeds.push(id), seed(id);
    if (!changed_) axes = {};
    while (std::exchange(changed_, false)) {
      spread_all();
      // Without the unrolled axes, other loops come last.
      for (const int id : seeds)
        if (!changed_ && (axes[id].wanted | axes[g[id].a].wanted)) seed(id);
    }
    if (axes.size > 0) judge_growth();
  }
};

/// For each node, the axes to unroll; empty if there are none. A group that would grow too much
/// keeps only its shortest axes, or none.
constexpr list<unrolled_axes> choose_short_axes(const graph& g) {
  short_axes all(g, tuning::short_axes::longest, longest_state(g));
  if (all.too_large.size == 0) return std::move(all.axes);
  short_axes shortest(g, tuning::short_axes::always);
  for (const int id : shortest.too_large) shortest.axes[id] = {};
  for (const int id : all.too_large)
    all.axes[id] = shortest.axes.size > 0 ? shortest.axes[id] : unrolled_axes{};
  return std::move(all.axes);
}

}  // namespace ingot::detail
