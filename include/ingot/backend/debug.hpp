// What INGOT_DEBUG prints: at 1 each plan that is made, and at 2 also a profile of each call.
#pragma once

#include <ingot/backend/interface.hpp>

#include <chrono>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

INGOT_DETAIL_COLD inline int read_debug_level() {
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

INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE inline void log_plan(const char* name,
                                                             const call_interface& c,
                                                             const i64* values,
                                                             i64 workspace_bytes) {
  std::fprintf(stderr, "ingot: plan for %s:", name);
  for (const binding& b : c.bindings)
    if (b.is_first)
      std::fprintf(stderr, " %s = %lld,", c.terms.data[b.term].name, 0LL + values[b.term]);
  std::fprintf(stderr, " %lld bytes of workspace\n", 0LL + workspace_bytes);
}

inline i64 nanoseconds_now() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

inline void log_kernel(const char* name, int index, const char* label, i64 nanoseconds, i64 flops,
                       i64 bytes) {
  const auto time = static_cast<double>(greater(nanoseconds, 1));
  std::fprintf(stderr, "ingot: %s, kernel %d: %-13s %10.2f us %8.2f GFLOP/s %8.2f GB/s\n", name,
               index, label, time / 1000, static_cast<double>(flops) / time,
               static_cast<double>(bytes) / time);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
