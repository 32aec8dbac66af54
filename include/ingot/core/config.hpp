// The macros that adapt ingot to the compiler and to the instruction set of the build.
#pragma once

// The linker keeps one copy of each inline function. Were that the copy from a unit built with
// -march=native, a plain unit would run instructions that it never asked for; -ffast-math and
// -fno-exceptions would spread likewise. So everything that emits code carries those settings in
// its symbol: by an inline namespace (INGOT_DETAIL_ABI) or, for members of the types that units
// exchange, by an attribute (INGOT_DETAIL_TAGGED).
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
#else
#define INGOT_DETAIL_VECTORS plain
#endif

// Whether the compiler may take liberties with floating point. clang has a macro for the first
// kind alone, so the kernels always guard against the others there.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#define INGOT_DETAIL_LOOSE 1
#define INGOT_DETAIL_MATH _finite
#elif defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#define INGOT_DETAIL_LOOSE 1
#define INGOT_DETAIL_MATH _loose
#else
#define INGOT_DETAIL_LOOSE 0
#define INGOT_DETAIL_MATH
#endif

#ifdef __cpp_exceptions
#define INGOT_DETAIL_FAILURE
#else
#define INGOT_DETAIL_FAILURE _aborts
#endif

#define INGOT_DETAIL_PASTE_NOW(a, b) a##b
#define INGOT_DETAIL_PASTE(a, b) INGOT_DETAIL_PASTE_NOW(a, b)
#define INGOT_DETAIL_QUOTE_NOW(a) #a
#define INGOT_DETAIL_QUOTE(a) INGOT_DETAIL_QUOTE_NOW(a)

#define INGOT_DETAIL_SETTINGS              \
  INGOT_DETAIL_PASTE(INGOT_DETAIL_VECTORS, \
                     INGOT_DETAIL_PASTE(INGOT_DETAIL_MATH, INGOT_DETAIL_FAILURE))
#define INGOT_DETAIL_ABI INGOT_DETAIL_PASTE(abi_, INGOT_DETAIL_SETTINGS)
#define INGOT_DETAIL_TAGGED [[gnu::abi_tag(INGOT_DETAIL_QUOTE(INGOT_DETAIL_SETTINGS))]]

// Whether the build's own instructions have AVX's encoding, which is slow to mix with SSE's.
#ifdef __AVX__
#define INGOT_DETAIL_VEX 1
#else
#define INGOT_DETAIL_VEX 0
#endif

// Forced inlining only slows an unoptimised build down.
#ifdef __OPTIMIZE__
#define INGOT_DETAIL_INLINE [[gnu::always_inline]] inline
#else
#define INGOT_DETAIL_INLINE inline
#endif

// Where the build's baseline is a set that kernels use, a tiny one joins the statement that runs
// it. Nothing is forced on other builds, whose functions may have targets of their own.
#if !defined(__x86_64__) || (defined(__AVX2__) && defined(__FMA__))
#define INGOT_DETAIL_JOINS 1
#define INGOT_DETAIL_JOINED INGOT_DETAIL_INLINE
#else
#define INGOT_DETAIL_JOINS 0
#define INGOT_DETAIL_JOINED inline
#endif

// True while a body is being captured. Unlike std::is_constant_evaluated(), the builtin removes the
// other branch from an unoptimised build too.
#define INGOT_DETAIL_CAPTURING __builtin_is_constant_evaluated()
