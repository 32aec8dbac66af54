// `pow`: of integers by squaring, and of floats as exp(y log|x|) with more digits than they have.

/// A negative exponent gives 0, unless the base is 1 or -1.
template <std::integral Lane>
INGOT_DETAIL_NOINLINE simd<Lane> power(simd<Lane> base, simd<Lane> exponent) {
  using bits = std::make_unsigned_t<Lane>;
  using plain = plain_vector<bits>;
  const auto negative = (plain)((plain_vector<Lane>)exponent.data < 0);
  plain square = (plain)base.data, rest = (plain)exponent.data & (~negative | 1);
  plain result = ~(negative & (plain)((square != 1) & (square != ~bits{0}))) & 1;
  for (; xsimd::any(as<bits>(as_vec(rest)) != simd<bits>(0)); rest >>= 1, square *= square)
    result = (rest & 1) != 0 ? result * square : result;
  return as<Lane>(as_vec(result));
}

/// A positive normal number as m 2^e, with m between the roots of 1/2 and 2.
template <class Lane>
struct split_number {
  simd<Lane> m, e;

  INGOT_DETAIL_LEAF explicit split_number(simd<Lane> x) {
    using format = float_format<Lane>;
    using bits = typename format::bits;
    const simd<Lane> unit(format::unit);
    const simd<bits> root = as<bits>(every<Lane>(root_of_half));
    const simd<bits> moved = as<bits>(x) + (as<bits>(every<Lane>(1)) - root);
    m = as<Lane>((moved & simd<bits>((bits{1} << format::fraction) - 1)) + root);
    e = rounded((as<Lane>(moved >> format::fraction) | unit) - (unit + every<Lane>(format::bias)));
  }
};

/// x^y for a positive x, by way of 30 bits in double. The time is that of the longest chain, so
/// both halves take each step together, and a series is summed in two parts.
template <std::same_as<float> Lane>
INGOT_DETAIL_LEAF vec rough_power(simd<Lane> x, simd<Lane> y) {
  using number = simd<std::common_type_t<Lane, double>>;
  const number one(1.), shift(0x1.8p52), reach(200.);
  vec bases[2], exponents[2];
  to_doubles(bases, x), to_doubles(exponents, y);
  number s[2], t[2];
  INGOT_DETAIL_UNROLL(2)
    for (int i = 0; i < 2; ++i) {
      const split_number base(as<double>(bases[i]));
      s[i] = quotient(rounded(base.m - one), base.m + one), t[i] = base.e;
    }
  INGOT_DETAIL_UNROLL(2)
    for (int i = 0; i < 2; ++i) {
      const number z = s[i] * s[i], exponent = as<double>(exponents[i]);
      const number even = xsimd::fma(polynomial<2, 2>(z * z, log_series + 1, log2_of_e), z * z,
                                     number(2 * log2_of_e));
      const number series = xsimd::fma(polynomial<3, 2>(z * z, log_series, log2_of_e), z, even);
      t[i] = larger(-reach, smaller(reach, xsimd::fma(s[i] * exponent, series, t[i] * exponent)));
    }
  INGOT_DETAIL_UNROLL(2)
    for (number& each : t) {
      const number shifted = rounded(each + shift);
      const number r = rounded(each - rounded(shifted - shift)) * number(log_of_2);
      const number near_one = xsimd::fma(polynomial<4, 2>(r * r, inverse_factorials + 1), r,
                                         polynomial<4, 2>(r * r, inverse_factorials));
      each = as<double>(as<u64>(near_one) + (as<u64>(shifted) << float_format<double>::fraction));
    }
  return from_doubles<Lane>(t[0], t[1], each_lane);
}

/// x^y by squaring in double, where `count` is |y|. That is right for zeros and infinities too.
template <std::same_as<float> Lane>
INGOT_DETAIL_LEAF vec small_power(simd<Lane> x, simd<Lane> y, simd<std::int32_t> count) {
  using number = simd<std::common_type_t<Lane, double>>;
  vec square[2], result[2], wanted[2];
  to_doubles(square, x), broadcast(result, 1.);
  for (; xsimd::any(count != simd<std::int32_t>(0)); count >>= 1) {
    const vec odd = as<float>(as<std::uint32_t>(count) << 31);
    interleave(wanted, odd, odd);
    INGOT_DETAIL_UNROLL(2)
      for (int i = 0; i < 2; ++i) {
        const number factor = as<double>(square[i]);
        result[i] = by_sign(wanted[i], as<float>(as<double>(result[i]) * factor), result[i]);
        square[i] = as<float>(factor * factor);
      }
  }
  const number low = as<double>(result[0]), high = as<double>(result[1]), one(1.);
  const vec direct = from_doubles<Lane>(low, high, each_lane);
  if (xsimd::none(y < vec(0.F))) return direct;
  return by_sign(y, from_doubles<Lane>(quotient(one, low), quotient(one, high), each_lane), direct);
}

/// A number with twice the digits: `low` is what `high` lacks.
template <class V>
struct two_parts {
  V high, low;

