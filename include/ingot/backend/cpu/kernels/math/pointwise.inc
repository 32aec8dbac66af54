// The pointwise ops on vectors.
//
// Bools are integer lanes of 0 and 1, since masks differ by instruction set and element size.

/// Integers go through unsigned lanes, where overflow wraps.
template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> ring_op(simd<Lane> a, simd<Lane> b) {
  if constexpr (std::is_integral_v<Lane> && std::is_signed_v<Lane>) {
    using wrapping = std::make_unsigned_t<Lane>;
    return as<Lane>(ring_op<Code>(as<wrapping>(a), as<wrapping>(b)));
  } else if constexpr (Code == op::add) {
    return guarded(a + b);
  } else if constexpr (Code == op::subtract) {
    return guarded(a - b);
  } else if constexpr (std::is_integral_v<Lane>) {
    return a * b;
  } else {
    return rounded(a * b);
  }
}

template <std::same_as<u64> Lane>
INGOT_DETAIL_LEAF simd<Lane> scrambled(simd<Lane> x) {
  x = (x ^ x >> 30) * simd<Lane>(0xbf58476d1ce4e5b9U);
  x = (x ^ x >> 27) * simd<Lane>(0x94d049bb133111ebU);
  return x ^ x >> 31;
}

template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> unary(simd<Lane> a) {
  constexpr bool real = std::is_floating_point_v<Lane>;
  const simd<Lane> zero(Lane{0});
  if constexpr (Code == op::negate && real && !INGOT_DETAIL_LOOSE && isa.plain_floats)
    return as<Lane>(as_vec(-(plain_vector<Lane>)a.data));  // It can join a multiply-add.
  else if constexpr (Code == op::negate && real)
    return a ^ every<Lane, special::minus_zero>();  // xsimd may compute 0 - a.
  else if constexpr (Code == op::negate) return ring_op<op::subtract>(zero, a);
  else if constexpr (Code == op::abs && real) return xsimd::abs(a);
  else if constexpr (Code == op::abs) return larger(a, unary<op::negate>(a));
  else if constexpr (Code == op::relu) return larger(zero, a);
  else if constexpr (Code == op::scramble) return as<Lane>(scrambled(as<u64>(a)));
  else if constexpr (!real) return a;
  else if constexpr (Code == op::floor || Code == op::round) return whole<Code>(a);
  else if constexpr (Code == op::sqrt) return square_root(a);
  else if constexpr (Code == op::exp && parts<Lane> == 1) return exponential<Code>(a);
  else if constexpr ((Code == op::sin || Code == op::cos) && parts<Lane> == 1)
    return circular<Code>(a);
  else return transcendental<Code>(a);
}

template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> binary(simd<Lane> a, simd<Lane> b) {
  if constexpr (Code == op::maximum || Code == op::minimum) {
    simd<Lane> chosen;
    if constexpr (Code == op::maximum) chosen = larger(a, b);
    else chosen = smaller(a, b);
    if constexpr (std::is_integral_v<Lane>) return chosen;
    else if constexpr (isa.masks_are_vectors)
      return chosen | simd<Lane>((a != a).data);  // A mask of all ones is itself a NaN.
    else return xsimd::select(a == a, chosen, a);
  } else if constexpr (Code == op::divide) {
    return quotient(a, b);
  } else if constexpr (Code == op::floor_divide || Code == op::remainder) {
    return floored<Code>(a, b);
  } else if constexpr (Code == op::pow) {
    return power(a, b);
  } else if constexpr (Code == op::atan2) {
    return angle_of(a, b);
  } else if constexpr (Code == op::bit_and) {
    return a & b;
  } else if constexpr (Code == op::bit_or) {
    return a | b;
  } else if constexpr (Code == op::bit_xor) {
    return a ^ b;
  } else {
    static_assert(Code == op::add || Code == op::subtract || Code == op::multiply,
                  "each binary op needs a line in binary()");
    return ring_op<Code>(a, b);
  }
}

