// The pointwise ops on vectors.

/// Within 2 ULP over the whole range, subnormal results and overflow included. xsimd's is slower,
/// and overflows early.
template <std::same_as<float> Lane>
INGOT_DETAIL_INLINE vec exp_of(simd<Lane> x) {
  using bits = simd<std::uint32_t>;
  x = larger(vec(-104.F), smaller(vec(89.F), x));
  // x = n log 2 + r. Adding this constant rounds n, and leaves n + 254 in the low bits.
  const vec shift(0x1.8p23F + 254);
  const vec shifted = rounded(xsimd::fma(x, vec(1.44269504F), shift));
  const vec n = rounded(shifted - shift);
  const vec r = xsimd::fma(n, vec(-1.42860682e-6F), rounded(xsimd::fma(n, vec(-0.693145752F), x)));

  // A minimax fit of the relative error for |r| <= log(2) / 2.
  vec p = xsimd::fma(r, vec(0.00138144672F), vec(0.00836878084F));
  p = xsimd::fma(p, r, vec(0.0416683927F));
  p = xsimd::fma(p, r, vec(0.166665196F));
  p = xsimd::fma(p, r, vec(0.49999994F));
  p = xsimd::fma(p, r, vec(1.F));
  p = xsimd::fma(p, r, vec(1.F));

  // 2^n in two factors, since it may not be a float itself.
  const bits both = as<std::uint32_t>(shifted), half_of = both >> 1;
  return rounded(rounded(p * as<float>(half_of << 23)) * as<float>((both - half_of) << 23));
}

/// xsimd's `fast` result, with the C library's in the lanes that are `extreme`.
template <op Code, class Lane>
INGOT_DETAIL_INLINE simd<Lane> mended(simd<Lane> x, simd<Lane> fast,
                                      xsimd::batch_bool<Lane> extreme) {
  if (xsimd::none(extreme)) return fast;
  Lane each[simd<Lane>::size];
  x.store_unaligned(each);
  for (Lane& value : each) value = scalar_op<Code>(value);
  return xsimd::select(extreme, simd<Lane>::load_unaligned(each), fast);
}

/// Not inlined: these are long, and one copy serves every kernel. xsimd's own overflow early, and
/// mistake subnormal numbers, so the ends of their ranges are handled here.
template <op Code, class Lane>
[[gnu::noinline]] simd<Lane> transcendental(simd<Lane> x) {
  using number = simd<Lane>;
  [[maybe_unused]] constexpr Lane least_normal = std::numeric_limits<Lane>::min();
  [[maybe_unused]] const number large(parts<Lane> == 1 ? Lane{87} : Lane{708});
  if constexpr (Code == op::exp)
    return mended<Code>(x, xsimd::exp(x), (xsimd::abs(x) > large) & (x > number(Lane{-746})));
  else if constexpr (Code == op::expm1) return mended<Code>(x, xsimd::expm1(x), x > large);
  else if constexpr (Code == op::log)
    return mended<Code>(x, xsimd::log(x), xsimd::abs(x) < number(least_normal));
  else if constexpr (Code == op::log1p) return xsimd::log1p(x);
  else if constexpr (Code == op::sin) return xsimd::sin(x);
  else if constexpr (Code == op::cos) return xsimd::cos(x);
  else if constexpr (Code == op::tanh) return xsimd::tanh(x);
  else if constexpr (parts<Lane> == 2)  // In double, xsimd's erf is off by up to 68 ULP.
    return mended<Code>(x, x, !xsimd::isnan(x));
  else return xsimd::erf(larger(number(Lane{-6}), smaller(number(Lane{6}), x)));
}

/// SSE2 rounds through an integer, which has no negative zero.
template <class Lane>
INGOT_DETAIL_INLINE simd<Lane> signed_like(simd<Lane> x, simd<Lane> whole) {
  if constexpr (INGOT_DETAIL_SET >= 2) return whole;
  else return whole | (x & simd<Lane>(Lane{-0.0}));
}

