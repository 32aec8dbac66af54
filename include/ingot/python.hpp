// Exports a `function` to Python, as an op for PyTorch, TensorFlow and NumPy.
#pragma once

#include <ingot/interop/python/export.hpp>

#include <ingot/ingot.hpp>
