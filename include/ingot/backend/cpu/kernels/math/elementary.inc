// The exponential, logarithmic and circular functions, to the bounds in docs/numerics.md.
//
// xsimd's own overflow early, mistake subnormal numbers, or lose digits near the zeros of sin.

/// Adding this rounds a number to an integer n, and leaves n plus twice the bias in the low bits.
template <class Lane>
inline constexpr Lane shifter = float_format<Lane>::unit * 3 / 2 + 2 * float_format<Lane>::bias;

/// `x` times 2^n, which need not be a number itself. `shifted` is n plus the shifter. With
/// `tables`, n is rounded down.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> scaled(simd<Lane> x, [[maybe_unused]] simd<Lane> n,
                                    [[maybe_unused]] simd<Lane> shifted) {
  if constexpr (isa.tables) {
    return times_power_of_2(x, n);
  } else {
    using format = float_format<Lane>;
    const auto both = as<typename format::bits>(shifted), one = both >> 1;
    return rounded(rounded(x * as<Lane>(one << format::fraction)) *
                   as<Lane>((both - one) << format::fraction));
  }
}

/// y - n log(2).
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> less_logs_of_2(simd<Lane> y, simd<Lane> n) {
  using format = float_format<Lane>;
  return xsimd::fma(n, simd<Lane>(-format::log_of_2[1]),
                    rounded(xsimd::fma(n, simd<Lane>(-format::log_of_2[0]), y)));
}

/// exp, exp2 or expm1, by way of exp(r) 2^n with |r| <= log(2) / 2.
template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> exponential(simd<Lane> x) {
  using number = simd<Lane>;
  using format = float_format<Lane>;
  constexpr Lane widening = Code == op::exp2 ? 1.5 : 1;
  constexpr Lane least = Code == op::expm1 ? -40 : widening * format::least_exponent;
  // Taking n in sixteenths, and looking their powers up, leaves a much shorter series.
  constexpr bool by_table = isa.tables && parts<Lane> == 1 && Code != op::expm1;
  const number shift(by_table ? format::unit * 3 / 32 : shifter<Lane>), one(Lane{1});
  const number y = larger(number(least), smaller(number(widening * format::most_exponent), x));
  const number shifted =
      rounded(xsimd::fma(y, every<Lane>(Code == op::exp2 ? 1 : log2_of_e), shift));
  const number n = rounded(shifted - shift);
  number r;
  if constexpr (Code == op::exp2) r = rounded(y - n) * every<Lane>(log_of_2);
  else r = less_logs_of_2(y, n);

  if constexpr (by_table) {
    const number power = look_up(powers_of_2, as<std::uint32_t>(shifted));
    return scaled(xsimd::fma(power * r, polynomial<3, 1>(r, inverse_factorials + 1), power), n,
                  shifted);
  } else {
    const number tail = polynomial<format::exp_terms, 1>(r, format::exp_series);
    if constexpr (Code != op::expm1)
      return scaled(xsimd::fma(xsimd::fma(tail, r, one), r, one), n, shifted);
    else
      return signed_like(
          x, scaled(rounded(xsimd::fma(tail, r * r, r)) + rounded(one - scaled(one, -n, shift - n)),
                    n, shifted));
  }
}

