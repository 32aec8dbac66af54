// The kernels for AVX-512, as on Skylake-X and later.

#define INGOT_DETAIL_SET with_avx512
#define INGOT_DETAIL_TARGET "avx2,fma,avx512f,avx512cd,avx512dq,avx512bw,avx512vl"
#include <ingot/backend/cpu/isa/hide_macros.inc>
#define __SSE__ 1
#define __SSE2__ 1
#define __SSE3__ 1
#define __SSSE3__ 1
#define __SSE4_1__ 1
#define __SSE4_2__ 1
#define __AVX__ 1
#define __AVX2__ 1
#define __FMA__ 1
#define __AVX512F__ 1
#define __AVX512CD__ 1
#define __AVX512DQ__ 1
#define __AVX512BW__ 1
#define __AVX512VL__ 1
#include <ingot/backend/cpu/isa/enter.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS::INGOT_DETAIL_SET {
inline constexpr isa_traits isa{.name = "avx512",
                                .registers = 32,
                                .fuses = true,
                                .rounds = true,
                                .partial_vectors = true,
                                .masks = true,
                                .shuffles_bytes = true,
                                .permutes = true,
                                .widens = true,
                                .tables = true,
                                .prefetches = true};
#include <ingot/backend/cpu/kernels/vector.inc>
#include <ingot/backend/cpu/isa/x86.inc>
using narrower = with_avx2::entries;

INGOT_DETAIL_LEAF vec larger(vec a, vec b) { return _mm512_maskz_max_ps(0xffff, a, b); }
INGOT_DETAIL_LEAF vec smaller(vec a, vec b) { return _mm512_maskz_min_ps(0xffff, a, b); }
INGOT_DETAIL_LEAF vec from_quads(const quad* q) {
  const __m512 half = _mm512_insertf32x4(_mm512_castps128_ps512(q[0]), q[1], 1);
  return _mm512_insertf32x4(_mm512_insertf32x4(half, q[2], 2), q[3], 3);
}
INGOT_DETAIL_LEAF vec repeated_quad(const char* from) {
  return _mm512_maskz_broadcast_f32x4(0xffff, _mm_loadu_ps(reinterpret_cast<const float*>(from)));
}
template <int Which>
INGOT_DETAIL_LEAF quad quad_at(vec x) {
  return _mm512_maskz_extractf32x4_ps(0xf, x, Which);
}
template <class Narrow>
INGOT_DETAIL_LEAF vec load_widened(const Narrow* from) {
  if constexpr (sizeof(Narrow) == 1) {
    const auto x = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    return (__m512)(std::is_signed_v<Narrow> ? _mm512_maskz_cvtepi8_epi32(0xffff, x)
                                             : _mm512_maskz_cvtepu8_epi32(0xffff, x));
  } else {
    const auto x = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    return (__m512)(std::is_signed_v<Narrow> ? _mm512_maskz_cvtepi16_epi32(0xffff, x)
                                             : _mm512_maskz_cvtepu16_epi32(0xffff, x));
  }
}
template <class Half>
INGOT_DETAIL_LEAF vec load_halves(const Half* from) {
  return _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}
template <class Half>
INGOT_DETAIL_LEAF void store_halves(Half* to, vec x) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm512_maskz_cvtps_ph(0xffff, x, 0));
}
INGOT_DETAIL_LEAF vec shuffled_bytes(vec x, const std::int8_t* control) {
  return (__m512)_mm512_shuffle_epi8((__m512i)x.data, simd<std::int8_t>::load_unaligned(control));
}
INGOT_DETAIL_LEAF __mmask16 first_words(int count) {
  return static_cast<__mmask16>(count >= 16 ? 0xffff : count <= 0 ? 0 : (1 << count) - 1);
}
INGOT_DETAIL_LEAF vec load_first(const void* from, int count) {
  if (__builtin_constant_p(count) && count >= 16) return _mm512_loadu_ps(from);
  return _mm512_maskz_loadu_ps(first_words(count), from);
}
INGOT_DETAIL_LEAF vec load_where(const void* from, vec wanted) {
  return _mm512_maskz_loadu_ps(_mm512_test_epi32_mask((__m512i)wanted.data, (__m512i)wanted.data),
                               from);
}
/// A masked store cannot be forwarded to the next load, so whole quarters do without.
INGOT_DETAIL_LEAF void store_first(void* to, vec x, int count) {
  auto* const out = static_cast<float*>(to);
  if (!__builtin_constant_p(count) || count % 4 != 0)
    return _mm512_mask_storeu_ps(to, first_words(count), x);
  if (count >= 16) return _mm512_storeu_ps(to, x);
  if (count >= 8) _mm256_storeu_ps(out, _mm512_maskz_extractf32x8_ps(0xff, x, 0));
  if (count == 12) _mm_storeu_ps(out + 8, _mm512_maskz_extractf32x4_ps(0xf, x, 2));
  if (count == 4) _mm_storeu_ps(out, _mm512_maskz_extractf32x4_ps(0xf, x, 0));
}
INGOT_DETAIL_LEAF vec first_then(int count, vec a, vec b) {
  return _mm512_mask_blend_ps(first_words(count), b, a);
}

INGOT_DETAIL_LEAF vec look_up(const float* table, simd<std::uint32_t> index) {
  return _mm512_maskz_permutexvar_ps(0xffff, index, vec::load_unaligned(table));
}
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> times_power_of_2(simd<Lane> x, simd<Lane> n) {
  if constexpr (parts<Lane> == 1) return _mm512_maskz_scalef_ps(0xffff, x, n);
  else return _mm512_maskz_scalef_pd(0xff, x, n);
}

/// AVX-512 VNNI. It is no part of the target, since only these microkernels may use it.
struct quad_products {
  static constexpr dtype left_type = dtype::uint8;
  static constexpr int step_words = 1;
  static bool is_supported() { return x86_features::of_this_cpu().avx512_vnni; }
  INGOT_DETAIL_LEAF static vec add(vec sums, const vec* a, const vec* b) {
    __asm__ volatile("vpdpbusd {%2, %1, %0|%0, %1, %2}"
                     : "+v"(sums.data)
                     : "v"(a->data), "v"(b->data));
    return sums;
  }
};
using octet_products = sums_in_16_bits;

#include <ingot/backend/cpu/kernels/all.inc>
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS::INGOT_DETAIL_SET

#include <ingot/backend/cpu/isa/leave.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {
struct avx512_set : with_avx512::entries {
  static constexpr bool in_baseline = INGOT_DETAIL_BASELINE >= INGOT_DETAIL_ISA_avx512;
  static bool is_supported() { return x86_features::of_this_cpu().avx512_of_skylake; }
};
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
