// Moves interleaved or narrow elements between memory and vectors, by the shuffles of `row_layout`.

template <int N>
inline constexpr std::make_integer_sequence<int, N> each_of;

/// In each block, four words: 0 to 3 are those of `a`, and 4 to 7 those of `b`.
template <int W0, int W1, int W2, int W3, int... I>
INGOT_DETAIL_LEAF vec from_two(vec a, vec b, std::integer_sequence<int, I...>) {
  constexpr int place[] = {W0, W1, W2, W3};
  a.data = INGOT_DETAIL_SHUFFLE(a.data, b.data,
                                (I / 4 * 4 + place[I % 4] % 4 + place[I % 4] / 4 * width)...);
  return a;
}

/// A vector that has words `First` and `First + 1` of the result. It takes their neighbours along,
/// so that the next result can share it.
template <word_sources S, int First>
INGOT_DETAIL_LEAF vec with_pair(const vec* from) {
  constexpr int a = S.place[First] & 2, b = 4 + (S.place[First + 1] & 2);
  if constexpr (S.vector[First] == S.vector[First + 1]) return from[S.vector[First]];
  else
    return from_two<a, a + 1, b, b + 1>(from[S.vector[First]], from[S.vector[First + 1]],
                                        each_lane);
}

template <word_sources S>
INGOT_DETAIL_LEAF vec gathered_words(const vec* from) {
  if constexpr (constexpr int first = S.vector[0], second = S.second_vector(); second >= 0) {
    return from_two<S.place[0], S.place[1] + 4 * (S.vector[1] != first),
                    S.place[2] + 4 * (S.vector[2] != first),
                    S.place[3] + 4 * (S.vector[3] != first)>(from[first], from[second], each_lane);
  } else {
    constexpr bool low = S.vector[0] == S.vector[1], high = S.vector[2] == S.vector[3];
    return from_two < low ? S.place[0] : S.place[0] & 1, low ? S.place[1] : 2 + (S.place[1] & 1),
           4 + (high ? S.place[2] : S.place[2] & 1),
           4 + (high ? S.place[3] : 2 + (S.place[3] & 1)) >
               (with_pair<S, 0>(from), with_pair<S, 2>(from), each_lane);
  }
}

template <const byte_sources& S>
INGOT_DETAIL_LEAF void add_bytes([[maybe_unused]] vec& to, [[maybe_unused]] vec from) {
  if constexpr (S.any)
    to = as<float>(as<std::uint32_t>(to) | as<std::uint32_t>(shuffled_bytes(from, S.from)));
}

template <row_layout L, int Chunk, int... Block>
INGOT_DETAIL_LEAF vec load_chunk(const char* first, std::integer_sequence<int, Block...>) {
  if constexpr (constexpr int bytes = L.span(quads * L.rows()); bytes <= 8) {
    u64 all = 0;
    std::memcpy(&all, first + L.load_start(0, 0), bytes);
    return as<float>(simd<u64>(all));
  } else if constexpr (bytes >= 16 && ((L.load_start(Block, Chunk) == 16 * Block) && ...)) {
    return vec::load_unaligned(reinterpret_cast<const float*>(first));
  } else {
    quad each[quads]{};
    (std::memcpy(each + Block,
                 first + std::integral_constant<int, L.load_start(Block, Chunk)>::value,
                 bytes < 16 ? bytes : 16),
     ...);
    return from_quads(each);
  }
}

/// One element of each row, widened to its lane.
template <row_layout L, dtype T, int Element, int... Chunk>
INGOT_DETAIL_LEAF vec element_of_rows(const vec* chunks, std::integer_sequence<int, Chunk...>) {
  if constexpr (L.size >= 4) {
    return gathered_words<L.words_of(Element)>(chunks);
  } else {
    constexpr bool extends = (T == dtype::int8 || T == dtype::int16) && L.lane > L.size;
    using signed_lane = std::conditional_t<L.lane == 2, std::int16_t, std::int32_t>;
    vec x(0.F);
    (add_bytes<loaded_bytes<L, Element, Chunk, extends>>(x, chunks[Chunk]), ...);
    if constexpr (is_float(T)) return from_bits<T>(x);
    else if constexpr (extends)
      return as_vec((plain_vector<signed_lane>)x.data >> 8 * (L.lane - L.size));
    else return x;
  }
}

/// `to` gets a vector for each element, `Step` slots apart.
template <row_layout L, dtype T, int Step, int... Chunk, int... Element>
INGOT_DETAIL_FRAME void deinterleave(
    vec* to, const char* first, [[maybe_unused]] std::integer_sequence<int, Chunk...> all,
    [[maybe_unused]] std::integer_sequence<int, Element...> elements) {
  using whole = by_permutes<L>;
  if constexpr (whole::suits && !whole::is_narrow) {
    whole::template load<Step>(to, first, each_of<whole::vectors>, elements);
  } else {
    vec chunks[sizeof...(Chunk)];
    if constexpr (whole::suits)
      whole::template load<1>(chunks, first, each_of<whole::vectors>, all);
    else ((chunks[Chunk] = load_chunk<L, Chunk>(first, each_of<quads>)), ...);
    ((to[Element * Step] = element_of_rows<L, T, Element>(chunks, all)), ...);
  }
}

