// One function, from two files with different flags.
#pragma once

#include <ingot/tensor.hpp>

using samples = ingot::tensor<float, 256>;

/// The largest of the samples, the one at `index` and -1.
float flagged(const samples& x, int index);
float plain(const samples& x, int index);