/// Integers go through unsigned lanes, where overflow wraps.
template <op Code, class Lane>
INGOT_DETAIL_INLINE simd<Lane> ring_op(simd<Lane> a, simd<Lane> b) {
  if constexpr (std::is_integral_v<Lane> && std::is_signed_v<Lane>) {
    using wrapping = std::make_unsigned_t<Lane>;
    return as<Lane>(ring_op<Code>(as<wrapping>(a), as<wrapping>(b)));
  } else if constexpr (Code == op::add) {
    return a + b;
  } else if constexpr (Code == op::subtract) {
    return a - b;
  } else if constexpr (std::is_integral_v<Lane>) {
    return a * b;
  } else {
    return rounded(a * b);
  }
}

/// The ops that have no vector form. With `count` 1, every lane gets the first one's result.
template <op Code, class Lane>
[[gnu::noinline]] simd<Lane> lane_by_lane(simd<Lane> a, simd<Lane> b, std::size_t count) {
  if constexpr (Code == op::pow)
    if (xsimd::all(b == simd<Lane>(Lane{2}))) return ring_op<op::multiply>(a, a);
  Lane x[simd<Lane>::size], y[simd<Lane>::size];
  a.store_unaligned(x), b.store_unaligned(y);
  for (std::size_t i = 0; i < count; ++i) x[i] = scalar_op<Code>(x[i], y[i]);
  return count == 1 ? simd<Lane>(x[0]) : simd<Lane>::load_unaligned(x);
}

template <op Code, class Lane>
INGOT_DETAIL_INLINE simd<Lane> unary(simd<Lane> a) {
  constexpr bool real = std::is_floating_point_v<Lane>;
  const simd<Lane> zero(Lane{0});
  if constexpr (Code == op::negate && real) return -a;
  else if constexpr (Code == op::negate) return ring_op<op::subtract>(zero, a);
  else if constexpr (Code == op::abs && real) return xsimd::abs(a);
  else if constexpr (Code == op::abs) return larger(a, unary<op::negate>(a));
  else if constexpr (Code == op::relu) return larger(zero, a);
  else if constexpr (!real) return a;
  else if constexpr (Code == op::floor) return signed_like(a, xsimd::floor(a));
  else if constexpr (Code == op::round) return signed_like(a, xsimd::nearbyint(a));
  else if constexpr (Code == op::sqrt) return xsimd::sqrt(a);
  else if constexpr (Code == op::exp && parts<Lane> == 1) return exp_of(a);
  else return transcendental<Code>(a);
}

template <op Code, class Lane>
INGOT_DETAIL_INLINE simd<Lane> binary(simd<Lane> a, simd<Lane> b) {
  if constexpr (Code == op::maximum || Code == op::minimum) {
    simd<Lane> chosen;
    if constexpr (Code == op::maximum) chosen = larger(a, b);
    else chosen = smaller(a, b);
    if constexpr (std::is_integral_v<Lane>) return chosen;
    else return xsimd::select(xsimd::isnan(a), a, chosen);
  } else if constexpr (Code == op::divide) {
    return a / b;
  } else if constexpr (Code == op::bit_and) {
    return a & b;
  } else if constexpr (Code == op::bit_or) {
    return a | b;
  } else if constexpr (Code == op::bit_xor) {
    return a ^ b;
  } else {
    return ring_op<Code>(a, b);
  }
}

/// 1 where it holds and 0 elsewhere, in integers as wide as the operands.
template <op Code, class Lane>
INGOT_DETAIL_INLINE vec compare(simd<Lane> a, simd<Lane> b) {
  using integer = std::conditional_t<parts<Lane> == 1, std::int32_t, i64>;
  const simd<Lane> yes = as<Lane>(simd<integer>(integer{1})), no(Lane{0});
  if constexpr (Code == op::less) return as<float>(xsimd::select(a < b, yes, no));
  else if constexpr (Code == op::equal) return as<float>(xsimd::select(a == b, yes, no));
  else if constexpr (std::is_integral_v<Lane>) return as<float>(xsimd::select(b < a, no, yes));
  else return as<float>(xsimd::select(a <= b, yes, no));
}

