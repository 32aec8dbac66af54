// The code of a loop nest: the template argument from which a CPU kernel is instantiated.
//
// It holds no size, stride or constant, so kernels that differ only in those share their machine
// code. Those are in the nest's words, which it receives at run time:
//   the extent of each loop, outermost first;
//   for each operand: its buffer, its first element, and its stride in each loop;
//   each constant, as two 32-bit halves, so that none is taken for a run-time size.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/graph/op.hpp>

namespace ingot::detail {

/// Runs a kernel on its words and the table of buffers.
using kernel_entry = void (*)(const i64* words, void* const* buffers);

/// How often a value changes, which decides where it is computed and kept.
enum class level : std::uint8_t { uniform, row, inner };

/// The place of a value: its level and its slot there. A 64-bit type takes two slots.
struct value_ref {
  static constexpr int slots = 512;
  int bits;

  static constexpr value_ref at(level where, int slot) {
    return {static_cast<int>(where) * slots + slot};
  }
  constexpr level where() const { return static_cast<level>(bits / slots); }
  constexpr int slot() const { return bits % slots; }
};

/// How the lanes of a vector lie in memory. For arithmetic, `same` says that one lane is enough.
enum class lanes : std::uint8_t { same, adjacent, strided };

/// `load`: `c` is the operand, and `a` and `b` a further offset and a mask, if flagged.
/// `store`: `a` goes to operand `c`.    `iota`: the position of operand `c`, which has no memory.
/// `constant`: number `c`.              A reduction: `a`, or `a * b`, joins accumulator `c`.
/// `none`: prefetches operand `c`.
struct instruction {
  static constexpr int has_offset = 1, offset_varies = 2, has_mask = 4, of_product = 8;
  /// In place of the operands' dtype, if that is float: `exp` is of nothing positive, the `b` of
  /// a maximum or minimum is no NaN, `erf` has 1 added to it, `tanh` stands for the sigmoid, or
  /// `reduce_max` may skip a NaN.
  static constexpr int easy_case = 15;

  op code;
  dtype type;
  int detail;  ///< For `load` and reductions the flags above; otherwise the operands' dtype.
  lanes layout;
  value_ref to, a, b, c;

  constexpr bool is_activation() const {
    return widened(type) == dtype::float32 &&
           (code == op::erf || code == op::tanh || (code == op::exp && detail == easy_case));
  }

