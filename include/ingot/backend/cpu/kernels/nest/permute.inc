// Takes short rows of words apart, and puts them together, where one instruction can pick any lanes
// of two vectors. Memory then moves by whole vectors, where blocks would take four accesses each.

/// Where a lane of a result comes from.
struct lane_source {
  int vector, place;
};

/// Lane i is `Map::of(i)`. Each step takes in one more of the vectors.
template <class Word, class Map, int Last, int... I>
INGOT_DETAIL_LEAF vec permuted(const vec* from, std::integer_sequence<int, I...> all) {
  using typed = plain_vector<Word>;
  if constexpr (Last == 0) {
    return *from;
  } else {
    const auto so_far = (typed)permuted<Word, Map, Last - 1>(from, all).data;
    return as_vec(INGOT_DETAIL_SHUFFLE(so_far, (typed)from[Last].data,
                                       (Map::of(I).vector == Last ? Map::of(I).place + sizeof...(I)
                                        : Last == 1               ? Map::of(I).place
                                                                  : I)...));
  }
}

template <row_layout L>
struct by_permutes {
  using word = std::conditional_t<L.size == 8, u64, std::uint32_t>;
  static constexpr int lanes = sizeof(vec) / sizeof(word), stride = L.pitch / L.size;
  static constexpr bool suits = isa.permutes && L.size >= 4 && L.pitch >= L.run && stride > 1 &&
                                stride <= tuning::longest_permuted_row;
  /// The last vector ends where the rows do.
  static constexpr int last_start = L.span(lanes) / L.size - lanes;

  template <int Element>
  struct element {
    static constexpr lane_source of(int lane) {
      const int at = lane * stride + Element, vector = at / lanes;
      return {vector, at - (vector == stride - 1 ? last_start : vector * lanes)};
    }
  };
  template <int Vector>
  struct stretch {
    static constexpr lane_source of(int lane) {
      return {(Vector * lanes + lane) % stride, (Vector * lanes + lane) / stride};
    }
  };

  template <int Step, int... Vector, int... Element>
  INGOT_DETAIL_LEAF static void load(vec* to, const char* first,
                                     std::integer_sequence<int, Vector...>,
                                     std::integer_sequence<int, Element...>) {
    const vec all[] = {vec::load_unaligned(reinterpret_cast<const float*>(
        first + i64{Vector == stride - 1 ? last_start : Vector * lanes} * L.size))...};
    ((to[i64{Element} * Step] = permuted<word, element<Element>, stride - 1>(
          all, std::make_integer_sequence<int, lanes>{})),
     ...);
  }

  template <int Step, int... Vector>
  INGOT_DETAIL_LEAF static void store(const vec* from, char* first,
                                      std::integer_sequence<int, Vector...>) {
    const vec all[] = {from[i64{Vector} * Step]...};
    (permuted<word, stretch<Vector>, stride - 1>(all, std::make_integer_sequence<int, lanes>{})
         .store_unaligned(reinterpret_cast<float*>(first + Vector * sizeof(vec))),
     ...);
  }
};