template <dtype To, dtype From>
INGOT_DETAIL_INLINE void convert_lanes(vec* to, const vec* from) {
  lane_t<From> in[width];
  lane_t<To> out[width];
  to_array(in, from);
  for (int i = 0; i < width; ++i) out[i] = convert<lane_t<To>>(convert<element_t<To>>(in[i]));
  from_array(to, out);
}

/// Brings a result that was computed in a wider lane into the range of `T`.
template <dtype T>
INGOT_DETAIL_INLINE void narrow(vec* value) {
  if constexpr (T == dtype::float16 || T == dtype::bfloat) {
    convert_lanes<T, dtype::float32>(value, value);
  } else if constexpr (size_of(T) < 4) {
    using word = simd<std::int32_t>;
    const word x = as<std::int32_t>(*value);
    constexpr int spare = 32 - 8 * size_of(T);
    if constexpr (T == dtype::boolean) *value = as<float>(xsimd::select(x == word(0), x, word(1)));
    else if constexpr (T == dtype::uint8) *value = as<float>(x & word(255));
    else *value = as<float>(as<std::int32_t>(as<std::uint32_t>(x) << spare) >> spare);
  }
}

template <dtype To, dtype From>
INGOT_DETAIL_INLINE void cast_lanes(vec* to, const vec* from) {
  if constexpr (widened(To) == widened(From)) {
    for (int p = 0; p < parts<lane_t<To>>; ++p) to[p] = from[p];
    narrow<To>(to);
  } else if constexpr (To == dtype::float32 && widened(From) == dtype::int32) {
    *to = xsimd::to_float(as<std::int32_t>(*from));
  } else {
    convert_lanes<To, From>(to, from);
  }
}

/// One pointwise instruction. `Source` is the type of the first operand.
template <op Code, dtype T, dtype Source, bool OneLane>
INGOT_DETAIL_INLINE void pointwise(vec* to, const vec* a, const vec* b, const vec* c) {
  using Lane = lane_t<is_comparison(Code) ? Source : T>;
  constexpr int count = parts<Lane>;
  if constexpr (Code == op::cast) {
    cast_lanes<T, Source>(to, a);
  } else if constexpr (is_comparison(Code)) {
    vec wide[count];
    for (int p = 0; p < count; ++p) wide[p] = compare<Code>(as<Lane>(a[p]), as<Lane>(b[p]));
    cast_lanes<dtype::int32, count == 1 ? dtype::int32 : dtype::int64>(to, wide);
  } else if constexpr (Code == op::where) {
    using integer = lane_t<count == 1 ? dtype::int32 : dtype::int64>;
    vec wide[count];
    cast_lanes<dtype_v<integer>, dtype::int32>(wide, a);
    for (int p = 0; p < count; ++p)
      to[p] = as<float>(xsimd::select(as<integer>(wide[p]) == simd<integer>(integer{0}),
                                      as<integer>(c[p]), as<integer>(b[p])));
  } else {
#pragma GCC unroll 2
    for (int p = 0; p < count; ++p) {
      const simd<Lane> x = as<Lane>(a[p]);
      if constexpr (Code == op::multiply_add)
        to[p] = as<float>(xsimd::fma(x, as<Lane>(b[p]), as<Lane>(c[p])));
      else if constexpr (Code == op::floor_divide || Code == op::remainder || Code == op::pow)
        to[p] = as<float>(lane_by_lane<Code>(x, as<Lane>(b[p]), OneLane ? 1 : simd<Lane>::size));
      else if constexpr (Code <= op::round || Code >= op::sqrt) to[p] = as<float>(unary<Code>(x));
      else to[p] = as<float>(binary<Code>(x, as<Lane>(b[p])));
    }
    if constexpr (Code < op::maximum || Code > op::bit_xor) narrow<T>(to);
  }
}
