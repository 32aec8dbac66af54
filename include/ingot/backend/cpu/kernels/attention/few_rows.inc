// Attention's products for a few rows, with the lanes along a key and along a value.
//
// These wait for memory, so each fetches what the other is going to read.

/// A tile of keys or of values. Each is dense.
template <class T>
struct dense_rows {
  const T* first;
  i64 stride, count, length;

  /// Beyond the last row, it fetches that one again.
  INGOT_DETAIL_LEAF void fetch(i64 row, i64 column) const {
    prefetch_to_l2(std::bit_cast<std::uintptr_t>(first) +
                   static_cast<std::uintptr_t>(lesser(row, count - 1) * stride + column) *
                       sizeof(T));
  }
};

template <class T>
inline constexpr i64 line_of = tuning::cache_line / i64{sizeof(T)};

template <bool Whole, class T>
INGOT_DETAIL_LEAF simd<T> load_lanes(const T* from, [[maybe_unused]] i64 lanes) {
  if constexpr (Whole) return simd<T>::load_unaligned(from);
  else return load_up_to(from, lanes);
}

template <bool Whole, class T, int Rows>
INGOT_DETAIL_LEAF void add_to_scores(simd<T> (&total)[Rows][4], const T* const* query,
                                     const T* const* key, i64 at, i64 lanes) {
  simd<T> own[Rows];
  INGOT_DETAIL_UNROLL(4)
    for (int r = 0; r < Rows; ++r) own[r] = load_lanes<Whole>(query[r] + at, lanes);
  INGOT_DETAIL_UNROLL(4)
    for (int j = 0; j < 4; ++j) {
      const simd<T> other = load_lanes<Whole>(key[j] + at, lanes);
      INGOT_DETAIL_UNROLL(4)
        for (int r = 0; r < Rows; ++r) total[r][j] = xsimd::fma(own[r], other, total[r][j]);
    }
}

/// The scores of `Rows` queries, four keys at a time. Those of each query start a tile's length
/// after the last one's.
template <class T, int Rows>
INGOT_DETAIL_NOINLINE void score_rows(T* out, const T* const* queries, const dense_rows<T> keys,
                                      T scale, const dense_rows<T> ahead) {
  const T* query[Rows];
  std::copy_n(queries, Rows, query);
  for (i64 first = 0; first < keys.count; first += 4) {
    const T* key[4];
    simd<T> total[Rows][4];
    INGOT_DETAIL_UNROLL(4)
      for (int j = 0; j < 4; ++j) {
        key[j] = keys.first + lesser(first + j, keys.count - 1) * keys.stride;
        INGOT_DETAIL_UNROLL(4)
          for (int r = 0; r < Rows; ++r) total[r][j] = simd<T>(T{0});
      }
    for (i64 i = 0; i < ahead.length; i += line_of<T>) INGOT_DETAIL_UNROLL(4)
        for (int j = 0; j < 4; ++j) ahead.fetch(first + j, i);
    i64 i = 0;
    for (; i + width <= keys.length; i += width) add_to_scores<true>(total, query, key, i, width);
    if (i < keys.length) add_to_scores<false>(total, query, key, i, keys.length - i);
    INGOT_DETAIL_UNROLL(4)
      for (int r = 0; r < Rows; ++r) {
        simd<T>* const x = total[r];
        const simd<T> even = zipped_in_quads<0>(x[0], x[2]) + zipped_in_quads<1>(x[0], x[2]),
                      odd = zipped_in_quads<0>(x[1], x[3]) + zipped_in_quads<1>(x[1], x[3]);
        simd<T> sums = zipped_in_quads<0>(even, odd) + zipped_in_quads<1>(even, odd);
        if constexpr (width > 8) sums += exchanged<8>(sums, each_lane);
        if constexpr (width > 4) sums += exchanged<4>(sums, each_lane);
        const quad four = quad_at<0>(sums * simd<T>(scale));
        std::memcpy(out + r * tuning::attention::keys + first, &four, sizeof four);
      }
  }
}

/// Multiplies `Vectors` of each row's sums, from `column` on, by its factor, and adds the weighted
/// values. A lone vector may be partial.
template <class T, int Rows, int Vectors>
INGOT_DETAIL_NOINLINE void weigh_rows(T* sums, i64 pitch, const simd<T>* factors, const T* weights,
                                      i64 column, const dense_rows<T> values,
                                      const dense_rows<T> ahead) {
  simd<T> total[Rows][Vectors];
  INGOT_DETAIL_UNROLL(16)
    for (int i = 0; i < Rows * Vectors; ++i) total[i / Vectors][i % Vectors] = simd<T>(T{0});
  const T* value = values.first + column;
  for (i64 key = 0; key < values.count; ++key) {
    INGOT_DETAIL_UNROLL(4)
      for (i64 i = 0; i < Vectors * width; i += line_of<T>) ahead.fetch(key, column + i);
    simd<T> weight[Rows];
    INGOT_DETAIL_UNROLL(4)
      for (int r = 0; r < Rows; ++r)
        weight[r] = simd<T>(weights[r * tuning::attention::keys + key]);
    INGOT_DETAIL_UNROLL(4)
      for (int v = 0; v < Vectors; ++v) {
        const simd<T> x = load_lanes<(Vectors > 1)>(value + key * values.stride + v * width,
                                                    lesser(values.length - column, width));
        INGOT_DETAIL_UNROLL(4)
          for (int r = 0; r < Rows; ++r) total[r][v] = xsimd::fma(weight[r], x, total[r][v]);
      }
  }
  INGOT_DETAIL_UNROLL(16)
    for (int i = 0; i < Rows * Vectors; ++i) {
      T* const at = sums + i / Vectors * pitch + column + i % Vectors * width;
      xsimd::fma(simd<T>::load_unaligned(at), factors[i / Vectors], total[i / Vectors][i % Vectors])
          .store_unaligned(at);
    }
}
