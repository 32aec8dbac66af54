// From here to `leave.inc`, code is compiled for INGOT_DETAIL_TARGET, whatever the build's flags,
// and has a copy of xsimd of its own.
//
// xsimd picks its architecture from the compiler's macros and puts no target attribute on its
// functions. So the macros are faked, the target is set by pragma, and xsimd gets another
// namespace. No vector may be passed by value to a function that is defined outside this region.
// clang-format off

#ifdef __clang__
#define XSIMD_REASSOCIATIVE_MATH 1  // clang may be regrouping sums, and no macro need tell.
INGOT_DETAIL_PRAGMA(clang attribute push(__attribute__((target(INGOT_DETAIL_TARGET))), apply_to = function))
#else
#pragma GCC push_options
INGOT_DETAIL_PRAGMA(GCC target(INGOT_DETAIL_TARGET))
#endif

#define xsimd INGOT_DETAIL_PASTE(INGOT_DETAIL_PASTE(ingot_xsimd_, INGOT_DETAIL_SET), \
                                 INGOT_DETAIL_PASTE(INGOT_DETAIL_ABI, INGOT_DETAIL_LEVEL))
// Unoptimised, xsimd would call the standard library's copies of these, which units share.
namespace xsimd::std {
using namespace ::std;
template <class T>
struct numeric_limits : ::std::numeric_limits<T> {
  using own = ::std::numeric_limits<T>;
  static constexpr T infinity() { constexpr T value = own::infinity(); return value; }
  static constexpr T min() { constexpr T value = own::min(); return value; }
  static constexpr T max() { constexpr T value = own::max(); return value; }
};
}  // namespace xsimd::std
#include <ingot/backend/cpu/isa/xsimd.inc>
// clang-format on
