// The kernels for AVX2 with FMA, and F16C, which every CPU with those has.

#define INGOT_DETAIL_SET with_avx2
#define INGOT_DETAIL_TARGET "avx2,fma"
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
#include <ingot/backend/cpu/isa/enter.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS::INGOT_DETAIL_SET {
inline constexpr isa_traits isa{.name = "avx2",
                                .registers = 16,
                                .fuses = true,
                                .rounds = true,
                                .partial_vectors = true,
                                .masks_are_vectors = true,
                                .shuffles_bytes = true,
                                .widens = true,
                                .depth_unroll = 2,
                                .prefetches = true};
#include <ingot/backend/cpu/kernels/vector.inc>
#include <ingot/backend/cpu/isa/x86.inc>
using narrower = entries;

INGOT_DETAIL_LEAF vec larger(vec a, vec b) { return _mm256_max_ps(a, b); }
INGOT_DETAIL_LEAF vec smaller(vec a, vec b) { return _mm256_min_ps(a, b); }
INGOT_DETAIL_LEAF vec from_quads(const quad* q) {
  return _mm256_insertf128_ps(_mm256_castps128_ps256(q[0]), q[1], 1);
}
INGOT_DETAIL_LEAF vec repeated_quad(const char* from) {
  return (__m256)_mm256_broadcastsi128_si256(
      _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
template <int Which>
INGOT_DETAIL_LEAF quad quad_at(vec x) {
  if constexpr (Which == 0) return _mm256_castps256_ps128(x);
  else return _mm256_extractf128_ps(x, 1);
}
template <class Narrow>
INGOT_DETAIL_LEAF vec load_widened(const Narrow* from) {
  if constexpr (sizeof(Narrow) == 1) {
    const auto x = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
    return (__m256)(std::is_signed_v<Narrow> ? _mm256_cvtepi8_epi32(x) : _mm256_cvtepu8_epi32(x));
  } else {
    const auto x = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    return (__m256)(std::is_signed_v<Narrow> ? _mm256_cvtepi16_epi32(x) : _mm256_cvtepu16_epi32(x));
  }
}
// F16C is no part of the target, so that these kernels can join code that is built without it.
template <class Half>
INGOT_DETAIL_LEAF vec load_halves(const Half* from) {
  __m256 x;
  __asm__("vcvtph2ps {%1, %0|%0, %1}"
          : "=x"(x)
          : "x"(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  return x;
}
template <class Half>
INGOT_DETAIL_LEAF void store_halves(Half* to, vec x) {
  __m128i halves;
  __asm__("vcvtps2ph {$0, %1, %0|%0, %1, 0}" : "=x"(halves) : "x"(x.data));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), halves);
}
INGOT_DETAIL_LEAF vec shuffled_bytes(vec x, const std::int8_t* control) {
  return (__m256)_mm256_shuffle_epi8((__m256i)x.data, simd<std::int8_t>::load_unaligned(control));
}
INGOT_DETAIL_LEAF __m256i first_words(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
INGOT_DETAIL_LEAF vec load_first(const void* from, int count) {
  if (__builtin_constant_p(count) && count >= 8)
    return _mm256_loadu_ps(static_cast<const float*>(from));
  if (__builtin_constant_p(count) && count <= 0) return _mm256_setzero_ps();
  if (__builtin_constant_p(count) && count == 4)
    return _mm256_zextps128_ps256(_mm_loadu_ps(static_cast<const float*>(from)));
  return _mm256_maskload_ps(static_cast<const float*>(from), first_words(count));
}
INGOT_DETAIL_LEAF vec load_where(const void* from, vec wanted) {
  return _mm256_maskload_ps(static_cast<const float*>(from),
                            _mm256_slli_epi32((__m256i)wanted.data, 31));
}
/// In pieces, since a masked store is slow on AMD and cannot be forwarded to the next load.
INGOT_DETAIL_LEAF void store_first(void* to, vec x, int count) {
  auto* out = static_cast<float*>(to);
  if (count >= 8) return _mm256_storeu_ps(out, x);
  __m128 rest = _mm256_castps256_ps128(x);
  if (count >= 4)
    _mm_storeu_ps(out, rest), rest = _mm256_extractf128_ps(x, 1), out += 4, count -= 4;
  if (count >= 2)
    __builtin_memcpy(out, &rest, 8), rest = _mm_movehl_ps(rest, rest), out += 2, count -= 2;
  if (count >= 1) __builtin_memcpy(out, &rest, 4);
}

/// AVX-VNNI. It is no part of the target, since only these microkernels may use it.
struct quad_products {
  static constexpr dtype left_type = dtype::uint8;
  static constexpr int step_words = 1;
  static bool is_supported() { return x86_features::of_this_cpu().avx_vnni; }
  INGOT_DETAIL_LEAF static vec add(vec sums, const vec* a, const vec* b) {
    __asm__ volatile("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}"
                     : "+x"(sums.data)
                     : "x"(a->data), "x"(b->data));
    return sums;
  }
};
using octet_products = sums_in_16_bits;

#include <ingot/backend/cpu/kernels/all.inc>
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS::INGOT_DETAIL_SET

#include <ingot/backend/cpu/isa/leave.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {
struct avx2_set : with_avx2::entries {
  static constexpr bool in_baseline = INGOT_DETAIL_BASELINE >= INGOT_DETAIL_ISA_avx2;
  static bool is_supported() { return x86_features::of_this_cpu().avx2_and_fma; }
};
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
