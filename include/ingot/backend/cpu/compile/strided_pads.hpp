// Turns a pad with a step, such as the gradient of every other sample, into zeros along a short new
// axis. Its mask would need a division; that axis can be unrolled.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/graph/window.hpp>
#include <ingot/rules/apply.hpp>
#include <ingot/rules/notation.hpp>

namespace ingot::detail {
namespace notation {

constexpr int pad_in_blocks(graph& g, const match& found) {
  const strided_part how = g.part(found.root);
  const tuple inside = g.shape(found[x]);
  const i64 length = g.shape(found.root).at[how.axis], count = inside.at[how.axis];
  if (how.sheared || how.step < 2 || how.step > tuning::short_axes::longest || how.start < 0 ||
      !is_static(how.start) || !is_static(length) || !is_static(count) || inside.size == max_rank)
    return 0;
  const i64 blocks = (length + how.step - 1) / how.step;
  int a = found[x];
  if (how.start >= how.step || count != blocks)
    a = restride(g, op::pad, a, how.axis, {how.start / how.step, 1, blocks});
  a = restride(g, op::pad, regrouped(g, a, how.axis + 1, 0, {1}), how.axis + 1,
               {how.start % how.step, 1, how.step});
  a = regrouped(g, a, how.axis, 2, {blocks * how.step});
  return blocks * how.step == length ? a : restride(g, op::slice, a, how.axis, {0, 1, length});
}

/// Such pads are summed, as the gradients of the even and the odd elements are.
constexpr int add_before_reshape(graph& g, const match& found) {
  if (g[found[x]].type != g[found[y]].type ||
      (g[found[x]].op != op::pad && g[found[y]].op != op::pad))
    return 0;
  return reshape_to(g, g.make(op::add, found[x], found[y]), g.shape(found.root));
}

inline constexpr auto strided_pad_rules =
    rules("strided pads", rule(the(op::pad, x), pad_in_blocks),
          rule(the(op::reshape, x) + the(op::reshape, y), add_before_reshape));

}  // namespace notation

constexpr void interleave_strided_pads(graph& g, rule_log* log = nullptr) {
  for (int id = 1; id < g.size(); ++id)
    if (g.nodes.items.data[id].op == op::pad && g.part(id).step > 1 && !g.part(id).sheared)
      return rewrite_outputs(g, notation::strided_pad_rules, log);
}

}  // namespace ingot::detail
