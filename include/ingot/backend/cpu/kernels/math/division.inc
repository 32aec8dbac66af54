// Division that rounds down, and its remainder, with the results of `scalar_op`.
//
// No set divides integers. But a quotient of small enough integers, rounded to a float, is an
// integer only if it was one before.

/// For integers that `Lane` can hold, as it can their product with the quotient.
template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> divided_exactly(simd<Lane> a, simd<Lane> b) {
  const simd<Lane> zero(Lane{0});
  const auto by_zero = b == zero;
  a = xsimd::select(by_zero, zero, a);
  const simd<Lane> times = xsimd::floor(quotient(a, xsimd::select(by_zero, every<Lane>(1), b)));
  if constexpr (Code == op::floor_divide) return guarded(times);
  else return guarded(fused_from(times, b, a));
}

/// By way of double. Its low bits hold an integer of up to 51 bits, once the shift is added.
template <op Code, std::same_as<i64> Lane>
INGOT_DETAIL_NOINLINE simd<Lane> floored(simd<Lane> a, simd<Lane> b) {
  using bits = std::make_unsigned_t<Lane>;
  constexpr int digits = 50;
  const simd<bits> x = as<bits>(a), y = as<bits>(b), half_range(bits{1} << (digits - 1));
  if (xsimd::any(((x + half_range) | (y + half_range)) >> digits != simd<bits>(0)))
    return by_library<Code>(a, b, a, ~u64{0});
  const auto shift = as<double>(simd<bits>(std::bit_cast<bits>(0x1.8p52)));
  const auto result = divided_exactly<Code>(guarded(as<double>(x + as<bits>(shift)) - shift),
                                            guarded(as<double>(y + as<bits>(shift)) - shift));
  return as<Lane>(as<bits>(result + shift) - as<bits>(shift));
}

/// By way of int64, so that the one quotient that overflows wraps.
template <op Code>
INGOT_DETAIL_NOINLINE vec floored_widely(vec a, vec b) {
  vec x[2], y[2];
  cast_lanes<dtype::int64, dtype::int32>(x, &a);
  cast_lanes<dtype::int64, dtype::int32>(y, &b);
  return lower_halves(as<float>(floored<Code>(as<i64>(x[0]), as<i64>(y[0]))),
                      as<float>(floored<Code>(as<i64>(x[1]), as<i64>(y[1]))));
}

/// By way of float, which holds a dividend of 24 bits. It may round a divisor that is larger.
template <op Code, std::same_as<std::int32_t> Lane>
INGOT_DETAIL_LEAF simd<Lane> floored(simd<Lane> a, simd<Lane> b) {
  const auto x = (unsigned_words)a.data, y = (unsigned_words)b.data;
  const auto by_zero = (unsigned_words)(y == 0);
  const vec ratio = quotient(xsimd::to_float(a), xsimd::to_float(as<Lane>(as_vec(y | by_zero))));
  const auto times = (unsigned_words)xsimd::to_int(xsimd::floor(ratio)).data;
  vec result = as_vec((Code == op::floor_divide ? times : x - times * y) & ~by_zero);
  // The test comes last, so that a quotient and its remainder share the division.
  if (!xsimd::all(as<Lane>(as_vec((x + (1U << 23)) >> 24)) == simd<Lane>(0))) [[unlikely]]
    result = floored_widely<Code>(as<float>(a), as<float>(b));
  return as<Lane>(result);
}

/// A fused multiply-add finds what a quotient leaves with one rounding. The quotient is one too
/// many where it has rounded up to an integer, and then what it leaves is exact, and has the wrong
/// sign.
template <op Code, std::floating_point Lane>
INGOT_DETAIL_LEAF simd<Lane> floored(simd<Lane> a, simd<Lane> b) {
  if constexpr (!isa.fuses) {
    return by_library<Code>(a, b, a, ~u64{0});
  } else {
    const simd<Lane> zero(Lane{0}), sign = every<Lane, special::minus_zero>();
    const simd<Lane> ratio = guarded(quotient(a, b)), times = guarded(whole<op::floor>(ratio));
    const simd<Lane> rest = guarded(fused_from(times, b, a));
    const auto too_many = guarded(rest ^ (b & sign)) < zero;
    simd<Lane> result;
    if constexpr (Code == op::floor_divide)
      result = xsimd::select(too_many, times - every<Lane>(1), times);
    else result = xsimd::select(rest == zero, a & sign, xsimd::select(too_many, rest + b, rest));
    const auto easy = xsimd::abs(ratio) < simd<Lane>(float_format<Lane>::unit / 4) && is_finite(b);
    return guarded(mended<Code>(a, b, result, !(easy || b == zero)));
  }
}
