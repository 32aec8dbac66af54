// Keeps an image channels-last through a reshape that makes rows of groups of its channels, as a
// group norm's does.
//
// Such a row lies all over the image's memory, a few elements to a pixel. So what is computed from
// the rows is computed from the image instead, in the order of its memory. A reduction then takes
// two steps: over the pixels, with a channel in each lane, and over the channels of each group.
#pragma once

#include <ingot/schedule/axis_order.hpp>

namespace ingot::detail {

/// The product of the sizes before the given axes, if those are the last but for sizes of 1; or 0.
constexpr i64 rows_before(graph& g, const tuple& shape, i64 axes) {
  for (int i = 0; i < shape.size; ++i)
    if (shape.at[i] != 1 && !(axes >> i & 1) && (axes & ((i64{1} << i) - 1))) return 0;
  return g.count(reduced_shape(shape, axes));
}

/// Whether a reshape only adds or drops axes of size 1.
constexpr bool keeps_long_axes(const tuple& from, const tuple& to) {
  for (int i = 0, j = 0;; ++i, ++j) {
    while (i < from.size && from.at[i] == 1) ++i;
    while (j < to.size && to.at[j] == 1) ++j;
    if (i == from.size || j == to.size) return i == from.size && j == to.size;
    if (from.at[i] != to.at[j]) return false;
  }
}

/// For each node, a reduction that its elements reach in order, or 0. The list is empty unless
/// they pass a reshape that merges or splits axes.
constexpr list<int> reductions_ahead(const graph& g, int first) {
  list<int> result(g.size());
  int* const ahead = result.data;
  bool reshaped = false;
  for (int id = g.size() - 1; id > first; --id) {
    const node& n = g.nodes.items.data[id];
    if (is_reduction(n.op)) ahead[n.a] = id;
    if (!ahead[id] || (n.op != op::reshape && !is_pointwise(n.op))) continue;
    ahead[n.a] = ahead[n.b] = ahead[n.c] = ahead[id];
    reshaped = reshaped || (n.op == op::reshape && !keeps_long_axes(g.shape(n.a), g.shape(id)));
  }
  if (!reshaped) return {};
  return result;
}

/// The axes of a channels-last value: the batch, then the channels, then the pixels.
struct image_axes {
  tuple shape, order;
  int minor;
  i64 pixels;  ///< A bit for each axis.
  i64 batch, channels;
};

class channel_groups {
  /// A node's elements in the shape and the order of an image's memory.
  struct twin {
    int value;
    int image;  ///< Among `images_`.
  };

  graph& g_;
  const list<int> ahead_;
  list<axis_choice> chosen_;
  list<image_axes> images_;
  list<twin> twins_;
  list<int> renamed_;

  /// The groups of channels that make this many rows, or 0 if none do.
  constexpr i64 groups_in(const image_axes& image, i64 rows) {
    if (rows == 0 || !g_.sizes.divides(image.batch, rows)) return 0;
    const i64 groups = g_.sizes.over(rows, image.batch);
    return is_static(groups) && groups > 0 && image.channels % groups == 0 ? groups : 0;
  }

  /// Partial results of a narrow type would be rounded.
  constexpr i64 groups_reduced(const image_axes& image, int reduction) {
    const node n = g_[reduction];
    if (widened(g_.element(reduction)) != g_.element(reduction)) return 0;
    return groups_in(image, rows_before(g_, g_.shape(n.a), n.value));
  }

  /// Adds the image that a reshape makes rows of, if it does.
  constexpr bool finds_image(int reshape) {
    const int source = renamed_[g_[reshape].a];
    const tuple shape = g_.shape(source);
    if (!ahead_[reshape] || keeps_long_axes(shape, g_.shape(reshape))) return false;
    extend_axis_orders(g_, chosen_);
    const int minor = axes_that_move(chosen_[source].minor, shape);
    if (!minor) return false;

    image_axes image{shape, memory_order(shape.size, minor), minor, 0, 1, 1};
    for (int i = 0; i < shape.size; ++i) {
      if (minor >> i == 0) image.pixels |= i64{1} << i;
      else if (minor >> i & 1) image.channels = g_.sizes.times(image.channels, shape.at[i]);
      else if (image.channels == 1) image.batch = g_.sizes.times(image.batch, shape.at[i]);
      else if (shape.at[i] != 1) return false;
    }
    if (!is_static(image.channels) || image.batch == 0) return false;
    const i64 groups = groups_reduced(image, ahead_[reshape]);
    // With a channel in each row, the lanes can run across the rows as they are.
    if (!groups || (groups == image.channels && reshaped_axes(minor, shape, g_.shape(reshape))))
      return false;
    images_.push(image);
    return true;
  }

  constexpr int reshaped(int id, const tuple& shape) {
    return reshape_to(g_, g_[id].op == op::reshape ? g_[id].a : id, shape);
  }

