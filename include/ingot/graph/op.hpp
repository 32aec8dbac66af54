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
  bitcast,  ///< Between a float and the signed integer of its size.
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
  scramble,  ///< SplitMix64's finaliser, on int64.
  exp,
  exp2,
  expm1,
  log,
  log2,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  atan2,
  pow,

  // Movement.
  reshape,
  expand,   ///< Repeats axes of size 1.
  permute,  ///< value: a tuple of the source's axes.
  /// out[i] = a[start + step * i + slope * j], where j is the index along another axis.
  /// value: the tuple (axis, start, step), or (axis, start, step, the other axis, slope).
  slice,
  pad,     ///< The transpose of `slice`, zero elsewhere. value: as for slice.
  gather,  ///< Reads `a` at the positions `b` along one axis. value: the axis.

  // Reductions keep their axes, at size 1. value: a bit for each axis.
  reduce_sum,
  reduce_prod,
  reduce_max,
  reduce_min,

  // Opaque: they read and write whole buffers, and add no narrow floats.
  // value: the axis. `b` is int64, has the shape of `c`, and on the other axes is no larger than
  // `a`.
  cumsum,
  scatter,      ///< `a`, with `c` at the positions `b`, which are distinct.
  scatter_add,  ///< `a`, with `c` added at the positions `b`.

  // Each of these has the value of `a`.
  detach,      ///< Stops gradients.
  graft,       ///< Passes its gradient to `b`, which has the same type.
  mark,        ///< Keeps a variable apart from equal values. value: a serial number.
  contiguous,  ///< Gets a buffer.
  check,       ///< Throws unless all of `a` is in range. value: the tuple (limit, check_kind).
  store,       ///< Goes to the caller. value: the port. In a kernel, `b` is the position.

  // Calls. Their `a` is the first of their operands, and their value one of the graph's callees.
  custom,   ///< A kernel that the user wrote.
  call,     ///< Another graph.
  result,   ///< Of the call `a`. value: its position.
  operand,  ///< `a`, and then the operands `b`.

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

enum class check_kind : std::uint8_t { index, label, probability, batch };

/// The label that `cross_entropy` skips, as in PyTorch.
inline constexpr i64 ignored_label = -100;

constexpr bool is_pointwise(op code) { return code >= op::cast && code <= op::pow; }
constexpr bool is_comparison(op code) { return code >= op::less && code <= op::equal; }
constexpr bool is_movement(op code) { return code >= op::reshape && code <= op::gather; }
constexpr bool is_reduction(op code) { return code >= op::reduce_sum && code <= op::reduce_min; }
constexpr bool is_opaque(op code) { return code >= op::cumsum && code <= op::scatter_add; }

constexpr bool needs_float(op code) {
  return code == op::divide || code == op::sqrt || (code >= op::exp && code <= op::atan2);
}

/// Roughly the instructions that one element of a pointwise op takes.
constexpr int cost_of(op code) {
  return code < op::cast || code > op::pow ? 0 : code < op::divide ? 1 : code <= op::sqrt ? 3 : 16;
}

/// Whether a pointwise op takes a long chain of instructions, as `exp` does.
constexpr bool is_long_chain(op code) { return code > op::sqrt && code <= op::pow; }

constexpr const char* name_of(op code) {
  constexpr const char* names[] = {
      "none",     "input",       "literal",     "constant",   "size",         "iota",
      "cast",     "bitcast",     "negate",      "abs",        "relu",         "floor",
      "round",    "add",         "subtract",    "multiply",   "multiply_add", "maximum",
      "minimum",  "bit_and",     "bit_or",      "bit_xor",    "less",         "less_equal",
      "equal",    "where",       "divide",      "sqrt",       "floor_divide", "remainder",
      "scramble", "exp",         "exp2",        "expm1",      "log",          "log2",
      "log1p",    "sin",         "cos",         "tanh",       "erf",          "atan2",
      "pow",      "reshape",     "expand",      "permute",    "slice",        "pad",
      "gather",   "reduce_sum",  "reduce_prod", "reduce_max", "reduce_min",   "cumsum",
      "scatter",  "scatter_add", "detach",      "graft",      "mark",         "contiguous",
      "check",    "store",       "custom",      "call",       "result",       "operand",
      "grad",     "partials",    "buffer",      "splat",      "at",           "loop",
      "lookup",   "load"};
  static_assert(sizeof names / sizeof *names == static_cast<int>(op::load) + 1);
  return names[static_cast<int>(code)];
}

}  // namespace ingot::detail
