// Runs a launch that is itself a compiled graph: a barrier once, or a loop's body for each step.
#pragma once

#include <ingot/backend/cpu/abi/call.hpp>
#include <ingot/backend/cpu/runtime/executable.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Fills in a body's `buffers`, and returns its plan. `values` is room for its sizes.
INGOT_DETAIL_NOINLINE inline const i64* enter_callee(const cpu_executable& e, const call_view& call,
                                                     void* const* outer, void** buffers,
                                                     i64* values) {
  const int ports = e.interface.ports.size, terms = e.interface.terms.size;
  for (int p = 0; p < ports; ++p) buffers[p] = call.port(p).in<char>(outer);
  for (int i = 0; i < terms; ++i) values[i] = call.size(i);
  evaluate_sizes(e.interface.terms.data, terms, 0, values);
  i64* plan = terms ? call.plan().in<i64>(outer) : nullptr;

  char* workspace = call.workspace().in<char>(outer);
  buffers[ports] = const_cast<unsigned char*>(e.literals), buffers[ports + 1] = workspace;
  place_slots(e, false, values, workspace + resolve_launches(e, values, plan).any, buffers);
  place_folded(e, call.folded().in<char>(outer), buffers);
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
    plan = enter_callee(e, call, outer, buffers, values);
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