  constexpr u64 packed() const {
    return static_cast<u64>(static_cast<int>(code) | static_cast<int>(type) << 7 | detail << 11 |
                            static_cast<int>(layout) << 15) |
           static_cast<u64>(to.bits | a.bits << 11) << 17 |
           static_cast<u64>(b.bits | c.bits << 11) << 39;
  }
  static constexpr instruction from(u64 w) {
    return {static_cast<op>(w & 127),           static_cast<dtype>(w >> 7 & 15),
            static_cast<int>(w >> 11 & 15),     static_cast<lanes>(w >> 15 & 3),
            {static_cast<int>(w >> 17 & 2047)}, {static_cast<int>(w >> 28 & 2047)},
            {static_cast<int>(w >> 39 & 2047)}, {static_cast<int>(w >> 50 & 2047)}};
  }
};

/// An instruction's fields as constants, worked out once for all instruction sets.
template <u64 Word>
struct decoded {
  static constexpr instruction i = instruction::from(Word);
  static constexpr u64 kind = Word & ((1 << 17) - 1);
  static constexpr bool touches_memory = i.code >= op::store;
  static constexpr int number = i.c.bits;  ///< Where `c` is no value.
  static constexpr u64 operand_bit =
      is_pointwise(i.code) || i.code == op::constant || number >= 64 ? 0 : u64{1} << number;
  static constexpr int to = i.to.slot(), a = i.a.slot(), b = i.b.slot(),
                       c = is_pointwise(i.code) ? i.c.slot() : 0;
  static constexpr int to_level = static_cast<int>(i.to.where()),
                       a_level = static_cast<int>(i.a.where()),
                       b_level = static_cast<int>(i.b.where()),
                       c_level = is_pointwise(i.code) ? static_cast<int>(i.c.where()) : 0;
};

/// The shape of a loop nest: outer loops, and inside them inner loops that each phase runs anew.
struct nest_form {
  int outer, inner;
  int operands;
  int slots[3];      ///< At each level.
  int lasting;       ///< The row slots that are filled by the end of the last inner loops.
  int accumulators;  ///< Slots.
  bool across;       ///< The lanes run along the last outer loop, not the last inner one.
  int stretch;       ///< The lanes that the main loop may take at once; 0 for no main loop.
  int rows;          ///< The iterations of the outer loop next to the lanes that run together.
  bool tail;         ///< The extent may be no multiple of `stretch`.
  bool long_sums;    ///< Sums are long enough to need a second stage.
  bool slight;       ///< A few rows, each shorter than the widest vector.
};

template <u64... Instruction>
struct block {
  static constexpr int size = sizeof...(Instruction);
  /// Whether it has a long chain of arithmetic, such as `exp`.
  static constexpr bool is_slow = (... || is_long_chain(decoded<Instruction>::i.code));
};

/// Row values, then one pass over the inner loops with `Unroll` independent accumulators. A map
/// takes that many vectors at a time.
template <class Row, class Loop, class Reductions, int Unroll>
struct phase {};

template <nest_form Form, class Uniform, class... Phase>
struct nest_code {
  static constexpr nest_form form = Form;
};

struct index_range {
  i64 first, end;
};

/// Share `which` of `shares` of a loop, in whole multiples of `grain` up to its end.
constexpr index_range share_of(i64 extent, i64 grain, i64 which, i64 shares) {
  const i64 grains = (extent + grain - 1) / grain;
  return {lesser(grains * which / shares * grain, extent),
          lesser(grains * (which + 1) / shares * grain, extent)};
}

/// How a matrix product is blocked: a panel of the right operand stays in L2, and `rows` rows of
/// the left operand pass over it at a time. Partial sums are kept for `span` rows.
struct blocking {
  static constexpr i64 depth = 256, columns = 256, rows = 48, span = 22 * rows;
  /// The passes of `depth` terms after which the partial sums move to a second stage.
  static constexpr i64 run_length = 256;
  /// The widest microkernel's columns, of any instruction set.
  static constexpr i64 widest = 64;
  /// What can be trusted to stay in L2.
  static constexpr i64 resident_bytes = 320 << 10;
  /// The L2 of a CPU that has AVX-512.
  static constexpr i64 large_l2_bytes = 1 << 20;
  /// Packing is repaid by about as many rows as the widest strip has columns.
  static constexpr i64 few_rows(i64 strip) { return round_up(strip, 6); }
  /// Between the rows of a scratch tile: not a power of two, so that they spread over the cache.
  static constexpr i64 pitch = 256 + 16;
};

/// How a Winograd convolution is blocked: the most tiles, and output channels, at a time.
struct winograd_tiling {
  static constexpr i64 tiles = 60, columns = blocking::widest;
  /// The room for one value of each tile and channel: never a multiple of a page.
  static constexpr i64 plane(i64 channels) { return tiles * channels + 16; }
};

/// How a product's sums are formed. For the second see `lanewise_columns`.
enum class product_method : std::uint8_t { plain, lanewise, winograd };

/// The microkernels that a product's sizes call for. The others are not compiled for it.
struct tile_shapes {
  bool low = true;     ///< Of one or two rows. A tall one can stand in for them.
  bool tall = true;    ///< Of up to six rows.
  bool packs = false;  ///< For the first rows, which fill the panel as they go.
  /// The most columns after the last whole strip, which get narrow ones. Without any, whole strips
  /// stand in.
  i64 leftover = blocking::widest;
};

/// The words of a matrix product start with these. Then come the extents of its loops (those of the
/// batch, those of the rows, the columns, those of the depth) and then its three parts.
struct product_word {
  enum : std::uint8_t {
    batch_loops,
    row_loops,
    depth_loops,
    share,  ///< Which of how many equal shares of the work to do.
    shares,
    scratch,     ///< The buffer. The left tile is at its start; the other tiles follow.
    right_tile,  ///< Offsets in elements.
    panel,
    sums,
    carried,    ///< The second stage of long sums, or Winograd's transformed values.
    prepacked,  ///< The buffer that holds the whole right operand, packed; or -1.
    left,       ///< Where each part starts.
    right,
    result,
    extents
  };
};

/// A part is one operand read or written in place, or a two-loop nest whose operand 0 is a tile.
/// After these words, each operand has its buffer, its first element and its stride in each of the
/// product's loops. Then come the nest's own words. A `simple_epilogue` has no nest: its
/// operands are the result, the scale and the shift, and the bits of its two bounds follow them.
struct part_word {
  enum : std::uint8_t { operands, nest_words, transposed, origins };
  static constexpr int longest_nest = 1024;
};

}  // namespace ingot::detail
