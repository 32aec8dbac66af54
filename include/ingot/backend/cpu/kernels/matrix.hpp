// The kernels that factor small matrices and solve with them, one matrix at a time.
//
// They wait for pivots and divisions more than for arithmetic, so they use the 16-byte vectors that
// every instruction set has, and are compiled once for all sets.
#pragma once

#include <ingot/backend/cpu/kernels/opaque.hpp>

#include <cmath>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// Holds a copy of one matrix, so a result may be the operand's own memory.
template <class T, int N>
class small_matrix {
  using vector INGOT_DETAIL_VECTOR(16) = T;
  static constexpr int lanes = 16 / sizeof(T), width = (N + lanes - 1) / lanes * lanes;

  /// Rows never move: row `order_[k]` is the k-th. It holds U from column k on.
  alignas(vector) T upper_[N][width];
  T lower_[N][N];  ///< L, whose diagonal is 1, in the same rows.
  int order_[N];

  template <class Lane>
  INGOT_DETAIL_INLINE static Lane read(const T* from) {
    Lane value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  /// Brings the largest element of the rest of column `k` to the diagonal. False if it was there.
  INGOT_DETAIL_INLINE bool pivot(int k) {
    int best = k;
    T largest = std::abs(upper_[order_[k]][k]);
    for (int i = k + 1; i < N; ++i) {
      const T size = std::abs(upper_[order_[i]][k]);
      best = size > largest ? i : best;
      largest = size > largest ? size : largest;
    }
    std::swap(order_[k], order_[best]);
    return best != k;
  }

  /// Clears column `k` below the diagonal. With `Symmetric`, reads only the upper triangle.
  template <bool Symmetric>
  INGOT_DETAIL_INLINE void eliminate(int k) {
    const T* const top = upper_[order_[k]];
    // Under a pivot of zero all is zero, and the determinant must stay so.
    const T divisor = top[k] == 0 ? 1 : top[k];
    for (int i = k + 1; i < N; ++i) {
      T* const row = upper_[order_[i]];
      const T factor = lower_[order_[i]][k] = (Symmetric ? top[i] : row[k]) / divisor;
      for (int j = (Symmetric ? i : k + 1) / lanes * lanes; j < width; j += lanes) {
        const vector rest = read<vector>(row + j) - factor * read<vector>(top + j);
        std::memcpy(row + j, &rest, sizeof rest);
      }
    }
  }

  /// Returns whether the rows were exchanged an odd number of times.
  INGOT_DETAIL_INLINE bool factor(const T* a, i64 pitch) {
    for (int i = 0; i < N; ++i) {
      order_[i] = i;
      std::memset(upper_[i] + width - lanes, 0, sizeof(vector));
      std::memcpy(upper_[i], a + i * pitch, N * sizeof(T));
    }
    bool odd = false;
    for (int k = 0; k + 1 < N; ++k) odd ^= pivot(k), eliminate<false>(k);
    return odd;
  }

  /// Solves for `Count` lanes of columns. `a` is read only by the triangular ops.
  template <op Code, class Lane, int Count>
  INGOT_DETAIL_INLINE void substitute(const T* a, const T* b, T* out, i64 pitch) const {
    constexpr int step = std::same_as<Lane, T> ? 1 : lanes;
    Lane x[N][Count], rest[Count];
    const auto each = [](auto visit) {
      INGOT_DETAIL_UNROLL(4)
        for (int v = 0; v < Count; ++v) visit(v);
    };
    for (int i = 0; i < N; ++i) {
      const int row = Code == op::solve ? order_[i] : i;
      const T* const factors = Code == op::solve ? lower_[row] : a + i * pitch;
      each([&](int v) { rest[v] = read<Lane>(b + row * pitch + v * step); });
      for (int j = 0; j < i && Code != op::solve_upper; ++j)
        each([&](int v) { rest[v] -= factors[j] * x[j][v]; });
      each([&](int v) { x[i][v] = Code == op::solve_lower ? rest[v] / factors[i] : rest[v]; });
    }
    for (int i = N - 1; i >= 0; --i) {
      each([&](int v) { rest[v] = x[i][v]; });
      if constexpr (Code != op::solve_lower) {
        const T* const factors = Code == op::solve ? upper_[order_[i]] : a + i * pitch;
        for (int j = N - 1; j > i; --j) each([&](int v) { rest[v] -= factors[j] * x[j][v]; });
        each([&](int v) { x[i][v] = rest[v] /= factors[i]; });
      }
      each([&](int v) { std::memcpy(out + i * pitch + v * step, rest + v, sizeof(Lane)); });
    }
  }

 public:
  template <op Code>
  INGOT_DETAIL_INLINE void solve(const T* in, T* out, i64 columns) {
    constexpr int strip = tuning::solve_vectors;
    if constexpr (Code == op::solve) factor(in, columns);
    i64 j = N;
    for (; j + strip * lanes <= columns; j += strip * lanes)
      substitute<Code, vector, strip>(in, in + j, out + j, columns);
    for (; j + lanes <= columns; j += lanes)
      substitute<Code, vector, 1>(in, in + j, out + j, columns);
    for (; j < columns; ++j) substitute<Code, T, 1>(in, in + j, out + j, columns);
    for (int i = 0; i < N; ++i)
      std::memset(out + i * columns, 0, N * sizeof(T)), out[i * columns + i] = 1;
  }

  INGOT_DETAIL_INLINE void det(const T* in, T* out) {
    T product = factor(in, N) ? -1 : 1;
    for (int k = 0; k < N; ++k) product *= upper_[order_[k]][k];
    for (int i = 0; i < N * N; ++i) out[i] = product;
  }

  INGOT_DETAIL_INLINE void cholesky(const T* in, T* out) {
    for (int i = 0; i < N; ++i) {
      order_[i] = i;
      for (int j = 0; j < width; ++j) upper_[i][j] = j >= i && j < N ? in[j * N + i] : 0;
    }
    std::memset(out, 0, sizeof(T) * N * N);
    for (int k = 0; k < N; ++k) {
      eliminate<true>(k);
      const T square = upper_[k][k];
      const T root = square > 0 ? std::sqrt(square) : std::numeric_limits<T>::quiet_NaN();
      out[k * N + k] = root;
      for (int i = k + 1; i < N; ++i) out[i * N + k] = upper_[k][i] / root;
    }
  }
};

/// `N` is the number of rows.
template <op Code, class T, int N>
INGOT_DETAIL_NOINLINE void run_on_matrices(kernel_parameters parameters, void* const* buffers) {
  const opaque_parameters p = opaque_parameters::read(parameters);
  const T* in = p.a.in<T>(buffers);
  T* out = p.result.in<T>(buffers);
  const i64 columns = p.sizes[p.axis + 1];
  small_matrix<T, N> matrix;
  for (i64 left = product_of(p.sizes, p.sizes + p.axis); left > 0; --left) {
    if constexpr (Code == op::det) matrix.det(in, out);
    else if constexpr (Code == op::cholesky) matrix.cholesky(in, out);
    else matrix.template solve<Code>(in, out, columns);
    in += N * columns, out += N * columns;
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
