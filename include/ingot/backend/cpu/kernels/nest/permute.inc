// Takes short rows apart, and puts them together, where one instruction can pick any words of two
// vectors. Memory then moves by whole vectors, where blocks would take four accesses each.

/// Where a lane of a result comes from.
struct lane_source {
  int vector, place;
};

/// Lane i is `Map::of(i)`. Each step takes in one more of the vectors up to `Last`.
template <class Word, class Map, int Last, int... I>
INGOT_DETAIL_LEAF vec permuted(const vec* from, std::integer_sequence<int, I...> all) {
  using typed = plain_vector<Word>;
  constexpr bool starts = Last <= 1 || ((Map::of(I).vector >= Last - 1) && ...);
  if constexpr (!starts && ((Map::of(I).vector != Last) && ...)) {
    return permuted<Word, Map, Last - 1>(from, all);
  } else {
    vec so_far = from[Last > 0 ? Last - 1 : 0];
    if constexpr (!starts) so_far = permuted<Word, Map, Last - 1>(from, all);
    return as_vec(INGOT_DETAIL_SHUFFLE((typed)so_far.data, (typed)from[Last].data,
                                       (Map::of(I).vector == Last ? Map::of(I).place + sizeof...(I)
                                        : starts                  ? Map::of(I).place
                                                                  : I)...));
  }
}

template <row_layout L>
struct by_permutes {
  /// Narrow elements move four bytes at a time, between memory and the chunks of `row_layout`.
  static constexpr bool is_narrow = L.size < 4;
  using word = std::conditional_t<L.size == 8, u64, std::uint32_t>;
  static constexpr int lanes = sizeof(vec) / sizeof(word), stride = L.pitch / L.size;
  static constexpr int bytes = L.span(quads * L.rows()),
                       vectors = (bytes + 4 * width - 1) / (4 * width);
  static constexpr bool halves = !is_narrow && std::has_single_bit(static_cast<unsigned>(stride));
  static constexpr bool suits =
      isa.permutes && (is_narrow ? L.is_dense() : L.pitch >= L.run && stride > 1) &&
      (halves ? stride <= tuning::longest_halved_row : vectors <= tuning::most_permuted_vectors);
  static constexpr std::make_integer_sequence<int, lanes> every_lane{};

  /// An element of each row, or a chunk.
  template <int Part>
  struct part {
    static constexpr lane_source of(int lane) {
      const int at = is_narrow ? L.load_start(lane / 4, Part) / 4 + lane % 4 : lane * stride + Part;
      return {at / lanes, at % lanes};
    }
  };
  template <int Vector>
  struct stretch {
    static constexpr lane_source of(int lane) {
      const int at = Vector * lanes + lane, block = L.rows() * L.pitch / 4, chunk = at % block / 4;
      if (!is_narrow) return {at % stride, at / stride};
      return {chunk, at / block % quads * 4 + at % block - L.store_start(chunk) / 4};
    }
  };

  /// Vector `Number` of the rows, when they are cut to the `Run` elements of that `Group`. Halving
  /// them again and again lets the elements share all but their last shuffle.
  template <int Run, int Group, int Number, int... I>
  INGOT_DETAIL_LEAF static vec cut(const vec* all, std::integer_sequence<int, I...>) {
    if constexpr (Run == stride) {
      return all[Number];
    } else {
      const auto a = (plain_vector<word>)cut<2 * Run, Group / 2, 2 * Number>(all, every_lane).data,
                 b = (plain_vector<word>)cut<2 * Run, Group / 2, 2 * Number + 1>(all, every_lane)
                         .data;
      return as_vec(INGOT_DETAIL_SHUFFLE(a, b, ((I / Run * 2 + Group % 2) * Run + I % Run)...));
    }
  }

  /// The same vector, from those of the single elements.
  template <int Run, int Group, int Number, int... I>
  INGOT_DETAIL_LEAF static vec joined(const vec* parts, std::integer_sequence<int, I...>) {
    if constexpr (constexpr int half = Run / 2; half == 0) {
      return parts[Group];
    } else {
      const auto
          a = (plain_vector<word>)joined<half, 2 * Group, Number / 2>(parts, every_lane).data,
          b = (plain_vector<word>)joined<half, 2 * Group + 1, Number / 2>(parts, every_lane).data;
      return as_vec(INGOT_DETAIL_SHUFFLE(
          a, b, (Number % 2 * lanes / 2 + I / Run * half + I % half + I % Run / half * lanes)...));
    }
  }

  template <int Part>
  INGOT_DETAIL_LEAF static vec part_of(const vec* all) {
    if constexpr (halves) return cut<1, Part, 0>(all, every_lane);
    else return permuted<word, part<Part>, vectors - 1>(all, every_lane);
  }

  template <int Vector, int Parts>
  INGOT_DETAIL_LEAF static vec stretch_of(const vec* parts) {
    if constexpr (halves) return joined<stride, 0, Vector>(parts, every_lane);
    else return permuted<word, stretch<Vector>, Parts - 1>(parts, every_lane);
  }

  template <int Step, int... Vector, int... Part>
  INGOT_DETAIL_LEAF static void load(vec* to, const char* first,
                                     std::integer_sequence<int, Vector...>,
                                     std::integer_sequence<int, Part...>) {
    // Unless they are rounded, g++ loads them again for each shuffle.
    const vec all[] = {
        rounded(load_first(first + Vector * sizeof(vec), bytes / 4 - Vector * width))...};
    ((to[i64{Part} * Step] = part_of<Part>(all)), ...);
  }

  template <int Parts, int... Vector>
  INGOT_DETAIL_LEAF static void store(const vec* parts, char* first,
                                      std::integer_sequence<int, Vector...>) {
    (store_first(first + Vector * sizeof(vec), stretch_of<Vector, Parts>(parts),
                 bytes / 4 - Vector * width),
     ...);
  }
};
