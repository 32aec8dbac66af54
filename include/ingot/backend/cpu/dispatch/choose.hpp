// Picks the instruction set at run time.
#pragma once

#include <ingot/backend/cpu/dispatch/sets.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

inline constexpr const char* set_names[] = {"", "sse2", "avx2", "avx512"};

/// The rank of the best set that the CPU and the operating system support.
inline int supported_rank() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                 __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512vl")
             ? 3
             : 2;
#else
  return 0;
#endif
}

/// A position in `cpu_sets`. `cap` is the value of INGOT_ISA, or null.
[[gnu::cold]] inline int choose_set(const char* cap) {
  int highest = 3;
  if (cap && *cap) {
    while (highest > 0 && std::strcmp(cap, set_names[highest]) != 0) --highest;
    if (highest == 0) fail("ingot: INGOT_ISA is \"%s\"; it can be sse2, avx2 or avx512", cap);
  }
  int chosen = 0;
  while (chosen + 1 < cpu_sets::size &&
         cpu_sets::ranks[chosen + 1] <= lesser(highest, supported_rank()))
    ++chosen;
  return chosen;
}

inline int chosen_set() {
  static const int chosen = choose_set(std::getenv("INGOT_ISA"));
  return chosen;
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// The instruction set in use: "sse2", "avx2" or "avx512"; elsewhere, xsimd's name for it.
inline std::string_view cpu_isa() {
  const int rank = detail::cpu_sets::ranks[detail::chosen_set()];
  return rank ? detail::set_names[rank] : detail::baseline_name();
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
