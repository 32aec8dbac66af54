// Runs a launch that is itself a compiled graph: a barrier once, or a loop's body for each step.
#pragma once

#include <ingot/backend/cpu/abi/call.hpp>
#include <ingot/backend/cpu/runtime/executable.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Lays what a loop computes or packs before its first step end to end from `start`.
INGOT_DETAIL_NOINLINE inline void place_folded(const cpu_executable& e, char* start,
                                               void** buffers) {
  i64 end = place_slots(e, true, nullptr, start, buffers);
  for (const launch& l : e.launches) {
    if (l.packed_bytes > 0) buffers[l.packed_buffer] = start + end;
    end += round_up(l.packed_bytes, alignment);
  }
}

/// Computes and packs that.
INGOT_DETAIL_COLD inline void fold_constants(const cpu_executable& e, int set, const i64* plan,
                                             void* const* buffers) {
  run_launches(e, set, 0, e.early_launches, plan, buffers);
  for (const launch& l : e.launches) {
    const kernel_parameters own = l.parameters.take(plan);
    if (l.packed_bytes > 0) l.prepack[set](own, buffers);
  }
}

/// Fills in a body's `buffers`, and returns its plan. `values` is room for its sizes.
INGOT_DETAIL_NOINLINE inline const i64* enter_callee(const cpu_executable& e, const call_view& call,
                                                     void* const* outer, void** buffers,
                                                     i64* values, bool has_table) {
  const int ports = e.interface.ports.size, terms = e.interface.terms.size;
  for (int p = 0; p < ports; ++p) buffers[p] = call.port(p).in<char>(outer);
  evaluate_callee_sizes(e, call, values);
  i64* plan = terms ? call.plan().in<i64>(outer) : nullptr;

  char* workspace = call.workspace().in<char>(outer);
  buffers[ports] = const_cast<unsigned char*>(e.literals.data), buffers[ports + 1] = workspace;
  if (has_table)
    std::copy_n(call.folded().in<void*>(outer), e.slots.size, buffers + e.first_slot());
  else place_folded(e, call.folded().in<char>(outer), buffers);
  place_slots(e, false, values, workspace + resolve_launches(e, values, plan).any, buffers);
  return plan;
}

/// The carries stay where the call's results are. One that starts there is updated in place.
INGOT_DETAIL_NOINLINE inline void start_carries(const cpu_executable& e, const call_view& call,
                                                void* const* outer, void* const* buffers) {
  for (int p = 0; p < e.interface.inputs; ++p) {
    const char* const first = call.first(p).in<char>(outer);
    if (first != buffers[p]) std::copy_n(first, call.bytes(p), static_cast<char*>(buffers[p]));
  }
}

/// A body that is ready to run.
template <class Compiled>
struct entered {
  static constexpr const cpu_executable& e = Compiled::executable;

  void* buffers[Compiled::buffers];
  const call_view call;
  const i64* plan;

  INGOT_DETAIL_INLINE entered(kernel_parameters parameters, void* const* outer)
      : call(parameters, Compiled::ports) {
    i64 values[e.value_count()];
    plan = enter_callee(e, call, outer, buffers, values, Compiled::folds);
  }

  INGOT_DETAIL_INLINE void run(int set, const team* threads) const {
    if constexpr (Compiled::tiny) e.launches.data[e.early_launches].run[set]({}, buffers);
    else if (threads) threads->run(*threads, e, plan, buffers, Compiled::buffers);
    else run_launches(e, set, e.early_launches, e.launches.size, plan, buffers);
  }
};

template <class Compiled>
void fold_callee(kernel_parameters parameters, void* const* outer) {
  const entered<Compiled> body(parameters, outer);
  fold_constants(body.e, chosen_set(), body.plan, body.buffers);
}

/// From step to step, the ports of slices and of stacked results move. `threads` may be null.
template <class Compiled, int Carries, int Slices, bool Reverse, bool Folds>
void share_callee(kernel_parameters parameters, void* const* outer, const team* threads) {
  entered<Compiled> body(parameters, outer);
  const int set = chosen_set();
  start_carries(body.e, body.call, outer, body.buffers);
  if (Folds && body.call.steps() > 0) fold_constants(body.e, set, body.plan, body.buffers);
  const auto move = [&](i64 steps) {
    INGOT_DETAIL_UNROLL(64)
      for (int p = Carries; p < Compiled::ports; ++p) {
        if (p >= Carries + Slices && p < Compiled::inputs) continue;
        const i64 bytes =
            Compiled::is_dynamic ? body.call.bytes(p) : Compiled::interface.ports.data[p].bytes;
        body.buffers[p] = static_cast<char*>(body.buffers[p]) + steps * bytes;
      }
  };
  if (Reverse) move(body.call.steps());
  for (i64 left = body.call.steps(); left > 0; --left) {
    if (Reverse) move(-1);
    body.run(set, threads);
    if (!Reverse) move(1);
  }
}

template <shared_entry Entry>
void run_alone(kernel_parameters parameters, void* const* outer) {
  Entry(parameters, outer, nullptr);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
