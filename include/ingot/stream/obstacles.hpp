// Tells the user why a model cannot be streamed.
#pragma once

#include <ingot/stream/signals.hpp>

namespace ingot::detail {

/// The compiler's message shows `Culprit`, the primitive at fault.
template <obstacle Why, op Culprit>
constexpr bool can_stream() {
  using enum obstacle;
  static_assert(
      Why != reduction || Culprit != op::reduce_sum,
      "ingot::stream: a sum, mean, norm or matrix product over time needs the whole signal");
  static_assert(Why != reduction || Culprit == op::reduce_sum,
                "ingot::stream: a max, min, prod or softmax over time needs the whole signal");
  static_assert(Why != two_time_axes,
                "ingot::stream: a value has two time axes, as in attention or an outer product "
                "over time, or a scan's step reads the whole signal");
  static_assert(Why != from_the_end,
                "ingot::stream: a flip, circular padding or a slice counts from the end of the "
                "signal, which never comes");
  static_assert(Why != first_frames,
                "ingot::stream: a slice or select takes the first frames of the signal for "
                "something other than padding");
  static_assert(Why != reshape,
                "ingot::stream: a reshape or flatten mixes time with an axis before it");
  static_assert(
      Why != indexing,
      "ingot::stream: a gather, scatter, narrow, roll, diagonal or as_strided indexes along time");
  static_assert(
      Why != whole_axis,
      "ingot::stream: a transform, a solve or a sort runs along time; use stft for short frames");
  static_assert(Why != length,
                "ingot::stream: the model uses the size of the time axis, as chunk or linspace "
                "does, but the signal never ends");
  static_assert(
      Why != reverse_scan,
      "ingot::stream: a reverse scan or a bidirectional layer starts at the end of the signal");
  static_assert(Why != last_carry,
                "ingot::stream: the last carry of a scan, or a recurrent layer's last state, needs "
                "the whole signal");
  static_assert(
      Why != inside_step,
      "ingot::stream: the step of a scan over another axis pads, slices or scans along time");
  static_assert(Why != custom_kernel,
                "ingot::stream: a custom_kernel or print takes the whole signal");
  static_assert(Why != rates,
                "ingot::stream: an op or the results join signals of different rates");
  static_assert(Why != assignment, "ingot::stream: the model prints, or assigns to an argument");
  static_assert(Why != timeless_result, "ingot::stream: every result must have a time axis");
  return Why == none;
}

}  // namespace ingot::detail
