// Includes xsimd, and leaves the compiler's options as they were.
//
// Under -ffast-math xsimd pushes the options, asks for signed zeros, and pops them if __FAST_MATH__
// is defined. On newer g++ the request undefines that macro, so the pop is skipped. The next one
// would take its place, and leave an instruction set switched on for the rest of the user's file.
#ifdef __FAST_MATH__
#include <xsimd/xsimd.hpp>
#ifndef __FAST_MATH__
#pragma GCC pop_options
#endif
#else
#include <xsimd/xsimd.hpp>
#endif
