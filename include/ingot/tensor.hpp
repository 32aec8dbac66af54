// Tensors, views and `program` alone: cheap enough for an application's own headers.
#pragma once

#include <ingot/system/hide_macros.inc>

#include <ingot/storage/program.hpp>
#include <ingot/storage/tensor.hpp>
#include <ingot/storage/view.hpp>

#include <ingot/system/restore_macros.inc>
