// The code of a loop nest: the template argument from which a CPU kernel is instantiated.
//
// It holds no size, and no stride but that of interleaved data. Those are parameters, so kernels
// that differ only in them share their machine code. Maps, reductions and gathers are all this one
// kind of nest.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/graph/op_traits.hpp>

#include <array>

namespace ingot::detail {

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
/// In `quads`, each four lanes are adjacent, and the stride leads to the next four.
enum class lanes : std::uint8_t { same, adjacent, strided, quads };

/// The lanes of a nest. Any type fits `wide` ones. A map whose values are all small integers has
/// more and narrower lanes; in `bytes` they are unsigned, except for values of type int8.
enum class packing : std::uint8_t { wide, halves, unsigned_halves, bytes };

constexpr int lanes_per_word(packing p) {
  return p == packing::wide ? 1 : p == packing::bytes ? 4 : 2;
}

/// What an instruction does. Below `load`, an opcode is the pointwise op or the reduction with that
/// number: see `opcode_of`. A reduction joins `a` to accumulator `c`.
enum class opcode : std::uint8_t {
  load = 100,  ///< Operand `c`, with a further offset `a` and a mask `b` if flagged; or else see
               ///< `distance`.
  store,       ///< `a` goes to operand `c`.
  prefetch,    ///< Operand `c`.
  position,    ///< That of operand `c`, which has no memory.
  constant,    ///< Number `c`.
  sum_of_products,  ///< `a * b` joins accumulator `c`, with one rounding.
  copy,
  in_phase,  ///< Of the three values from `a` on, the one that this vector's position calls for.
  /// A float's `cast` to a narrow integer, with any bits above that. For the second, `a` is not
  /// large.
  truncate,
  truncate_bounded,
  sine_and_cosine,  ///< To two values.
  load_quietly,     ///< Halves, of which a signalling NaN may become a quiet one.
  load_repeated,    ///< The same four neighbours for each four of 16 lanes.

  // In these, `b` is a number.
  load_interleaved,     ///< `detail + 1` neighbours, to as many values. The lanes' stride is `b`.
  load_interleaved_at,  ///< The same with a further offset `a`, which all lanes share.
  store_interleaved,    ///< The reverse, from the values that start at `a`.
  repeat,               ///< Vector `detail` of the endless sequence of the `b` numbers from `a` on.
  swizzle,              ///< Reorders each four lanes of `a`. `b` has two bits for each.
  shift_right,          ///< An integer's `floor_divide` by 2^b.
  low_bits,             ///< Its `remainder`.

  // Forms of ops on floats that take fewer instructions.
  reduce_max_skipping_nan,
  maximum_with_number,  ///< `b` is no NaN.
  minimum_with_number,
  exp_of_nonpositive,
  sigmoid,
  one_plus_erf
};
static_assert(std::size(op_table::rows) <= static_cast<std::size_t>(opcode::load));

constexpr opcode opcode_of(op code) { return static_cast<opcode>(code); }

/// The op that an instruction computes, or the nearest one, whose traits it shares.
constexpr op primitive_of(opcode code) {
  constexpr op nearest[] = {op::load,       op::store,   op::none,    op::iota,    op::constant,
                            op::reduce_sum, op::maximum, op::maximum, op::cast,    op::cast,
                            op::sin,        op::load,    op::load,    op::load,    op::load,
                            op::store,      op::maximum, op::maximum, op::bit_and, op::bit_and,
                            op::reduce_max, op::maximum, op::minimum, op::exp,     op::tanh,
                            op::erf};
  const int own = static_cast<int>(code) - static_cast<int>(opcode::load);
  return own < 0 ? static_cast<op>(code) : nearest[own];
}

struct instruction {
  static constexpr int has_offset = 1, offset_varies = 2, has_mask = 4, mask_varies = 8;
  /// For a store of a float that has yet to be rounded to its type.
  static constexpr int unrounded = 2;
  /// For a store of one number, which must not wait for its neighbours to make up a vector.
  static constexpr int apart = 4;

  opcode code;
  dtype type;
  int detail;  ///< For a load or a store the flags above; for a pointwise op its operands' dtype.
  lanes layout;
  value_ref to, a, b, c;
  packing packs = packing::wide;

  static constexpr instruction of(opcode code, dtype type, value_ref a, value_ref b = {},
                                  value_ref c = {}) {
    return {code, type, 0, lanes::adjacent, {}, a, b, c};
  }

  /// A small number of either sign, in place of `b`.
  static constexpr value_ref immediate(i64 number) { return {static_cast<int>(number) + 1024}; }
  constexpr int immediate() const { return b.bits - 1024; }
  constexpr bool has_immediate() const {
    return code == opcode::load_interleaved || code == opcode::load_interleaved_at ||
           code == opcode::store_interleaved || code == opcode::repeat || code == opcode::swizzle ||
           code == opcode::shift_right || code == opcode::low_bits;
  }