/// log, log2 or log1p, by way of (1 + f) 2^e with 1 + f between the roots of 1/2 and 2.
template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> logarithm(simd<Lane> x) {
  using number = simd<Lane>;
  using format = float_format<Lane>;
  using bits = typename format::bits;
  constexpr Lane least_normal = std::numeric_limits<Lane>::min();
  const number zero(Lane{0}), one(Lane{1}), unit(format::unit), root = every<Lane>(root_of_half);
  const number u = Code == op::log1p ? rounded(x + one) : x;
  const auto subnormal = u < number(least_normal);
  const simd<bits> moved =
      as<bits>(xsimd::select(subnormal, u * unit, u)) + (as<bits>(one) - as<bits>(root));
  const number e = rounded((as<Lane>(moved >> format::fraction) | unit) - unit) -
                   xsimd::select(subnormal, every<Lane>(format::bias + format::fraction),
                                 every<Lane>(format::bias));
  const simd<bits> fraction = moved & simd<bits>((bits{1} << format::fraction) - 1);
  const number f = rounded(as<Lane>(fraction + as<bits>(root)) - one);

  const number s = quotient(f, f + every<Lane>(2)), z = s * s,
               half_square = f * f * every<Lane>(0.5);
  const number series = xsimd::fma(z, polynomial<format::log_terms, 1>(z, log_series), half_square);
  number rest = xsimd::fms(s, series, half_square), result;
  if constexpr (Code == op::log1p) rest += quotient(rounded(x - rounded(u - one)), u);
  if constexpr (Code == op::log2) result = xsimd::fma(f + rest, every<Lane>(log2_of_e), e);
  else
    result = xsimd::fma(e, number(format::log_of_2[0]),
                        f + xsimd::fma(e, number(format::log_of_2[1]), rest));
  if constexpr (Code == op::log1p) result = signed_like(x, result);

  result = xsimd::select(is_finite(u), result, u);
  return xsimd::select(zero < u, result,
                       xsimd::select(u == zero, every<Lane, special::minus_infinity>(),
                                     every<Lane, special::not_a_number>()));
}

/// The op on one element at a time in the lanes that have a bit, and `others` in the rest.
template <op Code, class Lane>
INGOT_DETAIL_NOINLINE simd<Lane> by_library(simd<Lane> x, simd<Lane> y, simd<Lane> others,
                                            u64 lanes) {
  Lane first[simd<Lane>::size], second[simd<Lane>::size], out[simd<Lane>::size];
  x.store_unaligned(first), y.store_unaligned(second), others.store_unaligned(out);
  for (std::size_t i = 0; i < simd<Lane>::size; ++i)
    if (lanes >> i & 1) out[i] = scalar_op<Code>(first[i], second[i]);
  return simd<Lane>::load_unaligned(out);
}

/// The `fast` result, with the C library's in the lanes that are `hard`.
template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> mended(simd<Lane> x, simd<Lane> y, simd<Lane> fast,
                                    xsimd::batch_bool<Lane> hard) {
  if (xsimd::none(hard)) [[likely]]
    return fast;
  return by_library<Code>(x, y, fast, hard.mask());
}

/// sin and cos, by way of |x| = n pi / 2 + r. The two share nearly all their work.
template <class Lane>
struct reduced_angle {
  using number = simd<Lane>;
  using format = float_format<Lane>;
  using bits = typename format::bits;

  number x, shifted, sine, cosine;
  xsimd::batch_bool<Lane> hard;

  INGOT_DETAIL_LEAF explicit reduced_angle(number given) : x(given) {
    const number angle = xsimd::abs(x), shift(format::unit), one(Lane{1});
    shifted = rounded(xsimd::fma(angle, every<Lane>(1 / half_pi), shift));
    const number n = rounded(shifted - shift);
    number r = angle;
    INGOT_DETAIL_UNROLL(4)
      for (const Lane part : format::half_pi) r = rounded(xsimd::fnma(n, number(part), r));

    const number z = -(r * r);
    sine = xsimd::fma(r * z, polynomial<format::sine_terms, 2>(z, inverse_factorials + 3), r);
    cosine = xsimd::fma(z, polynomial<format::cosine_terms, 2>(z, inverse_factorials + 2), one);
    // Close to a multiple of pi / 2, the digits that its parts lack would show in r.
    hard =
        (number(format::largest_angle) < angle) | (xsimd::abs(r) * (shift * every<Lane>(0.25)) < n);
  }

