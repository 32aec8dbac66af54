// Keeps a saturating sum or difference of two int16, as in mixing audio, in 16-bit lanes.
#pragma once

#include <ingot/rules/notation.hpp>

namespace ingot::detail::notation {

/// Clamps the second operand instead, to the range in which the result cannot overflow.
constexpr int saturate_in_16_bits(graph& g, const match& found) {
  const int a = found[x], b = found[y], type = g[found.root].type;
  const node sum = g[g[g[g[found.root].a].a].a];
  if (element_of(type) != dtype::int16 || g[a].type != type || g[b].type != type ||
      is_float(element_of(sum.type)) || size_of(element_of(sum.type)) < 4 ||
      g[found[m]].value != INT16_MIN || g[found[n]].value != INT16_MAX)
    return 0;
  const bool adds = sum.op == op::add;
  const int pivot = g.number(adds ? 0 : -1, a);
  const int below = g.make(op::minimum, a, pivot), above = g.make(op::maximum, a, pivot);
  const int least = g.number(INT16_MIN, a), most = g.number(INT16_MAX, a);
  const int low = adds ? g.make(op::subtract, least, below) : g.make(op::subtract, above, most);
  const int high = adds ? g.make(op::subtract, most, above) : g.make(op::subtract, below, least);
  return g.make(sum.op, a, g.make(op::minimum, g.make(op::maximum, b, low), high));
}

inline constexpr auto saturation_rules = rules(
    "saturation",
    rule(the(op::cast, the(op::minimum,
                           the(op::maximum,
                               any({op::add, op::subtract}, the(op::cast, x), the(op::cast, y)), m),
                           n)),
         saturate_in_16_bits));

}  // namespace ingot::detail::notation
