// Exchange with Eigen's matrices, and the `eigen` backend: a plain interpreter on Eigen, and the
// second opinion for every other backend.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/backend/eigen/checked.hpp>
#include <ingot/ingot.hpp>
#include <ingot/interop/eigen.hpp>

#include <ingot/system/restore_macros.inc>
