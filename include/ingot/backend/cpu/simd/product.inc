// The microkernels of a matrix product, and the packing that feeds them.

/// Delivers a tile of sums from memory to rows `m` and columns `n` on.
template <class T>
[[gnu::noinline]] void finish_edge(const product_block<T>& job, const T* edge, i64 pitch, i64 m,
                                   i64 n, i64 rows, i64 columns) {
  for (i64 r = 0; r < rows; ++r)
#pragma GCC unroll 1
    for (i64 j = 0; j < columns; j += static_cast<i64>(simd<T>::size)) {
      T* to = job.sums + (m + r) * job.pitch + n + j;
      simd<T> total = simd<T>::load_unaligned(edge + r * pitch + j);
      if (job.accumulate) total += load_up_to(to, columns - j);
      if constexpr (std::is_same_v<T, float>)
        if (const block_epilogue<T>* e = job.epilogue)
          total = vector_epilogue<T>(*e, n + j, columns - j)(total),
          to = e->out + e->out_at[m + r] + n + j;
      store_first(to, as<float>(total), static_cast<int>(columns - j) * parts<T>);
    }
}

/// Up to `Rows` rows from row `m` on, in the columns from `n` to `end`.
template <class T, int Rows, int Vectors, left_lanes Left = left_lanes::one_element,
          bool Fetches = (INGOT_DETAIL_SET == 3 && Left == left_lanes::one_element && Rows > 1)>
[[gnu::noinline]] void microkernel(const product_block<T>& job, i64 m, i64 n, i64 end) {
  constexpr i64 wide = Vectors * i64{simd<T>::size};
  const i64 rows = lesser(job.rows - m, Rows), pitch = job.pitch;
  i64 row_at[Rows];
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) row_at[r] = job.row_at[m + lesser(r, rows - 1)];

#pragma GCC unroll 1
  for (T* const first = job.sums + m * pitch; n < end; n += wide) {
    // A long sum gives time to fetch its own outputs, and a piece of the next rows' inputs.
    if (job.depth > 64)
      for (i64 r = 0; r < rows; ++r)
#pragma GCC unroll 8
        for (i64 byte = 0; byte < wide * i64{sizeof(T)}; byte += 64) {
          prefetch_at(job.epilogue ? job.epilogue->out + job.epilogue->out_at[m + r] + n
                                   : first + r * pitch + n,
                      byte);
          if (m + Rows + r < job.rows && n < job.depth)
            prefetch_at(job.left + job.row_at[m + Rows + r] + job.depth_at[n], byte);
        }
    const i64 within = wide < panel_width<T> ? n & (panel_width<T> - 1) : 0;
    register_tile<T, Rows, Vectors, Left, Fetches> tile;
    tile.sum(job, job.left + (Left == left_lanes::one_element ? 0 : n), row_at,
             job.panel + static_cast<i64>(static_cast<u64>(n) / panel_width<T>) * job.strip_step +
                 within,
             end - n);

    // A tile at the edge goes through memory, which keeps its code out of every microkernel. So
    // does one of a rare shape that has an epilogue.
    constexpr bool finishes = std::is_same_v<T, float> && Rows == 6 && INGOT_DETAIL_SET != 1;
    const bool whole = rows == Rows && n + wide <= end && (finishes || !job.epilogue);
    if (whole && job.accumulate) tile.add(first + n, pitch);
    if constexpr (finishes)
      if (whole && job.epilogue) {
        tile.finish(*job.epilogue, m, n);
        continue;
      }
    T edge[Rows * wide];
    tile.store(whole ? first + n : edge, whole ? pitch : wide);
    if (!whole) finish_edge(job, edge, wide, m, n, rows, lesser(end - n, wide));
  }
}

template <class T>
void multiply_lanewise(const product_block<T>& job) {
  const i64 whole = job.columns - job.columns % (2 * i64{simd<T>::size});
  for (i64 m = 0; m < job.rows; m += 6) {
    microkernel<T, 6, 2, left_lanes::elements>(job, m, 0, whole);
    if (whole < job.columns)
      microkernel<T, 6, 1, left_lanes::some_elements>(job, m, whole, job.columns);
  }
}

