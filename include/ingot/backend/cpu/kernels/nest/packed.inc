// The instructions of a map whose lanes have 8 or 16 bits. Every value is an integer that fits.

template <packing Packs, dtype T>
using packed_lane =
    std::conditional_t<Packs == packing::bytes,
                       std::conditional_t<T == dtype::int8, std::int8_t, std::uint8_t>,
                       std::conditional_t<Packs == packing::halves, std::int16_t, std::uint16_t>>;

/// In lanes of any size.
template <opcode Code, class Lane, int Bits>
INGOT_DETAIL_LEAF vec by_power_of_2(vec a) {
  const auto x = (plain_vector<Lane>)a.data;
  if constexpr (Code == opcode::shift_right) return as_vec(x >> Bits);
  else return as_vec(x & static_cast<Lane>((i64{1} << Bits) - 1));
}

/// `Lane` is that of the operands.
template <op Code, class Lane>
INGOT_DETAIL_LEAF vec packed_op(const vec* a, [[maybe_unused]] const vec* b,
                                [[maybe_unused]] const vec* c) {
  using ordered = plain_vector<Lane>;
  using wrapping = plain_vector<std::make_unsigned_t<Lane>>;
  const auto x = (ordered)a->data, y = traits_of(Code).operands > 1 ? (ordered)b->data : ordered{};
  if constexpr (Code == op::cast) return *a;
  else if constexpr (Code == op::floor || Code == op::round) return *a;
  else if constexpr (Code == op::negate) return as_vec(-(wrapping)x);
  else if constexpr (Code == op::abs) return as_vec(x < y ? (ordered)(-(wrapping)x) : x);
  else if constexpr (Code == op::add) return as_vec((wrapping)x + (wrapping)y);
  else if constexpr (Code == op::subtract) return as_vec((wrapping)x - (wrapping)y);
  else if constexpr (Code == op::multiply) return as_vec((wrapping)x * (wrapping)y);
  else if constexpr (Code == op::maximum || Code == op::relu) return as_vec(x < y ? y : x);
  else if constexpr (Code == op::minimum) return as_vec(x < y ? x : y);
  else if constexpr (Code == op::bit_and) return as_vec(x & y);
  else if constexpr (Code == op::bit_or) return as_vec(x | y);
  else if constexpr (Code == op::bit_xor) return as_vec(x ^ y);
  else if constexpr (Code == op::less) return as_vec(x < y ? ordered{} + 1 : ordered{});
  else if constexpr (Code == op::less_equal) return as_vec(x <= y ? ordered{} + 1 : ordered{});
  else if constexpr (Code == op::equal) return as_vec(x == y ? ordered{} + 1 : ordered{});
  else if constexpr (Code == op::where) return as_vec(x != 0 ? y : (ordered)c->data);
  else static_assert(Code == op::none, "each cheap op on integers needs a line in packed_op()");
}

/// Brings a result into the range of `T`, where that is narrower than its lane.
template <packing Packs, dtype T>
INGOT_DETAIL_LEAF vec wrapped(vec x) {
  using lanes_of_t = plain_vector<packed_lane<Packs, T>>;
  if constexpr (T == dtype::boolean)
    return as_vec((lanes_of_t)x.data != 0 ? lanes_of_t{} + 1 : lanes_of_t{});
  else if constexpr (Packs == packing::bytes || size_of(T) > 1) return x;
  else if constexpr (T == dtype::uint8) return as_vec((lanes_of_t)x.data & 255);
  else return as_vec((plain_vector<std::int16_t>)((plain_vector<std::uint16_t>)x.data << 8) >> 8);
}

template <dtype T, class Lane>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD vec gather_packed(const char* base, i64 position,
                                                          i64 stride, int count) {
  plain_vector<Lane> x{};
  for (int i = 0; i < count; ++i) x[i] = static_cast<Lane>(read<T>(base, position + i * stride));
  return as_vec(x);
}

template <dtype T, class Lane>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD void scatter_packed(vec values, char* base, i64 position,
                                                            i64 stride, int count) {
  const auto x = (plain_vector<Lane>)values.data;
  for (int i = 0; i < count; ++i) write<T>(base, position + i * stride, x[i]);
}

template <u64 Kind, bool Partial>
INGOT_DETAIL_FRAME void packed_step([[maybe_unused]] vec* to, [[maybe_unused]] const vec* a,
                                    [[maybe_unused]] const vec* b, [[maybe_unused]] const vec* c,
                                    [[maybe_unused]] int number, [[maybe_unused]] int distance,
                                    [[maybe_unused]] const cursor& at) {
  constexpr instruction i = instruction::from(Kind);
  using Lane = packed_lane<i.packs, i.type>;
  if constexpr (i.code == opcode::constant) {
    *to = as<float>(simd<Lane>(static_cast<Lane>(at.constants.bits32(number))));
  } else if constexpr (i.code == opcode::load) {
    const operand& o = at.operands[number];
    const i64 position = position_of<i.layout>(o, at) + distance;
    if constexpr (i.layout == lanes::same)
      *to = as<float>(simd<Lane>(static_cast<Lane>(read<i.type>(o.base, position))));
    else if (lane_stride<i.layout>(o) == 1)
      load_interleaved<i.type, i.packs, 1, 1, Partial>(to, o, distance, at);
    else *to = gather_packed<i.type, Lane>(o.base, position, o.lane_stride, at.count);
  } else if constexpr (i.code == opcode::store) {
    const operand& o = at.operands[number];
    if (lane_stride<i.layout>(o) == 1) store_interleaved<i.type, i.packs, 1, 1, Partial>(a, o, at);
    else
      scatter_packed<i.type, Lane>(*a, o.base, position_of<i.layout>(o, at), o.lane_stride,
                                   at.count);
  } else if constexpr (i.has_immediate()) {
    *to = by_power_of_2<i.code, Lane, i.immediate()>(*a);
  } else {
    constexpr op code = primitive_of(i.code);
    *to = packed_op<code, packed_lane<i.packs, static_cast<dtype>(i.detail)>>(a, b, c);
    if constexpr (!stays_in_range(code) && !is_comparison(code))
      *to = wrapped<i.packs, i.type>(*to);
  }
}
