// What the build's flags and INGOT_ISAS say about instruction sets. It includes nothing, since
// every symbol of the library carries these settings.
#pragma once

// The instructions that the compiler may use anywhere.
#if defined(__AVX512FP16__)
#define INGOT_DETAIL_VECTORS avx512fp16
#elif defined(__AVX512VBMI__)
#define INGOT_DETAIL_VECTORS avx512vbmi
#elif defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define INGOT_DETAIL_VECTORS avx512
#elif defined(__AVX512F__)
#define INGOT_DETAIL_VECTORS avx512f
#elif defined(__AVX2__) && defined(__FMA__) && defined(__BMI2__)
#define INGOT_DETAIL_VECTORS avx2_fma_bmi
#elif defined(__AVX2__) && defined(__FMA__)
#define INGOT_DETAIL_VECTORS avx2_fma
#elif defined(__AVX2__)
#define INGOT_DETAIL_VECTORS avx2
#elif defined(__AVX__)
#define INGOT_DETAIL_VECTORS avx1  // xsimd defines `avx` as a macro.
#elif defined(__SSE4_1__)
#define INGOT_DETAIL_VECTORS sse4
#elif defined(__SSE3__)
#define INGOT_DETAIL_VECTORS sse3
#elif defined(__wasm_simd128__)
#define INGOT_DETAIL_VECTORS wasm128
#elif defined(__arm__) && defined(__ARM_NEON) && defined(__ARM_FEATURE_FMA)
#define INGOT_DETAIL_VECTORS neon32_fma
#elif defined(__arm__) && defined(__ARM_NEON)
#define INGOT_DETAIL_VECTORS neon32
#elif defined(__arm__) && defined(__ARM_FEATURE_FMA)
#define INGOT_DETAIL_VECTORS plain_fma
#else
#define INGOT_DETAIL_VECTORS plain
#endif

// Whether they include a multiply-add with one rounding. Only `portable.inc` asks.
#if defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMAF) || defined(__riscv_flen)
#define INGOT_DETAIL_FUSES 1
#else
#define INGOT_DETAIL_FUSES 0
#endif

// Whether they have AVX's encoding, which is slow to mix with SSE's.
#ifdef __AVX__
#define INGOT_DETAIL_VEX 1
#else
#define INGOT_DETAIL_VEX 0
#endif

// A bit for each set that kernels can be compiled for, lowest first.
#define INGOT_DETAIL_ISA_ 1  // No name.
#define INGOT_DETAIL_ISA_sse2 2
#define INGOT_DETAIL_ISA_avx2 4
#define INGOT_DETAIL_ISA_avx512 8

// The highest of them that the flags include.
#if defined(__AVX512CD__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define INGOT_DETAIL_BASELINE INGOT_DETAIL_ISA_avx512
#elif defined(__AVX2__) && defined(__FMA__)
#define INGOT_DETAIL_BASELINE INGOT_DETAIL_ISA_avx2
#else
#define INGOT_DETAIL_BASELINE INGOT_DETAIL_ISA_sse2
#endif

// Whether a tiny kernel may join the statement that runs it, which takes a baseline worth using.
#if !defined(__x86_64__) || INGOT_DETAIL_BASELINE >= INGOT_DETAIL_ISA_avx2
#define INGOT_DETAIL_JOINS 1
#else
#define INGOT_DETAIL_JOINS 0
#endif

#ifdef INGOT_ISAS
#define INGOT_DETAIL_WITH_NAMES(use, ...) use(__VA_ARGS__, , , , , )
#define INGOT_DETAIL_JOIN_BITS(a, b, c, d, ...) \
  (INGOT_DETAIL_ISA_##a | INGOT_DETAIL_ISA_##b | INGOT_DETAIL_ISA_##c | INGOT_DETAIL_ISA_##d)
#define INGOT_DETAIL_ALL_KNOWN(a, b, c, d, more, ...)                          \
  (INGOT_DETAIL_ISA_##a > 1 && INGOT_DETAIL_ISA_##b && INGOT_DETAIL_ISA_##c && \
   INGOT_DETAIL_ISA_##d && INGOT_DETAIL_ISA_##more == 1)
#define INGOT_DETAIL_JOIN_NAMES(a, b, c, d, ...) _for_##a##b##c##d
#if !INGOT_DETAIL_WITH_NAMES(INGOT_DETAIL_ALL_KNOWN, INGOT_ISAS)
#error \
    "ingot: INGOT_ISAS takes one or more of the names sse2, avx2 and avx512, with commas and no quotes"
#endif
#define INGOT_DETAIL_CHOSEN INGOT_DETAIL_WITH_NAMES(INGOT_DETAIL_JOIN_NAMES, INGOT_ISAS)
#define INGOT_DETAIL_COMPILES(name) \
  (INGOT_DETAIL_WITH_NAMES(INGOT_DETAIL_JOIN_BITS, INGOT_ISAS) & INGOT_DETAIL_ISA_##name)
#else
// A set below the baseline could never be chosen.
#define INGOT_DETAIL_CHOSEN
#define INGOT_DETAIL_COMPILES(name) (INGOT_DETAIL_ISA_##name >= INGOT_DETAIL_BASELINE)
#endif
