// Every attribute, builtin and pragma that standard C++ has no spelling for. Only the files of the
// instruction sets have more.
#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#error \
    "ingot: MSVC's own compiler cannot build it; use clang-cl, which comes with Visual Studio (cmake -T ClangCL)"
#endif

#include <cstdint>

#define INGOT_DETAIL_PASTE_NOW(a, b) a##b
#define INGOT_DETAIL_PASTE(a, b) INGOT_DETAIL_PASTE_NOW(a, b)
#define INGOT_DETAIL_QUOTE_NOW(a) #a
#define INGOT_DETAIL_QUOTE(a) INGOT_DETAIL_QUOTE_NOW(a)

#define INGOT_DETAIL_PRAGMA(...) INGOT_DETAIL_PRAGMA_NOW(__VA_ARGS__)
#define INGOT_DETAIL_PRAGMA_NOW(...) _Pragma(#__VA_ARGS__)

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

#define INGOT_DETAIL_NOINLINE [[gnu::noinline]]
#define INGOT_DETAIL_COLD [[gnu::cold]]
#if defined(__MINGW32__) && !defined(__clang__)
// There `printf` would mean Microsoft's dialect, which C++ programs do not get.
#define INGOT_DETAIL_PRINTF(text, first) [[gnu::format(gnu_printf, text, first)]]
#else
#define INGOT_DETAIL_PRINTF(text, first) [[gnu::format(printf, text, first)]]
#endif
#define INGOT_DETAIL_HIDDEN [[gnu::visibility("hidden")]]
#ifdef _MSC_VER
#define INGOT_DETAIL_MAY_BE_EMPTY [[msvc::no_unique_address]]
#else
#define INGOT_DETAIL_MAY_BE_EMPTY [[no_unique_address]]
#endif
#define INGOT_DETAIL_TAG(text) [[gnu::abi_tag(text)]]
/// After a declaration: the name by which the linker knows it.
#define INGOT_DETAIL_SYMBOL(text) __asm__(text)
#define INGOT_DETAIL_RESTRICT __restrict
#define INGOT_DETAIL_UNROLL(count) INGOT_DETAIL_PRAGMA(GCC unroll count)

#define INGOT_DETAIL_VECTOR(bytes) [[gnu::vector_size(bytes)]]
#define INGOT_DETAIL_SHUFFLE __builtin_shufflevector
#define INGOT_DETAIL_CONVERT __builtin_convertvector

/// Each takes two operands and where to put the result, and says whether that overflowed.
#define INGOT_DETAIL_ADD_OVERFLOWS __builtin_add_overflow
#define INGOT_DETAIL_MULTIPLY_OVERFLOWS __builtin_mul_overflow
/// In constant evaluation, `std::countr_zero` costs several times as much.
#define INGOT_DETAIL_TRAILING_ZEROS __builtin_ctzll

#define INGOT_DETAIL_ALLOW_DEPRECATED \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define INGOT_DETAIL_END_ALLOWANCE _Pragma("GCC diagnostic pop")

// Forced inlining only slows an unoptimised build down.
#ifdef __OPTIMIZE__
#define INGOT_DETAIL_INLINE [[gnu::always_inline]] inline
#define INGOT_DETAIL_LEVEL optimised
#else
#define INGOT_DETAIL_INLINE inline
#define INGOT_DETAIL_LEVEL unoptimised
#endif

// A kernel is an entry point, frames of loops, and leaves of arithmetic, and all of it is inlined.
// Forcing that is slow: g++ would optimise the leaves anew in each frame, and clang would expand
// xsimd's layers anew at each use of a leaf. But on g++ a kernel joins a user's statement only if
// its frames are forced too; such a build has fewer sets to pay for.
#if !defined(__OPTIMIZE__)
#define INGOT_DETAIL_ENTRY
#define INGOT_DETAIL_FRAME inline
#define INGOT_DETAIL_LEAF inline
#elif defined(__clang__)
#define INGOT_DETAIL_ENTRY
#define INGOT_DETAIL_FRAME INGOT_DETAIL_INLINE
#define INGOT_DETAIL_LEAF inline
#else
#define INGOT_DETAIL_ENTRY [[gnu::flatten]]
#define INGOT_DETAIL_FRAME INGOT_DETAIL_JOINED
#define INGOT_DETAIL_LEAF INGOT_DETAIL_INLINE
#endif

// For a long function that does nothing but call others, which the sanitizers still check. In an
// unoptimised build each of its own checks would take stack: 70 KB for one kernel.
#ifdef __OPTIMIZE__
#define INGOT_DETAIL_ONLY_CALLS
#else
#define INGOT_DETAIL_ONLY_CALLS __attribute__((no_sanitize("address", "undefined")))
#endif

// True while a body is being captured. Unlike std::is_constant_evaluated(), the builtin removes the
// other branch from an unoptimised build too.
#define INGOT_DETAIL_CAPTURING __builtin_is_constant_evaluated()
/// Whether the compiler can work the expression out.
#define INGOT_DETAIL_IS_KNOWN __builtin_constant_p

// The flags are those of packaging/limits/.
#ifdef __clang__
#define INGOT_DETAIL_CLANG 1
#define INGOT_DETAIL_LIMIT_FLAGS "-fconstexpr-steps=100000000 -DINGOT_RAISED_LIMITS"
#else
#define INGOT_DETAIL_CLANG 0
#define INGOT_DETAIL_LIMIT_FLAGS \
  "-fconstexpr-ops-limit=1000000000 -fconstexpr-loop-limit=10000000 -DINGOT_RAISED_LIMITS"
#endif

// Whether constexpr variables that only the compiler reads are written to the binary all the same.
#if defined(__clang__) || defined(__OPTIMIZE__)
#define INGOT_DETAIL_KEEPS_CONSTANTS 0
#else
#define INGOT_DETAIL_KEEPS_CONSTANTS 1
#endif

// These are macros so that each instruction set can have them in functions of its own.

/// Makes the compiler forget what a variable in a general register holds.
#define INGOT_DETAIL_FORGET(variable) __asm__("" : "+r"(variable))
/// `locality` is 3 for L1, and 2 for L2.
#define INGOT_DETAIL_PREFETCH(address, locality) __builtin_prefetch(address, 0, locality)
/// Keeps g++ from dropping the calls of a function that seems to do nothing.
#define INGOT_DETAIL_SIDE_EFFECT() __asm__ volatile("")