template <int... Block>
INGOT_DETAIL_LEAF void store_quads(char* to, i64 pitch, vec x, int count,
                                   std::integer_sequence<int, Block...>) {
  const quad each[] = {quad_at<Block>(x)...};
  (static_cast<void>(Block < count && std::memcpy(to + Block * pitch, each + Block, 16)), ...);
}

/// The first 4, 8 or 12 bytes of block `Block`, and of those after it, one after another.
template <int Bytes, int Block = 0>
INGOT_DETAIL_LEAF void store_heads(char* to, vec x) {
  using pairs INGOT_DETAIL_VECTOR(16) = u64;
  using singles INGOT_DETAIL_VECTOR(16) = std::uint32_t;
  constexpr int blocks = Bytes < 12 && Block + 1 < quads ? 2 : 1, bytes = blocks * Bytes;
  quad head = quad_at<Block>(x);
  if constexpr (blocks == 2 && Bytes == 4)
    head = INGOT_DETAIL_SHUFFLE(head, quad_at<Block + 1>(x), 0, 4, 1, 5);
  else if constexpr (blocks == 2)
    head = INGOT_DETAIL_SHUFFLE(head, quad_at<Block + 1>(x), 0, 1, 4, 5);

  // What a whole block writes too much, the next one overwrites.
  if constexpr (Block * Bytes + 16 <= quads * Bytes) {
    std::memcpy(to, &head, 16);
  } else {
    const u64 pair = ((pairs)head)[0];
    const std::uint32_t single = ((singles)head)[bytes / 8 * 2 % 4];
    if constexpr (bytes >= 8) std::memcpy(to, &pair, 8);
    if constexpr (bytes % 8 != 0) std::memcpy(to + bytes - 4, &single, 4);
  }
  if constexpr (Block + blocks < quads) store_heads<Bytes, Block + blocks>(to + bytes, x);
}

template <row_layout L, int Chunk, int... Element>
INGOT_DETAIL_LEAF vec chunk_of(const vec* values, std::integer_sequence<int, Element...>) {
  vec x(0.F);
  if constexpr (L.size >= 4) x = gathered_words<L.words_for(Chunk)>(values);
  else (add_bytes<stored_bytes<L, Chunk, Element>>(x, values[Element]), ...);
  return x;
}

/// With two blocks to a vector, one more shuffle halves the stores.
template <row_layout L, int Chunk, int... I>
INGOT_DETAIL_LEAF void store_chunk(const vec* chunks, char* first,
                                   std::integer_sequence<int, I...>) {
  constexpr int bytes = L.rows() * L.pitch, count = L.stored_chunks(), start = L.store_start(Chunk);
  if constexpr (bytes < 16) {
    store_heads<bytes>(first, chunks[Chunk]);
  } else if constexpr (quads == 2 && L.is_dense() && bytes == 16 * count) {
    constexpr int low = 2 * Chunk, high = low + 1;
    const auto both =
        INGOT_DETAIL_SHUFFLE(chunks[low % count].data, chunks[high % count].data,
                             (I < 4 ? low / count * 4 + I : 4 + high / count * 4 + I)...);
    std::memcpy(first + Chunk * sizeof both, &both, sizeof both);
  } else {
    store_quads(first + start, bytes, chunks[Chunk], quads, each_of<quads>);
  }
}

template <row_layout L, dtype T, int Step, int... Chunk, int... Element>
INGOT_DETAIL_FRAME void interleave_rows(const vec* from, char* first,
                                        std::integer_sequence<int, Chunk...>,
                                        std::integer_sequence<int, Element...> all) {
  using whole = by_permutes<L>;
  vec values[] = {from[Element * Step]...};
  if constexpr (whole::suits && !whole::is_narrow && L.is_dense()) {
    whole::template store<sizeof...(Element)>(values, first, each_of<whole::vectors>);
  } else {
    if constexpr (is_float(T) && L.size < 4) ((values[Element] = to_bits<T>(values[Element])), ...);
    const vec chunks[] = {chunk_of<L, Chunk>(values, all)...};
    if constexpr (whole::suits && L.is_dense())
      whole::template store<sizeof...(Chunk)>(chunks, first, each_of<whole::vectors>);
    else (store_chunk<L, Chunk>(chunks, first, each_lane), ...);
  }
}

/// The instructions that convert halves would make a signalling NaN quiet.
INGOT_DETAIL_LEAF bool has_nan(vec x) { return xsimd::any(x != x); }

