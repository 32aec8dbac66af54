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
  const i64 folded = call.folded_buffer();
  place_folded(e, folded < 0 ? workspace : static_cast<char*>(outer[folded]), buffers);
  return plan;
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

  INGOT_DETAIL_INLINE void run(int set) const {
    if constexpr (Compiled::tiny) e.launches.data[e.early_launches].run[set]({}, buffers);
    else run_launches(e, set, e.early_launches, e.launches.size, plan, buffers);
  }
};

template <class Compiled>
void fold_callee(kernel_parameters parameters, void* const* outer) {
  const entered<Compiled> body(parameters, outer);
  fold_constants(body.e, chosen_set(), body.plan, body.buffers);
}

template <class Compiled>
void run_barrier(kernel_parameters parameters, void* const* outer) {
  entered<Compiled>(parameters, outer).run(chosen_set());
}

/// The carries stay where the loop's results are. The ports of slices and of stacked results move.
template <class Compiled, int Carries, int Slices, bool Reverse>
void run_loop(kernel_parameters parameters, void* const* outer) {
  entered<Compiled> body(parameters, outer);
  const loop_view loop = body.call.loop(body.e.interface.terms.size);
  for (int p = 0; p < Carries; ++p)
    std::copy_n(loop.first(p).in<char>(outer), loop.bytes(p), static_cast<char*>(body.buffers[p]));
  const auto move = [&](i64 steps) {
    INGOT_DETAIL_UNROLL(64)
      for (int p = Carries; p < Compiled::ports; ++p) {
        if (p >= Carries + Slices && p < Compiled::inputs) continue;
        const i64 bytes =
            Compiled::is_dynamic ? loop.bytes(p) : Compiled::interface.ports.data[p].bytes;
        body.buffers[p] = static_cast<char*>(body.buffers[p]) + steps * bytes;
      }
  };
  const int set = chosen_set();
  if (Reverse) move(loop.steps());
  for (i64 left = loop.steps(); left > 0; --left) {
    if (Reverse) move(-1);
    body.run(set);
    if (!Reverse) move(1);
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