  /// A plain load reads this many elements after its operand's position, in place of `a` and `b`.
  static constexpr int longest_distance = (1 << 22) - 1;
  constexpr bool has_distance() const {
    return (code == opcode::load || code == opcode::load_repeated ||
            code == opcode::load_quietly) &&
           !detail;
  }
  constexpr int distance() const { return has_distance() ? a.bits << 11 | b.bits : 0; }
  constexpr void set_distance(i64 elements) {
    a.bits = static_cast<int>(elements >> 11), b.bits = static_cast<int>(elements & 2047);
  }

  /// Whether it can work on several vectors at once.
  constexpr bool is_activation() const {
    return widened(type) == dtype::float32 &&
           (primitive_of(code) == op::erf || primitive_of(code) == op::tanh ||
            code == opcode::exp_of_nonpositive);
  }

  constexpr u64 packed() const {
    return static_cast<u64>(static_cast<int>(code) | static_cast<int>(type) << 7 | detail << 11 |
                            static_cast<int>(layout) << 15) |
           static_cast<u64>(to.bits | a.bits << 11) << 17 |
           static_cast<u64>(b.bits | c.bits << 11) << 39 | static_cast<u64>(packs) << 61;
  }
  static constexpr instruction from(u64 w) {
    return {static_cast<opcode>(w & 127),       static_cast<dtype>(w >> 7 & 15),
            static_cast<int>(w >> 11 & 15),     static_cast<lanes>(w >> 15 & 3),
            {static_cast<int>(w >> 17 & 2047)}, {static_cast<int>(w >> 28 & 2047)},
            {static_cast<int>(w >> 39 & 2047)}, {static_cast<int>(w >> 50 & 2047)},
            static_cast<packing>(w >> 61)};
  }
};

/// An instruction's fields as constants, worked out once for all instruction sets.
template <u64 Packed>
struct decoded {
  static constexpr instruction i = instruction::from(Packed);
  static constexpr op primitive = primitive_of(i.code);
  static constexpr bool computes = is_pointwise(primitive);
  /// The instruction without its slots.
  static constexpr u64 kind =
      Packed & (((1 << 17) - 1) | u64{3} << 61 | (i.has_immediate() ? u64{2047} << 39 : 0));
  static constexpr bool touches_memory = primitive == op::load || primitive == op::store;
  static constexpr int number = i.c.bits;  ///< Where `c` is no value.
  static constexpr u64 operand_bit =
      computes || i.code == opcode::constant || number >= 64 ? 0 : u64{1} << number;
  static constexpr int distance = i.distance();
  static constexpr bool has_a = !i.has_distance(), has_b = has_a && !i.has_immediate();
  static constexpr int to = i.to.slot(), a = has_a ? i.a.slot() : 0, b = has_b ? i.b.slot() : 0,
                       c = computes ? i.c.slot() : 0;
  static constexpr int to_level = static_cast<int>(i.to.where()),
                       a_level = has_a ? static_cast<int>(i.a.where()) : 0,
                       b_level = has_b ? static_cast<int>(i.b.where()) : 0,
                       c_level = computes ? static_cast<int>(i.c.where()) : 0;
};

/// For a nest that sums a product in tiles. Its factors are operands 0 and 1, and the rows of a
/// tile run along the outer loop next to the lanes.
struct tile_form {
  int depth;           ///< The extent of the last inner loop; 0 for any other nest.
  int vector_operand;  ///< The factor that is read by vectors. The other is read by numbers.
  int vector_step, number_step;  ///< Their strides in that loop, or 0 if those are parameters.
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
  bool short_rows;   ///< A few rows, each shorter than the widest vector.
  /// With a `length`: up to this many vectors run together, of which the last may be partial.
  int group;
  // For a map.
  packing packs;
  int period;     ///< The lanes that each step of their loop takes: see `roll_up`.
  int length;     ///< The lanes of a short row, or 0 if that is a parameter.
  bool backs_up;  ///< There is no tail: the last step overlaps the one before.
  bool hoists;    ///< The uniform block has all that the lanes share, and runs again for each row.
  tile_form tile{};
};

/// A block may be longer than the 256 terms that clang allows in a fold.
constexpr u64 union_of(std::initializer_list<u64> each) {
  u64 all = 0;
  for (const u64 bits : each) all |= bits;
  return all;
}

template <u64... Instruction>
struct block {
  static constexpr int size = sizeof...(Instruction);
  /// Whether it has a long chain of arithmetic, such as `exp`.
  static constexpr bool is_slow =
      union_of({is_long_chain(decoded<Instruction>::primitive)...}) != 0;
  /// A bit for each of the first 64 operands that it uses.
  static constexpr u64 operands = union_of({decoded<Instruction>::operand_bit...});
};

/// Row values, then one pass over the inner loops with `Unroll` independent accumulators. A map
/// takes that many vectors at a time.
template <class Row, class Loop, class Reductions, int Unroll>
struct phase {};

template <nest_form Form, class Uniform, class... Phase>
struct nest_code {
  static constexpr nest_form form = Form;
};

}  // namespace ingot::detail
