// The tuples that nodes refer to, and the names of their fields for the ops that have several.
#pragma once

#include <ingot/core/extent.hpp>
#include <ingot/graph/op.hpp>

namespace ingot::detail {

/// A few integers: a shape, a permutation, the indices of an element. The unused ones are zero.
struct tuple {
  int size;
  i64 at[max_rank];

  constexpr void push(i64 value) { at[size++] = value; }
  constexpr bool operator==(const tuple& o) const {
    return size == o.size && at[0] == o.at[0] && at[1] == o.at[1] && at[2] == o.at[2] &&
           at[3] == o.at[3] && at[4] == o.at[4] && at[5] == o.at[5] && at[6] == o.at[6] &&
           at[7] == o.at[7];
  }
  constexpr u64 hash() const {
    u64 mixed = 0;
    for (int i = 0; i < size; ++i) mixed = mixed * 8191 + static_cast<u64>(at[i]) + 1;
    return mixed;
  }
};

/// The elements that a `slice` takes, or a `pad` fills: along `axis`, number
/// `start + step * i + slope * j`, where j is the index along `other_axis`.
struct strided_part {
  i64 axis, start, step;
  i64 other_axis, slope;  ///< Both 0 unless it is sheared.
  bool sheared;

  static constexpr strided_part from(const tuple& t) {
    return {t.at[0], t.at[1], t.at[2], t.at[3], t.at[4], t.size > 3};
  }
  constexpr tuple packed() const {
    return sheared ? tuple{5, {axis, start, step, other_axis, slope}}
                   : tuple{3, {axis, start, step}};
  }
};

/// A `check` throws unless each value lies in [0, limit).
struct range_check {
  i64 limit;
  check_kind kind;

  static constexpr range_check from(const tuple& t) {
    return {t.at[0], static_cast<check_kind>(t.at[1])};
  }
};

}  // namespace ingot::detail
