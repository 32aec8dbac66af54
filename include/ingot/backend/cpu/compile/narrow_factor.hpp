// Recognises a factor of a product that is 8- or 16-bit numbers in memory, perhaps times scales
// and plus offsets.
#pragma once

#include <ingot/backend/cpu/compile/streams.hpp>
#include <ingot/graph/widening.hpp>

namespace ingot::detail {

struct narrow_factor {
  int values = 0, scales = 0, offsets = 0;  ///< Plain loads, or 0.

  constexpr explicit operator bool() const { return values != 0; }
};

constexpr narrow_factor narrow_factor_at(const strided_kernel& k, int id) {
  const dtype type = k.g.element(id);
  int scales = 0, offsets = 0;
  if (const node n = k.g[id];
      (n.op == op::multiply || n.op == op::multiply_add) && type == dtype::float32) {
    offsets = n.c;
    scales = k.is_plain_load(n.b) ? n.b : n.a, id = scales == n.b ? n.a : n.b;
    if (!k.is_plain_load(scales) || (offsets && !k.is_plain_load(offsets))) return {};
  }
  const int values = k.g[id].a;
  const bool widens =
      k.g[id].op == op::cast && k.is_plain_load(values) &&
      (type == dtype::float32 ? is_narrow(k.g.element(values))
                              : type == dtype::int32 && is_byte(k.g.element(values)));
  return widens ? narrow_factor{values, scales, offsets} : narrow_factor{};
}

constexpr bool is_bytes(const strided_kernel& k, int factor) {
  const narrow_factor found = narrow_factor_at(k, factor);
  return found && is_byte(k.g.element(found.values));
}

/// False for a sum of integers whose factors no microkernel can read.
constexpr bool suits_microkernels(const strided_kernel& k) {
  int sum = 0;
  while (!is_reduction(k.g[sum].op)) ++sum;
  const factors both = factors_of(k.g, sum);
  return is_float(k.g.element(sum)) || (is_bytes(k, both.left) && is_bytes(k, both.right));
}

}  // namespace ingot::detail
