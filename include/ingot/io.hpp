// Loading and saving weights, and printing tensors to streams.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/ingot.hpp>
#include <ingot/io/load.hpp>
#include <ingot/io/print.hpp>
#include <ingot/io/save.hpp>

#include <ingot/system/restore_macros.inc>
