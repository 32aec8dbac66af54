// Every threshold of the CPU backend, with the reason for it. None of them decides whether a result
// is right, though some decide the order of a sum.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/schedule/tuning.hpp>

namespace ingot::detail::tuning {

// The machine.

inline constexpr i64 cache_line = 64;
/// The 32-bit lanes of the widest vector, and of the one that costs are worked out for.
inline constexpr int most_lanes = 16, typical_lanes = 8;
/// What can be trusted to stay in L2.
inline constexpr i64 resident_bytes = 320 << 10;

// Whole graphs.

/// A static graph this small is one function with its parameters as constants, since launching its
/// kernels, or blocking its products, would take much of the time (the LSTM's step). The last two
/// count iterations: of all kernels, and of one matrix product.
inline constexpr i64 most_tiny_kernels = 8, most_tiny_work = 1 << 14, most_tiny_product = 1 << 13;
/// It may have this many if one is a solve, and then keeps its small products (the Kalman step).
inline constexpr i64 most_kernels_with_solve = 24;
/// It may have any number of kernels, if they average no more iterations and ops than this.
inline constexpr i64 work_of_a_launch = 512;
/// A batch is cut while the largest value between two kernels keeps this many bytes, and while the
/// values of a slice outweigh this many times the weights that it reads (the CNN at batch 320).
inline constexpr i64 least_slice_bytes = 1 << 20, slice_over_weights = 2;
/// Frozen weights that multiply a vector are transposed if they give a vector of outputs and stay
/// in the cache (the small network). Larger ones are read from end to end (GPT-2).
inline constexpr i64 fewest_transposed_outputs = 16, most_transposed_weights = 1 << 16;
/// Up to `most_unpacked_weights` they are kept in panels (a tenth of the network
/// 48-512-256-128-12). Those are narrower if filling the last one adds more than one part in this
/// many. Left to a loop's tail, the last outputs would each wait for their own sums (twice the time
/// of 256 to 120).
inline constexpr i64 panel_padding_parts = 8;
/// With fewer channels, a transposed convolution stays one: its taps fill the vectors.
inline constexpr i64 fewest_direct_fold_channels = 8;

/// A loop with fewer steps would not fill a vector with them.
inline constexpr i64 fewest_steps_across = 8;
/// A step's product of this few rows, and at least this deep, is computed for all steps at once.
inline constexpr i64 most_rows_across = 2, least_depth_across = 16;
/// No value that this needs may have more elements, over all the steps.
inline constexpr i64 most_across_steps = i64{1} << 22;
/// A loop of this many steps packs its weights first (a tenth of the LSTM's training step).
inline constexpr i64 fewest_steps_to_fold = 16;

// Short axes.

/// Axes are unrolled where a loop along them would have at most `always` steps; or at most
/// `if_many`, with `many_rows` rows to repay the build time. Axes of up to `longest` follow those.
struct short_axes {
  static constexpr i64 always = 4, if_many = 12, many_rows = 256, longest = 16;
  /// An axis of up to this length is short too, if half its elements are read or written alone.
  static constexpr i64 longest_state = 32;
  /// Nor does a value repay it that has less than one part in this many of the longest sum's terms.
  static constexpr i64 lightest_share = 256;
  /// With fewer rows there is no long axis, and a value of up to `most_scalars` elements is split
  /// into single numbers.
  static constexpr i64 fewest_rows = 8, most_scalars = 64;
  /// A larger one may become single numbers too, but not along more axes than this. The windows of
  /// a tiny volume would take minutes to compile.
  static constexpr int most_scalar_axes = 4;
  /// Up to this many stay whole if their rows fill half a vector, as those of a 6x6 product do.
  static constexpr i64 most_in_short_vectors = 512;
  /// The most parts of one value. A product with more terms is left to the microkernels.
  static constexpr i64 most_parts = 256;
  /// The instructions that unrolling may add to a group of values: at once, and for each value.
  static constexpr i64 growth = 640, growth_per_value = 6;
  /// An activation of a few numbers takes as long as that of a vector. Each counts as this many,
  /// which leaves a small recurrent cell whole.
  static constexpr i64 lone_activation = 48;
  /// Of the parts of a Jacobian's arithmetic, about one in this many is no structural zero.
  static constexpr i64 sparsity = 2;
  /// A longer sum is added up in several chains, so that it does not wait for the adder.
  static constexpr int longest_chain = 16;
  /// In a Jacobian, constant factors in a row become one, if that is no further from 1 than this.
  static constexpr double largest_factor = 0x1p24;
};

/// A join cannot be split, so after this many splits the graph does without unrolling.
inline constexpr int most_unrolled_splits = 4;

/// Lowering a movement op can take as long as scheduling this many nodes.
inline constexpr int nodes_per_move = 20;
/// Emitting a kernel takes two nested calls for each link of a chain, and compilers allow 512.
inline constexpr int longest_chain = 230;

// The order of a nest's loops.

/// What running the lanes along a loop costs, in sixteenths of an instruction.
struct lane_cost {
  static constexpr i64 arithmetic = 16, broadcast = 8, adjacent = 16, gathered = 128;
  static constexpr i64 unknown_stride = 96;  ///< It may turn out to be 1.
  static constexpr i64 across_lanes = 512;   ///< For each row of a reduction.
  static constexpr i64 longest_counted = 1024;
  /// By whole vectors and shuffles, for each of `count` neighbours.
  static constexpr i64 interleaved(i64 stride, i64 count) {
    return lesser(24 + 8 * stride / count, 96);
  }
};
/// Interleaved data: the longest stride that is compiled in, and the neighbours that move together.
inline constexpr i64 longest_interleaved_stride = 64, most_neighbours = 16;
/// Where any words of two vectors can be picked, rows move by whole vectors if they fill no more
/// than this many, or if their stride is a power of two up to this.
inline constexpr int most_permuted_vectors = 4, longest_halved_row = 8;
/// What taking them apart, or putting them together, costs for each.
inline constexpr int shuffles_per_access = 3;
/// Starting the last loop anew costs more than a step of it, so it should be at least this long.
/// With a longer stretch across an image's channels, that saves 6% of the CNN's training step.
inline constexpr i64 shortest_last_loop = 4;

// The shape of a nest's code. A loop's cost is about its instructions.

/// A light loop waits for its accumulators, so it gets several: a lone sum, any other light
/// reduction, and a light map. A heavier loop gets one.
inline constexpr int lone_sum_cost = 4, light_loop_cost = 8;
inline constexpr int lone_sum_unroll = 8, reduction_unroll = 4, map_unroll = 2;
/// The lanes of one step of the main loop. Across rows, each vector has its own accumulators, so
/// only a light loop gets the longest.
inline constexpr int longest_stretch = 64, middle_stretch = 32, light_across_cost = 6;
/// Each accumulator costs a step at the end of the row, so it should get this many terms.
inline constexpr int terms_per_accumulator = 4;
/// A map with more instructions hardly notices a test for its tail, and is slow to compile twice.
inline constexpr int longest_map_with_tail = 16;
/// A row of this many steps hardly notices if its last one is longer, and overlaps more.
inline constexpr int steps_for_overlap = 8;
/// A map's rows of up to this many lanes have their length compiled in, if there are this many.
inline constexpr i64 longest_fixed_row = 64, fewest_fixed_rows = 16;
/// Such a row is spelled out if one vector takes no more instructions than this.
inline constexpr int longest_unrolled_map = 20;
/// What the lanes of a map share is worked out once for each row, if that is at least this long.
inline constexpr i64 shortest_hoisting_row = 16;
/// A matrix times a vector reads this many distant rows at once, since a core reads several
/// streams half again as fast as one (GPT-2). Rows may be left over if there are many.
inline constexpr int gemv_rows = 4, many_gemv_rows = 32, longest_gemv_loop = 3;
/// A norm takes two rows at once, which wait together for their sums, divisions and roots. That
/// saves 12 to 25% on rows of 64 and 200. Longer rows would crowd L1.
inline constexpr i64 longest_paired_code = 64, longest_paired_row = 1023;
/// From here on, a row with several passes prefetches the next (softmax 4096x1024).
inline constexpr i64 shortest_prefetched_row = 128;
/// One vector's `exp` is longer than a CPU looks ahead, so a short block works on two or four. Each
/// is a copy of the code. Straight-line code has nothing else to overlap, so it may be longer.
inline constexpr int longest_interleaved = 24, longest_interleaved_straight = 80;
/// A fixed row that ends in a partial vector runs in groups: of this many vectors for a slow map,
/// and for a matrix times a vector up to this length (a fifth of the GRU of 20 units).
inline constexpr int map_group = 3, longest_grouped_sums = 256;
/// The instructions between two passes that are worth a copy for each row.
inline constexpr int longest_unrolled_row = 6, longest_unrolled_row_straight = 12;
/// The most elements in rows under one widest vector that a narrower instruction set takes over.
inline constexpr i64 most_in_short_rows = 1024;
/// The terms that one lane adds up before they move to the second stage of a long sum.
inline constexpr i64 terms_per_stage = 256;

// Matrix products.

/// MR: the rows of the main microkernel. Its vectors across are an eighth of the registers,
/// so the sums take three quarters of them, and the operands the rest.
inline constexpr int tile_rows = 6;
/// Six sums would leave the adders waiting, so a tile of one vector is taller.
inline constexpr int narrow_tile_rows = 8;
/// The last rows get a lower tile if they are this few (6% of ResNet-18).
inline constexpr int low_tile_rows = 2, middle_tile_rows = 4;
/// A lone row takes this many strips at once, which keeps both the adders and the memory busy (a
/// fifth of GPT-2's time).
inline constexpr int gemv_strips = 4;

/// A panel of the right operand stays in L2, and `rows` rows of the left operand pass over it at a
/// time. Partial sums are kept for `span` rows. Prefetching the panel into L1, or a strip that fits
/// L1, gains nothing.
struct blocking {
  static constexpr i64 depth = 256, columns = 256, rows = 8 * tile_rows, span = 22 * rows;
  /// The passes of `depth` terms after which the partial sums move to a second stage.
  static constexpr i64 run_length = 256;
  /// The widest microkernel's columns, of any instruction set.
  static constexpr i64 widest = 64;
  /// Between the rows of a scratch tile: not a power of two, so that they spread over the cache.
  static constexpr i64 pitch = 256 + 16;
  /// Up to this many rows, the right operand is read where it lies, which makes 6x768x3072 two to
  /// four times as fast. With more, strides of a power of two thrash the cache.
  static constexpr i64 few_rows(i64 strip) { return round_up(strip, tile_rows); }
};

/// The time for each product, where 1 is the peak, if the columns run along a loop.
struct column_cost {
  /// A narrower product runs no faster.
  static constexpr i64 fewest_lanes = 20;
  /// For each element that is packed: from a row, a column of at least `shortest_transposed`, a
  /// nest, or neither row nor column.
  static constexpr double copied = 4, transposed = 12, computed = 16, gathered = 40;
  static constexpr double shortest_transposed = 8;
  static constexpr double scattered_result = 48;
  /// Another loop than the result's contiguous one must cost less than this share of it.
  static constexpr double clearly_better = 0.8;
};

/// A product with fixed sizes up to these is not blocked or packed, which would take several times
/// as long as its arithmetic (the Kalman step).
struct small_product {
  static constexpr i64 longest_side = 32, most_terms = 1 << 13;
  /// Larger frozen weights repay being packed once.
  static constexpr i64 most_frozen = 256;
  /// A loop nest is as good for a shorter side.
  static constexpr i64 shortest_side = 4;
  /// The vectors of sums that are in registers at a time, for each 16 registers.
  static constexpr int sums = 12;
};

/// A product with no more outputs and terms than these is a loop nest, whatever its other side.
/// Blocking it and running its epilogue apart took half of the WaveNet's time.
struct few_channels {
  static constexpr i64 most = 32, most_terms = 128, fewest_lanes = 4;
  /// With the lanes along the long side, more rows repay packing that (half again at 32x64x4096).
  static constexpr i64 most_rows = 8;
  /// An image's convolution has three, and keeps the microkernels and Winograd's method.
  static constexpr int most_depth_loops = 2;
  /// The rows of a tile: enough sums to keep the adders busy, with one vector or with several.
  static constexpr int tall = 8, low = 4;
  static constexpr i64 longest_known_step = 256;
};

/// A tile whose sums are longer has time to prefetch its outputs and the next rows. With AVX-512,
/// large products lose up to a tenth without that.
inline constexpr i64 longest_unfetched_sum = 64;
/// The rows by which packing prefetches.
inline constexpr i64 packing_rows_ahead = 4;
/// A depthwise convolution runs as a product if it fills a vector and a tile. Straight-line code
/// can hold no product, so it must be too large for that.
inline constexpr i64 fewest_lanewise_columns = 8, least_lanewise_work = 2 * most_tiny_work;

/// Winograd's transforms are repaid by enough channels (ResNet-18). On a small image, reading 16
/// weights for 9 costs what the products save.
struct winograd {
  static constexpr i64 fewest_channels = 16, most_channels = 1024;
  static constexpr i64 shortest_side = 6, fewest_pixels = 128;
  /// The most tiles, and output channels, at a time.
  static constexpr i64 tiles = 10 * tile_rows, columns = blocking::widest;
  /// The room for one value of each tile and channel: never a multiple of a page.
  static constexpr i64 plane(i64 channels) { return tiles * channels + most_lanes; }
};

/// Up to this many rows, narrow weights are widened in registers for each. More repay widening a
/// panel once.
inline constexpr i64 most_rows_widening = 2;
/// Such a row prefetches its weights as this many streams, which a core reads a tenth faster than
/// one (SmolLM2).
inline constexpr unsigned weight_streams = 4, weight_stream_bytes = 16 << 10;
/// With fewer terms to a scale, packed scales would take the memory and the time that bytes save.
inline constexpr i64 shortest_group = 16;
/// Reading the weights takes a lone row as long as the arithmetic of this many.
inline constexpr i64 rows_of_a_read = 8;

/// The running sums that `cumsum` keeps at a time.
inline constexpr i64 cumsum_strip = 256;
/// A solve takes about this many columns at a time, so that they wait for their sums together.
inline constexpr int solve_columns = 12;
/// Up to this many rows, its loops over them are unrolled, which keeps the solution in registers.
inline constexpr int most_unrolled_rows = 8;
/// Checks and scatters take this many elements in a loop of fixed length, which g++ vectorises even
/// at -O2.
inline constexpr i64 opaque_block = 64;

struct attention {
  /// A tile of keys comes into the cache once for this many rows, whose queries and sums stay
  /// there.
  static constexpr i64 rows = 64;
  /// The keys of a tile: whole microkernels and whole vectors, whose scores stay in L1.
  static constexpr i64 keys = 96;
  /// Up to this many rows would leave half of a microkernel's lanes empty, so the lanes run along
  /// their depth.
  static constexpr i64 few_rows = 8;
  /// With fewer keys, or for a few rows with less depth, the usual kernels' unrolling does better.
  static constexpr i64 fewest_keys = 16, least_depth = 16;
  /// For threads: one multiply-add in each of this many rows costs as much as a step of a nest.
  static constexpr i64 rows_of_unit_cost = 16;
};

// Threads. Their shares are equal and fixed: smaller pieces gained nothing, even on a busy machine.

/// The iterations that take some 15 microseconds, which is what it can cost to wake a thread.
inline constexpr double least_share_of_product = 1 << 20, least_share_of_nest = 1 << 16;
/// A loop divides evenly enough if it has more than this many pieces for each thread.
inline constexpr i64 even_nest_pieces = 8, even_batch_pieces = 4;
/// Columns are divided if rounding the shares up to strips adds no more than one part in this many.
inline constexpr i64 column_padding_parts = 8;
/// A thread stays awake this long after its last share: enough for the next kernel to come.
inline constexpr i64 awake_nanoseconds = 200'000;
/// After this many spins, a waiting caller yields: the thread that it waits for may need the core.
inline constexpr i64 most_spins = 4096;

// Calls.

/// Of a thread's stack, for a workspace or a staged result.
inline constexpr i64 most_stack_bytes = 4096;
/// The largest workspace that a thread keeps between unprepared calls, or that `prepare` touches.
inline constexpr i64 most_kept_bytes = i64{64} << 20;
/// A frozen value this large has a block of its own, which is mostly huge pages. Smaller ones are
/// put together for that.
inline constexpr i64 least_lone_constant = i64{8} << 20;
/// The sizes that a program remembers its plans for.
inline constexpr int plans = 16;
/// With more ports, the test for overlap is a loop and not inlined.
inline constexpr int most_inlined_ports = 4;

/// The longest Fourier transform whose twiddles the compiler works out. For a longer one that would
/// take seconds, so its kernel fills them in at each call, once for the whole batch.
inline constexpr i64 longest_tabled_transform = 16384;

}  // namespace ingot::detail::tuning
