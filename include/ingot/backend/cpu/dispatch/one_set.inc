// Compiles xsimd and the kernels for instruction set INGOT_DETAIL_SET, whatever the build's flags.
//
// xsimd picks its architecture from the compiler's macros and puts no target attribute on its
// functions. So the macros are faked, the target is set by pragma, and xsimd gets a namespace of
// its own. No vector may be passed by value to a function that is defined outside this region.
// clang-format off

#include <ingot/backend/cpu/dispatch/push_macros.inc>

#define __SSE__ 1
#define __SSE2__ 1
#if INGOT_DETAIL_SET >= 2
#define __SSE3__ 1
#define __SSSE3__ 1
#define __SSE4_1__ 1
#define __SSE4_2__ 1
#define __AVX__ 1
#define __AVX2__ 1
#define __FMA__ 1
#endif
#if INGOT_DETAIL_SET >= 3
#define __AVX512F__ 1
#define __AVX512CD__ 1
#define __AVX512DQ__ 1
#define __AVX512BW__ 1
#endif

#ifdef __clang__
#define XSIMD_REASSOCIATIVE_MATH 1  // clang may be regrouping sums, and no macro need tell.
#if INGOT_DETAIL_SET == 1
#pragma clang attribute push(__attribute__((target("sse2"))), apply_to = function)
#elif INGOT_DETAIL_SET == 2
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512cd,avx512dq,avx512bw,avx512vl"))), apply_to = function)
#endif
#else
#pragma GCC push_options
#if INGOT_DETAIL_SET == 2
#pragma GCC target("avx2,fma")
#elif INGOT_DETAIL_SET == 3
#pragma GCC target("avx2,fma,avx512f,avx512cd,avx512dq,avx512bw,avx512vl")
#endif
#endif

#define xsimd INGOT_DETAIL_PASTE(INGOT_DETAIL_PASTE(ingot_xsimd, INGOT_DETAIL_SET), INGOT_DETAIL_ABI)
// Unoptimised, xsimd would call the standard library's copies of these, which units share.
namespace xsimd::std {
using namespace ::std;
template <class T>
struct numeric_limits : ::std::numeric_limits<T> {
  using own = ::std::numeric_limits<T>;
  static constexpr T infinity() { constexpr T value = own::infinity(); return value; }
  static constexpr T min() { constexpr T value = own::min(); return value; }
  static constexpr T max() { constexpr T value = own::max(); return value; }
};
}  // namespace xsimd::std
#include <ingot/backend/cpu/dispatch/xsimd.inc>
namespace ingot::detail::inline INGOT_DETAIL_ABI::INGOT_DETAIL_PASTE(set, INGOT_DETAIL_SET) {
#include <ingot/backend/cpu/simd/all.inc>
}
#undef xsimd

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#include <ingot/backend/cpu/dispatch/pop_macros.inc>
#undef INGOT_DETAIL_SET
// clang-format on
