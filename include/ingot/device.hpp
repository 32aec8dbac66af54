// `device`: any backend, chosen by a string at run time.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/backend/any_device.hpp>
#include <ingot/eigen.hpp>
#include <ingot/opencl.hpp>

#include <ingot/system/restore_macros.inc>
