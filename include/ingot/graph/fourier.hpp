// The nodes of Fourier transforms, and the sizes that they take.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

/// Whether a size is a product of 2, 3 and 5.
constexpr bool is_transform_size(i64 n) {
  for (const i64 prime : {2, 3, 5})
    while (n > 0 && n % prime == 0) n /= prime;
  return n == 1;
}

constexpr i64 bins_for(i64 samples) { return samples / 2 + 1; }

constexpr tuple spectrum_shape(tuple signal) {
  i64& last = signal.at[signal.size - 1];
  last = 2 * bins_for(last);
  return signal;
}

/// The size of the signal that a transform reads or writes.
constexpr i64 samples_of(const graph& g, int id) {
  return g.shape(g[id].op == op::rfft ? g[id].a : id).at[g[id].value];
}

/// `code` is `rfft` or `irfft`. Narrow floats are transformed in float.
constexpr int fourier(graph& g, op code, int a, i64 samples) {
  const dtype element = g.element(a);
  tuple shape = g.shape(a);
  const int axis = shape.size - 1;
  shape.at[axis] = code == op::rfft ? 2 * bins_for(samples) : samples;
  const int buffer = g.make(op::contiguous, g.cast(a, widened(element)));
  return g.cast(g.derive(code, buffer, shape, axis), element);
}

}  // namespace ingot::detail
