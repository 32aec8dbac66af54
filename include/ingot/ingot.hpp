// ingot: tensors, ops, functions, gradients, layers and optimisers, on the CPU.
#pragma once

#include <ingot/system/hide_macros.inc>

// These two come first, so that the compile errors that point into them list few includes.
#include <ingot/core/error.hpp>
#include <ingot/function/backward.hpp>
#include <ingot/function/derivatives.hpp>
#include <ingot/function/explain.hpp>
#include <ingot/function/grad.hpp>
#include <ingot/function/prepare.hpp>
#include <ingot/function/rules.hpp>
#include <ingot/function/scan.hpp>
#include <ingot/function/vmap.hpp>
#include <ingot/interop/standard.hpp>
#include <ingot/nn/init.hpp>
#include <ingot/nn/optim.hpp>
#include <ingot/nn/sequential.hpp>
#include <ingot/nn/stateless.hpp>
#include <ingot/ops/attention.hpp>
#include <ingot/ops/channel_norm.hpp>
#include <ingot/ops/convolve.hpp>
#include <ingot/ops/custom.hpp>
#include <ingot/ops/diagonal.hpp>
#include <ingot/ops/einsum.hpp>
#include <ingot/ops/elementary.hpp>
#include <ingot/ops/geometry.hpp>
#include <ingot/ops/join.hpp>
#include <ingot/ops/matrix.hpp>
#include <ingot/ops/network.hpp>
#include <ingot/ops/padding.hpp>
#include <ingot/ops/periodic.hpp>
#include <ingot/ops/pool.hpp>
#include <ingot/ops/print.hpp>
#include <ingot/ops/random.hpp>
#include <ingot/ops/read.hpp>
#include <ingot/ops/resize.hpp>
#include <ingot/ops/sort.hpp>
#include <ingot/ops/spectral.hpp>
#include <ingot/ops/strided.hpp>
#include <ingot/ops/subscript.hpp>
#include <ingot/ops/volume.hpp>
#include <ingot/stream/stream.hpp>
#include <ingot/tensor.hpp>
#include <ingot/version.hpp>

#include <ingot/system/restore_macros.inc>
