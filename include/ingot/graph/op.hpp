// The primitive ops: all that a backend has to implement.
#pragma once

#include <ingot/rewrite/pattern.hpp>

namespace ingot::detail {

/// Operands are `a`, `b` and `c`; what else a node needs is in its `value`.
enum class op : std::uint8_t {
  none,

  // Leaves.
  input,     ///< value: its position.
  literal,   ///< value: where its elements start in the graph's `literals`.
  constant,  ///< The same number everywhere. value: an integer, or the bits of a double.
  size,      ///< A run-time size everywhere. value: the size.
  iota,      ///< Counts along an axis. value: the axis.

  // Pointwise. Operands have the node's shape, and one type.
  cast,
  negate,
  abs,
  relu,
  floor,
  round,
  add,
  subtract,
  multiply,
  multiply_add,
  maximum,
  minimum,
  bit_and,
  bit_or,
  bit_xor,
  less,
  less_equal,
  equal,
  where,
  divide,
  sqrt,
  floor_divide,
  remainder,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  pow,

  // Movement.
  reshape,
  expand,   ///< Repeats axes of size 1.
  permute,  ///< value: a tuple of the source's axes.
  slice,    ///< out[i] = a[start + step * i]. value: the tuple (axis, start, step).
  pad,      ///< out[start + step * i] = a[i], and zero elsewhere. value: as for slice.
  gather,   ///< Reads `a` at the positions `b` along one axis. value: the axis.

  // Reductions keep their axes, at size 1. value: a bit for each axis.
  reduce_sum,
  reduce_prod,
  reduce_max,
  reduce_min,

  // Each of these has the value of `a`.
  detach,      ///< Stops gradients.
  mark,        ///< Keeps a variable apart from equal values. value: a serial number.
  contiguous,  ///< Gets a buffer.
  check,       ///< Throws unless all of `a` is in range. value: the tuple (limit, check_kind).
  store,       ///< Goes to the caller. value: the port. In a kernel, `b` is the position.

  grad,      ///< Of `a` with respect to `b`; gone after differentiation.
  partials,  ///< What a gradient rule returns: one operand for each of the node's.

  // Inside a kernel.
  buffer,  ///< A tensor in memory. value: the buffer.
  splat,   ///< A tensor whose wanted element is the scalar `a`.
  at,      ///< An element of `a`, wanted only where `b` holds. value: a tuple of index nodes.
  loop,    ///< A loop counter, below `a`. value: the loop.
  lookup,  ///< The data `a` used as an index.
  load     ///< The element at `a`, or zero where `b` is false. value: the buffer.
};

enum class check_kind : std::uint8_t { index, label };

/// The label that `cross_entropy` skips, as in PyTorch.
inline constexpr i64 ignored_label = -100;

constexpr bool is_pointwise(op code) { return code >= op::cast && code <= op::pow; }
constexpr bool is_comparison(op code) { return code >= op::less && code <= op::equal; }
constexpr bool is_movement(op code) { return code >= op::reshape && code <= op::gather; }
constexpr bool is_reduction(op code) { return code >= op::reduce_sum && code <= op::reduce_min; }

/// Roughly the instructions that one element of a pointwise op takes.
constexpr int cost_of(op code) {
  return code < op::cast || code > op::pow ? 0 : code < op::divide ? 1 : code <= op::sqrt ? 3 : 16;
}

constexpr const char* name_of(op code) {
  constexpr const char* names[] = {
      "none",     "input",    "literal",    "constant",     "size",       "iota",
      "cast",     "negate",   "abs",        "relu",         "floor",      "round",
      "add",      "subtract", "multiply",   "multiply_add", "maximum",    "minimum",
      "bit_and",  "bit_or",   "bit_xor",    "less",         "less_equal", "equal",
      "where",    "divide",   "sqrt",       "floor_divide", "remainder",  "exp",
      "expm1",    "log",      "log1p",      "sin",          "cos",        "tanh",
      "erf",      "pow",      "reshape",    "expand",       "permute",    "slice",
      "pad",      "gather",   "reduce_sum", "reduce_prod",  "reduce_max", "reduce_min",
      "detach",   "mark",     "contiguous", "check",        "store",      "grad",
      "partials", "buffer",   "splat",      "at",           "loop",       "lookup",
      "load"};
  static_assert(sizeof names / sizeof *names == static_cast<int>(op::load) + 1);
  return names[static_cast<int>(code)];
}

}  // namespace ingot::detail