/// The last one or two rows, from row `m` on.
template <class T>
void multiply_low(const product_block<T>& job, i64 m) {
  i64 n = 0;
  // A lone row takes four strips at once, which keeps both the adders and the memory busy.
  if constexpr (INGOT_DETAIL_SET != 1)
    if (job.rows - m == 1)
      microkernel<T, 1, 4 * panel_vectors>(job, m, 0,
                                           n = job.columns - job.columns % (4 * panel_width<T>));
  microkernel<T, 2, panel_vectors>(job, m, n, job.columns);
}

/// The rows before `end`.
template <class T, bool Narrow>
void multiply_tall(const product_block<T>& job, i64 end) {
  constexpr int size = static_cast<int>(simd<T>::size);
  // Few CPUs stop at SSE2, so it does without some of the shapes.
  constexpr int narrow_vectors = INGOT_DETAIL_SET == 1 ? panel_vectors : panel_vectors / 2;
  constexpr int narrowest = INGOT_DETAIL_SET == 3 ? 1 : narrow_vectors;
  constexpr int some_rows = INGOT_DETAIL_SET == 1 ? 6 : 4;
  const i64 rest = Narrow ? job.columns % panel_width<T> : 0;
  const i64 wide_end = job.columns - (rest <= narrow_vectors * size ? rest : 0);
  for (i64 m = 0; m < end; m += 6) {
    // With AVX2 a step has no time to spare for a prefetch, unless there is much to fetch.
    if (end - m <= 4) microkernel<T, some_rows, panel_vectors>(job, m, 0, wide_end);
    else if (INGOT_DETAIL_SET == 2 && job.ahead_stride >= 7)
      microkernel<T, 6, panel_vectors, left_lanes::one_element, (INGOT_DETAIL_SET >= 2)>(job, m, 0,
                                                                                         wide_end);
    else microkernel<T, 6, panel_vectors>(job, m, 0, wide_end);
    if constexpr (Narrow) {
      if (wide_end == job.columns) continue;
      if (rest <= narrowest * size) microkernel<T, 6, narrowest>(job, m, wide_end, job.columns);
      else microkernel<T, 6, narrow_vectors>(job, m, wide_end, job.columns);
    }
  }
}

/// One block of the left operand times one packed panel.
template <class T, bool Lanewise, tile_shapes Shapes>
void multiply_panel(const product_block<T>& job) {
  if constexpr (Lanewise) {
    multiply_lanewise(job);
  } else {
    const i64 end = job.rows - (Shapes.low && job.rows % 6 <= 2 ? job.rows % 6 : 0);
    if constexpr (Shapes.tall) multiply_tall<T, Shapes.narrow>(job, end);
    if constexpr (Shapes.low)
      if (end < job.rows) multiply_low(job, end);
  }
}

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
        prefetch_at(from, 4 * in.row_stride * i64{sizeof(T)});
        if (n + strip <= columns)
#pragma GCC unroll 1
          for (i64 j = 0; j < strip; j += size)
            simd<T>::load_unaligned(from + j).store_unaligned(to + j);
        else
#pragma GCC unroll 1
          for (i64 j = 0; j < strip; j += size)
            load_up_to(from + j, columns - n - j).store_unaligned(to + j);
      }
    return;
  }

  // xsimd transposes up to 256 bits in registers.
  constexpr i64 side = INGOT_DETAIL_SET == 3 ? size / 2 : size;
  using line =
      std::conditional_t<INGOT_DETAIL_SET == 3, xsimd::make_sized_batch_t<T, side>, simd<T>>;
  for (i64 n = 0, end = round_up(columns, strip); n < end; n += side) {
    T* to = out + n / strip * strip * height + n % strip;
    i64 r = 0;
    if (in.row_stride == 1 && n + side <= columns)
      for (; r + side <= rows; r += side) {
        line square[side];
#pragma GCC unroll 8
        for (i64 j = 0; j < side; ++j)
          square[j] = line::load_unaligned(in.first + (n + j) * in.column_stride + r);
        xsimd::transpose(square, square + side);
#pragma GCC unroll 8
        for (i64 j = 0; j < side; ++j) square[j].store_unaligned(to + (r + j) * strip);
      }
#pragma GCC unroll 1
    for (; r < rows; ++r) {
      line(T{0}).store_unaligned(to + r * strip);
#pragma GCC unroll 1
      for (i64 j = 0, have = lesser(side, columns - n); j < have; ++j)
        to[r * strip + j] = in.first[r * in.row_stride + (n + j) * in.column_stride];
    }
  }
}
