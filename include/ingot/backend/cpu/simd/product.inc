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

/// A long sum gives time to fetch its own outputs, and a piece of the next rows' inputs.
template <class T, int Rows, i64 Columns>
INGOT_DETAIL_INLINE void fetch_around(const product_block<T>& job, i64 m, i64 n, i64 rows) {
  for (i64 r = m; r < m + rows; ++r)
#pragma GCC unroll 8
    for (i64 byte = 0; byte < Columns * i64{sizeof(T)}; byte += 64) {
      prefetch_at(job.epilogue ? job.epilogue->out + job.epilogue->out_at[r] + n
                               : job.sums + r * job.pitch + n,
                  byte);
      if (r + Rows < job.rows && n < job.depth)
        prefetch_at(job.left + job.row_at[r + Rows] + job.depth_at[n], byte);
    }
}

/// The tiles of `Rows` by `Vectors` that cover the rows `down` and the columns `across`.
template <class T, int Rows, int Vectors, left_lanes Left = left_lanes::one_element,
          side_job Side = fetch_if(INGOT_DETAIL_SET == 3 && Left == left_lanes::one_element &&
                                   Rows > 1 && Vectors > 1)>
[[gnu::noinline]] void microkernel(const product_block<T>& job, index_range down,
                                   index_range across) {
  constexpr i64 size = simd<T>::size, wide = Vectors * size;
  if (across.first == across.end) return;
#pragma GCC unroll 1
  for (i64 m = down.first, n = across.first; m < down.end;
       n + wide < across.end ? n += wide : (m += Rows, n = across.first)) {
    const i64 rows = lesser(down.end - m, Rows), columns = across.end - n;
    const i64* row_at = job.row_at + m;
    i64 repeated[Rows];
    if (rows < Rows) [[unlikely]] {
#pragma GCC unroll 1
      for (int r = 0; r < Rows; ++r) repeated[r] = row_at[lesser(r, rows - 1)];
      row_at = repeated;
    }
    if (job.depth > 64 && !(INGOT_DETAIL_SET == 3 && job.fits_large_l2))
      fetch_around<T, Rows, wide>(job, m, n, rows);
    register_tile<T, Rows, Vectors, Left, Side> tile;
    tile.sum(job, row_at, n, columns);

    // An edge that no mask covers goes through memory, which keeps its code out of every
    // microkernel. So does a tile of a rare shape that has an epilogue.
    constexpr bool finishes = std::is_same_v<T, float> && Rows >= 6 && INGOT_DETAIL_SET != 1;
    const bool whole = rows == Rows && tile.covers(columns) && (finishes || !job.epilogue);
    T* const sums = job.sums + m * job.pitch + n;
    const i64 last = lesser(columns - (wide - size), size);
    if (whole && job.accumulate) tile.add(sums, job.pitch, last);
    if constexpr (finishes)
      if (whole && job.epilogue) {
        tile.finish(*job.epilogue, m, n, last);
        continue;
      }
    T edge[Rows * wide];
    tile.store(whole ? sums : edge, whole ? job.pitch : wide, whole ? last : size);
    if (!whole) finish_edge(job, edge, wide, m, n, rows, lesser(columns, wide));
  }
}

template <class T>
void multiply_lanewise(const product_block<T>& job) {
  const i64 whole = job.columns - job.columns % (2 * i64{simd<T>::size});
  const i64 strips = job.columns - job.columns % panel_width<T>;
  microkernel<T, 6, panel_vectors, left_lanes::elements>(job, {0, job.rows}, {0, strips});
  if constexpr (panel_vectors > 2)
    microkernel<T, 6, 2, left_lanes::elements>(job, {0, job.rows}, {strips, whole});
  microkernel<T, 6, 1, left_lanes::some_elements>(job, {0, job.rows}, {whole, job.columns});
}

