// Runs a barrier: a launch that is itself a compiled graph.
#pragma once

#include <ingot/backend/cpu/executable.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Runs or folds a barrier's body. The last two are room for part of its plan.
[[gnu::noinline]] inline void enter_callee(const cpu_executable& e, bool folding, const i64* words,
                                           void* const* outer, void** buffers, i64* values) {
  const int ports = e.interface.ports.size, terms = e.interface.terms.size;
  for (int p = 0; p < ports; ++p)
    buffers[p] = opaque_operand<char>(words, outer, call_word::ports + 2 * p);
  for (int i = 0; i < terms; ++i) values[i] = words[call_word::ports + 2 * ports + i];
  evaluate_sizes(e.interface.terms.data, terms, 0, values);
  i64* own_words = terms ? opaque_operand<i64>(words, outer, call_word::plan) : nullptr;

  char* workspace = opaque_operand<char>(words, outer, call_word::workspace);
  buffers[ports] = const_cast<unsigned char*>(e.literals), buffers[ports + 1] = workspace;
  place_slots(e, false, values, workspace + resolve_launches(e, values, own_words).any, buffers);
  const i64 folded = words[call_word::folded];
  place_folded(e, folded < 0 ? workspace : static_cast<char*>(outer[folded]), buffers);
  if (folding) fold_constants(e, chosen_set(), own_words, buffers);
  else run_launches(e, chosen_set(), e.early_launches, e.launches.size, own_words, buffers);
}

template <class Compiled, bool Folding>
void run_callee(const i64* words, void* const* outer) {
  constexpr const cpu_executable& e = Compiled::executable;
  void* buffers[Compiled::buffers];
  i64 values[e.value_count()];
  enter_callee(e, Folding, words, outer, buffers, values);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
