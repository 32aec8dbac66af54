// The transforms of a Winograd convolution's inputs and outputs. See `winograd_kernels`.

template <class T>
void spread_tile(T* out, i64 plane, const T* in, const i64* down, const i64* across, i64 channels) {
  INGOT_DETAIL_UNROLL(1)
    for (i64 c = 0; c < channels; c += width) {
      simd<T> mixed[4][4];
      INGOT_DETAIL_UNROLL(4)
        for (int j = 0; j < 4; ++j) {
          simd<T> d[4];
          INGOT_DETAIL_UNROLL(4)
            for (int i = 0; i < 4; ++i)
              d[i] = load_up_to(in + c + down[i] + across[j], channels - c);
          mixed[0][j] = d[0] - d[2], mixed[1][j] = d[1] + d[2];
          mixed[2][j] = d[2] - d[1], mixed[3][j] = d[1] - d[3];
        }
      INGOT_DETAIL_UNROLL(4)
        for (i64 i = 0; i < 4; ++i) {
          const simd<T>* const d = mixed[i];
          T* const to = unrelated(out + c + 4 * i * plane);
          (d[0] - d[2]).store_unaligned(to), (d[1] + d[2]).store_unaligned(to + plane);
          (d[2] - d[1]).store_unaligned(to + 2 * plane),
              (d[1] - d[3]).store_unaligned(to + 3 * plane);
        }
    }
}

template <class T>
bool combine_tiles(T* out, const T* in, i64 plane, i64 tiles, i64 columns) {
  constexpr i64 pitch = tuning::winograd::columns;
  const simd<T> zero = guarded(simd<T>(T{0}));
  simd<T> check = zero;
  for (i64 t = 0; t < tiles; ++t) INGOT_DETAIL_UNROLL(1)
      for (i64 n = 0; n < columns; n += width) {
        simd<T> mixed[2][4];
        INGOT_DETAIL_UNROLL(4)
          for (i64 i = 0; i < 4; ++i) {
            const T* const from = unrelated(in + t * pitch + n + 4 * i * plane);
            const simd<T> b = simd<T>::load_unaligned(from + plane),
                          c = simd<T>::load_unaligned(from + 2 * plane);
            mixed[0][i] = simd<T>::load_unaligned(from) + (b + c);
            mixed[1][i] = (b - c) - simd<T>::load_unaligned(from + 3 * plane);
          }
        INGOT_DETAIL_UNROLL(2)
          for (i64 j = 0; j < 2; ++j) {
            const simd<T>* const m = mixed[j];
            const simd<T> upper = m[0] + (m[1] + m[2]), lower = (m[1] - m[2]) - m[3];
            upper.store_unaligned(out + (2 * t + j) * pitch + n);
            lower.store_unaligned(out + (2 * (tiles + t) + j) * pitch + n);
            check |= guarded(upper + lower) * zero;
          }
      }
  return xsimd::all(is_finite(check));
}
