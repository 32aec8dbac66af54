// The kernels for NEON on AArch64.

#include <ingot/backend/cpu/isa/xsimd.inc>

#ifdef __linux__
/// Declared here, since <sys/auxv.h> would bring thousands of macros to every user.
extern "C" unsigned long ingot_getauxval(unsigned long) noexcept __asm__("getauxval");
#endif

namespace ingot::detail::inline INGOT_DETAIL_KERNELS::with_neon64 {
inline constexpr isa_traits isa{
    .name = xsimd::default_arch::name(), .registers = 32, .fuses = true, .shuffles_bytes = true};
#include <ingot/backend/cpu/kernels/vector.inc>
#include <ingot/backend/cpu/isa/by_element.inc>
using narrower = entries;

inline constexpr bool rounding_is_free = false;
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded(simd<Lane> x) {
  __asm__("" : "+w"(x.data));
  return x;
}
INGOT_DETAIL_LEAF void keep_together(vec&, vec&) {}
INGOT_DETAIL_LEAF void finish_now(vec&) {}

// On NEON, xsimd only estimates a float's quotient and square root.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> quotient(simd<Lane> a, simd<Lane> b) {
#ifdef __clang__
#pragma float_control(precise, on)
#endif
#if INGOT_DETAIL_LOOSE
  __asm__("" : "+w"(b.data) : "w"(a.data));  // No two quotients share a reciprocal.
#endif
  a.data =
      (typename simd<Lane>::register_type)((plain_vector<Lane>)a.data / (plain_vector<Lane>)b.data);
  return a;
}
INGOT_DETAIL_LEAF vec square_root(vec x) { return vsqrtq_f32(x); }

INGOT_DETAIL_LEAF vec add_pairs(vec sums, vec a, vec b) {
  using bits = plain_vector<std::uint32_t>;
  const auto x = (int16x8_t)a.data, y = (int16x8_t)b.data;
  const auto both = vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
  sums.data = (vec::register_type)((bits)sums.data + (bits)both);
  return sums;
}

#if defined(__ARM_FEATURE_DOTPROD) || defined(__linux__)
/// The dot product of Armv8.2.
struct quad_products {
  static constexpr dtype left_type = dtype::int8;
  static constexpr int step_words = 1;
  static bool is_supported() {
#ifdef __ARM_FEATURE_DOTPROD
    return true;
#else
    constexpr unsigned long capabilities = 16, dot_product = 1 << 20;  // AT_HWCAP, HWCAP_ASIMDDP
    static const bool found = (ingot_getauxval(capabilities) & dot_product) != 0;
    return found;
#endif
  }
  INGOT_DETAIL_LEAF static vec add(vec sums, const vec* a, const vec* b) {
    // `sdot` by its encoding: assemblers refuse the name unless the whole file may use Armv8.2.
    __asm__(
        ".irp "
        "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        ".set .Lingot_v\\n, \\n\n.endr\n"
        ".inst 0x4e809400 | (.Lingot_%2 << 16) | (.Lingot_%1 << 5) | .Lingot_%0"
        : "+w"(sums.data)
        : "w"(a->data), "w"(b->data));
    return sums;
  }
};
#else
using quad_products = void;
#endif
using octet_products = void;

#include <ingot/backend/cpu/kernels/all.inc>
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS::with_neon64

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {
struct only_set : with_neon64::entries {
  static constexpr bool in_baseline = true;
  static bool is_supported() { return true; }
};
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
