// Compiles the kernels once for each instruction set, and lists the sets, lowest first.
#pragma once

#include <ingot/backend/cpu/code.hpp>
#include <ingot/backend/cpu/pieces.hpp>
#include <ingot/backend/cpu/product.hpp>
#include <ingot/backend/cpu/scalar_ops.hpp>
#include <ingot/backend/cpu/series.hpp>
#include <ingot/backend/cpu/winograd.hpp>

// All that xsimd includes. It has to come first, so that none of it is compiled for one set.
#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <numeric>
#include <ostream>
#include <string_view>
#include <type_traits>
#include <utility>
#include <version>

// clang-format off
#include <xsimd/config/xsimd_config.hpp>
#include <ingot/backend/cpu/dispatch/known_versions.inc>

#if XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR < 1302
#error "ingot needs xsimd 13.2 or later"
#endif

namespace ingot::detail {
/// `rank` orders the x86 sets, as INGOT_ISA names them; it is 0 for any other.
template <class Entries, int Rank>
struct instruction_set : Entries {
  static constexpr int rank = Rank;
};
template <class Lowest, class... Higher>
struct set_list {
  using lowest = Lowest;
  static constexpr int size = 1 + sizeof...(Higher);
  static constexpr int ranks[] = {Lowest::rank, Higher::rank...};
};
}  // namespace ingot::detail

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

// Under g++ 12 the intrinsics' "undefined" vectors, and lanes that a kernel never reads, warn.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#if defined(__x86_64__) && INGOT_DETAIL_KNOWN_XSIMD(XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR)
#if defined(__clang__) && defined(__GLIBC__)
// clang's header redeclares this without `noexcept`, an error in a program that has defined its own.
extern "C" int ingot_posix_memalign(void**, std::size_t, std::size_t) __asm__("posix_memalign");
#pragma push_macro("posix_memalign")
#define posix_memalign ingot_posix_memalign
#include <immintrin.h>
#pragma pop_macro("posix_memalign")
#else
#include <immintrin.h>
#endif

// The sets below the build's baseline could never be chosen.
#if defined(__AVX512CD__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define INGOT_DETAIL_LOWEST_SET 3
#elif defined(__AVX2__) && defined(__FMA__)
#define INGOT_DETAIL_LOWEST_SET 2
#else
#define INGOT_DETAIL_LOWEST_SET 1
#endif

#if INGOT_DETAIL_LOWEST_SET <= 1
#define INGOT_DETAIL_SET 1
#include <ingot/backend/cpu/dispatch/one_set.inc>
#endif
#define INGOT_DETAIL_SET 2  // AVX-512 uses it for short rows.
#include <ingot/backend/cpu/dispatch/one_set.inc>
#define INGOT_DETAIL_SET 3
#include <ingot/backend/cpu/dispatch/one_set.inc>

namespace ingot::detail::inline INGOT_DETAIL_ABI {
using cpu_sets = set_list<
#if INGOT_DETAIL_LOWEST_SET <= 1
    instruction_set<set1::entries, 1>,
#endif
#if INGOT_DETAIL_LOWEST_SET <= 2
    instruction_set<set2::entries, 2>,
#endif
    instruction_set<set3::entries, 3>>;
inline const char* baseline_name() { return "sse2"; }
}  // namespace ingot::detail::inline INGOT_DETAIL_ABI

#else

#ifdef __x86_64__
#pragma message("ingot: this version of xsimd is newer than ingot, so there is no run-time dispatch")
#endif
#include <ingot/backend/cpu/dispatch/xsimd.inc>
#define INGOT_DETAIL_SET 0
namespace ingot::detail::inline INGOT_DETAIL_ABI {
namespace set0 {
#include <ingot/backend/cpu/simd/all.inc>
}
using cpu_sets = set_list<instruction_set<set0::entries, 0>>;
inline const char* baseline_name() { return xsimd::default_arch::name(); }
}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
#undef INGOT_DETAIL_SET

#endif
#pragma GCC diagnostic pop
// clang-format on
