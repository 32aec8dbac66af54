// The microkernels that multiply bytes and sum them in 32 bits. No step can saturate.
//
// A word of the right operand has four terms of one column. A `Dot` says how it meets the left one:
//   planes             the words of the left operand that have the same four terms
//   flips              whether those have their top bit flipped, to change their signedness
//   left, right        one plane of a vector of words
//   add(sums, a, b)    adds the products of the terms in each lane

/// Widens to 16 bits, where a multiply-add of pairs is exact. That of bytes would saturate.
template <dtype Left, dtype Right>
struct dot_by_pairs {
  static constexpr int planes = 2;
  static constexpr bool flips = false;

  template <dtype T>
  INGOT_DETAIL_LEAF static vec widened_bytes(vec x, int plane) {
    using lanes16 = plain_vector<std::conditional_t<T == dtype::int8, std::int16_t, std::uint16_t>>;
    const auto pairs = (plain_vector<std::uint16_t>)x.data;
    return as_vec((lanes16)(plane == 0 ? pairs << 8 : pairs) >> 8);
  }
  INGOT_DETAIL_LEAF static vec left(vec x, int plane) { return widened_bytes<Left>(x, plane); }
  INGOT_DETAIL_LEAF static vec right(vec x, int plane) { return widened_bytes<Right>(x, plane); }
  INGOT_DETAIL_LEAF static vec add(vec sums, vec a, vec b) { return add_pairs(sums, a, b); }
};

/// By one instruction for four terms, which takes signed weights, and a left operand of the type
/// `Quads::left_type`. Another is moved by 128, and the sums start at what makes up for that.
template <class Quads, dtype Left>
struct dot_by_quads : Quads {
  static constexpr int planes = 1;
  static constexpr bool flips = Left != Quads::left_type;

  INGOT_DETAIL_LEAF static vec left(vec x, int) {
    return flips ? as_vec((unsigned_words)x.data ^ 0x80808080U) : x;
  }
  INGOT_DETAIL_LEAF static vec right(vec x, int) { return x; }
};

template <class T, class Dot>
struct integer_tiles {
  static constexpr i64 columns = narrow_layout::columns, row_bytes = narrow_layout::row_of_words;
  static constexpr i64 vector_bytes = sizeof(vec);

  INGOT_DETAIL_LEAF static vec load(const char* from) {
    return as<float>(simd<std::int8_t>::load_unaligned(reinterpret_cast<const std::int8_t*>(from)));
  }

