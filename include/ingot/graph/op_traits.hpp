// One table of what the passes and the backends need to know about each primitive op.
#pragma once

#include <ingot/graph/op.hpp>
#include <ingot/rewrite/pattern.hpp>

namespace ingot::detail {

enum class op_class : std::uint8_t {
  nothing,
  leaf,
  pointwise,
  movement,
  assembly,  ///< Writes several values to one buffer.
  reduction,
  opaque,
  identity,   ///< Has the value of its first operand, and does nothing else at run time.
  effect,     ///< Has that value too, but throws or writes to the caller.
  call,       ///< Typed by its callee.
  link,       ///< In the chain of a call's operands.
  request,    ///< Stands for a graph that a transform will build.
  temporary,  ///< Exists only inside a pass, or inside a kernel.
};

struct op_traits {
  op code;
  const char* name;
  op_class is;
  int operands;
  int cost;  ///< Roughly the instructions that one element takes.
  unsigned flags = 0;
};

namespace op_table {

using enum op_class;

/// The cost of a long chain of instructions, as `exp` is.
inline constexpr int slow = 16;

enum flag : unsigned {
  converts = 1,         ///< Its type is its own, not its operand's.
  compares = 2,         ///< Its type is bool.
  bitwise = 4,          ///< It takes no floats.
  on_floats = 8,        ///< It takes only floats.
  stays_in_range = 16,  ///< On a narrow type in wide lanes, its result needs no rounding.
  passes_nan = 32,      ///< A NaN in any operand is sure to give one.
  has_tuple = 64,       ///< Its `value` names a tuple.
  reindexes = 128,      ///< A kernel computes indices for it.
  needs_a_term = 256,   ///< It has no value over an empty axis.
  no_gradient = 512,    ///< It passes none on. Any other op needs a row in `gradient_rules`.
  on_matrices = 1024,   ///< It works on whole matrices, in the last two axes.
  fourier = 2048,       ///< It transforms the last axis, and changes its size.
};

// clang-format off
inline constexpr op_traits rows[] = {
    {op::none,         "none",         nothing,   0, 0},
    {op::input,        "input",        leaf,      0, 0},
    {op::literal,      "literal",      leaf,      0, 0},
    {op::constant,     "constant",     leaf,      0, 0},
    {op::size,         "size",         leaf,      0, 0},
    {op::iota,         "iota",         leaf,      0, 0},
    {op::parameter,    "parameter",    leaf,      0, 0},
    {op::cast,         "cast",         pointwise, 1, 1,    converts},
    {op::bitcast,      "bitcast",      pointwise, 1, 1,    converts | no_gradient},
    {op::negate,       "negate",       pointwise, 1, 1,    passes_nan},
    {op::abs,          "abs",          pointwise, 1, 1},
    {op::relu,         "relu",         pointwise, 1, 1},
    {op::floor,        "floor",        pointwise, 1, 1,    no_gradient},
    {op::round,        "round",        pointwise, 1, 1,    no_gradient},
    {op::add,          "add",          pointwise, 2, 1,    passes_nan},
    {op::subtract,     "subtract",     pointwise, 2, 1,    passes_nan},
    {op::multiply,     "multiply",     pointwise, 2, 1,    passes_nan},
    {op::multiply_add, "multiply_add", pointwise, 3, 1,    passes_nan | no_gradient},
    {op::maximum,      "maximum",      pointwise, 2, 1,    stays_in_range},
    {op::minimum,      "minimum",      pointwise, 2, 1,    stays_in_range},
    {op::bit_and,      "bit_and",      pointwise, 2, 1,    bitwise | stays_in_range | no_gradient},
    {op::bit_or,       "bit_or",       pointwise, 2, 1,    bitwise | stays_in_range | no_gradient},
    {op::bit_xor,      "bit_xor",      pointwise, 2, 1,    bitwise | stays_in_range | no_gradient},
    {op::less,         "less",         pointwise, 2, 1,    compares | no_gradient},
    {op::less_equal,   "less_equal",   pointwise, 2, 1,    compares | no_gradient},
    {op::equal,        "equal",        pointwise, 2, 1,    compares | no_gradient},
    {op::where,        "where",        pointwise, 3, 1,    stays_in_range},
    {op::divide,       "divide",       pointwise, 2, 3,    on_floats | passes_nan},
    {op::sqrt,         "sqrt",         pointwise, 1, 3,    on_floats},
    {op::floor_divide, "floor_divide", pointwise, 2, slow, no_gradient},
    {op::remainder,    "remainder",    pointwise, 2, slow},
    {op::scramble,     "scramble",     pointwise, 1, slow, no_gradient},
    {op::exp,          "exp",          pointwise, 1, slow, on_floats | passes_nan},
    {op::exp2,         "exp2",         pointwise, 1, slow, on_floats},
    {op::expm1,        "expm1",        pointwise, 1, slow, on_floats},
    {op::log,          "log",          pointwise, 1, slow, on_floats | passes_nan},
    {op::log2,         "log2",         pointwise, 1, slow, on_floats},
    {op::log1p,        "log1p",        pointwise, 1, slow, on_floats},
    {op::sin,          "sin",          pointwise, 1, slow, on_floats},
    {op::cos,          "cos",          pointwise, 1, slow, on_floats},
    {op::tanh,         "tanh",         pointwise, 1, slow, on_floats},
    {op::erf,          "erf",          pointwise, 1, slow, on_floats},
    {op::atan2,        "atan2",        pointwise, 2, slow, on_floats},
    {op::pow,          "pow",          pointwise, 2, slow},
    {op::reshape,      "reshape",      movement,  1, 0},
    {op::expand,       "expand",       movement,  1, 0},
    {op::permute,      "permute",      movement,  1, 0,    has_tuple | reindexes},
    {op::slice,        "slice",        movement,  1, 0,    has_tuple | reindexes},
    {op::pad,          "pad",          movement,  1, 0,    has_tuple | reindexes},
    {op::gather,       "gather",       movement,  2, 0,    reindexes},
    {op::pick,         "pick",         movement,  1, 0,    has_tuple | no_gradient},
    {op::join,         "join",         assembly,  1, 0,    no_gradient},
    {op::reduce_sum,   "reduce_sum",   reduction, 1, 0},
    {op::reduce_prod,  "reduce_prod",  reduction, 1, 0},
    {op::reduce_max,   "reduce_max",   reduction, 1, 0,    needs_a_term},
    {op::reduce_min,   "reduce_min",   reduction, 1, 0,    needs_a_term},
    {op::cumsum,       "cumsum",       opaque,    1, 0},
    {op::scatter,      "scatter",      opaque,    3, 0},
    {op::scatter_add,  "scatter_add",  opaque,    3, 0},
    {op::solve,        "solve",        opaque,    1, 0,    on_floats | on_matrices},
    {op::solve_lower,  "solve_lower",  opaque,    1, 0,    on_floats | on_matrices},
    {op::solve_upper,  "solve_upper",  opaque,    1, 0,    on_floats | on_matrices},
    {op::cholesky,     "cholesky",     opaque,    1, 0,    on_floats | on_matrices},
    {op::det,          "det",          opaque,    1, 0,    on_floats | on_matrices},
    {op::rfft,         "rfft",         opaque,    1, 0,    on_floats | fourier},
    {op::irfft,        "irfft",        opaque,    1, 0,    on_floats | fourier},
    {op::argsort,      "argsort",      opaque,    1, 0,    no_gradient},
    {op::attend,       "attend",       opaque,    1, 0,    on_floats | has_tuple | no_gradient},
    {op::detach,       "detach",       identity,  1, 0,    no_gradient},
    {op::graft,        "graft",        identity,  2, 0},
    {op::mark,         "mark",         identity,  1, 0},
    {op::contiguous,   "contiguous",   identity,  1, 0},
    {op::check,        "check",        effect,    1, 0,    has_tuple},
    {op::store,        "store",        effect,    1, 0},
    {op::custom,       "custom",       call,      1, 0},
    {op::call,         "call",         call,      1, 0},
    {op::scan,         "scan",         call,      3, 0,    has_tuple},
    {op::result,       "result",       call,      1, 0},
    {op::operand,      "operand",      link,      2, 0},
    {op::grad,         "grad",         request,   2, 0},
    {op::partials,     "partials",     temporary, 3, 0},
    {op::buffer,       "buffer",       temporary, 0, 0},
    {op::splat,        "splat",        temporary, 1, 0},
    {op::at,           "at",           temporary, 2, 0},
    {op::loop,         "loop",         temporary, 1, 0},
    {op::lookup,       "lookup",       temporary, 1, 0},
    {op::load,         "load",         temporary, 2, 0},
};
// clang-format on

static_assert([] {
  for (const op_traits& row : rows)
    if (static_cast<int>(row.code) != &row - rows) return false;
  return true;
}());

}  // namespace op_table

constexpr const op_traits& traits_of(op code) { return op_table::rows[static_cast<int>(code)]; }

// Constant evaluation charges for each call, so these go to the table themselves.

constexpr op_class class_of(op code) { return op_table::rows[static_cast<int>(code)].is; }
constexpr int cost_of(op code) { return op_table::rows[static_cast<int>(code)].cost; }
constexpr const char* name_of(op code) { return op_table::rows[static_cast<int>(code)].name; }

#define INGOT_DETAIL_OP_TEST(name, test) \
  constexpr bool name(op code) { return op_table::rows[static_cast<int>(code)].test; }
INGOT_DETAIL_OP_TEST(is_leaf, is == op_class::leaf)
INGOT_DETAIL_OP_TEST(is_pointwise, is == op_class::pointwise)
INGOT_DETAIL_OP_TEST(is_movement, is == op_class::movement)
INGOT_DETAIL_OP_TEST(is_reduction, is == op_class::reduction)
INGOT_DETAIL_OP_TEST(is_opaque, is == op_class::opaque)
INGOT_DETAIL_OP_TEST(is_identity, is == op_class::identity)
INGOT_DETAIL_OP_TEST(is_long_chain, cost == op_table::slow)
INGOT_DETAIL_OP_TEST(is_conversion, flags& op_table::converts)
INGOT_DETAIL_OP_TEST(is_comparison, flags& op_table::compares)
INGOT_DETAIL_OP_TEST(is_on_bits, flags& op_table::bitwise)
INGOT_DETAIL_OP_TEST(needs_float, flags& op_table::on_floats)
INGOT_DETAIL_OP_TEST(stays_in_range, flags& op_table::stays_in_range)
INGOT_DETAIL_OP_TEST(passes_nan, flags& op_table::passes_nan)
INGOT_DETAIL_OP_TEST(has_tuple, flags& op_table::has_tuple)
INGOT_DETAIL_OP_TEST(reindexes, flags& op_table::reindexes)
INGOT_DETAIL_OP_TEST(needs_a_term, flags& op_table::needs_a_term)
INGOT_DETAIL_OP_TEST(is_on_matrices, flags& op_table::on_matrices)
INGOT_DETAIL_OP_TEST(is_fourier, flags& op_table::fourier)
INGOT_DETAIL_OP_TEST(has_no_gradient, flags& op_table::no_gradient)
#undef INGOT_DETAIL_OP_TEST

/// Whether a node's value is always computed in one kernel, and never again by each of its users.
constexpr bool needs_buffer(op code) {
  const op_class is = op_table::rows[static_cast<int>(code)].is;
  return is != op_class::leaf && is != op_class::pointwise && is != op_class::movement &&
         is != op_class::link;
}

/// The pointwise op with which a reduction joins two terms.
constexpr op combiner_of(op reduction) {
  return reduction == op::reduce_sum    ? op::add
         : reduction == op::reduce_prod ? op::multiply
         : reduction == op::reduce_max  ? op::maximum
                                        : op::minimum;
}

constexpr op_set<op> ops_of(op_class wanted) {
  op_set<op> set;
  for (const op_traits& row : op_table::rows)
    if (row.is == wanted) set.insert(row.code);
  return set;
}

}  // namespace ingot::detail
