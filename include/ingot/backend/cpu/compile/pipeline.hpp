// The CPU's passes, in order, from a differentiated graph to its kernels.
//
// `passes.hpp` runs these steps in the compiler, and `explain` runs them again to show what they
// did.
#pragma once

#include <ingot/backend/cpu/compile/across_steps.hpp>
#include <ingot/backend/cpu/compile/attention.hpp>
#include <ingot/backend/cpu/compile/in_place_calls.hpp>
#include <ingot/backend/cpu/compile/layout.hpp>
#include <ingot/backend/cpu/compile/saturation.hpp>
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

inline constexpr auto cpu_simplify_rules = joined(
    joined(notation::simplify_rules, notation::scatter_run_rules), notation::saturation_rules);

/// For a graph that has scans. Their bodies are taken from the result.
constexpr void rewrite_loops_for_cpu(graph& g, rule_log* log = nullptr) {
  simplify(g, log);
  compute_across_steps(g);
}

constexpr void rewrite_for_cpu(graph& g, i64 slices, rule_log* log = nullptr) {
  if (g.parameters > 0) g = without_loops(g).copy();
  update_in_place(g);
  keep_one_slice(g, slices);
  rewrite_outputs(g, cpu_simplify_rules, log);
  fuse_attention(g);
  choose_cpu_layouts(g, log);
  interleave_strided_pads(g, log);
}

/// How large a kernel's code is shows only when it is translated. If one `overflows`, the steps
/// from here on are taken again with the next strategy.
struct strategy {
  bool unrolls;  ///< Whether `unroll_short_axes` comes next.
  int splits;    ///< How often the limits on a kernel's size are halved.

  constexpr strategy next() const {
    return unrolls && splits == tuning::most_unrolled_splits ? strategy{false, 0}
                                                             : strategy{unrolls, splits + 1};
  }
};

/// Pieces that share their iterations take several times the steps to translate.
constexpr schedule schedule_for_cpu(graph& g, int splits, bool raised_limits) {
  if (size_limit(g, tuning::largest_kernel, splits) == 0)
    fail("ingot: one op is too large for a kernel");
  schedule s = make_schedule(g, {.splits = splits});
  cut_into_pieces(g, s, raised_limits && splits == 0);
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

/// All that follows `rewrite_for_cpu`, for run time.
constexpr schedule schedule_that_fits(graph& rewritten, i64 slices, bool unrolls,
                                      bool raised_limits) {
  for (strategy how{unrolls && has_short_axes(rewritten), 0};; how = how.next()) {
    graph g = rewritten.copy();
    if (how.unrolls) unroll_short_axes(g);
    schedule s = schedule_for_cpu(g, how.splits, raised_limits);
    const bool straight = runs_straight(g, s, slices);
    bool fits = true;
    for (int k = 0; k < s.kernels.size && fits; ++k)
      fits = !is_fused(s.kernels[k].kind) || !translate_for_cpu(g, s, k, straight).overflows;
    if (fits) return rewritten = std::move(g), std::move(s);
  }
}

}  // namespace ingot::detail
