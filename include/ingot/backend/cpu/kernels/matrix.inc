// The kernels that factor small matrices and solve with them, one matrix at a time.

/// Holds a copy of one matrix, so a result may be the operand's own memory.
template <class T, int N>
class small_matrix {
  static constexpr int size = simd<T>::size, vectors = (N + size - 1) / size;
  static constexpr bool is_spelled_out = N <= tuning::most_unrolled_rows && !isa.is_rare;

  template <int Pitch>
  struct table {
    alignas(vec) T elements[N * Pitch];
    INGOT_DETAIL_INLINE T* operator[](int row) { return elements + row * Pitch; }
  };

  table<vectors * size> upper_;  ///< Row k holds U from column k on.
  table<N> lower_;               ///< L, below its diagonal of ones.
  int order_[N];                 ///< Where each row came from.
  bool odd_;                     ///< Whether the exchanges change the sign.

  INGOT_DETAIL_LEAF static T magnitude(T x) { return std::abs(x); }

  INGOT_DETAIL_NOINLINE void exchange_with_largest(int k) {
    int best = k;
    for (int i = k + 1; i < N; ++i)
      best = magnitude(upper_[i][k]) > magnitude(upper_[best][k]) ? i : best;
    for (int j = 0; j < N; j += size) {
      const auto kept = simd<T>::load_unaligned(upper_[k] + j);
      simd<T>::load_unaligned(upper_[best] + j).store_unaligned(upper_[k] + j);
      kept.store_unaligned(upper_[best] + j);
    }
    for (int j = 0; j < k; ++j) std::swap(lower_[k][j], lower_[best][j]);
    std::swap(order_[k], order_[best]), odd_ = !odd_;
  }

  /// Clears column `k` below the diagonal. With `Symmetric`, it reads only the upper triangle.
  template <bool Symmetric>
  INGOT_DETAIL_INLINE void eliminate(int k) {
    // A branch, so that the divisions need not wait for the search.
    bool has_larger = false;
    if constexpr (!Symmetric) INGOT_DETAIL_UNROLL(8)
        for (int i = k + 1; i < N; ++i)
          has_larger |= magnitude(upper_[i][k]) > magnitude(upper_[k][k]);
    if (has_larger) exchange_with_largest(k);
    // Under a pivot of zero all is zero, and the determinant must stay so.
    const T pivot = upper_[k][k] == 0 ? 1 : upper_[k][k];
    INGOT_DETAIL_UNROLL(8)
      for (int i = k + 1; i < N; ++i) {
        const simd<T> factor(lower_[i][k] = (Symmetric ? upper_[k][i] : upper_[i][k]) / pivot);
        for (int j = (Symmetric ? i : k + 1) / size * size; j < N; j += size)
          xsimd::fnma(factor, simd<T>::load_unaligned(upper_[k] + j),
                      simd<T>::load_unaligned(upper_[i] + j))
              .store_unaligned(upper_[i] + j);
      }
  }

  template <bool Symmetric>
  INGOT_DETAIL_INLINE void eliminate_all() {
    if constexpr (is_spelled_out) INGOT_DETAIL_UNROLL(8)
        for (int k = 0; k < N - 1; ++k) eliminate<Symmetric>(k);
    else INGOT_DETAIL_UNROLL(1)
        for (int k = 0; k < N - 1; ++k) eliminate<Symmetric>(k);
  }

  INGOT_DETAIL_INLINE void factor(const T* a, i64 pitch) {
    odd_ = false;
    for (int i = 0; i < N; ++i) {
      order_[i] = i;
      INGOT_DETAIL_UNROLL(8)
        for (int j = 0; j < N; j += size)
          load_up_to(a + i * pitch + j, N - j).store_unaligned(upper_[i] + j);
    }
    eliminate_all<false>();
  }

  /// Some columns of the right-hand side, which become those of the solution.
  template <int Count>
  struct strip {
    simd<T> x[N][Count];

    /// Solves for row `i`, given the rows before it, or with `Backward` those after it.
    template <bool Backward, bool Divides>
    INGOT_DETAIL_INLINE void solve_row(int i, const T* factors) {
      simd<T> rest[Count];
      INGOT_DETAIL_UNROLL(4)
        for (int v = 0; v < Count; ++v) rest[v] = x[i][v];
      INGOT_DETAIL_UNROLL(8)
        for (int j = Backward ? N - 1 : 0; j != i; j += Backward ? -1 : 1) INGOT_DETAIL_UNROLL(4)
            for (int v = 0; v < Count; ++v)
              rest[v] = xsimd::fnma(simd<T>(factors[j]), x[j][v], rest[v]);
      INGOT_DETAIL_UNROLL(4)
        for (int v = 0; v < Count; ++v) x[i][v] = Divides ? rest[v] / simd<T>(factors[i]) : rest[v];
    }

