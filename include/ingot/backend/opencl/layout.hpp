// Where the elements of a value lie in a buffer or an image.
#pragma once

#include <ingot/backend/opencl/indices.hpp>
#include <ingot/backend/opencl/target.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// One axis, the *lanes*, may be cut into blocks whose elements lie side by side. The last block is
/// padded. In an image a block is a pixel.
struct layout {
  enum class kind : std::uint8_t {
    plain,    ///< Row-major.
    blocked,  ///< The lanes come last.
    panels,   ///< The blocks come first, and the lanes within a block last.
    image     ///< The blocks of one element of the other axes are neighbours in a row of pixels.
  };

  kind is = kind::plain;
  int lanes = -1;  ///< An axis; an image with none has one channel.
  int block = 1;
  tuple across{}, down{};  ///< The other axes of an image, the slowest first.
  bool is_half = false;

  bool is_image() const { return is == kind::image; }
  i64 channels(const tuple& shape) const { return lanes < 0 ? 1 : shape.at[lanes]; }
  i64 blocks(const tuple& shape) const { return blocks_of(channels(shape), block); }
  i64 width(const tuple& shape) const { return blocks(shape) * count_along(across, shape); }
  i64 height(const tuple& shape) const { return count_along(down, shape); }

  /// The shape with the padding.
  tuple padded(tuple shape) const {
    if (lanes >= 0) shape.at[lanes] = blocks(shape) * block;
    return shape;
  }

 private:
  static i64 count_along(const tuple& axes, const tuple& shape) {
    i64 count = 1;
    for (int i = 0; i < axes.size; ++i) count *= shape.at[axes.at[i]];
    return count;
  }
};

/// That of `ingot::image`, whose axes are batch, channel, row and column.
inline layout public_layout(bool is_half) {
  return {layout::kind::image, 1, pixel_lanes, {1, {3}}, {2, {2, 0}}, is_half};
}

/// Without those of size 1.
inline tuple axes_except(int lanes, const tuple& shape) {
  tuple axes{};
  for (int i = 0; i < shape.size; ++i)
    if (i != lanes && shape.at[i] != 1) axes.push(i);
  return axes;
}

/// An image whose last `columns` axes run across. The axis before them is the slowest of those that
/// run down, so that a step off either end of it leaves the image, and not just one of a batch.
inline layout image_layout(int lanes, const tuple& shape, int columns, bool is_half) {
  const tuple axes = axes_except(lanes, shape);
  layout made{layout::kind::image, lanes, pixel_lanes, {}, {}, is_half};
  const int rows = axes.size - columns;
  if (rows > 0) made.down.push(axes.at[rows - 1]);
  for (int i = 0; i < axes.size; ++i)
    if (i != rows - 1) (i < rows ? made.down : made.across).push(axes.at[i]);
  return made;
}

inline int flat_index(affine_graph& g, const tuple& axes, const tuple& shape, const tuple& indices,
                      int start = 0) {
  int flat = start ? start : index_constant(g, 0);
  for (int i = 0; i < axes.size; ++i)
    if (const i64 axis = axes.at[i]; shape.at[axis] != 1)
      flat = g.nested(flat, shape.at[axis], static_cast<int>(indices.at[axis]));
  return flat;
}

inline int channel_index(affine_graph& g, const layout& how, const tuple& shape,
                         const tuple& indices) {
  return how.channels(shape) == 1 ? index_constant(g, 0) : static_cast<int>(indices.at[how.lanes]);
}

inline int position_in_buffer(affine_graph& g, const layout& how, const tuple& shape,
                              const tuple& indices) {
  const tuple others = axes_except(how.lanes, shape);
  if (how.is == layout::kind::plain) return flat_index(g, others, shape, indices);
  const int channel = channel_index(g, how, shape, indices);
  if (how.is == layout::kind::blocked)
    return g.nested(flat_index(g, others, shape, indices), how.blocks(shape) * how.block, channel);
  const int panel = g.index_by(op::floor_divide, channel, how.block);
  return g.nested(flat_index(g, others, shape, indices, panel), how.block,
                  g.index_by(op::remainder, channel, how.block));
}

struct pixel_address {
  int x, y;
  int channel;
  int lane;  ///< A number, or -1 if it is not the same for every work-item.
};

inline pixel_address position_in_image(affine_graph& g, const layout& how, const tuple& shape,
                                       const tuple& indices) {
  const int channel = channel_index(g, how, shape, indices);
  const node lane = g[g.index_by(op::remainder, channel, pixel_lanes)];
  const int column = flat_index(g, how.across, shape, indices);
  const int x =
      g.nested(column, how.blocks(shape), g.index_by(op::floor_divide, channel, pixel_lanes));
  return {x, flat_index(g, how.down, shape, indices), channel,
          lane.op == op::constant ? static_cast<int>(lane.value) : -1};
}

/// The clauses of a read's mask that the image's border cannot stand in for. Outside an RGBA image
/// a clamped read gives +0 in every lane, which is what a masked load gives.
inline int gate_of_read(affine_graph& g, int mask, const pixel_address& at, i64 width, i64 height) {
  int gate = 0;
  for (const int clause : clauses_of(g, mask))
    if (!leaves_when_false(g, clause, at.x, width) && !leaves_when_false(g, clause, at.y, height))
      gate = g.both(gate, clause);
  return gate;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
