// Keeps the code of units with different settings apart.
#pragma once

#include <ingot/backend/cpu/isa/baseline.hpp>
#include <ingot/core/compiler.hpp>

// The linker keeps one copy of each inline function. Were that the copy from a unit built with
// -march=native, a plain unit would run instructions that it never asked for; -ffast-math and
// -fno-exceptions would spread likewise. So everything that emits code carries those settings in
// its symbol: by an inline namespace (INGOT_DETAIL_ABI) or, for members of the types that units
// exchange, by an attribute (INGOT_DETAIL_TAGGED).
#ifdef __cpp_exceptions
#define INGOT_DETAIL_FAILURE
#else
#define INGOT_DETAIL_FAILURE _aborts
#endif

#define INGOT_DETAIL_SETTINGS                                                       \
  INGOT_DETAIL_PASTE(INGOT_DETAIL_PASTE(INGOT_DETAIL_VECTORS, INGOT_DETAIL_CHOSEN), \
                     INGOT_DETAIL_PASTE(INGOT_DETAIL_MATH, INGOT_DETAIL_FAILURE))
#define INGOT_DETAIL_ABI INGOT_DETAIL_PASTE(abi_, INGOT_DETAIL_SETTINGS)
#define INGOT_DETAIL_TAGGED INGOT_DETAIL_TAG(INGOT_DETAIL_QUOTE(INGOT_DETAIL_SETTINGS))

// Kernels are also kept apart by whether they are optimised, or a debug build's would stand in for
// the fast ones. Types that units exchange are not in this namespace.
#define INGOT_DETAIL_KERNELS INGOT_DETAIL_ABI::inline INGOT_DETAIL_LEVEL

// Nothing is forced on a build whose statements no kernel joins, since its functions may have
// targets of their own.
#if INGOT_DETAIL_JOINS
#define INGOT_DETAIL_JOINED INGOT_DETAIL_INLINE
#else
#define INGOT_DETAIL_JOINED inline
#endif
