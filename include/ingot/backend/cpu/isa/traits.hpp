// What the kernels know of an instruction set.
//
// A set's file opens a namespace, and puts these in it before it includes `kernels/all.inc`:
//   isa                         its `isa_traits`
//   kernels/vector.inc          the vector types
//   narrower                    the `entries` that take over short rows: its own, or a lower set's
//   rounded(x)                  stops the compiler from fusing x into a later sum, or regrouping it
//   rounding_is_free            whether that costs nothing where no flag allows either
//   quotient(a, b)              correctly rounded, whatever the flags
//   keep_together(a, b)         hints that both are computed by now; it may do nothing
//   finish_now(x)               the same for one
//   from_quads, quad_at         build a vector from its 16-byte blocks, and take one out
//   repeated_quad(from)         loads one such block into all
//   shuffled_bytes(x, control)  in each block, the bytes that `control` names, or 0 for -128
//   load_first, store_first     touch only `count` 32-bit words, which may be fewer than none or
//                               more than a vector's
//   add_pairs(sums, a, b)       adds to each int32 the products of its two pairs of int16
//   quad_products               void, or that for four pairs of bytes, if the CPU `is_supported`
//   octet_products              void, or that for eight, of weights that leave room: see `dots.inc`
// After the namespace comes a struct for `cpu_sets`: see `avx2.inc`. `x86.inc` and `by_element.inc`
// have these for several sets. A set may also overload, for `vec`, the templates of
// `kernels/math/basic.inc`.
#pragma once

namespace ingot::detail {

struct isa_traits {
  const char* name;
  int registers;       ///< Of vectors: 16 or 32.
  bool fuses = false;  ///< It has a multiply-add.
  /// The compiler's own operators on a `plain_vector` of floats are vector instructions.
  bool plain_floats = true;
  bool rounds = false;  ///< `floor` and `nearbyint` keep the sign of a zero.
  /// `load_first` and `store_first` are a few instructions, and it supplies `load_where(from,
  /// bools)`.
  bool partial_vectors = false;
  bool masks = false;              ///< They are as fast as whole loads and stores.
  bool masks_are_vectors = false;  ///< A comparison gives a vector of its operands' type.
  bool shuffles_bytes = false;     ///< `shuffled_bytes` is one instruction.
  /// One instruction picks any 32-bit lanes of two vectors.
  bool permutes = false;
  /// It supplies `load_widened(from)`, for integers of 8 and 16 bits; and `load_halves(from)`
  /// and `store_halves(to, x)`, which rounds to nearest.
  bool widens = false;
  /// It supplies `look_up(table, index)`, in 16 floats, and `times_power_of_2(x, n)`.
  bool tables = false;
  /// The steps in a microkernel's loop, so that the loop's own instructions do not count.
  int depth_unroll = 1;
  bool prefetches = false;  ///< Those steps have time to prefetch the next panel.
  /// Few CPUs stop at it, so it does without the kernels that only add speed, to save build time.
  bool is_rare = false;
};

}  // namespace ingot::detail
