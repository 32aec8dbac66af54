// The primitive ops: all that a backend has to implement.
#pragma once

#include <ingot/core/dtype.hpp>

namespace ingot::detail {

/// Operands are `a`, `b` and `c`; what else a node needs is in its `value`. Each op has a row in
/// `op_traits.hpp`.
enum class op : std::uint8_t {
  none,

  // Leaves.
  input,      ///< value: its position.
  literal,    ///< value: where its elements start in the graph's `literals`.
  constant,   ///< The same number everywhere. value: an integer, or the bits of a double.
  size,       ///< A run-time size everywhere. value: the size.
  iota,       ///< Counts along an axis. value: the axis.
  parameter,  ///< A carry or a slice, in one step of a `scan`. value: a serial number.

  // Pointwise. Operands have the node's shape, and one type. value: 0, or `drops_zeros`.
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
  slice,    ///< value: a `strided_part`.
  pad,      ///< The transpose of `slice`, zero elsewhere. value: as for slice.
  gather,   ///< Reads `a` at the positions `b` along one axis. value: the axis.

  // Once short axes are unrolled. A part lacks those axes, and the axes of size 1.
  pick,  ///< One part of `a`. value: a tuple with the index on each of its axes, or `every_index`.
  join,  ///< Its parts, the operands `a`, in row-major order. value: a bit for each unrolled axis.

  // Reductions keep their axes, at size 1. value: a bit for each axis.
  reduce_sum,
  reduce_prod,
  reduce_max,
  reduce_min,

  // Opaque: they read and write whole buffers, and add no narrow floats.
  // value: the axis. `b` is int64, has the shape of `c`, and on the other axes is no larger than
  // `a`. A backend may reduce consecutive positions to the first, of rank 0.
  cumsum,
  scatter,      ///< `a`, with `c` at the positions `b`, which are distinct.
  scatter_add,  ///< `a`, with `c` added at the positions `b`.
  // On the matrices in the last two axes, with a fixed number of rows. value: the axis of the rows.
  solve,        ///< From [A | B] to [I | X], where A is square and AX = B.
  solve_lower,  ///< The same, as if A were zero above its diagonal.
  solve_upper,  ///< The same, as if A were zero below it.
  cholesky,     ///< Reads only the lower triangle.
  det,          ///< Has the determinant in every element.
  // Along the last axis, whose size is fixed: n samples, or n / 2 + 1 bins with the real and the
  // imaginary part of each side by side. value: that axis.
  rfft,   ///< From samples to bins.
  irfft,  ///< Its inverse. It does not read the imaginary parts that `rfft` makes zero.
  // Along the last axis, which may get shorter, of int32 or int64. value: that axis.
  argsort,  ///< The int64 positions of the least elements, in order. Of equal ones the first leads.
  // Only a backend makes this one, for itself. `a` is the first of its operands.
  attend,  ///< Two products and the softmax between them: see `attend.hpp`.

  // Each of these has the value of `a`.
  detach,      ///< Stops gradients.
  graft,       ///< Passes its gradient to `b`, which has the same type.
  mark,        ///< Keeps a variable apart from equal values. value: a serial number.
  contiguous,  ///< Gets a buffer.
  check,       ///< Throws unless all of `a` is in range. value: a `range_check`.
  store,       ///< Goes to the caller. value: the port. In a kernel, `b` is the position.

  // Calls. Their `a` is the first of their operands, and their value one of the graph's callees.
  custom,   ///< A kernel that the user wrote.
  call,     ///< Another graph.
  scan,     ///< A loop, which has no callee: see `scan.hpp`.
  result,   ///< Of the call or the scan `a`. value: its position.
  operand,  ///< `a`, and then the operands `b`.

  grad,      ///< Of `a` by `b`, with the seed `c`; gone after differentiation. value: its kind.
  partials,  ///< What a gradient rule returns: one operand for each of the node's.

  // Inside a kernel.
  buffer,  ///< A tensor in memory. value: the buffer.
  splat,   ///< A tensor whose wanted element is the scalar `a`.
  at,      ///< An element of `a`, wanted only where `b` holds. value: a tuple of index nodes.
  loop,    ///< A loop counter, below `a`. value: the loop.
  lookup,  ///< The data `a` used as an index.
  load     ///< The element at `a`, or zero where `b` is false. value: the buffer.
};

inline constexpr i64 every_index = -1;

/// Marks arithmetic on the rows or columns of a Jacobian. An operand that is known to be zero is a
/// structural zero there: a backend may drop its term, whatever the other factor holds.
inline constexpr i64 drops_zeros = 1;

/// What a `grad` node asks for. A `vjp` with no seed is a gradient.
enum class derivative_kind : std::uint8_t { vjp, jvp, jacobian };

enum class check_kind : std::uint8_t { index, label, probability, batch, envelope, weight };

/// The label that `cross_entropy` skips, as in PyTorch.
inline constexpr i64 ignored_label = -100;

}  // namespace ingot::detail
