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

/// A matrix product of no more terms than this is left to a loop nest.
inline constexpr i64 terms_worth_blocking = 512;
/// An image is stored channels-last if it has this many channels: enough for a vector.
inline constexpr i64 fewest_channels_last = 8;

}  // namespace ingot::detail::tuning
