// What INGOT_DEBUG prints: at 1 each plan that is made, and at 2 also a profile of each call.
#pragma once

#include <ingot/backend/cpu/executable.hpp>

#include <ctime>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

[[gnu::cold]] inline int read_debug_level() {
  const char* text = std::getenv("INGOT_DEBUG");
  if (!text || !*text) return 0;
  if (text[0] < '0' || text[0] > '2' || text[1])
    fail("ingot: INGOT_DEBUG is \"%s\"; it can be 0, 1 or 2", text);
  return text[0] - '0';
}

inline int debug_level() {
  static const int level = read_debug_level();
  return level;
}

[[gnu::cold, gnu::noinline]] inline void log_plan(const cpu_executable& e, const i64* values,
                                                  i64 workspace_bytes) {
  std::fprintf(stderr, "ingot: plan for %s:", e.name);
  for (const binding& b : e.interface.bindings)
    if (b.is_first)
      std::fprintf(stderr, " %s = %lld,", e.interface.terms.data[b.term].name,
                   0LL + values[b.term]);
  std::fprintf(stderr, " %lld bytes of workspace\n", 0LL + workspace_bytes);
}

/// Runs a call's launches, and prints what each took.
[[gnu::cold, gnu::noinline]] inline void profile_launches(const cpu_executable& e, i64* values,
                                                          void* instance, void (*run)(void*, int)) {
  for (int i = e.early_launches; i < e.launches.size; ++i) {
    std::timespec start{}, end{};
    std::timespec_get(&start, TIME_UTC);
    run(instance, i);
    std::timespec_get(&end, TIME_UTC);
    const auto nanoseconds = static_cast<double>(
        greater((end.tv_sec - start.tv_sec) * 1'000'000'000 + end.tv_nsec - start.tv_nsec, 1));

    const launch& l = e.launches.data[i];
    evaluate_sizes(l.terms.data, l.terms.size, e.interface.terms.size, values);
    std::fprintf(stderr, "ingot: %s, kernel %d: %-13s %10.2f us %8.2f GFLOP/s %8.2f GB/s\n", e.name,
                 i, l.label, nanoseconds / 1000,
                 static_cast<double>(value_of(l.flops, values)) / nanoseconds,
                 static_cast<double>(value_of(l.bytes, values)) / nanoseconds);
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
