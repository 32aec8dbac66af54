// Tensors, views and `program` alone: cheap enough for an application's own headers.
#pragma once

#include <ingot/storage/program.hpp>
#include <ingot/storage/tensor.hpp>
#include <ingot/storage/view.hpp>
