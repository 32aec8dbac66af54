// The functions of the C library that kernels leave hard operands to.
#pragma once

#include <ingot/core/compiler.hpp>

#include <cmath>

namespace ingot::detail::c_math {

#ifdef __MINGW32__
// These are Windows's. MinGW would link its own, on the x87: its sine of 1e9 has lost 6 digits, its
// sine of 1e17 all of them, and its powers up to 3.
extern double (*const sin)(double) INGOT_DETAIL_SYMBOL("__imp_sin");
extern double (*const cos)(double) INGOT_DETAIL_SYMBOL("__imp_cos");
extern double (*const pow)(double, double) INGOT_DETAIL_SYMBOL("__imp_pow");
#else
using std::cos;
using std::pow;
using std::sin;
#endif

}  // namespace ingot::detail::c_math