/// The last one or two rows, from row `m` on, up to column `end`.
template <class T>
void multiply_low(const product_block<T>& job, i64 m, i64 end) {
  i64 n = 0;
  // A lone row takes four strips at once, which keeps both the adders and the memory busy.
  if constexpr (INGOT_DETAIL_SET != 1)
    if (job.rows - m == 1)
      microkernel<T, 1, 4 * panel_vectors>(job, {m, job.rows},
                                           {0, n = end - end % (4 * panel_width<T>)});
  microkernel<T, 2, panel_vectors>(job, {m, job.rows}, {n, end});
}

/// Columns that fit `Vectors` vectors, with the narrowest microkernel that holds them. Six sums
/// would leave the adders waiting, so one vector has eight rows.
template <class T, int Vectors>
INGOT_DETAIL_FRAME void multiply_narrow(const product_block<T>& job, index_range down,
                                        index_range across) {
  if constexpr (Vectors > 1)
    if (across.end - across.first <= (Vectors - 1) * i64{simd<T>::size})
      return multiply_narrow<T, Vectors - 1>(job, down, across);
  microkernel<T, Vectors == 1 ? 8 : 6, Vectors>(job, down, across);
}

/// Whole strips of the rows from `first`, a multiple of six, to `end`.
template <class T>
void multiply_tall(const product_block<T>& job, i64 first, i64 end, index_range across) {
  const i64 tall = INGOT_DETAIL_SET != 1 && end % 6 <= 4 ? end - end % 6 : end;
  // With AVX2 a step has no time to spare for a prefetch, unless there is much to fetch.
  if (INGOT_DETAIL_SET == 2 && job.ahead_stride >= 7)
    microkernel<T, 6, panel_vectors, left_lanes::one_element, fetch_if(INGOT_DETAIL_SET >= 2)>(
        job, {first, tall}, across);
  else microkernel<T, 6, panel_vectors>(job, {first, tall}, across);
  if constexpr (INGOT_DETAIL_SET != 1)
    if (tall < end) microkernel<T, 4, panel_vectors>(job, {tall, end}, across);
}

/// The fewest columns that a product's microkernels read. Few CPUs stop at SSE2, so it does without
/// some of the shapes.
template <class T, bool Lanewise, tile_shapes Shapes>
inline constexpr i64 narrowest_tile =
    Shapes.leftover > 0 && !Lanewise && INGOT_DETAIL_SET != 1 ? i64{simd<T>::size} : panel_width<T>;

/// It saves about 2% of the time, which the narrower sets go without, to spare the compiler.
template <tile_shapes Shapes>
inline constexpr bool packs_in_passing = Shapes.packs && INGOT_DETAIL_SET == 3;

/// One block of the left operand times one panel.
template <class T, bool Lanewise, tile_shapes Shapes>
void multiply_panel(const product_block<T>& job) {
  if constexpr (Lanewise) {
    multiply_lanewise(job);
  } else {
    constexpr i64 narrowest = narrowest_tile<T, Lanewise, Shapes>;
    const i64 rest = job.columns % panel_width<T>;
    const i64 wide = job.columns - (rest <= panel_width<T> - narrowest ? rest : 0);
    const i64 end = job.rows - (Shapes.low && job.rows % 6 <= 2 ? job.rows % 6 : 0);
    i64 first = 0;
    if constexpr (packs_in_passing<Shapes>)
      if (job.unpacked.first) {
        const i64 whole = job.columns - rest;
        first = 6;
        microkernel<T, 6, panel_vectors, left_lanes::one_element, side_job::pack>(job, {0, first},
                                                                                  {0, whole});
        multiply_tall(job, 0, first, {whole, wide});
      }
    if constexpr (Shapes.tall) multiply_tall(job, first, end, {0, wide});
    if constexpr (Shapes.low)
      if (end < job.rows) multiply_low(job, end, wide);
    constexpr int most_vectors = lesser(Shapes.leftover / narrowest, panel_vectors - 1);
    if constexpr (narrowest < panel_width<T>)
      if (wide < job.columns)
        multiply_narrow<T, most_vectors>(job, {0, job.rows}, {wide, job.columns});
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
#pragma GCC unroll 4
        for (i64 byte = 0; byte < panel_width<T> * i64{sizeof(T)}; byte += 64)
          prefetch_at(from, 4 * in.row_stride * i64{sizeof(T)} + byte);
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
