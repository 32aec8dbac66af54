// Loads, stores and positions of a loop nest's operands.

struct operand {
  char* base;
  i64 position;     ///< In elements, at the start of the innermost run.
  i64 step;         ///< In the last inner loop.
  i64 lane_stride;  ///< In the loop that the lanes run along.
  i64 row_stride;   ///< In the loop of `nest_form::rows`.
};

/// Where a nest is. Only `count` lanes exist; the others hold harmless values.
struct cursor {
  const operand* operands;
  nest_constants constants;
  i64 steps, lane;
  int count;
  i64 row;
  i64 spacing;       ///< Between rows that run together; 0 where they are one and the same.
  bool starts_line;  ///< False where the last vector is known to have had this cache line.
  int phase;         ///< The number of this vector in its row, modulo 3.
};

template <lanes Layout>
INGOT_DETAIL_LEAF i64 lane_stride(const operand& o) {
  return Layout == lanes::same ? 0 : Layout == lanes::adjacent ? 1 : o.lane_stride;
}

template <lanes Layout>
INGOT_DETAIL_LEAF i64 position_of(const operand& o, const cursor& at) {
  return o.position + at.row * o.row_stride + at.steps * o.step +
         (Layout == lanes::quads ? at.lane >> 2 : at.lane) * lane_stride<Layout>(o);
}

// By memcpy, since a slot of the workspace holds one type after another.
template <dtype T>
INGOT_DETAIL_LEAF lane_t<T> read(const char* base, i64 position) {
  element_t<T> x;
  std::memcpy(&x, base + position * size_of(T), sizeof x);
  return convert<lane_t<T>>(x);
}

template <dtype T>
INGOT_DETAIL_LEAF void write(char* base, i64 position, lane_t<T> value) {
  const auto x = convert<element_t<T>>(value);
  std::memcpy(base + position * size_of(T), &x, sizeof x);
}

/// The general load. `offsets` and `mask` may be null.
template <dtype T>
INGOT_DETAIL_NOINLINE void gather(lane_t<T>* out, const char* base, i64 position, i64 stride,
                                  int count, const i64* offsets, const std::int32_t* mask) {
  for (int i = 0; i < width; ++i)
    out[i] = i < count && (!mask || mask[i])
                 ? read<T>(base, position + i * stride + (offsets ? offsets[i] : 0))
                 : lane_t<T>{0};
}

template <dtype T>
INGOT_DETAIL_NOINLINE void scatter(const lane_t<T>* in, char* base, i64 position, i64 stride,
                                   int count) {
  for (int i = 0; i < count; ++i) write<T>(base, position + i * stride, in[i]);
}

/// Builds the vector in registers: loading it from separate stores would stall.
template <dtype T, int... I>
INGOT_DETAIL_LEAF vec spaced(const char* base, i64 position, i64 stride, int count,
                             std::integer_sequence<int, I...>) {
  // An address for each lane would not fit the registers, so each four lanes share a start.
  constexpr int group = sizeof...(I) < 4 ? sizeof...(I) : 4, groups = sizeof...(I) / group;
  const char* start[groups] = {base + position * size_of(T)};
  if (!INGOT_DETAIL_IS_KNOWN(stride)) start[0] = unrelated(start[0]);
  INGOT_DETAIL_UNROLL(4)
    for (int g = 1; g < groups; ++g)
      start[g] = unrelated(start[g - 1] + group * stride * size_of(T));
  vec result;
  result.data = (vec::register_type)plain_vector<lane_t<T>>{
      I < count ? read<T>(start[I / group], I % group * stride) : lane_t<T>{0}...};
  return result;
}

template <dtype T, int... I>
INGOT_DETAIL_LEAF vec scattered(const char* base, i64 position, i64 stride, const i64* offsets,
                                std::integer_sequence<int, I...>) {
  INGOT_DETAIL_FORGET(offsets);
  return as_vec(plain_vector<lane_t<T>>{read<T>(base, position + I * stride + offsets[I])...});
}

