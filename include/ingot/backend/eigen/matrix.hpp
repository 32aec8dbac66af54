// The ops on whole matrices, by the textbook, in double.
#pragma once

#include <ingot/backend/eigen/array.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

/// One row-major matrix, which each op changes in place.
struct matrix {
  double* elements;
  i64 rows, columns;

  double& at(i64 i, i64 j) const { return elements[i * columns + j]; }

  /// Makes the square on the left upper triangular, and returns its determinant.
  double eliminate() const {
    double determinant = 1;
    for (i64 k = 0; k < rows; ++k) {
      i64 best = k;
      for (i64 i = k + 1; i < rows; ++i)
        if (std::abs(at(i, k)) > std::abs(at(best, k))) best = i;
      for (i64 j = 0; j < columns; ++j) std::swap(at(k, j), at(best, j));
      determinant *= best == k ? at(k, k) : -at(k, k);
      for (i64 i = k + 1; i < rows; ++i) {
        const double factor = at(k, k) == 0 ? at(i, k) : at(i, k) / at(k, k);
        for (i64 j = k + 1; j < columns; ++j) at(i, j) -= factor * at(k, j);
      }
    }
    return determinant;
  }

  void substitute(bool upper) const {
    for (i64 step = 0; step < rows; ++step) {
      const i64 i = upper ? rows - 1 - step : step;
      for (i64 j = rows; j < columns; ++j) {
        for (i64 k = upper ? i + 1 : 0; k < (upper ? rows : i); ++k)
          at(i, j) -= at(i, k) * at(k, j);
        at(i, j) /= at(i, i);
      }
      for (i64 j = 0; j < rows; ++j) at(i, j) = i == j;
    }
  }

  void cholesky() const {
    for (i64 i = 0; i < rows; ++i)
      for (i64 j = 0; j < rows; ++j) {
        double& x = at(i, j);
        for (i64 k = 0; k < j && j <= i; ++k) x -= at(i, k) * at(j, k);
        x = j > i ? 0 : j < i ? x / at(j, j) : std::sqrt(x > 0 ? x : -1);
      }
  }
};

inline array on_each_matrix(op code, const array& a) {
  array out = packed(a);
  const i64 rows = a.shape.at[a.shape.size - 2], columns = a.shape.at[a.shape.size - 1];
  for (i64 first = 0, end = out.count(); first < end; first += rows * columns) {
    const matrix m{out.lanes<double>() + first, rows, columns};
    if (code == op::cholesky) {
      m.cholesky();
    } else if (code == op::det) {
      const double determinant = m.eliminate();
      for (i64 i = 0; i < rows * columns; ++i) m.elements[i] = determinant;
    } else {
      if (code == op::solve) m.eliminate();
      m.substitute(code != op::solve_lower);
    }
  }
  return out;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen
