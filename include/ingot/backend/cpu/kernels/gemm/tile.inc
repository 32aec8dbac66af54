// The sums of a matrix product that are in registers at one time, and their epilogue.

// Panels are aligned, but xsimd's aligned loads would assert so in the innermost loop.

/// The vectors in a strip of a panel, which the main microkernel spans. See `tuning::tile_rows`.
inline constexpr int panel_vectors = isa.registers / 8;
template <class T>
inline constexpr int panel_width = panel_vectors * static_cast<int>(simd<T>::size);

template <class T>
INGOT_DETAIL_LEAF simd<T> load_up_to(const T* from, i64 count) {
  return as<T>(load_first(from, static_cast<int>(count) * parts<T>));
}

/// An epilogue for one vector of columns. A missing step changes no value, nor a zero's sign.
template <class T>
struct vector_epilogue {
  simd<T> scale, shift, low, high;

  INGOT_DETAIL_LEAF static simd<T> row(const T* values, i64 n, i64 count, double neutral) {
    if (!values) return every<T>(neutral);
    return count >= width ? simd<T>::load_unaligned(values + n) : load_up_to(values + n, count);
  }
  INGOT_DETAIL_LEAF vector_epilogue(const block_epilogue<T>& e, i64 column, i64 count)
      : scale(row(e.scale, column, count, 1)),
        shift(e.shift ? row(e.shift, column, count, 0) : every<T, special::minus_zero>()),
        low(e.low),
        high(e.high) {}

  INGOT_DETAIL_LEAF simd<T> operator()(simd<T> sum) const {
    return smaller(high, larger(low, xsimd::fma(sum, scale, shift)));
  }
};

/// What a vector of the left operand holds.
enum class left_lanes : std::uint8_t { one_element, elements, some_elements };

inline constexpr int depth_unroll = isa.depth_unroll;

/// `Rows` by `Vectors` sums in registers. They may span several strips of the panel. One member
/// that is not inlined would keep them in memory, at a third of the speed. With `Fetches`, each
/// step prefetches from `ahead`.
template <class T, int Rows, int Vectors, left_lanes Left, bool Fetches>
struct register_tile {
  static constexpr i64 size = simd<T>::size;
  simd<T> total[Rows][Vectors];

  /// Adds the products of element `k` of each row.
  INGOT_DETAIL_FRAME void step(const T* const* row, i64 k, const T* right, i64 strip,
                               [[maybe_unused]] i64 columns) {
    simd<T> b[Vectors];
    INGOT_DETAIL_UNROLL(16)
      for (int v = 0; v < Vectors; ++v)
        b[v] =
            simd<T>::load_unaligned(right + v / panel_vectors * strip + v % panel_vectors * size);
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < Rows; ++r) {
        simd<T> a;
        if constexpr (Left == left_lanes::one_element) a = simd<T>(row[r][k]);
        if constexpr (Left == left_lanes::some_elements) a = load_up_to(row[r] + k, columns);
        INGOT_DETAIL_UNROLL(16)
          for (int v = 0; v < Vectors; ++v) {
            if constexpr (Left == left_lanes::elements)
              a = simd<T>::load_unaligned(row[r] + k + v * size);
            total[r][v] = xsimd::fma(a, b[v], total[r][v]);
          }
      }
  }

  /// The sums for the columns from `n` on, of which there are `columns`.
  INGOT_DETAIL_FRAME void sum(const product_block<T>& job, const i64* row_at, i64 n, i64 columns) {
    const T* left = job.left + (Left == left_lanes::one_element ? 0 : n);
    const i64 start = static_cast<i64>(static_cast<u64>(n) / panel_width<T>) * job.strip_step +
                      (Vectors < panel_vectors ? n & (panel_width<T> - 1) : 0);
    const T* right = job.panel + start;
    INGOT_DETAIL_UNROLL(24)
      for (int i = 0; i < Rows * Vectors; ++i) total[i / Vectors][i % Vectors] = simd<T>(T{0});
    const T* row[Rows];
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < Rows; ++r) row[r] = unrelated(left + row_at[r]);
    std::uintptr_t ahead = job.ahead;
    const auto stride = static_cast<std::uintptr_t>(job.ahead_stride);
    const i64 strip = job.strip_step, down = job.panel_step;
    const i64 *at = job.depth_at, *const end = at + job.depth;
    // A contiguous depth needs no table, which saves 5% of a matmul on clang. The compiler must do
    // the unrolling: given four steps in the source, g++ spills the sums.
    if constexpr (depth_unroll > 1 && Rows == tuning::tile_rows && Vectors == panel_vectors &&
                  Left == left_lanes::one_element)
      if (job.plain_depth && down == panel_width<T>) {
        INGOT_DETAIL_UNROLL(4)
          for (i64 k = *at, stop = k + job.depth; k != stop; ++k, right += panel_width<T>) {
            if constexpr (Fetches) prefetch_to_l2(ahead += stride);
            step(row, k, right, strip, columns);
          }
        at = end;
      }
    INGOT_DETAIL_UNROLL(depth_unroll)
      for (; at != end; ++at, right += down) {
        if constexpr (Fetches) prefetch_to_l2(ahead += stride);
        step(row, *at, right, strip, columns);
      }
    if constexpr (Fetches) job.ahead = ahead;
  }

  /// With a mask, only the first `last` lanes of the last vector need exist.
  static constexpr bool masks = isa.masks && Rows >= tuning::tile_rows;
  INGOT_DETAIL_LEAF static bool covers(i64 columns) {
    return columns >= (masks ? (Vectors - 1) * size + 1 : Vectors * size);
  }
  INGOT_DETAIL_LEAF static bool is_masked(int v) { return masks && v == Vectors - 1; }
  INGOT_DETAIL_INLINE void put(T* row, int r, int v, i64 last) const {
    if (is_masked(v))
      store_first(row + v * size, as<float>(total[r][v]), static_cast<int>(last) * parts<T>);
    else total[r][v].store_unaligned(row + v * size);
  }

  INGOT_DETAIL_INLINE void add(const T* in, i64 pitch, i64 last) {
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < Rows; ++r, in = unrelated(in + (r < Rows ? pitch : 0)))
        INGOT_DETAIL_UNROLL(16)
          for (int v = 0; v < Vectors; ++v)
            total[r][v] += is_masked(v) ? load_up_to(in + v * size, last)
                                        : simd<T>::load_unaligned(in + v * size);
  }

  INGOT_DETAIL_INLINE void finish(const block_epilogue<T>& e, i64 m, i64 n, i64 last) {
    INGOT_DETAIL_UNROLL(4)
      for (int v = 0; v < Vectors; ++v) {
        const vector_epilogue<T> applied(e, n + v * size, is_masked(v) ? last : size);
        INGOT_DETAIL_UNROLL(8)
          for (int r = 0; r < Rows; ++r) total[r][v] = applied(total[r][v]);
      }
    T* const out = unrelated(e.out + n);
    const i64* const out_at = e.out_at + m;
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < Rows; ++r) {
        T* const to = out + out_at[r];
        INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < Vectors; ++v) put(to, r, v, last);
      }
  }

  INGOT_DETAIL_INLINE void store(T* out, i64 pitch, i64 last) {
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < Rows; ++r, out = unrelated(out + (r < Rows ? pitch : 0)))
        INGOT_DETAIL_UNROLL(16)
          for (int v = 0; v < Vectors; ++v) put(out, r, v, last);
  }
};
