// The shapes and positions of the parts into which a value is split along some of its axes.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

/// A bit for each axis whose size is not 1.
constexpr i64 proper_axes(const tuple& shape) {
  i64 axes = 0;
  for (int i = 0; i < shape.size; ++i) axes |= i64{shape.at[i] != 1} << i;
  return axes;
}

constexpr tuple without_axes(const tuple& values, i64 axes) {
  tuple rest{};
  for (int i = 0; i < values.size; ++i)
    if (!(axes >> i & 1)) rest.at[rest.size++] = values.at[i];
  return rest;
}

constexpr tuple part_shape(const tuple& shape, i64 axes) {
  return without_axes(shape, axes | ~proper_axes(shape));
}

/// The axes must have fixed sizes.
constexpr i64 part_count(const tuple& shape, i64 axes) {
  i64 count = 1;
  for (int i = 0; i < shape.size; ++i)
    if (axes >> i & 1) count *= shape.at[i];
  return count;
}

/// The indices of part `number`, as a `pick` has them.
constexpr tuple part_at(const tuple& shape, i64 axes, i64 number) {
  tuple indices = shape;
  for (int i = shape.size - 1; i >= 0; --i)
    if (axes >> i & 1) indices.at[i] = number % shape.at[i], number /= shape.at[i];
    else indices.at[i] = every_index;
  return indices;
}

constexpr i64 part_number(const tuple& shape, i64 axes, const tuple& indices) {
  i64 number = 0;
  for (int i = 0; i < shape.size; ++i)
    if (axes >> i & 1) number = number * shape.at[i] + indices.at[i];
  return number;
}

constexpr i64 picked_axes(const tuple& indices) {
  i64 axes = 0;
  for (int i = 0; i < indices.size; ++i) axes |= i64{indices.at[i] != every_index} << i;
  return axes;
}

/// The axes of two shapes that hold the same elements, as the least groups that a reshape maps
/// to each other. Where run-time sizes hide how it does that, the axes are in no group.
class axis_groups {
  constexpr void match_from_one_end(const tuple& a, const tuple& b, bool backward) {
    const auto next = [&](i64 axes) {
      const auto bits = static_cast<u64>(axes);
      return backward ? 63 - std::countl_zero(bits) : INGOT_DETAIL_TRAILING_ZEROS(bits);
    };
    while (unmatched_[0] && unmatched_[1]) {
      const int i = next(unmatched_[0]), j = next(unmatched_[1]);
      i64 axes[] = {i64{1} << i, i64{1} << j}, count[] = {a.at[i], b.at[j]};
      while (count[0] != count[1]) {
        const int side = count[1] < count[0];
        const i64 rest = unmatched_[side] & ~axes[side];
        if (!rest || !is_static(count[1 - side]) || count[side] == 0) return;
        const i64 more = (side ? b : a).at[next(rest)];
        if (!is_static(more)) return;
        axes[side] |= i64{1} << next(rest), count[side] *= more;
      }
      first[size] = axes[0], second[size++] = axes[1];
      unmatched_[0] &= ~axes[0], unmatched_[1] &= ~axes[1];
    }
  }

  i64 unmatched_[2];

 public:
  int size = 0;
  i64 first[max_rank]{}, second[max_rank]{};

  constexpr axis_groups(const tuple& a, const tuple& b)
      : unmatched_{proper_axes(a), proper_axes(b)} {
    match_from_one_end(a, b, true), match_from_one_end(a, b, false);
  }

  /// The axes of the second shape in the groups that have one of `axes` of the first.
  constexpr i64 image_of(i64 axes) const {
    i64 image = 0;
    for (int i = 0; i < size; ++i)
      if (first[i] & axes) image |= second[i];
    return image;
  }
};

}  // namespace ingot::detail
