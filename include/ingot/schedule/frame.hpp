// A frame is a padded value with a buffer of its own, so that windows can read it without masks.
//
// The kernel that computes the value writes the inside. The backend clears the border before that.
#pragma once

#include <ingot/schedule/axis_order.hpp>
#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

/// Where the inside of a frame starts along each axis.
constexpr tuple frame_corner(const graph& g, int frame, int inside) {
  tuple corner{g.shape(frame).size, {}};
  for (; frame != inside; frame = g[frame].a) {
    const strided_part how = g.part(frame);
    corner.at[how.axis] += how.start;
  }
  return corner;
}

/// A frame's axes in the order of memory.
struct frame_extents {
  tuple whole, corner, inside;
};

constexpr frame_extents extents_of_frame(const graph& g, const schedule& s, int frame) {
  const placement& place = s.places[frame];
  const tuple order = memory_order(g.shape(frame).size, place.minor);
  return {in_order(g.shape(frame), order), in_order(frame_corner(g, frame, place.inside), order),
          in_order(g.shape(place.inside), order)};
}

}  // namespace ingot::detail
