// The `opencl` backend, and `image`. It needs the OpenCL headers; the library is found at run time.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/interop/image.hpp>
#include <ingot/ingot.hpp>

#include <ingot/system/restore_macros.inc>
