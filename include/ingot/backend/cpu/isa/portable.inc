// The kernels for WebAssembly's SIMD, for 32-bit NEON, and for any target with no vectors at all.

#include <cfloat>
#if defined(__ARM_NEON)
#include <arm_neon.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

#if FLT_EVAL_METHOD != 0
#error "ingot: floats must be rounded at each step; on 32-bit x86, add -msse2 -mfpmath=sse"
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "ingot: the kernels need a little-endian target"
#endif

namespace ingot::detail::inline INGOT_DETAIL_KERNELS::with_portable {
inline constexpr isa_traits isa{
#if defined(__ARM_NEON)
    .name = "arm32+neon",
    .registers = 16,
    .fuses = INGOT_DETAIL_FUSES,
    .plain_floats = false,
    .shuffles_bytes = true
#elif defined(__wasm_simd128__)
    .name = "wasm", .registers = 16, .shuffles_bytes = true
#else
    .name = "scalar", .registers = 16, .fuses = INGOT_DETAIL_FUSES, .is_rare = true
#endif
};
#include <ingot/backend/cpu/isa/portable_vectors.inc>
#include <ingot/backend/cpu/kernels/vector.inc>
#include <ingot/backend/cpu/isa/by_element.inc>
using narrower = entries;

inline constexpr bool rounding_is_free = false;
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded(simd<Lane> x) {
#if INGOT_DETAIL_LOOSE || INGOT_DETAIL_FUSES
#ifdef __ARM_NEON
  if constexpr (parts<Lane> == 1) __asm__("" : "+w"(x.data));
  else
#endif
    __asm__("" : "+m"(x.data));
#endif
  return x;
}
INGOT_DETAIL_LEAF void keep_together(vec&, vec&) {}
INGOT_DETAIL_LEAF void finish_now(vec&) {}

template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> quotient(simd<Lane> a, simd<Lane> b) {
  if constexpr (!INGOT_DETAIL_LOOSE) return a / b;
  // Or compilers would estimate it, or let two quotients share a reciprocal.
  for (std::size_t i = 0; i < a.size; ++i) {
    const volatile Lane divisor = b.get(i), lane = a.get(i) / divisor;
    a.data[i] = lane;
  }
  return a;
}

INGOT_DETAIL_LEAF vec add_pairs(vec sums, vec a, vec b) {
  using bits = plain_vector<std::uint32_t>;
#if defined(__ARM_NEON)
  const auto x = (int16x8_t)a.data, y = (int16x8_t)b.data;
  const int32x4x2_t products = vuzpq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)),
                                         vmull_s16(vget_high_s16(x), vget_high_s16(y)));
  const auto both = (bits)products.val[0] + (bits)products.val[1];
#elif defined(__wasm_simd128__)
  const auto both = (bits)wasm_i32x4_dot_i16x8((v128_t)a.data, (v128_t)b.data);
#else
  using integers = plain_vector<std::int32_t>;
  const auto both =
      (bits)(((integers)a.data >> 16) * ((integers)b.data >> 16)) +
      (bits)(((integers)((bits)a.data << 16) >> 16) * ((integers)((bits)b.data << 16) >> 16));
#endif
  return (vec::register_type)((bits)sums.data + both);
}
using quad_products = void;
using octet_products = void;

#include <ingot/backend/cpu/kernels/all.inc>
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS::with_portable

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {
struct only_set : with_portable::entries {
  static constexpr bool in_baseline = true;
  static bool is_supported() { return true; }
};
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
