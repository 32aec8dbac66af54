// ingot: tensors, ops, functions, gradients, layers and optimisers, on the CPU.
#pragma once

#include <ingot/function/grad.hpp>
#include <ingot/function/prepare.hpp>
#include <ingot/nn/init.hpp>
#include <ingot/nn/layers.hpp>
#include <ingot/nn/optim.hpp>
#include <ingot/ops/contract.hpp>
#include <ingot/ops/network.hpp>
#include <ingot/ops/read.hpp>
#include <ingot/ops/slice.hpp>
#include <ingot/tensor.hpp>
