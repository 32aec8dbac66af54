// The ways to multiply bytes and sum them in 32 bits. None can saturate.
//
// A word of the right operand has four terms of one column. A way has:
//   step_words, tile_rows   the words that one step takes; the rows that its registers allow
//   has_starts              whether its sums start at what a group's header says
//   pack(row, word, x)      stores a vector of the left operand's words
//   step(total, ...)        adds one step's products to a tile

INGOT_DETAIL_LEAF vec load_bytes(const char* from) {
  return as<float>(simd<std::int8_t>::load_unaligned(reinterpret_cast<const std::int8_t*>(from)));
}

/// The even bytes, or the odd ones, in lanes of 16 bits.
template <dtype T>
INGOT_DETAIL_LEAF vec widened_bytes(vec x, bool odd) {
  using lanes16 = plain_vector<std::conditional_t<T == dtype::int8, std::int16_t, std::uint16_t>>;
  const auto pairs = (plain_vector<std::uint16_t>)x.data;
  return as_vec((lanes16)(odd ? pairs : pairs << 8) >> 8);
}

/// Widens to 16 bits, where a multiply-add of pairs is exact.
template <dtype Left, dtype Right>
struct dot_by_pairs {
  static constexpr int step_words = 1, tile_rows = tuning::tile_rows;
  static constexpr bool has_starts = false;

  INGOT_DETAIL_LEAF static void pack(integer_row& row, i64 word, vec x) {
    widened_bytes<Left>(x, false).store_unaligned(row.pairs[0] + word);
    widened_bytes<Left>(x, true).store_unaligned(row.pairs[1] + word);
  }

  template <int First, int Rows, int Vectors>
  INGOT_DETAIL_FRAME static void step(vec (&total)[Rows][Vectors], const integer_row* left,
                                      i64 word, const char* right) {
    INGOT_DETAIL_UNROLL(2)
      for (int odd = 0; odd < 2; ++odd) {
        vec b[panel_vectors];
        right = unrelated(right);  // Kept for the odd bytes, the words would take registers.
        INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < panel_vectors; ++v)
            b[v] = widened_bytes<Right>(load_bytes(right + (First + v) * sizeof(vec)), odd != 0);
        INGOT_DETAIL_UNROLL(6)
          for (int r = 0; r < Rows; ++r) {
            const vec a(left[r].pairs[odd][word]);
            INGOT_DETAIL_UNROLL(4)
              for (int v = 0; v < panel_vectors; ++v)
                total[r][First + v] = add_pairs(total[r][First + v], a, b[v]);
          }
      }
  }
};

/// By the set's own instructions on bytes. They take signed weights, and a left operand of the type
/// `Bytes::left_type`. Another is moved by 128, and the sums start at what makes up for that.
template <class Bytes, dtype Left>
struct dot_of_bytes {
  static constexpr int step_words = Bytes::step_words, tile_rows = tuning::tile_rows / step_words;
  static constexpr bool has_starts = Left != Bytes::left_type;

  INGOT_DETAIL_LEAF static void pack(integer_row& row, i64 word, vec x) {
    (has_starts ? as_vec((unsigned_words)x.data ^ 0x80808080U) : x)
        .store_unaligned(row.bytes + word);
  }

  template <int First, int Rows, int Vectors>
  INGOT_DETAIL_FRAME static void step(vec (&total)[Rows][Vectors], const integer_row* left,
                                      i64 word, const char* right) {
    vec b[panel_vectors][step_words];
    INGOT_DETAIL_UNROLL(8)
      for (int i = 0; i < panel_vectors * step_words; ++i)
        b[i / step_words][i % step_words] =
            load_bytes(right + i % step_words * narrow_layout::row_of_words +
                       (First + i / step_words) * sizeof(vec));
    INGOT_DETAIL_UNROLL(6)
      for (int r = 0; r < Rows; ++r) {
        vec a[step_words];
        INGOT_DETAIL_UNROLL(2)
          for (int i = 0; i < step_words; ++i) a[i] = vec(left[r].bytes[word + i]);
        INGOT_DETAIL_UNROLL(4)
          for (int v = 0; v < panel_vectors; ++v)
            total[r][First + v] = Bytes::add(total[r][First + v], a, b[v]);
      }
  }
};

/// Fills in the starts of a packed group, for a left operand that is moved by
/// `-Step`. Returns whether each four terms that `octet_products` adds in 16 bits have room there.
template <dtype Right, std::int16_t Step>
INGOT_DETAIL_ENTRY bool start_sums(char* group, i64 depth) {
  using lanes16 = plain_vector<std::int16_t>;
  constexpr i64 row = narrow_layout::row_of_words;
  const lanes16 none{};
  lanes16 overflows{};
  for (i64 byte = 0; byte < row; byte += i64{sizeof(vec)}) {
    vec total(0.F);
    lanes16 sum{}, positive{};
    for (i64 word = 0; 4 * word < depth; ++word) {
      const vec x = load_bytes(group + (2 + word) * row + byte);
      const auto even = (lanes16)widened_bytes<Right>(x, false).data,
                 odd = (lanes16)widened_bytes<Right>(x, true).data;
      total = add_pairs(total, as_vec(none + Step), as_vec(even + odd));
      if (word % 2 == 0) sum = positive = none;
      sum += even + odd, positive += (even & (even > 0)) + (odd & (odd > 0));
      overflows |= (positive > most_in_four_weights) | (positive - sum > most_in_four_weights);
    }
    total.store_unaligned(reinterpret_cast<float*>(group + row + byte));
  }
  return depth % 8 == 0 && xsimd::all(as<std::int32_t>(as_vec(overflows)) == simd<std::int32_t>(0));
}
