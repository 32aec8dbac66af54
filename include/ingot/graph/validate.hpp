// Checks that every node of a tensor graph is well typed, and names the first one that is not.
#pragma once

#include <ingot/graph/fourier.hpp>
#include <ingot/graph/parts.hpp>

namespace ingot::detail {

/// What is wrong with a node, or null.
constexpr const char* fault_in(graph& g, int id) {
  const node n = g[id];
  if (n.a >= id || n.b >= id || n.c >= id) return "an operand comes after it";
  if (is_leaf(n.op)) return n.a ? "a leaf has an operand" : nullptr;
  const op_class is = class_of(n.op);
  if (is == op_class::call || is == op_class::link || is == op_class::assembly) return nullptr;
  if (n.op == op::attend) return nullptr;
  if (is == op_class::temporary) return "it does not belong in a tensor graph";
  if (!n.a) return "it has no operand";

  if (is_pointwise(n.op)) {
    for (const int operand : {n.a, n.b, n.c})
      if (operand && g.shape_id(operand) != g.shape_id(id)) return "an operand has another shape";
    const dtype operands = g.element(n.op == op::where ? n.b : n.a);
    if ((n.b && g.element(n.b) != operands) || (n.c && g.element(n.c) != operands))
      return "its operands differ in type";
    if (n.op == op::where && g.element(n.a) != dtype::boolean) return "its condition is no bool";
    if (n.op == op::bitcast)
      return size_of(operands) == size_of(g.element(id)) ? nullptr : "it changes the size";
    const dtype wanted = is_comparison(n.op) ? dtype::boolean : operands;
    return n.op == op::cast || g.element(id) == wanted ? nullptr : "it has the wrong type";
  }
  if (n.op == op::grad && n.value) return nullptr;
  if (n.op == op::grad) return n.type == g[n.b].type ? nullptr : "it differs from its variable";
  if (n.op == op::argsort) {
    const dtype keys = g.element(n.a);
    if (keys != dtype::int32 && keys != dtype::int64) return "its keys are no wide integers";
    if (g.element(id) != dtype::int64) return "it has the wrong type";
  } else if (g.element(id) != g.element(n.a)) {
    return "it changes the element type";
  }

  if (n.op == op::graft && g[n.b].type != n.type) return "its operands differ in type";
  if (is_opaque(n.op) && n.b &&
      ((g.shape_id(n.b) != g.shape_id(n.c) && g.shape_id(n.b) != 0) ||
       g.element(n.c) != g.element(id)))
    return "its values do not fit its positions";

  const tuple from = g.shape(n.a), to = g.shape(id);
  bool fits = from.size == to.size;
  if (n.op == op::reshape)
    fits = !is_static(g.count(from)) || !is_static(g.count(to)) || g.count(from) == g.count(to);
  else if (n.op == op::expand) fits = fits && reduced_shape(to, differing_axes(from, to)) == from;
  else if (n.op == op::permute) fits = g[permute(g, n.a, g.attribute(id))].type == n.type;
  else if (n.op == op::slice || n.op == op::pad)
    fits = fits && (differing_axes(from, to) & ~(i64{1} << g.part(id).axis)) == 0;
  else if (n.op == op::pick) fits = to == part_shape(from, picked_axes(g.attribute(id)));
  else if (n.op == op::gather) fits = fits && to == g.shape(n.b);
  else if (n.op == op::argsort)
    fits = fits && n.value == to.size - 1 && (differing_axes(from, to) & ~(i64{1} << n.value)) == 0;
  else if (is_fourier(n.op))
    fits = n.value == to.size - 1 &&
           (n.op == op::rfft ? to == spectrum_shape(from) : from == spectrum_shape(to));
  else fits = to == (is_reduction(n.op) ? reduced_shape(from, n.value) : from);
  return fits ? nullptr : "its shape does not follow from its operand's";
}

constexpr void validate(graph& g) {
  for (int id = 1, end = g.size(); id < end; ++id)
    if (const char* fault = fault_in(g, id))
      fail("ingot: node %d (%s) is invalid: %s", id, name_of(g[id].op), fault);
}

}  // namespace ingot::detail
