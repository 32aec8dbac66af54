// Conversions between element types on vectors, with the results of `convert` in core/scalar.hpp.
//
// Floats are classified by their bits, which -ffast-math cannot take for finite.

using signed_words = plain_vector<std::int32_t>;
using unsigned_words = plain_vector<std::uint32_t>;

inline constexpr std::int32_t magnitude_bits = 0x7fffffff, infinity_bits = 0x7f800000;
/// What the exponent field of a float has over that of a half.
inline constexpr std::int32_t half_rebias = (127 - 15) << 23;
inline constexpr std::int32_t least_normal_half_bits = half_rebias + (1 << 23);

template <class Plain>
INGOT_DETAIL_LEAF vec as_vec(Plain x) {
  vec result;
  result.data = (vec::register_type)x;
  return result;
}

/// The floats that the 16-bit patterns of `T` stand for. Each is zero-extended in its lane.
template <dtype T>
INGOT_DETAIL_LEAF vec from_bits(vec patterns) {
  const auto upper = (signed_words)((unsigned_words)patterns.data << 16);
  if constexpr (T == dtype::bfloat) {
    return as_vec(upper);
  } else {
    const signed_words size = (signed_words)patterns.data & 0x7fff;
    const signed_words normal = (size << 13) + half_rebias + ((size > 0x7bff) & half_rebias);
    const vec subnormal = xsimd::to_float(as<std::int32_t>(as_vec(size))) * vec(0x1p-24F);
    return as_vec((size > 0x3ff ? normal : (signed_words)subnormal.data) |
                  (upper & ~magnitude_bits));
  }
}

/// The inverse of `from_bits`, for floats that `T` can represent.
template <dtype T>
INGOT_DETAIL_LEAF vec to_bits(vec x) {
  const auto upper = (signed_words)((unsigned_words)x.data >> 16);
  if constexpr (T == dtype::bfloat) {
    return as_vec(upper);
  } else {
    const signed_words size = (signed_words)x.data & magnitude_bits;
    const signed_words normal =
        (size - half_rebias - ((size >= infinity_bits) & half_rebias)) >> 13;
    // The last place of 0.5 is that of a subnormal half.
    const auto subnormal = (signed_words)guarded(as_vec(size) + vec(0.5F)).data & 0x3ff;
    return as_vec((size < least_normal_half_bits ? subnormal : normal) | (upper & 0x8000));
  }
}

/// The nearest value of the 16-bit type `T`, ties to even. A NaN keeps the head of its payload.
template <dtype T>
INGOT_DETAIL_LEAF vec nearest_of(vec x) {
  constexpr int dropped = T == dtype::bfloat ? 16 : 13;
  constexpr std::int32_t kept = -(1 << dropped), quiet = 1 << 22;
  const signed_words none{}, size = (signed_words)x.data & magnitude_bits, head = size & kept;
  signed_words number;
  if constexpr (T == dtype::bfloat) {
    const auto bits = (unsigned_words)size;
    number = (signed_words)(bits + 0x7fff + (bits >> dropped & 1)) & kept;
  } else {
    // A sum with `shift` has its last place where the half has.
    constexpr std::int32_t overflow_bits = 0x477ff000;  // 65520
    const vec power = larger(as_vec(size & infinity_bits), vec(0x1p-14F));
    const vec shift = as_vec((unsigned_words)power.data + (dropped << 23));
    number = (signed_words)guarded(guarded(as_vec(size) + shift) - shift).data;
    number = size < overflow_bits ? number : none + infinity_bits;
  }
  const signed_words not_a_number = head | ((head == infinity_bits) & quiet);
  return as_vec((size > infinity_bits ? not_a_number : number) | ((signed_words)x.data ^ size));
}

/// Brings a result that was computed in a wider lane into the range of `T`.
template <dtype T>
INGOT_DETAIL_LEAF void narrow(vec* value) {
  if constexpr (T == dtype::float16 || T == dtype::bfloat) {
    *value = nearest_of<T>(*value);
  } else if constexpr (size_of(T) < 4) {
    const auto x = (signed_words)value->data;
    constexpr int spare = 32 - 8 * size_of(T);
    if constexpr (T == dtype::boolean) *value = as_vec((x != 0) & 1);
    else if constexpr (T == dtype::uint8) *value = as_vec(x & 255);
    else *value = as_vec((signed_words)((unsigned_words)x << spare) >> spare);
  }
}

template <class Lane>
using double_width INGOT_DETAIL_VECTOR(2 * sizeof(vec)) = Lane;

/// From float or int32 lanes.
template <class Lane>
INGOT_DETAIL_LEAF void to_doubles(vec* to, simd<Lane> x) {
  const auto both = INGOT_DETAIL_CONVERT((plain_vector<Lane>)x.data, double_width<double>);
  from_array(to, reinterpret_cast<const double*>(&both));
}

/// To float lanes, or to int32 lanes that can hold the values.
template <class Lane, int... I>
INGOT_DETAIL_LEAF vec from_doubles(simd<double> a, simd<double> b,
                                   std::integer_sequence<int, I...>) {
  using plain = plain_vector<std::conditional_t<sizeof(Lane) == 4, double, Lane>>;
  return as_vec(INGOT_DETAIL_CONVERT(INGOT_DETAIL_SHUFFLE((plain)a.data, (plain)b.data, I...),
                                     plain_vector<Lane>));
}

/// All ones in the lanes that hold a NaN.
template <std::same_as<double> Lane>
INGOT_DETAIL_LEAF simd<Lane> nan_mask(simd<Lane> x) {
  const auto size = (plain_vector<u64>)x.data & (~u64{0} >> 1);
  return as<Lane>(as_vec(-(((u64{0x7ff} << 52) - size) >> 63)));
}

/// Toward zero, saturating, and 0 for NaN.
template <class Lane>
INGOT_DETAIL_LEAF vec truncated(const vec* from) {
  if constexpr (parts<Lane> == 1) {
    constexpr std::int32_t overflow_bits = 0x4f000000;  // 2^31
    // Every set gives the least integer for a number below the range.
    const auto whole = (signed_words)xsimd::to_int(as<Lane>(*from)).data;
    const signed_words none{}, bits = (signed_words)from->data;
    return as_vec((bits < overflow_bits ? whole : none + magnitude_bits) &
                  ~((bits & magnitude_bits) > infinity_bits));
  } else {
    simd<Lane> x[2] = {as<Lane>(from[0]), as<Lane>(from[1])};
    INGOT_DETAIL_UNROLL(2)
      for (simd<Lane>& part : x)
        part = larger(simd<Lane>(-0x1p31), smaller(simd<Lane>(0x1p31 - 1), part & ~nan_mask(part)));
    return from_doubles<std::int32_t>(x[0], x[1], each_lane);
  }
}

/// The same in the low 16 bits. Every set gives zeros there for NaN, and below the range.
template <bool Bounded>
INGOT_DETAIL_LEAF vec truncated_low_bits(vec x) {
  const auto whole = (signed_words)xsimd::to_int(guarded(x)).data;
  if constexpr (Bounded) return as_vec(whole);
  // With this added, only the numbers from 2^31 to infinity lie above the threshold.
  constexpr std::uint32_t shift = magnitude_bits - infinity_bits;
  return as_vec(
      whole | ((signed_words)((unsigned_words)x.data + shift) >= std::int32_t{0x4f000000 + shift}));
}

/// Cuts a double to 13 digits, of which the last says whether any were lost. It then passes through
/// float to a 16-bit type with one rounding. A NaN loses its payload.
template <std::same_as<double> Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded_to_odd(simd<Lane> x) {
  constexpr u64 lost = (u64{1} << 40) - 1, quiet = u64{1} << 51;
  const auto bits = (plain_vector<u64>)x.data, nan = (plain_vector<u64>)nan_mask(x).data;
  const plain_vector<u64> odd = (bits | ((bits & lost) + lost)) & ~lost;
  return as<Lane>(as_vec((odd & ~(nan & (quiet - 1))) | (nan & quiet)));
}

template <class To, class From>
INGOT_DETAIL_NOINLINE void convert_each(To* out, const From* in) {
  for (int i = 0; i < width; ++i) out[i] = convert<To>(in[i]);
}

template <dtype To, dtype From>
INGOT_DETAIL_LEAF void cast_lanes(vec* to, const vec* from);

/// Between int64 and a float. Few sets can do that, but nearly all such numbers fit in an int32.
template <dtype To, dtype From>
INGOT_DETAIL_LEAF void cast_by_int32(vec* to, const vec* from) {
  vec small;
  cast_lanes<dtype::int32, From>(&small, from);
  const auto x = (signed_words)small.data;
  signed_words too_large;
  if constexpr (is_float(From)) too_large = (x == magnitude_bits) | (x == ~magnitude_bits);
  else too_large = x >> 31 != (signed_words)shuffled<1, 2, 1, 0>(from[0], from[1], each_lane).data;
  if (xsimd::all(as<std::int32_t>(as_vec(too_large)) == simd<std::int32_t>(0))) [[likely]]
    return cast_lanes<To, dtype::int32>(to, &small);
  lane_t<From> in[width];
  lane_t<To> out[width];
  to_array(in, from);
  convert_each(out, in);
  from_array(to, out);
}

template <dtype To, dtype From>
INGOT_DETAIL_LEAF void cast_lanes(vec* to, const vec* from) {
  using Lane = lane_t<From>;
  constexpr dtype source = widened(From), target = widened(To);
  if constexpr (source == target) {
    copy<Lane>(to, from);
    narrow<To>(to);
  } else if constexpr (To == dtype::boolean) {
    const auto first = as_vec((plain_vector<Lane>)from[0].data != 0);
    if constexpr (parts<Lane> == 1) *to = first;
    else *to = lower_halves(first, as_vec((plain_vector<Lane>)from[1].data != 0));
    *to = as_vec((signed_words)to->data & 1);
  } else if constexpr (target == dtype::int32) {
    if constexpr (is_float(From)) *to = truncated<Lane>(from);
    else *to = lower_halves(from[0], from[1]);
    narrow<To>(to);
  } else if constexpr (target == dtype::int64) {
    if constexpr (is_float(From)) cast_by_int32<target, source>(to, from);
    else interleave(to, *from, as<float>(as<std::int32_t>(*from) >> 31));
  } else if constexpr (size_of(To) == 2 && source == dtype::float64) {
    *to = nearest_of<To>(from_doubles<float>(rounded_to_odd(as<Lane>(from[0])),
                                             rounded_to_odd(as<Lane>(from[1])), each_lane));
  } else if constexpr (To == dtype::bfloat && size_of(From) >= 4) {
    // A float would round it a first time. It does that only to integers too large for a half.
    vec exact[2];
    cast_lanes<dtype::float64, From>(exact, from);
    cast_lanes<To, dtype::float64>(to, exact);
  } else if constexpr (source == dtype::int64) {
    cast_by_int32<target, source>(to, from);
    narrow<To>(to);
  } else if constexpr (To == dtype::float64) {
    to_doubles(to, as<Lane>(*from));
  } else if constexpr (source == dtype::float64) {
    *to = guarded(from_doubles<float>(as<Lane>(from[0]), as<Lane>(from[1]), each_lane));
  } else {
    *to = xsimd::to_float(as<Lane>(*from));
    narrow<To>(to);
  }
}

/// A lane holds a type of under 32 bits widened; any other has its bits already.
template <dtype To, dtype From>
INGOT_DETAIL_LEAF void bitcast_lanes(vec* to, const vec* from) {
  copy<lane_t<To>>(to, from);
  if constexpr (size_of(To) < 4) {
    if constexpr (is_float(From)) *to = to_bits<From>(*to);
    if constexpr (is_float(To)) *to = from_bits<To>(as_vec((signed_words)to->data & 0xffff));
    else narrow<To>(to);
  }
}