  constexpr int in_memory_order(const image_axes& image, int id) {
    return permute(g_, reshaped(id, image.shape), image.order);
  }

  /// A value for each row, repeated along it, becomes a table with a value for each channel. Gives
  /// 0 for any other `expand`.
  constexpr int for_each_channel(const image_axes& image, int id) {
    const int source = g_[id].a;
    const tuple own = g_.shape(source), whole = g_.shape(id);
    if (g_.count(own) == 1) return reshaped(source, {});
    int kept = own.size;
    while (own.at[kept - 1] == 1) --kept;
    const tuple rows = reduced_shape(whole, i64{-1} << kept);
    const i64 groups = groups_in(image, g_.count(rows));
    if (!groups) return 0;

    const int each_row =
        reshaped(broadcast_to(g_, source, g_.tuples.intern(rows)), {3, {image.batch, groups, 1}});
    const tuple channels{3, {image.batch, groups, image.channels / groups}};
    int table = broadcast_to(g_, each_row, g_.tuples.intern(channels));
    if (groups > 1 && table != each_row) table = g_.make(op::contiguous, table);
    return reshaped(table, in_order(reduced_shape(image.shape, image.pixels), image.order));
  }

  constexpr int operand_like(twin other, int operand) {
    if (!operand) return 0;
    const image_axes image = images_[other.image];
    if (const twin own = twins_[operand]; own.value && images_[own.image].shape == image.shape &&
                                          images_[own.image].minor == image.minor)
      return own.value;
    const int id = renamed_[operand];
    const int small = g_[id].op == op::constant ? id
                      : g_[id].op == op::expand ? for_each_channel(image, id)
                                                : 0;
    return small ? broadcast_to(g_, small, g_.shape_id(other.value)) : in_memory_order(image, id);
  }

  constexpr int in_two_steps(int id, twin terms, i64 groups) {
    const image_axes image = images_[terms.image];
    i64 pixels = 0;
    for (int i = 0; i < image.order.size; ++i)
      pixels |= (image.pixels >> image.order.at[i] & 1) << i;
    const op code = g_[id].op;
    const int each_channel = reshaped(reduce(g_, code, terms.value, pixels),
                                      {3, {image.batch, groups, image.channels / groups}});
    return reshaped(reduce(g_, code, each_channel, 0b100), g_.shape(id));
  }

  /// The node that takes the place of `id`.
  constexpr int rewritten(int id) {
    const node n = g_[id];
    twin own = twins_[n.a].value ? twins_[n.a] : twins_[n.b].value ? twins_[n.b] : twins_[n.c];
    if (own.value && is_reduction(n.op))
      if (const i64 groups = groups_reduced(images_[own.image], id))
        return in_two_steps(id, own, groups);

    if (own.value && is_pointwise(n.op)) {
      const int a = operand_like(own, n.a), b = operand_like(own, n.b), c = operand_like(own, n.c);
      own.value = g_.add({n.op, make_type(element_of(n.type), g_.shape_id(a)), a, b, c, n.value});
    } else if (!own.value || n.op != op::reshape) {
      if (n.op == op::reshape && finds_image(id))
        twins_[id] = {in_memory_order(images_[images_.size - 1], renamed_[n.a]), images_.size - 1};
      return g_.add({n.op, n.type, renamed_[n.a], renamed_[n.b], renamed_[n.c], n.value});
    }
    // Once the channels are an axis again, they stay last by themselves.
    const image_axes image = images_[own.image];
    if (n.op != op::reshape || !reshaped_axes(image.minor, image.shape, g_.shape(id)))
      twins_[id] = own;
    return reshaped(permute(g_, own.value, inverse_of(image.order)), g_.shape(id));
  }

 public:
  constexpr channel_groups(graph& g, int first, list<int> ahead)
      : g_(g), ahead_(std::move(ahead)), chosen_(first), twins_(g.size()), renamed_(g.size()) {
    for (int id = 1; id < renamed_.size; ++id) renamed_[id] = id <= first ? id : rewritten(id);
    list<int> outputs, in_turn;
    for (const int output : g.outputs) outputs.push(renamed_[output]);
    g.outputs = std::move(outputs);
    for (int id = 1; g.recomputes && id < renamed_.size; ++id) in_turn.push(renamed_[id]);
    if (g.recomputes) reorder(g, in_turn);
    compact(g);
  }
};

/// Changes the order of a sum's terms, and nothing else.
constexpr void keep_groups_channels_last(graph& g) {
  const int first = first_windows(g);
  if (first == g.size()) return;
  if (list<int> ahead = reductions_ahead(g, first); ahead.size > 0)
    const channel_groups pass(g, first, std::move(ahead));
}

}  // namespace ingot::detail