template <dtype T, packing Packs>
inline constexpr int lane_bytes =
    Packs == packing::wide ? size_of(widened(T)) : 4 / lanes_per_word(Packs);

template <dtype T, packing Packs, int Stride, int Count>
inline constexpr row_layout layout_of{size_of(T), lane_bytes<T, Packs>, Stride* size_of(T),
                                      Count* size_of(T), quads};

/// `Count` elements from each of `count` rows. The last rows of a loop go through a copy, so that
/// nothing beyond them is touched.
template <dtype T, packing Packs, int Stride, int Count, bool Partial>
INGOT_DETAIL_FRAME void load_rows(vec* to, const char* first, [[maybe_unused]] int count) {
  constexpr row_layout l = layout_of<T, Packs, Stride, Count>;
  constexpr int all = width * lanes_per_word(Packs), halves = l.lane == 8 ? 2 : 1;
  [[maybe_unused]] char room[Partial ? l.span(all) : 1];
  if constexpr (Partial)
    if (count < all) [[unlikely]] {
      if constexpr (l.is_dense()) {
        std::memset(room, 0, sizeof room),
            std::memcpy(room, first, static_cast<std::size_t>(i64{count} * l.run));
        first = room;
      } else {
        first = padded_rows(room, sizeof room, first, l.pitch, l.run, count);
      }
    }
  if constexpr (Stride == 1 && l.size == l.lane) {
    *to = vec::load_unaligned(reinterpret_cast<const float*>(first));
  } else if constexpr (Stride == 1 && T == dtype::float16 && isa.widens) {
    *to = load_halves(reinterpret_cast<const element_t<T>*>(first));
    if (has_nan(*to)) [[unlikely]]
      *to = from_bits<T>(load_widened(
          reinterpret_cast<const std::conditional_t<is_float(T), std::uint16_t, void>*>(first)));
  } else if constexpr (Stride == 1 && l.lane == 4 && isa.widens) {
    *to = load_widened(
        reinterpret_cast<const std::conditional_t<is_float(T), std::uint16_t, element_t<T>>*>(
            first));
    if constexpr (is_float(T)) *to = from_bits<T>(*to);
  } else {
    deinterleave<l, T, halves>(to, first, each_of<l.loaded_chunks()>, each_of<Count>);
    if constexpr (halves == 2)
      deinterleave<l, T, 2>(to + 1, first + all / 2 * l.pitch, each_of<l.loaded_chunks()>,
                            each_of<Count>);
  }
}

template <dtype T, packing Packs, int Stride, int Count, bool Partial>
INGOT_DETAIL_FRAME void store_rows(const vec* from, char* first, [[maybe_unused]] int count) {
  constexpr row_layout l = layout_of<T, Packs, Stride, Count>;
  constexpr int all = width * lanes_per_word(Packs), halves = l.lane == 8 ? 2 : 1;
  char room[Partial ? l.span(all) : 1];
  char* const to = Partial && count < all ? room : first;
  if constexpr (Stride == 1 && l.size == l.lane) {
    from->store_unaligned(reinterpret_cast<float*>(to));
  } else {
    interleave_rows<l, T, halves>(from, to, each_of<l.stored_chunks()>, each_of<Count>);
    if constexpr (halves == 2)
      interleave_rows<l, T, 2>(from + 1, to + all / 2 * l.pitch, each_of<l.stored_chunks()>,
                               each_of<Count>);
  }
  if constexpr (Partial)
    if (count < all) [[unlikely]] {
      if constexpr (l.is_dense())
        std::memcpy(first, room, static_cast<std::size_t>(i64{count} * l.run));
      else copy_rows(first, room, l.pitch, l.run, count);
    }
}

template <int Bytes, int Period, int First, int... I>
INGOT_DETAIL_LEAF vec in_turns(const vec* values, std::integer_sequence<int, I...>) {
  using bytes = plain_vector<std::int8_t>;
  constexpr int apart = Bytes == 8 ? 2 : 1;
  const bytes turn{static_cast<std::int8_t>((First + I) / Bytes % Period)...};
  auto all = (bytes)values[0].data;
  INGOT_DETAIL_UNROLL(4)
    for (int i = 1; i < Period; ++i)
      all = turn == static_cast<std::int8_t>(i) ? (bytes)values[i * apart].data : all;
  return as_vec(all);
}

/// Vector `Number` of the sequence in which `Period` values take turns. Each is the same in all its
/// lanes, which have this many bytes.
template <int Bytes, int Period, int Number>
INGOT_DETAIL_LEAF void repeat(vec* to, const vec* values) {
  constexpr int size = sizeof(vec), first = Number * size * (Bytes == 8 ? 2 : 1);
  to[0] = in_turns<Bytes, Period, first>(values, each_of<size>);
  if constexpr (Bytes == 8) to[1] = in_turns<Bytes, Period, first + size>(values, each_of<size>);
}
