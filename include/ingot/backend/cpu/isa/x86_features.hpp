// What this CPU and its system can run. `__builtin_cpu_supports` would need a library that clang-cl
// does not link.
#pragma once

#include <ingot/core/config.hpp>

#ifdef __x86_64__
namespace ingot::detail::inline INGOT_DETAIL_ABI {

struct x86_features {
  bool avx2_and_fma = false, avx_vnni = false, avx512_of_skylake = false, avx512_vnni = false;

  static const x86_features& of_this_cpu() {
    static const x86_features found;
    return found;
  }

 private:
  struct answer {
    unsigned a, b, c, d;
  };
  static answer cpuid(unsigned leaf, unsigned part = 0) {
    answer r{};
    __asm__("cpuid" : "=a"(r.a), "=b"(r.b), "=c"(r.c), "=d"(r.d) : "a"(leaf), "c"(part));
    return r;
  }
  static bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE x86_features() {
    constexpr unsigned fma_xsave_and_avx = 1U << 12 | 1U << 27 | 1U << 28;
    if (cpuid(0).a < 7 || !has(cpuid(1).c, fma_xsave_and_avx)) return;
    unsigned saved = 0;  // The registers that the system keeps for each thread.
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    constexpr unsigned ymm = 0x06, zmm = 0xe6;
    constexpr unsigned f_dq_cd_bw_and_vl = 1U << 16 | 1U << 17 | 1U << 28 | 1U << 30 | 1U << 31;
    const answer extended = cpuid(7);
    avx2_and_fma = has(saved, ymm) && has(extended.b, 1U << 5);
    avx_vnni = avx2_and_fma && extended.a >= 1 && has(cpuid(7, 1).a, 1U << 4);
    avx512_of_skylake = avx2_and_fma && has(saved, zmm) && has(extended.b, f_dq_cd_bw_and_vl);
    avx512_vnni = avx512_of_skylake && has(extended.c, 1U << 11);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
#endif