template <dtype T, lanes Layout, bool Partial>
INGOT_DETAIL_FRAME void load_plain(vec* to, const char* base, i64 position, i64 stride, int count) {
  using Lane = lane_t<T>;
  if constexpr (Layout == lanes::same) {
    broadcast(to, read<T>(base, position));
  } else if constexpr (Layout == lanes::adjacent && size_of(T) >= 4) {
    const char* first = base + position * size_of(T);
    if constexpr (Partial) {
      to[0] = load_first(first, count * parts<Lane>);
      if constexpr (parts<Lane> == 2) to[1] = load_first(first + sizeof(vec), 2 * count - width);
    } else {
      from_array(to, reinterpret_cast<const Lane*>(first));
    }
  } else if constexpr (Layout == lanes::quads) {
    quad each[quads];
    INGOT_DETAIL_UNROLL(4)
      for (int i = 0; i < quads; ++i)
        std::memcpy(each + i, base + 4 * (position + (!Partial || 4 * i < count ? i * stride : 0)),
                    16);
    *to = from_quads(each);
  } else if constexpr (Layout == lanes::adjacent && isa.shuffles_bytes) {
    load_rows<T, packing::wide, 1, 1, Partial>(to, base + position * size_of(T), count);
  } else {
    if constexpr (Layout == lanes::strided)
      if (stride == 1) return load_plain<T, lanes::adjacent, Partial>(to, base, position, 1, count);
    if constexpr (Partial)
      if (!INGOT_DETAIL_IS_KNOWN(count) && count < width) {
        Lane each[width];
        gather<T>(each, base, position, stride, count, nullptr, nullptr);
        return from_array(to, each);
      }
    constexpr std::make_integer_sequence<int, width / parts<Lane>> each;
    const int wanted = Partial ? count : width;
    to[0] = spaced<T>(base, position, stride, wanted, each);
    if constexpr (parts<Lane> == 2)
      to[1] = spaced<T>(base, position + width / 2 * stride, stride, wanted - width / 2, each);
  }
}

template <dtype T, lanes Layout, int Flags, bool Partial>
INGOT_DETAIL_FRAME void load(vec* to, const vec* offset, const vec* mask, const operand& o,
                             int distance, const cursor& at) {
  constexpr bool has_offset = (Flags & instruction::has_offset) != 0;
  constexpr bool has_mask = (Flags & instruction::has_mask) != 0;
  const i64 position = position_of<Layout>(o, at), stride = lane_stride<Layout>(o);
  if constexpr (Flags == 0) {
    load_plain<T, Layout, Partial>(to, o.base, position + distance, stride, at.count);
  } else if constexpr (!has_offset && Layout == lanes::adjacent && size_of(T) == 4 &&
                       isa.partial_vectors) {
    // The address may lie beyond the tensor, so it is computed as an integer.
    const auto address =
        std::bit_cast<std::uintptr_t>(o.base) + static_cast<std::uintptr_t>(4 * position);
    *to = load_where(std::bit_cast<const element_t<T>*>(address),
                     Partial ? first_then(at.count, *mask, vec(0.F)) : *mask);
  } else {
    i64 offsets[width];
    if constexpr (has_offset) to_array(offsets, offset);
    bool regular = !(Flags & instruction::offset_varies);
    if constexpr (has_mask)
      regular = regular && xsimd::none(as<std::int32_t>(*mask) == simd<std::int32_t>(0));
    if (regular)
      return load_plain<T, Layout, Partial>(to, o.base, position + (has_offset ? offsets[0] : 0),
                                            stride, at.count);
    if constexpr (has_mask)
      if (xsimd::all(as<std::int32_t>(*mask) == simd<std::int32_t>(0)))
        return broadcast(to, lane_t<T>{0});

    if constexpr (!has_mask)
      if (!Partial || at.count == width) {
        constexpr int half = width / parts<lane_t<T>>;
        to[0] = scattered<T>(o.base, position, stride, offsets, each_of<half>);
        if constexpr (half < width)
          to[1] =
              scattered<T>(o.base, position + half * stride, stride, offsets + half, each_of<half>);
        return;
      }

    std::int32_t wanted[width];
    if constexpr (has_mask) to_array(wanted, mask);
    lane_t<T> each[width];
    gather<T>(each, o.base, position, stride, at.count, has_offset ? offsets : nullptr,
              has_mask ? wanted : nullptr);
    from_array(to, each);
  }
}

