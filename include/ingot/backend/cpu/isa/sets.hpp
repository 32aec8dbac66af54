// Compiles the kernels once for each instruction set, and lists the sets, lowest first.
#pragma once

#include <ingot/backend/cpu/abi/code.hpp>
#include <ingot/backend/cpu/isa/traits.hpp>
#include <ingot/backend/cpu/isa/x86_features.hpp>
#include <ingot/backend/cpu/abi/opaque.hpp>
#include <ingot/backend/cpu/kernels/attention/block.hpp>
#include <ingot/backend/cpu/kernels/fourier/plan.hpp>
#include <ingot/backend/cpu/kernels/gemm/integer.hpp>
#include <ingot/backend/cpu/kernels/gemm/small.hpp>
#include <ingot/backend/cpu/kernels/gemm/widen.hpp>
#include <ingot/backend/cpu/kernels/gemm/winograd.hpp>
#include <ingot/backend/cpu/kernels/math/piecewise.hpp>
#include <ingot/backend/cpu/kernels/math/scalar_ops.hpp>
#include <ingot/backend/cpu/kernels/math/series.hpp>
#include <ingot/backend/cpu/kernels/nest/row_layout.hpp>
#include <ingot/graph/widening.hpp>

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

#if XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR < 1302
#error "ingot needs xsimd 13.2 or later"
#endif

namespace ingot::detail {
/// The names that INGOT_ISA and INGOT_ISAS take, lowest first.
inline constexpr const char* set_names[] = {"sse2", "avx2", "avx512"};

template <class Lowest, class... Higher>
struct set_list {
  using lowest = Lowest;
  static constexpr int size = 1 + sizeof...(Higher);
  static constexpr const char* names[] = {Lowest::traits.name, Higher::traits.name...};
  static constexpr bool (*is_supported[])() = {&Lowest::is_supported, &Higher::is_supported...};
};
/// Drops the `void` at the front.
template <class, class... Set>
using list_after = set_list<Set...>;
}  // namespace ingot::detail

// Under g++ 12 the intrinsics' "undefined" vectors, and lanes that a kernel never reads, warn.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#ifdef __x86_64__
#if XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR > 1402 && !__has_include(<ingot_xsimd_macros.inc>)
#pragma message("ingot: this xsimd is newer than ingot; if errors in it follow, see 'A newer xsimd' in docs/installation.md")
#endif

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

#include <ingot/backend/cpu/isa/unaligned_stack.inc>

#if INGOT_DETAIL_COMPILES(sse2)
#include <ingot/backend/cpu/isa/sse2.inc>
#endif
#if INGOT_DETAIL_COMPILES(avx2) || INGOT_DETAIL_COMPILES(avx512)  // The second has it as `narrower`.
#include <ingot/backend/cpu/isa/avx2.inc>
#endif
#if INGOT_DETAIL_COMPILES(avx512)
#include <ingot/backend/cpu/isa/avx512.inc>
#endif

namespace ingot::detail::inline INGOT_DETAIL_ABI {
using cpu_sets = list_after<void
#if INGOT_DETAIL_COMPILES(sse2)
    , sse2_set
#endif
#if INGOT_DETAIL_COMPILES(avx2)
    , avx2_set
#endif
#if INGOT_DETAIL_COMPILES(avx512)
    , avx512_set
#endif
    >;
}  // namespace ingot::detail::inline INGOT_DETAIL_ABI

#else

#ifdef __aarch64__
#include <ingot/backend/cpu/isa/neon64.inc>
#else
#include <ingot/backend/cpu/isa/portable.inc>
#endif
namespace ingot::detail::inline INGOT_DETAIL_ABI {
using cpu_sets = set_list<only_set>;
}  // namespace ingot::detail::inline INGOT_DETAIL_ABI

#endif
#pragma GCC diagnostic pop
// clang-format on