    template <bool Backward, bool Divides>
    INGOT_DETAIL_INLINE void substitute(const T* triangle, i64 pitch) {
      constexpr int first = Backward ? N - 1 : 0, step = Backward ? -1 : 1;
      if constexpr (is_spelled_out) INGOT_DETAIL_UNROLL(8)
          for (int i = first; i != first + N * step; i += step)
            solve_row<Backward, Divides>(i, triangle + i * pitch);
      else INGOT_DETAIL_UNROLL(1)
          for (int i = first; i != first + N * step; i += step)
            solve_row<Backward, Divides>(i, triangle + i * pitch);
    }
  };

  /// For the columns from `first` on, of which all but the last vector must exist.
  template <op Code, int Count>
  INGOT_DETAIL_INLINE void solve_strip(const T* in, T* out, i64 columns, i64 first) {
    const i64 last = lesser(columns - first - (Count - 1) * size, size);
    strip<Count> s;
    INGOT_DETAIL_UNROLL(8)
      for (int i = 0; i < N; ++i) {
        const T* const row = in + (Code == op::solve ? order_[i] : i) * columns + first;
        INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < Count; ++v)
            s.x[i][v] = load_up_to(row + v * size, v + 1 < Count ? size : last);
      }
    if constexpr (Code == op::solve) {
      s.template substitute<false, false>(lower_[0], N);
      s.template substitute<true, true>(upper_[0], vectors * size);
    } else {
      s.template substitute<Code == op::solve_upper, true>(in, columns);
    }
    INGOT_DETAIL_UNROLL(8)
      for (int i = 0; i < N; ++i) INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < Count; ++v)
            store_first(out + i * columns + first + v * size, as<float>(s.x[i][v]),
                        static_cast<int>(v + 1 < Count ? size : last) * parts<T>);
  }

  /// Sets the first `N` elements of each row.
  INGOT_DETAIL_INLINE static void fill(T* out, i64 pitch, T value) {
    for (int i = 0; i < N; ++i) INGOT_DETAIL_UNROLL(8)
        for (int j = 0; j < N; j += size)
          store_first(out + i * pitch + j, as<float>(simd<T>(value)),
                      static_cast<int>(lesser(N - j, size)) * parts<T>);
  }

 public:
  template <op Code>
  INGOT_DETAIL_INLINE void solve(const T* in, T* out, i64 columns) {
    constexpr auto count =
        static_cast<int>(lesser(round_up(tuning::solve_columns, size) / size, 3));
    if constexpr (Code == op::solve) factor(in, columns);
    i64 j = N;
    if constexpr (count > 1)
      for (; j + (count - 1) * size < columns; j += count * size)
        solve_strip<Code, count>(in, out, columns, j);
    for (; j < columns; j += size) solve_strip<Code, 1>(in, out, columns, j);
    fill(out, columns, 0);
    for (int i = 0; i < N; ++i) out[i * columns + i] = 1;
  }

  INGOT_DETAIL_INLINE void det(const T* in, T* out) {
    factor(in, N);
    T product = odd_ ? -1 : 1;
    for (int k = 0; k < N; ++k) product *= upper_[k][k];
    fill(out, N, product);
  }

  INGOT_DETAIL_INLINE void cholesky(const T* in, T* out) {
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < N; j += size) simd<T>(T{0}).store_unaligned(upper_[i] + j);
      for (int j = i; j < N; ++j) upper_[i][j] = in[j * N + i];
    }
    eliminate_all<true>();
    fill(out, N, 0);
    for (int k = 0; k < N; ++k) {
      const T square = upper_[k][k];
      const T root = out[k * N + k] =
          square > 0 ? std::sqrt(square) : every<T, special::not_a_number>().get(0);
      for (int i = k + 1; i < N; ++i) out[i * N + k] = upper_[k][i] / root;
    }
  }
};

/// `N` is the number of rows.
template <op Code, class T, int N>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void run_on_matrices(kernel_parameters parameters,
                                                              void* const* buffers) {
  const opaque_parameters p = opaque_parameters::read(parameters);
  const T* in = p.a.in<T>(buffers);
  T* out = p.result.in<T>(buffers);
  const i64 columns = p.sizes[p.axis + 1];
  i64 count = 1;
  for (i64 i = 0; i < p.axis; ++i) count *= p.sizes[i];
  small_matrix<T, N> matrix;
  for (; count > 0; --count, in += N * columns, out += N * columns) {
    if constexpr (Code == op::det) matrix.det(in, out);
    else if constexpr (Code == op::cholesky) matrix.cholesky(in, out);
    else matrix.template solve<Code>(in, out, columns);
  }
}