  /// Exact, if `a` is zero or has no lower an exponent than `b`.
  INGOT_DETAIL_LEAF static two_parts sum(V a, V b) {
    const V total = rounded(a + b);
    return {total, rounded(b - rounded(total - a))};
  }
  INGOT_DETAIL_LEAF static two_parts product(V a, V b) {
    const V both = rounded(a * b);
    return {both, rounded(xsimd::fma(a, b, -both))};
  }
  INGOT_DETAIL_LEAF two_parts operator*(two_parts b) const {
    const two_parts p = product(high, b.high);
    return {p.high, rounded(xsimd::fma(high, b.low, xsimd::fma(low, b.high, p.low)))};
  }
  INGOT_DETAIL_LEAF two_parts operator+(two_parts smaller_one) const {
    const two_parts s = sum(high, smaller_one.high);
    return {s.high, rounded(s.low + rounded(low + smaller_one.low))};
  }
};

/// x^y for a positive normal x. The logarithm has 64 bits, since y may scale it to 745.
template <std::same_as<double> Lane>
INGOT_DETAIL_LEAF simd<Lane> fine_power(simd<Lane> x, simd<Lane> y) {
  using number = simd<Lane>;
  using format = float_format<Lane>;
  using wide = two_parts<number>;
  const number zero(0.), one(1.), shift(shifter<Lane>);
  const split_number<Lane> base(x);

  // s is (m - 1) / (m + 1), and log(m) is 2s + s^3 times the series.
  const number above = rounded(base.m - one);
  const wide below = wide::sum(one, base.m);
  const number inverse = quotient(one, below.high), ratio = rounded(above * inverse);
  const number rest = fused_from(ratio, below.low, rounded(fused_from(ratio, below.high, above)));
  const wide s{ratio, rounded(rest * inverse)}, z = s * s;
  const wide series = wide{number(log_series[0]), number(0x1p-53 / 3)} +
                      z * wide{polynomial<11>(z.high, log_series + 1), zero};
  const wide whole_logs{rounded(base.e * number(format::log_of_2[0])),
                        rounded(base.e * number(format::log_of_2[1]))};
  const wide sum = whole_logs + (wide{s.high + s.high, s.low + s.low} + s * z * series);
  const wide t = wide::sum(sum.high, sum.low) * wide{y, zero};

  const number bounded =
      larger(number(format::least_exponent), smaller(number(format::most_exponent), t.high));
  const number shifted = rounded(xsimd::fma(bounded, number(log2_of_e), shift));
  const number n = rounded(shifted - shift);
  const number r = rounded(fused_from(n, number(format::log_of_2[0]), bounded));
  const number r_low = rounded(
      fused_from(n, number(format::log_of_2[1]), xsimd::select(bounded == t.high, t.low, zero)));
  const number whole_r = rounded(r + r_low);
  const wide start = wide::sum(one, r);
  const number tail = xsimd::fma(polynomial<format::exp_terms>(whole_r, format::exp_series),
                                 whole_r * whole_r, rounded(start.low + r_low));
  return scaled(rounded(start.high + rounded(tail)), n, shifted);
}

/// Zeros and negative bases need no more than a choice. The C library gets what is not finite.
template <std::floating_point Lane>
INGOT_DETAIL_NOINLINE simd<Lane> power(simd<Lane> x, simd<Lane> y) {
  using number = simd<Lane>;
  const number zero(Lane{0}), size = xsimd::abs(x);
  number known = rounded(x * x);
  auto is_known = y == every<Lane>(2);
  if (xsimd::all(is_known)) return known;
  if constexpr (parts<Lane> == 2 && !isa.fuses) {
    return by_library<op::pow>(x, y, x, ~u64{0});
  } else {
    const auto is_whole = guarded(xsimd::nearbyint(y)) == y;
    auto hard = !(is_finite(x) && is_finite(y));
    number result;
    if constexpr (parts<Lane> == 1) {
      // A lane's result must not depend on its neighbours, so one vector may take both ways.
      is_known = is_whole && xsimd::abs(y) < number(16.F);
      if (xsimd::any(is_known))
        known = small_power(x, y, xsimd::to_int(xsimd::select(is_known, xsimd::abs(y), zero)));
      if (xsimd::all(is_known)) return known;
      result = rough_power(size, y);
    } else {
      constexpr Lane least_normal = std::numeric_limits<Lane>::min();
      result = fine_power(size, y);
      hard = hard || (size < number(least_normal) && x != zero);
    }
    const number of_zero = xsimd::select(y < zero, every<Lane, special::infinity>(), zero);
    result = xsimd::select(x == zero && y != zero, of_zero, guarded(result));

    const number half = guarded(y * every<Lane>(0.5));
    const auto is_odd = is_whole && guarded(xsimd::nearbyint(half)) != half;
    result = xsimd::select(is_odd, signed_like(x, result), result);
    result = xsimd::select(x < zero && !is_whole, every<Lane, special::not_a_number>(), result);
    return mended<op::pow>(x, y, xsimd::select(is_known, known, result), hard);
  }
}
