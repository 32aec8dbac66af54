// The register-blocked core of a matrix product, and the packing that feeds it.

// Panels are aligned, but xsimd's aligned loads would assert so in the innermost loop.

/// Six rows of this many vectors fill the registers, leaving room for the operands.
inline constexpr int panel_vectors = INGOT_DETAIL_SET == 3 ? 4 : 2;
template <class T>
inline constexpr int panel_width = panel_vectors * static_cast<int>(simd<T>::size);

template <class T>
INGOT_DETAIL_LEAF simd<T> load_up_to(const T* from, i64 count) {
  return as<T>(load_first(from, static_cast<int>(count) * parts<T>));
}

template <class T>
[[gnu::noinline]] void finish_edge(const product_block<T>& job, const T* edge, i64 pitch, T* sums,
                                   i64 rows, i64 columns) {
  for (i64 r = 0; r < rows; ++r)
#pragma GCC unroll 1
    for (i64 j = 0; j < columns; j += static_cast<i64>(simd<T>::size)) {
      T* to = sums + r * job.pitch + j;
      simd<T> total = simd<T>::load_unaligned(edge + r * pitch + j);
      if (job.accumulate) total += load_up_to(to, columns - j);
      store_first(to, as<float>(total), static_cast<int>(columns - j) * parts<T>);
    }
}

/// What a vector of the left operand holds.
enum class left_lanes : std::uint8_t { one_element, elements, some_elements };

/// `Rows` by `Vectors` sums, of which `rows` by `columns` exist.
template <class T, int Rows, int Vectors, left_lanes Left = left_lanes::one_element>
[[gnu::noinline]] void microkernel(const product_block<T>& job, const T* left, const i64* row_at,
                                   const T* right, T* sums, i64 rows, i64 columns) {
  constexpr int size = static_cast<int>(simd<T>::size);
  simd<T> total[Rows][Vectors];
  const T* row[Rows];
#pragma GCC unroll 6
  for (int r = 0; r < Rows; ++r) {
    row[r] = left + row_at[lesser(r, rows - 1)];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      if (v * width % 16 == 0)
        prefetch_at(sums + lesser(r, rows - 1) * job.pitch, v * i64{sizeof(vec)});
      total[r][v] = simd<T>(T{0});
    }
  }

  // Only the longest steps have time to spare for this.
  constexpr bool fetches = INGOT_DETAIL_SET == 3 && Left == left_lanes::one_element;
  std::uintptr_t ahead = job.ahead;
  const auto stride = static_cast<std::uintptr_t>(job.ahead_stride);
  const T* const end = right + job.depth * panel_width<T>;
#if INGOT_DETAIL_SET == 2  // Its steps are short enough for the loop's own instructions to count.
#pragma GCC unroll 2
#else
#pragma GCC unroll 1
#endif
  for (const i64* step = job.depth_at; right != end; ++step, right += panel_width<T>) {
    const i64 k = *step;
    if constexpr (fetches) __builtin_prefetch(std::bit_cast<const char*>(ahead += stride), 0, 2);
    simd<T> b[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) b[v] = simd<T>::load_unaligned(right + v * size);
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
      simd<T> a;
      if constexpr (Left == left_lanes::one_element) a = simd<T>(row[r][k]);
      if constexpr (Left == left_lanes::some_elements) a = load_up_to(row[r] + k, columns);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        if constexpr (Left == left_lanes::elements)
          a = simd<T>::load_unaligned(row[r] + k + v * size);
        total[r][v] = xsimd::fma(a, b[v], total[r][v]);
      }
    }
  }

  if constexpr (fetches) job.ahead = ahead;

  // A tile at the edge goes through memory, which keeps its code out of every microkernel.
  const bool whole = rows >= Rows && columns >= Vectors * size;
  T edge[Rows * Vectors * size];
  T* const out = whole ? sums : edge;
  const i64 pitch = whole ? job.pitch : Vectors * size;
  if (whole && job.accumulate) {
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Vectors; ++i)
      total[i / Vectors][i % Vectors] +=
          simd<T>::load_unaligned(out + i / Vectors * pitch + i % Vectors * size);
  }
#pragma GCC unroll 24
  for (int i = 0; i < Rows * Vectors; ++i)
    total[i / Vectors][i % Vectors].store_unaligned(out + i / Vectors * pitch + i % Vectors * size);
  if (!whole) finish_edge(job, edge, pitch, sums, lesser(rows, Rows), lesser(columns, pitch));
}

template <class T>
void multiply_lanewise(const product_block<T>& job) {
  constexpr i64 size = simd<T>::size;
  for (i64 m = 0; m < job.rows; m += 6)
    for (i64 n = 0; n < job.columns;) {
      const T* right =
          job.panel + n / panel_width<T> * panel_width<T> * job.depth + n % panel_width<T>;
      const i64 columns = job.columns - n;
      const bool whole = columns >= 2 * size;
      const auto run = whole ? microkernel<T, 6, 2, left_lanes::elements>
                             : microkernel<T, 6, 1, left_lanes::some_elements>;
      run(job, job.left + n, job.row_at + m, right, job.sums + m * job.pitch + n, job.rows - m,
          columns);
      n += whole ? 2 * size : size;
    }
}

template <class T>
void multiply_by_elements(const product_block<T>& job) {
  constexpr int size = static_cast<int>(simd<T>::size);
  // Few CPUs stop at SSE2, so it does without two of the shapes.
  constexpr int narrow_vectors = INGOT_DETAIL_SET == 1 ? panel_vectors : panel_vectors / 2;
  constexpr int narrowest = INGOT_DETAIL_SET == 3 ? 1 : narrow_vectors;
  constexpr int some_rows = INGOT_DETAIL_SET == 1 ? 6 : 4;
  for (i64 m = 0; m < job.rows;) {
    const i64 rows = job.rows - m, taken = rows > 4 ? 6 : rows > 2 ? 4 : 2;
    const i64* row_at = job.row_at + m;
    for (i64 n = 0; n < job.columns; n += panel_width<T>) {
      const T* right = job.panel + n * job.depth;
      T* sums = job.sums + m * job.pitch + n;
      const i64 columns = job.columns - n;
      if (taken > 2 && columns <= narrowest * size)
        microkernel<T, 6, narrowest>(job, job.left, row_at, right, sums, rows, columns);
      else if (taken > 2 && columns <= narrow_vectors * size)
        microkernel<T, 6, narrow_vectors>(job, job.left, row_at, right, sums, rows, columns);
      else if (taken == 6)
        microkernel<T, 6, panel_vectors>(job, job.left, row_at, right, sums, rows, columns);
      else if (taken == 4)
        microkernel<T, some_rows, panel_vectors>(job, job.left, row_at, right, sums, rows, columns);
      else microkernel<T, 2, panel_vectors>(job, job.left, row_at, right, sums, rows, columns);
    }
    m += taken;
  }
}

/// One block of the left operand times one packed panel.
template <class T, bool Lanewise>
void multiply_panel(const product_block<T>& job) {
  if constexpr (Lanewise) multiply_lanewise(job);
  else multiply_by_elements(job);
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