  /// In the lanes that are not `hard`.
  template <op Code>
  INGOT_DETAIL_LEAF number value() const {
    const number shift(format::unit);
    const auto odd = as<Lane>((as<bits>(shifted) & simd<bits>(1)) | as<bits>(shift)) != shift;
    const simd<bits> quadrant = as<bits>(shifted) + simd<bits>(Code == op::cos);
    number sign = as<Lane>(quadrant << (8 * int{sizeof(Lane)} - 2));
    if constexpr (Code == op::sin) sign ^= x;
    return (Code == op::sin ? xsimd::select(odd, cosine, sine) : xsimd::select(odd, sine, cosine)) ^
           (sign & every<Lane, special::minus_zero>());
  }
};

template <op Code, class Lane>
INGOT_DETAIL_LEAF simd<Lane> circular(simd<Lane> x) {
  const reduced_angle<Lane> angle(x);
  return mended<Code>(x, x, angle.template value<Code>(), angle.hard);
}

template <class Lane>
INGOT_DETAIL_LEAF void sine_and_cosine(vec& sine, vec& cosine, vec x) {
  const reduced_angle<Lane> angle(as<Lane>(x));
  const simd<Lane> first = angle.template value<op::sin>(),
                   second = angle.template value<op::cos>();
  sine = as<float>(first), cosine = as<float>(second);
  if (xsimd::none(angle.hard)) [[likely]]
    return;
  sine = as<float>(mended<op::sin>(angle.x, angle.x, first, angle.hard));
  cosine = as<float>(mended<op::cos>(angle.x, angle.x, second, angle.hard));
}

/// erf in double, where xsimd's is off by 68 ULP.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> fine_erf(simd<Lane> x) {
  const simd<Lane> one(Lane{1}), size = smaller(every<Lane>(6), xsimd::abs(x)), z = size * size;
  const simd<Lane> near = xsimd::fma(size, polynomial<12>(z, fine_erf_series), size);
  const auto is_far = one < size;
  if (xsimd::none(is_far)) return signed_like(x, near);
  const simd<Lane> u = quotient(size - one, size + every<Lane>(3));
  const simd<Lane> far =
      xsimd::fnma(exponential<op::exp>(-z), polynomial<15>(u, fine_erfc_series), one);
  return signed_like(x, xsimd::select(is_far, far, near));
}

/// Not inlined: these are long, and one copy serves every kernel.
template <op Code, class Lane>
INGOT_DETAIL_NOINLINE simd<Lane> transcendental(simd<Lane> x) {
  if constexpr (Code == op::exp || Code == op::exp2 || Code == op::expm1)
    return exponential<Code>(x);
  else if constexpr (Code == op::log || Code == op::log2 || Code == op::log1p)
    return logarithm<Code>(x);
  else if constexpr (Code == op::sin || Code == op::cos) return circular<Code>(x);
  else if constexpr (Code == op::tanh)  // Under -ffast-math, xsimd's does not expect to overflow.
    return signed_like(x, xsimd::tanh(smaller(every<Lane>(20), xsimd::abs(x))));
  else if constexpr (Code == op::erf) return fine_erf(x);
  else static_assert(Code == op::none, "each unary op needs a line in unary()");
}

/// atan2, from the arctangent of the smaller magnitude over the larger.
template <class Lane>
INGOT_DETAIL_NOINLINE simd<Lane> angle_of(simd<Lane> y, simd<Lane> x) {
  using number = simd<Lane>;
  const number height = xsimd::abs(y), length = xsimd::abs(x), zero(Lane{0}), one(Lane{1});
  const auto steep = length < height;
  const number low = xsimd::select(steep, length, height),
               high = xsimd::select(steep, height, length);
  // Two zeros, or two infinities, have an angle although they have no quotient.
  number angle = xsimd::atan(
      xsimd::select(low == high, xsimd::select(low == zero, zero, one), quotient(low, high)));
  angle = xsimd::select(steep, every<Lane>(half_pi) - angle, angle);
  angle =
      xsimd::select(guarded(signed_like(x, one)) < zero, every<Lane>(2 * half_pi) - angle, angle);
  return signed_like(y, angle);
}
