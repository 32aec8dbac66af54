// The profile that INGOT_DEBUG=2 prints of a call on the CPU.
#pragma once

#include <ingot/backend/cpu/runtime/executable.hpp>
#include <ingot/backend/debug.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Runs a call's launches, and prints what each took.
INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE inline void profile_launches(const cpu_executable& e,
                                                                     i64* values, void* instance,
                                                                     void (*run)(void*, int)) {
  for (int i = e.early_launches; i < e.launches.size; ++i) {
    const i64 start = nanoseconds_now();
    run(instance, i);
    const i64 time = nanoseconds_now() - start;

    const launch& l = e.launches.data[i];
    evaluate_sizes(l.terms.data, l.terms.size, e.interface.terms.size, values);
    log_kernel(e.name, i, l.label, time, value_of(l.flops, values), value_of(l.bytes, values));
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
