// Exports a `function` to Python, as an op for PyTorch, TensorFlow and NumPy.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/interop/python/export.hpp>

#include <ingot/ingot.hpp>

#include <ingot/system/restore_macros.inc>
