// The kernels for any other processor, with the vectors that xsimd picks for the build's flags.

#include <ingot/backend/cpu/isa/xsimd.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS::with_native {
#ifdef __aarch64__
inline constexpr int registers_of_target = 32;
inline constexpr bool has_byte_table = true;
#else
inline constexpr int registers_of_target = 16;
inline constexpr bool has_byte_table = false;
#endif
inline constexpr isa_traits isa{.name = xsimd::default_arch::name(),
                                .registers = registers_of_target,
                                .fuses = true,
                                .shuffles_bytes = has_byte_table};
#include <ingot/backend/cpu/kernels/vector.inc>
#include <ingot/backend/cpu/isa/by_element.inc>
using narrower = entries;

inline constexpr bool rounding_is_free = false;
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded(simd<Lane> x) {
#ifdef __aarch64__
  __asm__("" : "+w"(x.data));
#endif
  return x;
}
INGOT_DETAIL_LEAF void keep_together(vec&, vec&) {}
INGOT_DETAIL_LEAF void finish_now(vec&) {}

// On NEON, xsimd only estimates a float's quotient and square root.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> quotient(simd<Lane> a, simd<Lane> b) {
#if defined(__clang__) && defined(__aarch64__)
#pragma float_control(precise, on)
#endif
#if INGOT_DETAIL_LOOSE && defined(__aarch64__)
  __asm__("" : "+w"(b.data) : "w"(a.data));  // No two quotients share a reciprocal.
#endif
  a.data =
      (typename simd<Lane>::register_type)((plain_vector<Lane>)a.data / (plain_vector<Lane>)b.data);
  return a;
}
#ifdef __aarch64__
INGOT_DETAIL_LEAF vec square_root(vec x) { return vsqrtq_f32(x); }
#endif

#include <ingot/backend/cpu/kernels/all.inc>
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS::with_native

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {
struct native_set : with_native::entries {
  static constexpr bool in_baseline = true;
  static bool is_supported() { return true; }
};
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
