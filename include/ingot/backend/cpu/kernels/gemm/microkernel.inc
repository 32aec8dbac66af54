// The microkernel that multiplies and adds floating-point numbers, for a tile of any shape.

/// Delivers a tile of sums from memory to rows `m` and columns `n` on.
template <class T>
INGOT_DETAIL_NOINLINE void finish_edge(const product_block<T>& job, const T* edge, i64 pitch, i64 m,
                                       i64 n, i64 rows, i64 columns) {
  for (i64 r = 0; r < rows; ++r) INGOT_DETAIL_UNROLL(1)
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
  for (i64 r = m; r < m + rows; ++r) INGOT_DETAIL_UNROLL(8)
      for (i64 byte = 0; byte < Columns * i64{sizeof(T)}; byte += tuning::cache_line) {
        prefetch_at(job.epilogue ? job.epilogue->out + job.epilogue->out_at[r] + n
                                 : job.sums + r * job.pitch + n,
                    byte);
        if (r + Rows < job.rows && n < job.depth)
          prefetch_at(job.left + job.row_at[r + Rows] + job.depth_at[n], byte);
      }
}

/// The tiles of `Rows` by `Vectors` that cover the rows `down` and the columns `across`.
template <class T, int Rows, int Vectors, left_lanes Left, bool Fetches>
INGOT_DETAIL_NOINLINE void multiply_tiles(const product_block<T>& job, index_range down,
                                          index_range across) {
  constexpr i64 size = simd<T>::size, wide = Vectors * size;
  if (across.first == across.end) return;
  INGOT_DETAIL_UNROLL(1)
    for (i64 m = down.first, n = across.first; m < down.end;
         n + wide < across.end ? n += wide : (m += Rows, n = across.first)) {
      const i64 rows = lesser(down.end - m, Rows), columns = across.end - n;
      const i64* row_at = job.row_at + m;
      i64 repeated[Rows];
      if (rows < Rows) [[unlikely]] {
        INGOT_DETAIL_UNROLL(1)
          for (int r = 0; r < Rows; ++r) repeated[r] = row_at[lesser(r, rows - 1)];
        row_at = repeated;
      }
      if (job.depth > tuning::longest_unfetched_sum) fetch_around<T, Rows, wide>(job, m, n, rows);
      register_tile<T, Rows, Vectors, Left, Fetches> tile;
      tile.sum(job, row_at, n, columns);

      // An edge that no mask covers goes through memory, which keeps its code out of every
      // microkernel. So does a tile of a rare shape that has an epilogue.
      constexpr bool finishes =
          std::is_same_v<T, float> && Rows >= tuning::tile_rows && !isa.is_rare;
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

/// A row of `microkernels` names a type like this. `run` covers any rectangle with tiles of `mr` by
/// `nr`, but reads whole tiles of the panel.
template <class T, int Rows, int Vectors, left_lanes Left = left_lanes::one_element>
struct fma_microkernel {
  static constexpr i64 mr = Rows, nr = Vectors * i64{simd<T>::size};

  INGOT_DETAIL_FRAME static void run(const product_block<T>& job, index_range down,
                                     index_range across) {
    constexpr bool fetches =
        isa.prefetches && Left == left_lanes::one_element && Rows > 1 && Vectors > 1;
    multiply_tiles<T, Rows, Vectors, Left, fetches>(job, down, across);
  }
};
