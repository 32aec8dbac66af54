// Exchange with other libraries through DLPack. It needs no more of ingot than <ingot/tensor.hpp>.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/interop/dlpack.hpp>
#include <ingot/tensor.hpp>

#include <ingot/system/restore_macros.inc>
