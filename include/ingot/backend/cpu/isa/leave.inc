// Undoes `enter.inc` and `hide_macros.inc`.
#undef xsimd

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#define INGOT_DETAIL_RESTORING
#include <ingot/backend/cpu/isa/hide_macros.inc>
#undef INGOT_DETAIL_RESTORING
#undef INGOT_DETAIL_SET
#undef INGOT_DETAIL_TARGET
