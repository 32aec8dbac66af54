// The CPU's passes, in order, from a differentiated graph to its kernels.
//
// `passes.hpp` runs these steps in the compiler, and `explain` runs them again to show what they
// did.
#pragma once

#include <ingot/backend/cpu/compile/layout.hpp>
#include <ingot/backend/cpu/compile/scatter_runs.hpp>
#include <ingot/backend/cpu/compile/slices.hpp>
#include <ingot/backend/cpu/compile/strided_pads.hpp>
#include <ingot/backend/cpu/compile/translate_call.hpp>
#include <ingot/backend/cpu/compile/unroll.hpp>
#include <ingot/schedule/memory.hpp>
#include <ingot/schedule/pieces.hpp>

namespace ingot::detail {

/// A barrier's body runs inside its caller's slices, so it has none of its own.
constexpr batch_slices slices_for_cpu(const graph& g, bool is_barrier) {
  return is_barrier ? batch_slices{} : choose_slices(g);
}

inline constexpr auto cpu_simplify_rules =
    joined(notation::simplify_rules, notation::scatter_run_rules);

constexpr void rewrite_for_cpu(graph& g, i64 slices, rule_log* log = nullptr) {
  keep_one_slice(g, slices);
  rewrite_outputs(g, cpu_simplify_rules, log);
  choose_cpu_layouts(g, log);
  interleave_strided_pads(g, log);
  unroll_short_axes(g);
}

/// How large a kernel's code is shows only when it is translated. If one `overflows`, the graph is
/// scheduled again with one more split, which halves the limits on a kernel's size.
constexpr schedule schedule_for_cpu(graph& g, int splits) {
  if (size_limit(g, tuning::largest_kernel, splits) == 0)
    fail("ingot: one op is too large for a kernel");
  schedule s = make_schedule(g, {.splits = splits});
  cut_into_pieces(g, s, splits);
  return s;
}

/// Straight-line code runs once, so one slice of a batch is not tiny, however small it becomes.
constexpr bool runs_straight(const graph& g, const schedule& s, i64 slices) {
  return slices == 1 && is_tiny(g, s);
}

/// For any kernel but a barrier.
constexpr cpu_kernel translate_for_cpu(const graph& g, const schedule& s, int index,
                                       bool straight) {
  return translate(g, s, index, straight && index >= s.early_kernels);
}

/// The last three steps in one, for run time.
constexpr schedule schedule_that_fits(graph& g, i64 slices) {
  for (int splits = 0;; ++splits) {
    schedule s = schedule_for_cpu(g, splits);
    const bool straight = runs_straight(g, s, slices);
    bool fits = true;
    for (int k = 0; k < s.kernels.size && fits; ++k)
      fits = !is_fused(s.kernels[k].kind) || !translate_for_cpu(g, s, k, straight).overflows;
    if (fits) return s;
  }
}

}  // namespace ingot::detail