  /// Adds one word of each row, times `Vectors` vectors of words.
  template <int Rows, int Vectors>
  INGOT_DETAIL_FRAME static void step(vec (&total)[Rows][Vectors], const integer_row* left,
                                      i64 word, const char* right) {
    INGOT_DETAIL_UNROLL(2)
      for (int plane = 0; plane < Dot::planes; ++plane) {
        vec b[Vectors];
        right = unrelated(right);  // Kept for the second plane, the words would take registers.
        INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < Vectors; ++v)
            b[v] = Dot::right(load(right + v * vector_bytes), plane);
        INGOT_DETAIL_UNROLL(6)
          for (int r = 0; r < Rows; ++r) {
            const vec a = as<float>(simd<std::int32_t>(left[r].terms[plane][word]));
            INGOT_DETAIL_UNROLL(4)
              for (int v = 0; v < Vectors; ++v) total[r][v] = Dot::add(total[r][v], a, b[v]);
          }
      }
  }

  /// The tile at row `m` and column `n`, whose words start at `right`. It prefetches what lies
  /// `ahead` bytes after those that it reads.
  template <int Rows, int Vectors>
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY static void tile(const product_block<T>& job, i64 m,
                                                            i64 n, const char* right, i64 ahead) {
    static constexpr T zeros[columns] = {};
    const integer_row* const left = reinterpret_cast<const integer_row*>(job.left) + m;
    T* const sums = job.sums + m * tuning::blocking::pitch + n;
    const T* before = job.accumulate ? sums : zeros;
    i64 pitch = job.accumulate ? tuning::blocking::pitch : 0, word = 0;
    const i64 words = (job.depth + 3) / 4, words_each = job.group / 4;
    for (int group = 0; word < words; ++group) {
      const char* const header = right;
      vec total[Rows][Vectors];
      INGOT_DETAIL_UNROLL(24)
        for (int i = 0; i < Rows * Vectors; ++i)
          total[i / Vectors][i % Vectors] =
              Dot::flips ? load(header + row_bytes + i % Vectors * vector_bytes) : vec(0.F);
      right += 2 * row_bytes;
      INGOT_DETAIL_UNROLL(1)
        for (const i64 end = lesser(word + words_each, words); word != end;
             ++word, right += row_bytes) {
          INGOT_DETAIL_UNROLL(4)
            for (i64 byte = 0; byte < Vectors * vector_bytes; byte += tuning::cache_line)
              prefetch_to_l2(std::bit_cast<std::uintptr_t>(right) + static_cast<u64>(ahead + byte));
          step(total, left, word, right);
        }
      INGOT_DETAIL_UNROLL(24)
        for (int i = 0; i < Rows * Vectors; ++i) {
          const int r = i / Vectors, v = i % Vectors;
          const auto sum = as<std::int32_t>(total[r][v]);
          const auto old = simd<T>::load_unaligned(before + r * pitch + v * width);
          T* const to = sums + r * tuning::blocking::pitch + v * width;
          if constexpr (std::is_same_v<T, float>)
            xsimd::fma(xsimd::to_float(sum) * load(header + v * vector_bytes),
                       vec(left[r].scales[group]), old)
                .store_unaligned(to);
          else (old + sum).store_unaligned(to);
        }
      before = sums, pitch = tuning::blocking::pitch;
    }
  }

  /// Covers rows of one strip from `m` on, while there are `Rows` of them. The first prefetch.
  template <int Rows, int Vectors>
  INGOT_DETAIL_FRAME static void cover(const product_block<T>& job, i64& m, i64 n,
                                       const char* strip, i64 strip_bytes) {
    for (; m + Rows <= job.rows; m += Rows)
      for (i64 j = 0; j < lesser(columns, job.columns - n); j += i64{Vectors} * width)
        tile<Rows, Vectors>(job, m, n + j, strip + 4 * j, m == 0 ? strip_bytes : 0);
  }

  static void multiply(const product_block<T>& job) {
    const i64 strip_bytes = narrow_layout{1, job.group, true}.strip_bytes(job.depth);
    const char* strip = reinterpret_cast<const char*>(job.panel);
    for (i64 n = 0; n < job.columns; n += columns, strip += strip_bytes) {
      i64 m = 0;
      cover<tuning::tile_rows, panel_vectors>(job, m, n, strip, strip_bytes);
      if constexpr (!isa.is_rare) {
        cover<tuning::middle_tile_rows, panel_vectors>(job, m, n, strip, strip_bytes);
        cover<tuning::low_tile_rows, 4>(job, m, n, strip, strip_bytes);
      }
      cover<1, 4>(job, m, n, strip, strip_bytes);
    }
  }

  INGOT_DETAIL_ENTRY static void pack_row(integer_row& out, const char* bytes, i64 depth) {
    for (i64 k = 0; k < depth; k += vector_bytes) INGOT_DETAIL_UNROLL(2)
        for (int plane = 0; plane < Dot::planes; ++plane)
          as<std::int32_t>(Dot::left(load(bytes + k), plane))
              .store_unaligned(out.terms[plane] + k / 4);
  }

  INGOT_DETAIL_ENTRY static void start_sums(char* group, i64 depth) {
    for (i64 byte = 0; Dot::flips && byte < row_bytes; byte += vector_bytes) {
      vec total(0.F);
      for (i64 word = 0; 4 * word < depth; ++word)
        total =
            Dot::add(total, Dot::left(vec(0.F), 0), load(group + (2 + word) * row_bytes + byte));
      (-as<std::int32_t>(total))
          .store_unaligned(reinterpret_cast<std::int32_t*>(group + row_bytes + byte));
    }
  }

  static constexpr integer_kernels<T> kernels{&multiply, &pack_row, &start_sums};
};

/// The fastest that this CPU has. `Quads` is the set's `quad_products`, or void.
template <class T, dtype Left, dtype Right, class Quads>
const integer_kernels<T>& choose_integer_kernels() {
  if constexpr (!std::is_void_v<Quads> && Right == dtype::int8)
    if (Quads::is_supported()) return integer_tiles<T, dot_by_quads<Quads, Left>>::kernels;
  return integer_tiles<T, dot_by_pairs<Left, Right>>::kernels;
}
