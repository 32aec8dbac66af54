// The microkernel of a small product, whose sizes are compiled in.

template <class T, int M, int N, int K>
struct small_microkernel {
  static constexpr int size = simd<T>::size, vectors = (N + size - 1) / size;
  /// The vectors across a tile, and then as many rows as fit, in tiles of nearly equal height.
  static constexpr int across = vectors <= 3 ? vectors : 2;
  static constexpr int most_rows = static_cast<int>(
      lesser(tuning::small_product::sums * isa.registers / 16 / across, tuning::tile_rows));
  static constexpr int tiles = (M + most_rows - 1) / most_rows, down = (M + tiles - 1) / tiles;

  /// Copies a matrix to rows of whole vectors. Adjacent rows move in squares, of which the last
  /// overlap.
  INGOT_DETAIL_FRAME static void copy_rows(T* to, matrix_ref<T> from) {
    constexpr int pitch = vectors * size, side = 16 / sizeof(T);
    if (from.row_stride != 1) {
      for (int k = 0; k < K; ++k)
        for (int n = 0; n < N; ++n)
          to[k * pitch + n] = from.first[k * from.row_stride + n * from.column_stride];
      return;
    }
    for (int column = 0; column < N; column += side)
      for (int row = 0; row < K; row += side) {
        const i64 n = lesser(column, N - side), k = lesser(row, K - side);
        quad in[side], out[side];
        INGOT_DETAIL_UNROLL(4)
          for (int i = 0; i < side; ++i)
            std::memcpy(in + i, from.first + (n + i) * from.column_stride + k, sizeof(quad));
        if constexpr (side == 4) {
          const quad a = INGOT_DETAIL_SHUFFLE(in[0], in[1], 0, 4, 1, 5),
                     b = INGOT_DETAIL_SHUFFLE(in[2], in[3], 0, 4, 1, 5);
          const quad c = INGOT_DETAIL_SHUFFLE(in[0], in[1], 2, 6, 3, 7),
                     d = INGOT_DETAIL_SHUFFLE(in[2], in[3], 2, 6, 3, 7);
          in[0] = a, in[1] = b, in[2] = c, in[3] = d;
        }
        INGOT_DETAIL_UNROLL(2)
          for (int i = 0; i < side; i += 2) {
            out[i] = INGOT_DETAIL_SHUFFLE(in[i], in[i + 1], 0, 1, 4, 5);
            out[i + 1] = INGOT_DETAIL_SHUFFLE(in[i], in[i + 1], 2, 3, 6, 7);
          }
        INGOT_DETAIL_UNROLL(4)
          for (int i = 0; i < side; ++i)
            std::memcpy(to + (k + i) * pitch + n, out + i, sizeof(quad));
      }
  }

  /// The tile at row `m` and column `n`.
  template <int Rows, int Columns>
  INGOT_DETAIL_FRAME static void tile(const small_block<T>& job, matrix_ref<T> right, i64 m,
                                      i64 n) {
    constexpr int wide = (Columns + size - 1) / size, last = Columns - (wide - 1) * size;
    simd<T> total[Rows][wide];
    INGOT_DETAIL_UNROLL(24)
      for (int i = 0; i < Rows * wide; ++i) total[i / wide][i % wide] = simd<T>(T{0});
    const i64 row_stride = job.left.row_stride, step = job.left.column_stride;
    INGOT_DETAIL_UNROLL(1)
      for (i64 k = 0; k < K; ++k) {
        const T *const a = job.left.first + m * row_stride + k * step, *const b =
                                                                           right.first +
                                                                           k * right.row_stride + n;
        simd<T> row[wide];
        INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < wide; ++v)
            row[v] = load_up_to(b + v * size, v + 1 < wide ? size : last);
        INGOT_DETAIL_UNROLL(8)
          for (int r = 0; r < Rows; ++r) {
            const simd<T> factor(a[r * row_stride]);
            INGOT_DETAIL_UNROLL(4)
              for (int v = 0; v < wide; ++v) total[r][v] = xsimd::fma(factor, row[v], total[r][v]);
          }
      }
    if (const matrix_ref<T> added = job.added; added.first) {
      const simd<T> sign(job.sign);
      INGOT_DETAIL_UNROLL(24)
        for (int i = 0; i < Rows * wide; ++i) {
          const int r = i / wide, v = i % wide;
          const T* const from = added.first + (m + r) * added.row_stride + n + v * size;
          total[r][v] = xsimd::fma(total[r][v], sign, load_up_to(from, v + 1 < wide ? size : last));
        }
    }
    const i64 pitch = job.pitch;
    T* const out = job.out + m * pitch + n;
    INGOT_DETAIL_UNROLL(24)
      for (int i = 0; i < Rows * wide; ++i) {
        const int r = i / wide, v = i % wide;
        store_first(out + r * pitch + v * size, as<float>(total[r][v]),
                    (v + 1 < wide ? size : last) * parts<T>);
      }
  }

  template <int Rows>
  INGOT_DETAIL_FRAME static void row_of_tiles(const small_block<T>& job, matrix_ref<T> right,
                                              i64 m) {
    constexpr int strip = across * size, rest = N % strip;
    if constexpr (N >= strip) INGOT_DETAIL_UNROLL(1)
        for (i64 n = 0; n < N - rest; n += strip) tile<Rows, strip>(job, right, m, n);
    if constexpr (rest > 0) tile<Rows, rest>(job, right, m, N - rest);
  }

  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY static void run(const small_block<T>& job) {
    alignas(vec) T rows[K * vectors * size];
    matrix_ref<T> right = job.right;
    if (right.column_stride != 1) copy_rows(rows, right), right = {rows, vectors * size, 1};
    INGOT_DETAIL_UNROLL(1)
      for (i64 m = 0; m + down <= M; m += down) row_of_tiles<down>(job, right, m);
    if constexpr (M % down > 0) row_of_tiles<M % down>(job, right, M - M % down);
  }
};
