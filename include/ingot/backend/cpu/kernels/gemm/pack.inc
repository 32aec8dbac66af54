// Packs the right operand of a matrix product into the panels that microkernels read.

/// Copies a matrix into strips that are `strip` columns wide and `height` rows high, and stored one
/// after another. The columns that the last strip lacks are zero.
template <class T>
void pack_panel(T* out, matrix_ref<T> in, i64 rows, i64 columns, i64 strip, i64 height) {
  constexpr i64 size = simd<T>::size;
  if (in.column_stride == 1) {
    for (i64 r = 0; r < rows; ++r)
      for (i64 n = 0; n < columns; n += strip) {
        const T* from = in.first + r * in.row_stride + n;
        T* to = out + n * height + r * strip;
        INGOT_DETAIL_UNROLL(4)
          for (i64 byte = 0; byte < panel_width<T> * i64{sizeof(T)}; byte += tuning::cache_line)
            prefetch_at(from, tuning::packing_rows_ahead * in.row_stride * i64{sizeof(T)} + byte);
        if (n + strip <= columns) INGOT_DETAIL_UNROLL(1)
            for (i64 j = 0; j < strip; j += size)
              simd<T>::load_unaligned(from + j).store_unaligned(to + j);
        else INGOT_DETAIL_UNROLL(1)
            for (i64 j = 0; j < strip; j += size)
              load_up_to(from + j, columns - n - j).store_unaligned(to + j);
      }
    return;
  }

  // xsimd transposes up to 256 bits in registers.
  constexpr i64 side = sizeof(vec) == 64 ? size / 2 : size;
  using line = std::conditional_t<sizeof(vec) == 64, xsimd::make_sized_batch_t<T, side>, simd<T>>;
  for (i64 n = 0, end = round_up(columns, strip); n < end; n += side) {
    T* to = out + n / strip * strip * height + n % strip;
    i64 r = 0;
    if (in.row_stride == 1 && n + side <= columns)
      for (; r + side <= rows; r += side) {
        line square[side];
        INGOT_DETAIL_UNROLL(8)
          for (i64 j = 0; j < side; ++j)
            square[j] = line::load_unaligned(in.first + (n + j) * in.column_stride + r);
        xsimd::transpose(square, square + side);
        INGOT_DETAIL_UNROLL(8)
          for (i64 j = 0; j < side; ++j) square[j].store_unaligned(to + (r + j) * strip);
      }
    INGOT_DETAIL_UNROLL(1)
      for (; r < rows; ++r) {
        line(T{0}).store_unaligned(to + r * strip);
        INGOT_DETAIL_UNROLL(1)
          for (i64 j = 0, have = lesser(side, columns - n); j < have; ++j)
            to[r * strip + j] = in.first[r * in.row_stride + (n + j) * in.column_stride];
      }
  }
}
