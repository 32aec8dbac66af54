// The integer microkernels, for each way of `dots.inc`, and the choice among them.

template <class T, class Dot>
struct integer_tiles {
  static constexpr i64 columns = narrow_layout::columns, row_bytes = narrow_layout::row_of_words;
  static constexpr i64 vector_bytes = sizeof(vec);

  /// The tile at row `m` and column `n`, whose words start at `right`. It prefetches what lies
  /// `ahead` bytes after those that it reads.
  template <int Rows, int... Part>
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY static void tile(const product_block<T>& job, i64 m,
                                                            i64 n, const char* right, i64 ahead,
                                                            std::integer_sequence<int, Part...>) {
    constexpr int vectors = sizeof...(Part) * panel_vectors;
    constexpr i64 lines = greater(vectors * vector_bytes / tuning::cache_line, 1);
    constexpr i64 pitch = tuning::blocking::pitch;
    static constexpr T zeros[columns] = {};
    const integer_row* const left = reinterpret_cast<const integer_row*>(job.left) + m;
    T* const sums = job.sums + m * pitch + n;
    const T* before = job.accumulate ? sums : zeros;
    i64 pitch_before = job.accumulate ? pitch : 0, word = 0;
    const i64 all_words = (job.depth + 3) >> 2, words_each = job.group >> 2;
    for (int group = 0; word < all_words; ++group, before = sums, pitch_before = pitch) {
      const char* const header = std::exchange(right, right + 2 * row_bytes);
      vec total[Rows][vectors];
      INGOT_DETAIL_UNROLL(24)
        for (int i = 0; i < Rows * vectors; ++i)
          total[i / vectors][i % vectors] =
              Dot::has_starts ? load_bytes(header + row_bytes + i % vectors * vector_bytes)
                              : vec(0.F);
      const i64 end = lesser(word + words_each, all_words);
      do {
        INGOT_DETAIL_UNROLL(8)
          for (i64 i = 0; i < Dot::step_words * lines; ++i) {
            const char* const line = right + i / lines * row_bytes + i % lines * tuning::cache_line;
            if constexpr (Rows == 1) prefetch_weights(line);
            else prefetch_to_l2(std::bit_cast<std::uintptr_t>(line) + static_cast<u64>(ahead));
          }
        (Dot::template step<Part * panel_vectors>(total, left, word, right), ...);
        word += Dot::step_words, right += Dot::step_words * row_bytes;
      } while (word != end);
      INGOT_DETAIL_UNROLL(24)
        for (int i = 0; i < Rows * vectors; ++i) {
          const i64 r = i / vectors, v = i % vectors;
          const auto sum = as<std::int32_t>(total[r][v]);
          const auto old = simd<T>::load_unaligned(before + r * pitch_before + v * width);
          T* const to = sums + r * pitch + v * width;
          if constexpr (std::is_same_v<T, float>) {
            const vec starts = xsimd::to_float(
                as<std::int32_t>(load_bytes(header + row_bytes + v * vector_bytes)));
            const vec unscaled = xsimd::fma(xsimd::to_float(sum), vec(left[r].scales[group]),
                                            starts * vec(left[r].offsets[group]));
            xsimd::fma(unscaled, load_bytes(header + v * vector_bytes), old).store_unaligned(to);
          } else {
            (old + sum).store_unaligned(to);
          }
        }
    }
  }

  /// Covers rows of one strip from `m` on, while there are `Rows` of them. A lower tile is wider.
  template <int Rows>
  INGOT_DETAIL_FRAME static void cover(const product_block<T>& job, i64& m, i64 n,
                                       const char* strip, i64 ahead) {
    constexpr int parts = lesser(Rows > 2 ? 1 : 4 / Rows, columns / panel_width<float>);
    for (; m + Rows <= job.rows; m += Rows)
      for (i64 j = 0; j < lesser(columns, job.columns - n); j += i64{parts} * panel_width<float>)
        tile<Rows>(job, m, n + j, strip + 4 * j, m > 0 ? 0 : ahead,
                   std::make_integer_sequence<int, parts>{});
  }

  /// The first rows prefetch the next strip, which lies `ahead` bytes on.
  static void multiply_strip(const product_block<T>& job, i64 n, const char* strip, i64 ahead) {
    i64 m = 0;
    cover<Dot::tile_rows>(job, m, n, strip, ahead);
    if constexpr (!isa.is_rare && Dot::tile_rows > tuning::middle_tile_rows)
      cover<tuning::middle_tile_rows>(job, m, n, strip, ahead);
    if constexpr (!isa.is_rare) cover<tuning::low_tile_rows>(job, m, n, strip, ahead);
    cover<1>(job, m, n, strip, ahead);
  }

  INGOT_DETAIL_ENTRY static void pack_row(integer_row& out, const char* bytes, i64 depth) {
    for (i64 k = 0; k < depth; k += vector_bytes) Dot::pack(out, k / 4, load_bytes(bytes + k));
  }

  static constexpr integer_microkernels<T> kernels{&multiply_strip, &pack_row};
};

/// The fastest that this CPU has. The last two are the set's, and each may be void.
template <class T, dtype Left, dtype Right, class Quads, class Octets>
integer_kernels<T> choose_integer_kernels() {
  constexpr std::int16_t step = Left == dtype::int8 ? -128 : 128;
  constexpr auto start = &start_sums<Right, step>;
  constexpr bool has_offsets = std::is_same_v<T, float>;
  if constexpr (!std::is_void_v<Quads> && Right == dtype::int8)
    if (Quads::is_supported()) {
      using dot = dot_of_bytes<Quads, Left>;
      return {integer_tiles<T, dot>::kernels,
              {},
              has_offsets || dot::has_starts ? start : nullptr,
              step};
    }
  constexpr const auto& pairs = integer_tiles<T, dot_by_pairs<Left, Right>>::kernels;
  if constexpr (!std::is_void_v<Octets> && Right == dtype::int8)
    return {pairs, integer_tiles<T, dot_of_bytes<Octets, Left>>::kernels, start, step};
  else return {pairs, {}, has_offsets ? start : nullptr, step};
}