template <dtype T, lanes Layout, bool Partial>
INGOT_DETAIL_FRAME void store(const vec* value, const operand& o, const cursor& at) {
  using Lane = lane_t<T>;
  const i64 position = position_of<Layout>(o, at), stride = lane_stride<Layout>(o);
  if constexpr (Layout == lanes::adjacent && size_of(T) >= 4) {
    char* first = o.base + position * size_of(T);
    if constexpr (Partial) {
      store_first(first, value[0], at.count * parts<Lane>);
      if constexpr (parts<Lane> == 2)
        store_first(first + sizeof(vec), value[1], 2 * at.count - width);
    } else {
      to_array(reinterpret_cast<Lane*>(first), value);
    }
  } else if constexpr (Layout == lanes::quads) {
    store_quads(o.base + 4 * position, 4 * stride, *value, Partial ? at.count / 4 : quads,
                each_of<quads>);
  } else if constexpr (Layout == lanes::adjacent && isa.shuffles_bytes) {
    store_rows<T, packing::wide, 1, 1, Partial>(value, o.base + position * size_of(T), at.count);
  } else {
    Lane each[width];
    to_array(each, value);
    if constexpr (Layout == lanes::same) write<T>(o.base, position, each[0]);
    else if constexpr (Partial) scatter<T>(each, o.base, position, stride, at.count);
    else
      for (int i = 0; i < width; ++i) write<T>(o.base, position + i * stride, each[i]);
  }
}

template <dtype T, lanes Layout, bool Partial>
INGOT_DETAIL_FRAME void store_rounded(vec value, const operand& o, const cursor& at) {
  if constexpr (isa.widens && Layout == lanes::adjacent)
    if ((!Partial || at.count == width) && !has_nan(value)) [[likely]]
      return store_halves(reinterpret_cast<element_t<T>*>(o.base) + position_of<Layout>(o, at),
                          value);
  narrow<T>(&value);
  store<T, Layout, Partial>(&value, o, at);
}

/// `Count` neighbours in each lane, where the lanes lie `Stride` elements apart.
template <dtype T, packing Packs, int Stride, int Count, bool Partial>
INGOT_DETAIL_FRAME void load_interleaved(vec* to, const operand& o, i64 distance,
                                         const cursor& at) {
  const i64 position = position_of<lanes::same>(o, at) + at.lane * Stride + distance;
  if constexpr (size_of(T) >= 4 || isa.shuffles_bytes || Packs != packing::wide)
    load_rows<T, Packs, Stride, Count, Partial>(to, o.base + position * size_of(T), at.count);
  else
    for (int i = 0; i < Count; ++i)
      load_plain<T, lanes::strided, Partial>(to + i, o.base, position + i, Stride, at.count);
}

template <dtype T, packing Packs, int Stride, int Count, bool Partial>
INGOT_DETAIL_FRAME void store_interleaved(const vec* values, operand o, const cursor& at) {
  const i64 position = position_of<lanes::same>(o, at) + at.lane * Stride;
  if constexpr (size_of(T) >= 4 || isa.shuffles_bytes || Packs != packing::wide)
    store_rows<T, Packs, Stride, Count, Partial>(values, o.base + position * size_of(T), at.count);
  else
    for (int i = 0; i < Count; ++i, ++o.position)
      store<T, lanes::strided, Partial>(values + i, o, at);
}

/// The general store, for a position that is no sum of strides.
template <dtype T, lanes Layout>
INGOT_DETAIL_FRAME void store_at_offsets(const vec* value, const vec* offset, const operand& o,
                                         const cursor& at) {
  lane_t<T> each[width];
  i64 offsets[width];
  to_array(each, value), to_array(offsets, offset);
  for (int i = 0; i < at.count; ++i)
    write<T>(o.base, position_of<Layout>(o, at) + i * lane_stride<Layout>(o) + offsets[i], each[i]);
}

template <int ElementSize>
INGOT_DETAIL_LEAF void prefetch(const operand& o, const cursor& at) {
  if (at.starts_line) prefetch_at(o.base, position_of<lanes::adjacent>(o, at) * ElementSize);
}

/// An operand's position as a number in each lane. `T` is int32 or int64.
template <dtype T, lanes Layout, int Part = 0>
INGOT_DETAIL_FRAME void count_lanes(vec* to, const operand& o, const cursor& at) {
  using Lane = lane_t<T>;
  const simd<Lane> first(static_cast<Lane>(position_of<Layout>(o, at)));
  if constexpr (Layout == lanes::same) {
    to[Part] = as<float>(first);
  } else {
    simd<Lane> distance = lane_numbers<Lane>(Part * width / 2);
    if constexpr (Layout == lanes::strided)
      distance = ring_op<op::multiply>(distance, simd<Lane>(static_cast<Lane>(o.lane_stride)));
    to[Part] = as<float>(ring_op<op::add>(first, distance));
  }
  if constexpr (Part + 1 < parts<Lane>) count_lanes<T, Layout, 1>(to, o, at);
}
