// Hides xsimd's macros and those by which it picks its architecture, so that it can be included
// again. With INGOT_DETAIL_RESTORING, brings them back.
//
// The preprocessor cannot list macros, and each version of xsimd has new include guards. So CMake,
// Meson and `tools/run flags` write a second list, from the xsimd that they find.
#include <ingot/backend/cpu/isa/xsimd_macros.inc>
#if __has_include(<ingot_xsimd_macros.inc>)
#include <ingot_xsimd_macros.inc>
#endif
