// Turns an executable's sizes into numbers: each kernel's words, and where each buffer lies.
#pragma once

#include <ingot/backend/cpu/compiled.hpp>
#include <ingot/storage/block.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Replaces each value that has a bound by that bound.
constexpr void raise_to_bounds(constants<size_term> terms, i64* values) {
  for (const size_term& term : terms) {
    if (term.range.high < unlimited) *values = term.range.high;
    ++values;
  }
}

/// Fills in every kernel's words, if `words` is not null. Returns the size of the scratch area.
[[gnu::cold]] inline i64 resolve_launches(const cpu_executable& e, i64* values, i64* words,
                                          bool at_bounds = false) {
  i64 scratch = 0;
  for (const launch& l : e.launches) {
    evaluate_sizes(l.terms.data, l.terms.size, e.interface.terms.size, values);
    if (at_bounds) raise_to_bounds(l.terms, values + e.interface.terms.size);
    scratch = greater(scratch, value_of(l.scratch_bytes, values));
    if (words)
      for (const i64 word : l.words) *words++ = value_of(word, values);
  }
  return round_up(scratch, alignment);
}

/// Lays the early slots, or the others, end to end from `start`. Returns their size. With a null
/// `buffers` it only measures.
[[gnu::noinline]] inline i64 place_slots(const cpu_executable& e, bool early, const i64* values,
                                         char* start, void** buffers) {
  i64 end = 0;
  for (int i = 0; i < e.slots.size; ++i) {
    if (e.slots.data[i].early != early) continue;
    if (buffers) buffers[e.interface.ports.size + 2 + i] = start + end;
    end += round_up(value_of(e.slots.data[i].bytes, values), alignment);
    if (end >= unlimited) fail("ingot: the workspace that these sizes need overflows");
  }
  return end;
}

/// The room that staging every result takes.
[[gnu::cold]] inline i64 staging_bytes(const call_interface& c, const i64* values) {
  i64 total = 0;
  for (int p = c.inputs; p < c.ports.size; ++p) {
    interval bytes{0, c.ports.data[p].element_size};
    for (int i = 0; i < c.ports.data[p].rank; ++i)
      bytes = bytes * interval{0, value_of(c.ports.data[p].sizes[i], values)};
    total = interval::clamp(total + round_up(bytes.high, alignment));
  }
  return total;
}

constexpr i64 count_flops(constants<work_info> work, const i64* values) {
  i64 flops = 0;
  for (const work_info& w : work) {
    interval each{0, w.ops};
    for (int i = 0; i < w.rank; ++i) each = each * interval{0, value_of(w.sizes[i], values)};
    flops = interval::clamp(flops + each.high);
  }
  return flops;
}

/// The statistics at compile time: each run-time dim counts as its bound, or as 1 if it has none.
template <class Compiled, int... K>
constexpr statistics static_statistics(std::integer_sequence<int, K...>) {
  const schedule plan = Compiled::plan.borrow();
  list<i64> values(plan.sizes.size);
  for (int i = 0; i < plan.sizes.size; ++i)
    values[i] = plan.sizes.data[i].range.high < unlimited ? plan.sizes.data[i].range.high : 1;
  evaluate_sizes(plan.sizes.data, plan.sizes.size, 0, values.data);

  i64 bytes = 0;
  [[maybe_unused]] const auto add_scratch = [&](const cpu_kernel& kernel) {
    values.grow_to(plan.sizes.size + kernel.sizes.size);
    evaluate_sizes(kernel.sizes.data, kernel.sizes.size, plan.sizes.size, values.data);
    bytes = greater(bytes, round_up(value_of(kernel.scratch_bytes, values.data), alignment));
  };
  (add_scratch(Compiled::passes::template kernel<K>.borrow()), ...);
  for (int i = 0; i < plan.slots.size; ++i)
    if (!plan.slots.data[i].early)
      bytes += round_up(value_of(plan.slots.data[i].bytes, values.data), alignment);
  return {Compiled::kernels - Compiled::early, count_flops(Compiled::work, values.data), bytes, 0};
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
