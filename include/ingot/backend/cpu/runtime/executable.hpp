// A compiled graph as the CPU runs it: turns its sizes into numbers, and launches its kernels.
#pragma once

#include <ingot/backend/cpu/isa/choose.hpp>
#include <ingot/backend/cpu/abi/call.hpp>
#include <ingot/backend/cpu/abi/code.hpp>
#include <ingot/backend/cpu/kernels/borders.hpp>
#include <ingot/backend/interface.hpp>
#include <ingot/storage/memory.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

struct cpu_executable;

/// The threads of a program, as a barrier or a loop gets them for its own kernels.
struct team {
  void (*run)(const team&, const cpu_executable&, const i64* plan, void* const* buffers, int count);
  void* launcher;
  char* areas;  ///< One for each thread.
  i64 area_bytes;
};
using shared_entry = void (*)(kernel_parameters, void* const* buffers, const team*);

/// One kernel, for each instruction set.
struct launch {
  kernel_entry run[cpu_sets::size];
  kernel_entry prepack[cpu_sets::size];
  parameter_table parameters;
  constants<size_term> terms;  ///< Those that follow the interface's.
  i64 scratch_bytes, packed_bytes;
  int packed_buffer;
  i64 flops, bytes;
  const char* label;
  int borders = 0;
  bool is_product = false;
  nest_form form{};              ///< It has no loops unless the kernel is one loop nest.
  shared_entry share = nullptr;  ///< For a barrier or a loop, with what each thread needs there.
  i64 share_bytes = 0;
  const cpu_executable* callee = nullptr;  ///< Of a barrier or a loop that has frozen operands.
  bool reads_unpacked = false;             ///< Whether a call may read what was packed, too.

  constexpr bool is_divisible() const { return is_product || form.outer > 0; }
};

/// The bytes of scratch that any launch needs; that any which threads can share does; and that each
/// thread does inside a barrier or a loop.
struct scratch_need {
  i64 any, divisible, in_callees;

  constexpr void include(const launch& l, i64 bytes, i64 share_bytes) {
    in_callees = greater(in_callees, share_bytes);
    any = greater(any, round_up(bytes, alignment));
    if (l.is_divisible()) divisible = greater(divisible, round_up(bytes, alignment));
  }
};

struct cpu_executable {
  const char* name;
  call_interface interface;
  constants<slot> slots;
  constants<launch> launches;
  int early_launches;
  constants<unsigned char> literals;
  /// If it folds, the parameters of the kernels that are one launch of straight-line code.
  constants<parameter_table> joined;

  constexpr int first_slot() const { return interface.ports.size + 2; }
  constexpr int buffer_count() const { return first_slot() + slots.size; }
  /// The room that a plan needs. Without run-time dims, the launches' own parameters serve.
  constexpr int plan_size() const {
    int count = 1;
    for (const launch& l : launches) count += interface.terms.size ? l.parameters.size : 0;
    return count;
  }
  constexpr int value_count() const {
    i64 most = 0;
    for (const launch& l : launches) most = greater(most, l.terms.size);
    return 1 + interface.terms.size + static_cast<int>(most);
  }
};

/// Replaces each value that has a bound by that bound.
constexpr void raise_to_bounds(constants<size_term> terms, i64* values) {
  for (const size_term& term : terms) {
    if (term.range.high < unlimited) *values = term.range.high;
    ++values;
  }
}

/// Fills in the plan, if that is not null. Returns the size of the scratch area.
INGOT_DETAIL_NOINLINE inline scratch_need resolve_launches(const cpu_executable& e, i64* values,
                                                           i64* plan, bool at_bounds = false) {
  scratch_need scratch{};
  for (const launch& l : e.launches) {
    evaluate_sizes(l.terms.data, l.terms.size, e.interface.terms.size, values);
    if (at_bounds) raise_to_bounds(l.terms, values + e.interface.terms.size);
    scratch.include(l, value_of(l.scratch_bytes, values), value_of(l.share_bytes, values));
    if (plan) l.parameters.resolve(plan, values);
  }
  return scratch;
}

/// Lays the early slots, or the others, end to end from `start`. Returns their size. With a null
/// `buffers` it only measures.
INGOT_DETAIL_NOINLINE inline i64 place_slots(const cpu_executable& e, bool early, const i64* values,
                                             char* start, void** buffers) {
  i64 end = 0;
  for (int i = 0; i < e.slots.size; ++i) {
    if (e.slots.data[i].early != early) continue;
    if (buffers) buffers[e.first_slot() + i] = start + end;
    end += round_up(value_of(e.slots.data[i].bytes, values), alignment);
    if (end >= unlimited) fail("ingot: the workspace that these sizes need overflows");
  }
  return end;
}

/// The sizes of a barrier's or a loop's body, from those that its call gives.
inline void evaluate_callee_sizes(const cpu_executable& e, const call_view& call, i64* values) {
  for (int i = 0; i < e.interface.terms.size; ++i) values[i] = call.size(i);
  evaluate_sizes(e.interface.terms.data, e.interface.terms.size, 0, values);
}

/// The room that staging every result takes.
INGOT_DETAIL_NOINLINE inline i64 staging_bytes(const call_interface& c, const i64* values) {
  i64 total = 0;
  for (int p = c.inputs; p < c.ports.size; ++p) {
    interval bytes{0, c.ports.data[p].element_size};
    for (int i = 0; i < c.ports.data[p].rank; ++i)
      bytes = bytes * interval{0, value_of(c.ports.data[p].sizes[i], values)};
    total = interval::clamp(total + round_up(bytes.high, alignment));
  }
  return total;
}

/// Readies launches `first` to `end` in turn, and calls `run(launch, its parameters)` on each.
template <class Run>
INGOT_DETAIL_INLINE void for_each_launch(const cpu_executable& e, int first, int end,
                                         const i64* plan, void* const* buffers, Run run) {
  for (int i = 0; i < end; ++i) {
    const launch& l = e.launches.data[i];
    const kernel_parameters own = l.parameters.take(plan);
    if (i < first) continue;
    if (l.borders) clear_borders({own, l.borders}, buffers);
    run(l, own);
  }
}

/// Runs them on the calling thread.
INGOT_DETAIL_NOINLINE inline void run_launches(const cpu_executable& e, int set, int first, int end,
                                               const i64* plan, void* const* buffers) {
  for_each_launch(e, first, end, plan, buffers,
                  [&](const launch& l, kernel_parameters own) { l.run[set](own, buffers); });
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
