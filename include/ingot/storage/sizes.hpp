// The sizes of a tensor or view at run time, with the checks on them and on indices.
#pragma once

#include <ingot/core/extent.hpp>

namespace ingot::detail {
inline namespace INGOT_DETAIL_ABI {

inline void check_size(const extent& dim, i64 size) {
  if (size < 0) fail("ingot: dim \"%s\" cannot have the size %lld", dim.name, 0LL + size);
  if (dim.size != 0 && size > dim.size)
    fail("ingot: dim \"%s\" is %lld, over its bound of %lld", dim.name, 0LL + size, 0LL + dim.size);
}

/// Checks run-time sizes against the type's bounds, and returns their product.
inline i64 checked_count(const extents& shape, const i64* sizes) {
  i64 bytes = 8;
  for (int i = 0; i < shape.rank; ++i) {
    if (!shape.axis[i].is_fixed()) check_size(shape.axis[i], sizes[i]);
    if (INGOT_DETAIL_MULTIPLY_OVERFLOWS(bytes, sizes[i], &bytes))
      fail("ingot: with %lld along axis %d, the number of elements overflows", 0LL + sizes[i], i);
  }
  return bytes / 8;
}

}  // namespace INGOT_DETAIL_ABI

/// Whether `given` names exactly the run-time dims of `shape`, in order.
constexpr bool sizes_every_dim(const extents& shape, const extents& given) {
  int used = 0;
  for (int i = 0; i < shape.rank; ++i) {
    if (shape.axis[i].is_fixed()) continue;
    if (used == given.rank || !matches(shape.axis[i], given.axis[used])) return false;
    ++used;
  }
  return used == given.rank;
}

/// One size for each axis; takes no room when the type fixes them all.
template <class Shape, bool Fixed = shape_facts<Shape>::fixed>
struct size_array;
template <extent... Dims>
struct size_array<shape<Dims...>, true> {
  static constexpr i64 values[sizeof...(Dims) + 1] = {Dims.size...};
};
template <extent... Dims>
struct size_array<shape<Dims...>, false> {
  i64 values[sizeof...(Dims)];
};

template <class Shape>
struct sizes : size_array<Shape> {
  static constexpr bool fixed = shape_facts<Shape>::fixed;
  static constexpr int rank = Shape::rank;

  /// Every run-time dim is 0.
  INGOT_DETAIL_TAGGED static constexpr sizes least() {
    sizes result{};
    if constexpr (!fixed)
      for (int i = 0; i < rank; ++i)
        if (extents_of<Shape>.axis[i].is_fixed()) result.values[i] = extents_of<Shape>.axis[i].size;
    return result;
  }

  /// From one size for each axis.
  INGOT_DETAIL_TAGGED static sizes of_axes([[maybe_unused]] const i64* all) {
    sizes result{};
    if constexpr (!fixed) {
      checked_count(extents_of<Shape>, all);
      for (int i = 0; i < rank; ++i) result.values[i] = all[i];
    }
    return result;
  }

  /// From one size for each run-time dim.
  template <extent... Dims>
  INGOT_DETAIL_TAGGED static sizes of_dims(sized<Dims>... given) {
    static_assert(sizes_every_dim(extents_of<Shape>, extents_of<shape<Dims...>>),
                  "ingot: give one size for each run-time dim, in order, as in batch(32)");
    sizes result = least();
    if constexpr (!fixed) {
      const i64 listed[] = {given.size..., 0};
      for (int i = 0, used = 0; i < rank; ++i)
        if (!extents_of<Shape>.axis[i].is_fixed()) result.values[i] = listed[used++];
      checked_count(extents_of<Shape>, result.values);
    }
    return result;
  }

  INGOT_DETAIL_TAGGED constexpr i64 count() const {
    if constexpr (fixed) {
      return shape_facts<Shape>::capacity;
    } else {
      if (INGOT_DETAIL_CAPTURING) fail("ingot: in a body, write size<Axis>(x) for a run-time dim");
      i64 product = 1;
      for (const i64 size : this->values) product *= size;
      return product;
    }
  }

  /// A negative axis counts from the end.
  INGOT_DETAIL_TAGGED constexpr i64 along(int axis) const {
    if (axis < -rank || axis >= rank) fail("ingot: a tensor of rank %d has no axis %d", rank, axis);
    if (axis < 0) axis += rank;
    if (INGOT_DETAIL_CAPTURING && !extents_of<Shape>.axis[axis].is_fixed())
      fail("ingot: in a body, write size<Axis>(x) for a run-time dim");
    return this->values[axis];
  }

  template <class... Index>
  INGOT_DETAIL_TAGGED i64 offset(Index... index) const {
    static_assert(sizeof...(Index) == rank, "ingot: give one index for each axis");
    i64 flat = 0;
    [[maybe_unused]] int axis = 0;
    ((flat = flat * this->values[axis++] + static_cast<i64>(index)), ...);
    return flat;
  }

  template <class... Index>
  INGOT_DETAIL_TAGGED void check(Index... index) const {
    static_assert(sizeof...(Index) == rank, "ingot: give one index for each axis");
    const i64 listed[] = {static_cast<i64>(index)..., 0};
    for (int i = 0; i < rank; ++i)
      if (listed[i] < 0 || listed[i] >= this->values[i])
        fail("ingot: index %lld is out of range for axis %d of size %lld", 0LL + listed[i], i,
             0LL + this->values[i]);
  }
};

}  // namespace ingot::detail
