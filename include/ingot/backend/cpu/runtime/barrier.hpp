// Runs a barrier: a launch that is itself a compiled graph.
#pragma once

#include <ingot/backend/cpu/abi/call.hpp>
#include <ingot/backend/cpu/runtime/executable.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Runs or folds a barrier's body. The last two are room for part of its plan.
INGOT_DETAIL_NOINLINE inline void enter_callee(const cpu_executable& e, bool folding,
                                               kernel_parameters parameters, void* const* outer,
                                               void** buffers, i64* values) {
  const int ports = e.interface.ports.size, terms = e.interface.terms.size;
  const call_view call(parameters, ports);
  for (int p = 0; p < ports; ++p) buffers[p] = call.port(p).in<char>(outer);
  for (int i = 0; i < terms; ++i) values[i] = call.size(i);
  evaluate_sizes(e.interface.terms.data, terms, 0, values);
  i64* plan = terms ? call.plan().in<i64>(outer) : nullptr;

  char* workspace = call.workspace().in<char>(outer);
  buffers[ports] = const_cast<unsigned char*>(e.literals), buffers[ports + 1] = workspace;
  place_slots(e, false, values, workspace + resolve_launches(e, values, plan).any, buffers);
  const i64 folded = call.folded_buffer();
  place_folded(e, folded < 0 ? workspace : static_cast<char*>(outer[folded]), buffers);
  if (folding) fold_constants(e, chosen_set(), plan, buffers);
  else run_launches(e, chosen_set(), e.early_launches, e.launches.size, plan, buffers);
}

template <class Compiled, bool Folding>
void run_callee(kernel_parameters parameters, void* const* outer) {
  constexpr const cpu_executable& e = Compiled::executable;
  void* buffers[Compiled::buffers];
  i64 values[e.value_count()];
  enter_callee(e, Folding, parameters, outer, buffers, values);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
