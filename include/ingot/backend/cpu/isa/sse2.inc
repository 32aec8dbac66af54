// The kernels for SSE2, which every x86-64 CPU has.

#define INGOT_DETAIL_SET with_sse2
#define INGOT_DETAIL_TARGET "sse2"
#include <ingot/backend/cpu/isa/hide_macros.inc>
#define __SSE__ 1
#define __SSE2__ 1
#include <ingot/backend/cpu/isa/enter.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS::INGOT_DETAIL_SET {
inline constexpr isa_traits isa{
    .name = "sse2", .registers = 16, .masks_are_vectors = true, .is_rare = true};
#include <ingot/backend/cpu/kernels/vector.inc>
#include <ingot/backend/cpu/isa/x86.inc>
using narrower = entries;

INGOT_DETAIL_LEAF vec larger(vec a, vec b) { return _mm_max_ps(a, b); }
INGOT_DETAIL_LEAF vec smaller(vec a, vec b) { return _mm_min_ps(a, b); }
using quad_products = void;
using octet_products = void;
#include <ingot/backend/cpu/isa/by_element.inc>

#include <ingot/backend/cpu/kernels/all.inc>
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS::INGOT_DETAIL_SET

#include <ingot/backend/cpu/isa/leave.inc>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {
struct sse2_set : with_sse2::entries {
  static constexpr bool in_baseline = true;
  static bool is_supported() { return true; }
};
}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
