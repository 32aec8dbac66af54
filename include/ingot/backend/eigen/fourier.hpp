// The Fourier transforms of real signals, as complex ones by the textbook's recursion, in double.
#pragma once

#include <ingot/backend/eigen/array.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

/// A complex transform of one size. The two parts of each number lie side by side.
class complex_transform {
  i64 size_;
  array roots_;

  /// Of the `size_ / step` numbers that lie `step` apart.
  void transform(const double* from, double* to, i64 step) const {
    const i64 n = size_ / step;
    if (n == 1) return static_cast<void>(to[0] = from[0], to[1] = from[1]);
    const i64 radix = n % 2 == 0 ? 2 : n % 3 == 0 ? 3 : 5, rest = n / radix;
    for (i64 j = 0; j < radix; ++j) transform(from + 2 * j * step, to + 2 * j * rest, step * radix);
    for (i64 k = 0; k < rest; ++k) {
      double sums[5][2] = {};
      for (i64 q = 0; q < radix; ++q)
        for (i64 j = 0; j < radix; ++j) {
          const double* const z = to + 2 * (j * rest + k);
          const double* const w = roots_.lanes<double>() + 2 * (j * (k + q * rest) % n * step);
          sums[q][0] += z[0] * w[0] - z[1] * w[1];
          sums[q][1] += z[0] * w[1] + z[1] * w[0];
        }
      for (i64 q = 0; q < radix; ++q) std::memcpy(to + 2 * (k + q * rest), sums[q], sizeof sums[q]);
    }
  }

 public:
  array operand, result;

  /// `sign` is that of the exponent.
  complex_transform(i64 size, double sign)
      : size_(size),
        roots_(zeroed({2, {size, 2}})),
        operand(zeroed(roots_.shape)),
        result(zeroed(roots_.shape)) {
    double* const roots = roots_.lanes<double>();
    for (i64 k = 0; k < size; ++k) {
      const double angle = 6.283185307179586 * static_cast<double>(k) / static_cast<double>(size);
      roots[2 * k] = std::cos(angle), roots[2 * k + 1] = sign * std::sin(angle);
    }
  }

  void run() const { transform(operand.lanes<double>(), result.lanes<double>(), 1); }
};

inline array rfft(const array& a, const tuple& shape) {
  const array in = packed(a);
  array out = zeroed(shape);
  const i64 n = a.shape.at[shape.size - 1], width = shape.at[shape.size - 1];
  const complex_transform plan(n, -1);
  for (i64 row = 0, rows = in.count() / n; row < rows; ++row) {
    for (i64 i = 0; i < n; ++i)
      plan.operand.lanes<double>()[2 * i] = in.lanes<double>()[row * n + i];
    plan.run();
    double* const bins = out.lanes<double>() + row * width;
    for (i64 i = 0; i < width; ++i)
      if (i != 1 && i != n + 1 + n % 2) bins[i] = plan.result.lanes<double>()[i];
  }
  return out;
}

inline array irfft(const array& a, const tuple& shape) {
  const array in = packed(a);
  array out = zeroed(shape);
  const i64 n = shape.at[shape.size - 1], width = a.shape.at[shape.size - 1];
  const complex_transform plan(n, 1);
  double* const z = plan.operand.lanes<double>();
  for (i64 row = 0, rows = out.count() / n; row < rows; ++row) {
    const double* const bins = in.lanes<double>() + row * width;
    for (i64 k = 0; k < n; ++k) {
      const i64 bin = lesser(k, n - k);
      z[2 * k] = bins[2 * bin];
      if (2 * k % n != 0) z[2 * k + 1] = bin == k ? bins[2 * bin + 1] : -bins[2 * bin + 1];
    }
    plan.run();
    for (i64 i = 0; i < n; ++i)
      out.lanes<double>()[row * n + i] =
          plan.result.lanes<double>()[2 * i] / static_cast<double>(n);
  }
  return out;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen
