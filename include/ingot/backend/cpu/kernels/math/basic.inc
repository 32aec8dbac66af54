// The few operations on vectors that xsimd leaves to us, where the instruction set has not
// supplied them.

/// Hides a value from a compiler that -ffast-math or one of its parts lets regroup it, cancel it
/// or take it for finite. Without such a flag this is free. A pragma would not do: g++ does not
/// inline across one that turns the flag off, and intrinsics keep the flag on clang.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> guarded(simd<Lane> x) {
  if constexpr (INGOT_DETAIL_LOOSE || rounding_is_free) return rounded(x);
  else return x;
}

/// Those flags rule these out as numbers, but not as bits.
enum class special : std::uint8_t { minus_zero, infinity, minus_infinity, not_a_number };

template <class Lane, special Which>
INGOT_DETAIL_LEAF simd<Lane> every() {
  using bits = typename float_format<Lane>::bits;
  constexpr bits sign = ~(~bits{0} >> 1), one = bits{1} << float_format<Lane>::fraction;
  constexpr bits all[] = {sign, sign - one, ~bits{0} - (one - 1), sign - one / 2};
  constexpr bits chosen = all[static_cast<int>(Which)];
  return as<Lane>(guarded(simd<bits>(chosen)));
}

template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> every(double x) {
  return simd<Lane>(static_cast<Lane>(x));
}
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> fused(simd<Lane> a, simd<Lane> b, simd<Lane> c) {
  if constexpr (!isa.fuses && INGOT_DETAIL_LOOSE) return guarded(guarded(a * b) + c);
  else return xsimd::fma(a, b, c);
}
/// c - ab, with one rounding if the set fuses. On NEON, xsimd's `fnma` has two.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> fused_from(simd<Lane> a, simd<Lane> b, simd<Lane> c) {
  return xsimd::fma(-a, b, c);
}
INGOT_DETAIL_LEAF vec less_product(vec a, vec b, vec c) { return xsimd::fnma(b, c, a); }
INGOT_DETAIL_LEAF vec magnitude(vec x) { return xsimd::abs(x); }

/// `result` with the sign of `x`, where it has none of its own or the same.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> signed_like(simd<Lane> x, simd<Lane> result) {
  return result | (x & every<Lane, special::minus_zero>());
}

/// Some sets round through an integer, which has no negative zero.
template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> whole(simd<Lane> x) {
  simd<Lane> result;
  if constexpr (Code == op::floor) result = xsimd::floor(x);
  else result = xsimd::nearbyint(x);
  if constexpr (isa.rounds) return result;
  else return signed_like(x, result);
}

/// By the exponent's bits alone, since -ffast-math may turn a comparison round, and let NaN pass.
template <class Lane>
INGOT_DETAIL_LEAF xsimd::batch_bool<Lane> is_finite(simd<Lane> x) {
  const simd<Lane> infinity = every<Lane, special::infinity>();
  return guarded(x & infinity) < infinity;
}

/// Chooses by the sign bit of `x`.
INGOT_DETAIL_LEAF vec by_sign(vec x, vec if_set, vec if_clear) {
  x.data = (plain_vector<std::int32_t>)x.data < 0 ? if_set.data : if_clear.data;
  return x;
}

/// 2^n, where the low bits of `shifted` are n plus the bias.
INGOT_DETAIL_LEAF vec power_of_2(vec shifted) {
  return as<float>(as<std::uint32_t>(shifted) << float_format<float>::fraction);
}
/// 4^n / 2, where the low bits of `shifted` are n plus half the bias, rounded down.
INGOT_DETAIL_LEAF vec power_of_4(vec shifted) {
  return as<float>(as<std::uint32_t>(shifted) << (float_format<float>::fraction + 1));
}

template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> square_root(simd<Lane> x) {
  return guarded(xsimd::sqrt(x));
}

/// These two give `b` if either operand is NaN.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> larger(simd<Lane> a, simd<Lane> b) {
  if constexpr (std::is_integral_v<Lane>) {
    const auto x = (plain_vector<Lane>)a.data, y = (plain_vector<Lane>)b.data;
    return (typename simd<Lane>::register_type)(y < x ? x : y);
  } else {
    return xsimd::select(b < a, a, b);
  }
}
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> smaller(simd<Lane> a, simd<Lane> b) {
  if constexpr (std::is_integral_v<Lane>) {
    const auto x = (plain_vector<Lane>)a.data, y = (plain_vector<Lane>)b.data;
    return (typename simd<Lane>::register_type)(x < y ? x : y);
  } else {
    return xsimd::select(a < b, a, b);
  }
}

/// The first `count` 32-bit words of `a`, and the rest of `b`.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> first_then(int count, simd<Lane> a, simd<Lane> b) {
  return xsimd::select(lane_numbers<Lane>() < simd<Lane>(static_cast<Lane>(count)), a, b);
}
