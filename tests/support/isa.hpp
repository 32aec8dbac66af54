// Asks the CPU about its instruction sets, independently of the dispatch under test.
#pragma once

#include <initializer_list>
#include <string_view>

namespace support {

/// 32-bit NEON takes every subnormal `float` for zero.
#if defined(__ARM_NEON) && !defined(__aarch64__)
inline constexpr bool always_flushes = true;
#else
inline constexpr bool always_flushes = false;
#endif

/// What arithmetic in `float` leaves of a result.
inline double as_flushed(double x) {
  return always_flushes && x < 0x1p-126 && x > -0x1p-126 ? x * 0 : x;
}

/// Whether `isa` is a value of INGOT_ISA that this CPU cannot run.
inline bool cpu_lacks([[maybe_unused]] std::string_view isa) {
#ifdef __x86_64__
  if (isa == "avx2") return !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma");
  if (isa == "avx512") {
    return !__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
           !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl");
  }
#endif
  return false;
}

/// The set that ingot should use, given the value of INGOT_ISA (null if it is unset).
inline std::string_view expected_isa([[maybe_unused]] const char* cap) {
#ifdef __aarch64__
  return "arm64+neon";
#elif defined(__ARM_NEON)
  return "arm32+neon";
#elif defined(__wasm_simd128__)
  return "wasm";
#elif !defined(__x86_64__)
  return "scalar";
#else
  for (const std::string_view isa : {"avx512", "avx2"}) {
    const bool allowed = cap == nullptr || cap == isa || cap == std::string_view("avx512");
    if (allowed && !cpu_lacks(isa)) return isa;
  }
  return "sse2";
#endif
}

}  // namespace support
