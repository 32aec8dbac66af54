// Attention's products for many rows, with a row in each lane.
//
// The keys and the values are read where they lie. Only the queries and the results are transposed,
// and nothing is summed across lanes.

/// The lanes of the lower or the upper halves of each quad of `a` and `b`, in turn.
template <int Half>
INGOT_DETAIL_LEAF vec zipped_in_quads(vec a, vec b) {
  return from_two<2 * Half, 2 * Half + 4, 2 * Half + 1, 2 * Half + 5>(a, b, each_lane);
}

/// Transposes the squares that four vectors form, one in each quad.
template <class V>
INGOT_DETAIL_LEAF void transpose_in_quads(V* x) {
  INGOT_DETAIL_UNROLL(2)
    for (int round = 0; round < 2; ++round) {
      const V a = x[0], b = x[1], c = x[2], d = x[3];
      x[0] = zipped_in_quads<0>(a, c), x[1] = zipped_in_quads<1>(a, c);
      x[2] = zipped_in_quads<0>(b, d), x[3] = zipped_in_quads<1>(b, d);
    }
}

/// Vector i of `out` gets element i of the rows that start at `row_at`.
template <class T>
INGOT_DETAIL_NOINLINE void rows_to_lanes(T* out, const T* in, const i64* row_at, i64 stride,
                                         i64 length) {
  i64 i = 0;
  for (; stride == 1 && i + 4 <= length; i += 4) {
    simd<T> x[4];
    INGOT_DETAIL_UNROLL(4)
      for (int r = 0; r < 4; ++r) {
        quad each[quads];
        INGOT_DETAIL_UNROLL(4)
          for (int q = 0; q < quads; ++q)
            std::memcpy(each + q, in + row_at[4 * q + r] + i, sizeof(quad));
        x[r] = from_quads(each);
      }
    transpose_in_quads(x);
    INGOT_DETAIL_UNROLL(4)
      for (int r = 0; r < 4; ++r) x[r].store_unaligned(out + (i + r) * width);
  }
  for (; i < length; ++i) INGOT_DETAIL_UNROLL(1)
      for (int r = 0; r < width; ++r) out[i * width + r] = in[row_at[r] + i * stride];
}

/// The reverse, into dense rows, and times a factor for each. Lanes that share a row must agree.
template <class T>
INGOT_DETAIL_NOINLINE void lanes_to_rows(T* out, const i64* row_at, const T* in, i64 length,
                                         simd<T> factors) {
  i64 i = 0;
  T lanes[width];
  for (; i + 4 <= length; i += 4) {
    simd<T> x[4];
    INGOT_DETAIL_UNROLL(4)
      for (int r = 0; r < 4; ++r) x[r] = simd<T>::load_unaligned(in + (i + r) * width) * factors;
    transpose_in_quads(x);
    INGOT_DETAIL_UNROLL(4)
      for (int r = 0; r < 4; ++r) {
        x[r].store_unaligned(lanes);
        INGOT_DETAIL_UNROLL(4)
          for (int q = 0; q < quads; ++q)
            std::memcpy(out + row_at[4 * q + r] + i, lanes + 4 * q, sizeof(quad));
      }
  }
  for (; i < length; ++i) {
    (simd<T>::load_unaligned(in + i * width) * factors).store_unaligned(lanes);
    INGOT_DETAIL_UNROLL(1)
      for (int r = 0; r < width; ++r) out[row_at[r] + i] = lanes[r];
  }
}

/// A matrix with any strides, times two runs of vectors, into two more.
template <class T>
struct product_by_lanes {
  simd<T> factor[2];  ///< Of the old sums if it `accumulates`, and else of the new ones.
  matrix_ref<T> left;
  i64 rows, depth;
  const T* right;
  T* out;
  i64 right_pitch, out_pitch;
  bool accumulates;

  template <int Rows>
  INGOT_DETAIL_FRAME void tile(i64 first) const {
    const i64 count = rows - first, step = left.column_stride, pitch = right_pitch;
    const T* row[Rows];
    simd<T> total[Rows][2];
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < Rows; ++r) {
        row[r] = unrelated(left.first + (first + (r < count ? r : 0)) * left.row_stride);
        total[r][0] = total[r][1] = simd<T>(T{0});
      }
    i64 k = 0;
    INGOT_DETAIL_UNROLL(depth_unroll)
      for (const T *from = right, *const end = from + depth * width; from != end;
           from += width, k += step) {
        const simd<T> b[] = {simd<T>::load_unaligned(from), simd<T>::load_unaligned(from + pitch)};
        INGOT_DETAIL_UNROLL(8)
          for (int r = 0; r < Rows; ++r) {
            const simd<T> a(row[r][k]);
            total[r][0] = xsimd::fma(a, b[0], total[r][0]);
            total[r][1] = xsimd::fma(a, b[1], total[r][1]);
          }
      }
    T* const to[] = {out + first * width, out + first * width + out_pitch};
    const bool adds = accumulates;
    INGOT_DETAIL_UNROLL(16)
      for (int i = 0; i < 2 * Rows; ++i) {
        if (i / 2 >= count) break;
        T* const at = to[i % 2] + i / 2 * width;
        const simd<T> sum = total[i / 2][i % 2], by = factor[i % 2];
        (adds ? xsimd::fma(simd<T>::load_unaligned(at), by, sum) : sum * by).store_unaligned(at);
      }
  }

  /// Two tiles of four rows waste less than a whole one and a stub.
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void run() const {
    constexpr int whole = tuning::tile_rows, part = 4;
    for (i64 first = 0; first < rows;)
      if (const i64 rest = rows - first; rest > 2 * part || (rest > part && rest <= whole))
        tile<whole>(first), first += whole;
      else tile<part>(first), first += part;
  }
};
