// Recognises a factor of a product that is 8- or 16-bit numbers in memory, perhaps times scales
// and plus offsets.
#pragma once

#include <ingot/backend/cpu/compile/streams.hpp>
#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/graph/widening.hpp>

#include <numeric>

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

/// The terms in a row that have the same scales and offsets; or all of a pass.
constexpr i64 group_of(const strided_kernel& k, int factor) {
  const narrow_factor narrow = narrow_factor_at(k, factor);
  i64 terms = 1;
  for (int i = k.loop_count - 1; i >= 0; --i) {
    if (!k.loops[i].reduced || k.loops[i].extent == 1) continue;
    for (const int load : {narrow.scales, narrow.offsets})
      if (load && k.stream_of(load).stride[i] != 0) return std::gcd(terms, tuning::blocking::depth);
    terms *= is_static(k.loops[i].extent) ? k.loops[i].extent : 1;
  }
  return tuning::blocking::depth;
}

constexpr bool has_short_groups(const strided_kernel& k, int factor) {
  return group_of(k, factor) < tuning::shortest_group;
}

/// False for integers that no microkernel can read, and for a vector times what cannot be packed.
constexpr bool suits_microkernels(const strided_kernel& k) {
  int sum = 0;
  while (!is_reduction(k.g[sum].op)) ++sum;
  const factors both = factors_of(k.g, sum);
  if (!is_float(k.g.element(sum))) return is_bytes(k, both.left) && is_bytes(k, both.right);
  for (const int factor : {both.left, both.right})
    if (!(k.facts[both.other_than(factor)].loops & ~k.reduced) && has_short_groups(k, factor))
      return false;
  return true;
}

}  // namespace ingot::detail