/// 1 where it holds and 0 elsewhere, in integers as wide as the operands, or else in each word.
template <op Code, bool EachWord = false, class Lane>
INGOT_DETAIL_LEAF vec compare(simd<Lane> a, simd<Lane> b) {
  const auto x = (plain_vector<Lane>)a.data, y = (plain_vector<Lane>)guarded(b).data;
  const decltype(x < y) no{}, yes = (decltype(x < y))(signed_words{} + 1) & (EachWord ? -1 : 1);
  vec result;
  if constexpr (!isa.plain_floats)
    result.data = (vec::register_type)((Code == op::less    ? a < b
                                        : Code == op::equal ? a == b
                                                            : a <= b)
                                           .data &
                                       yes);
  else if constexpr (Code == op::less) result.data = (vec::register_type)(x < y ? yes : no);
  else if constexpr (Code == op::equal) result.data = (vec::register_type)(x == y ? yes : no);
  else result.data = (vec::register_type)(x <= y ? yes : no);
  return result;
}

/// One vector of an op whose operands and result have one type.
template <op Code, class Lane>
INGOT_DETAIL_LEAF vec arithmetic(const vec* a, [[maybe_unused]] const vec* b,
                                 [[maybe_unused]] const vec* c) {
  if constexpr (Code == op::multiply_add)
    return as<float>(guarded(fused(as<Lane>(*a), as<Lane>(*b), as<Lane>(*c))));
  else if constexpr (traits_of(Code).operands == 1) return as<float>(unary<Code>(as<Lane>(*a)));
  else return as<float>(binary<Code>(as<Lane>(*a), as<Lane>(*b)));
}

INGOT_DETAIL_LEAF vec choose(vec condition, vec a, vec b) {
  a.data = (plain_vector<std::int32_t>)condition.data != 0 ? a.data : b.data;
  return a;
}

/// One pointwise instruction. `Source` is the type of the first operand. With `OneLane` all lanes
/// are equal, so one vector of a 64-bit type stands for both.
template <op Code, dtype T, dtype Source, bool OneLane>
INGOT_DETAIL_FRAME void pointwise(vec* to, const vec* a, const vec* b, const vec* c) {
  using Lane = lane_t<is_comparison(Code) ? Source : T>;
  constexpr bool wide = parts<Lane> == 2;
  if constexpr (Code == op::cast) {
    cast_lanes<T, Source>(to, a);
  } else if constexpr (Code == op::bitcast) {
    bitcast_lanes<T, Source>(to, a);
  } else if constexpr (is_comparison(Code) && wide && OneLane) {
    *to = compare<Code, true>(as<Lane>(*a), as<Lane>(*b));
  } else if constexpr (is_comparison(Code) && wide) {
    *to = lower_halves(compare<Code>(as<Lane>(a[0]), as<Lane>(b[0])),
                       compare<Code>(as<Lane>(a[1]), as<Lane>(b[1])));
  } else if constexpr (is_comparison(Code)) {
    *to = compare<Code>(as<Lane>(*a), as<Lane>(*b));
  } else if constexpr (Code == op::where && wide && OneLane) {
    to[1] = to[0] = choose(*a, *b, *c);
  } else if constexpr (Code == op::where && wide) {
    vec conditions[2];
    interleave(conditions, *a, *a);
    to[0] = choose(conditions[0], b[0], c[0]), to[1] = choose(conditions[1], b[1], c[1]);
  } else if constexpr (Code == op::where) {
    *to = choose(*a, *b, *c);
  } else {
    to[0] = arithmetic<Code, Lane>(a, b, c);
    if constexpr (wide && OneLane) to[1] = to[0];
    else if constexpr (wide) to[1] = arithmetic<Code, Lane>(a + 1, b + 1, c + 1);
    if constexpr (size_of(T) < 4 && !stays_in_range(Code)) narrow<T>(to);
  }
}
