// The thresholds of the scheduler, which hold for every backend. Costs are those of `op_traits`.
#pragma once

#include <ingot/core/dtype.hpp>

namespace ingot::detail::tuning {

/// What a run-time dim with no bound counts as.
inline constexpr i64 nominal_dim = 256;

/// A value that costs no more than this is computed again for each repeat of a broadcast.
inline constexpr int cheap_to_repeat = 2;
/// And one that costs no more than this, by each of its users.
inline constexpr int cheap_to_duplicate = 4;
/// Costs stop growing here, since sharing makes them exponential.
inline constexpr int highest_cost = 1000;

/// The ops that are inlined into one anchor, and that share one kernel. Larger kernels run out of
/// registers, and their build time grows faster than their size.
inline constexpr int largest_cone = 48, largest_kernel = 128;
/// Both grow by this factor where short axes are unrolled, since each op then stands there once for
/// each part. Many products of two 4x4 matrices stay one kernel.
inline constexpr int unrolled_size_factor = 4;
/// The most pieces that one axis of a kernel is cut into. Each is compiled by itself.
inline constexpr int most_pieces = 12;
/// Borders are cut off while all pieces together have no more movement ops than this (a padded 5x5
/// filter). A kernel with more than `few_moves` also needs an element for each of those.
inline constexpr i64 most_moves_in_pieces = 200, few_moves = 8;
/// This many equal pieces of a row share their iterations, if they are no longer than this.
inline constexpr int most_boxes = 4, longest_box = 256;
/// A piece that has less than one part in this many of an axis keeps its masks on the later axes.
inline constexpr i64 thin_piece_parts = 16;

/// A matrix product of no more terms than this is left to a loop nest.
inline constexpr i64 terms_worth_blocking = 512;
/// A frozen matrix of more floats than this multiplies a vector as it does a matrix, so that both
/// read one packed copy. So does one that stays narrow. Each needs enough outputs for the strips.
inline constexpr i64 most_unpacked_weights = 1 << 18, fewest_packed_outputs = 32;
/// An image is stored channels-last if it has this many channels: enough for a vector.
inline constexpr i64 fewest_channels_last = 8;

}  // namespace ingot::detail::tuning
