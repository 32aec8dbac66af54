// The functions of floats that activations are made of: erf, tanh, and the easy cases of `exp` and
// `erf` (see `instruction::easy_case`).

#if INGOT_DETAIL_SET == 3
/// erf or tanh, by the polynomial of the piece that each lane is in.
template <op Code>
INGOT_DETAIL_LEAF vec piecewise(vec x) {
  constexpr bool is_erf = Code == op::erf;
  constexpr auto table = is_erf ? +erf_pieces : +tanh_pieces;
  const vec size = smaller(vec(is_erf ? 3.874F : 12.F), xsimd::abs(x));
  vec t;
  simd<std::uint32_t> piece;
  if constexpr (is_erf) {
    const vec shift(0x1p21F), shifted = rounded(size + shift);
    piece = as<std::uint32_t>(shifted), t = size - rounded(shifted - shift);
  } else {
    piece = (as<std::uint32_t>(larger(vec(0.0625F), size)) >> 22) - simd<std::uint32_t>(2 * 123);
    t = size - vec(_mm512_maskz_permutexvar_ps(0xffff, piece, vec::load_unaligned(table[7])));
  }
  vec sum(0.F);
#pragma GCC unroll 7
  for (int last = is_erf ? 5 : 6, k = last; k >= 0; --k) {
    const vec term = _mm512_maskz_permutexvar_ps(0xffff, piece, vec::load_unaligned(table[k]));
    sum = k == last ? term : xsimd::fma(sum, t, term);
  }
  return signed_like(x, sum);
}

template <op Code, bool Easy>
INGOT_DETAIL_LEAF vec activation(vec x) {
  if constexpr (Code == op::exp) return exponential<Code>(x);
  else if constexpr (Easy) return piecewise<Code>(x) + vec(1.F);
  else return piecewise<Code>(x);
}
#else
/// The same bits as `exponential`, for an `x` that is not positive. That needs one bound, and one
/// power of two, whose exponent is raised so that it is a normal number.
template <class V>
INGOT_DETAIL_FRAME V decayed(V x) {
  using format = float_format<float>;
  constexpr double lowered = 0x1p-25;
  const V shift(format::unit * 3 / 2 + format::bias + 25), one = all<V>(lowered);
  const V y = larger(V(format::least_exponent), x);
  const V shifted = rounded(fused(y, all<V>(log2_of_e), shift)), n = rounded(shifted - shift);
  const V r = fused(n, V(-format::log_of_2[1]), rounded(fused(n, V(-format::log_of_2[0]), y)));
  const V tail = polynomial<format::exp_terms>(r, format::exp_series, lowered);
  return rounded(rounded(fused(fused(tail, r, one), r, one)) * power_of_2(shifted));
}

/// erf with no table and no branch. Unlike a quotient of polynomials, it cannot round to over 1.
template <class V>
INGOT_DETAIL_FRAME V error_function(V x) {
  const V near = larger(V(-4.F), smaller(V(4.F), x));
  const V y = rounded(fused(near, polynomial<11>(near * near, erf_series), near));
  return quotient(y, square_root(fused(y, y, V(1.F))));
}

/// The sum hides erf's last digits near zero, so 1 - erf can be 1 / (1 + 2w)^8. The first squares
/// leave out the 1, since the later ones would multiply its rounding error.
template <class V>
INGOT_DETAIL_FRAME V one_plus_erf(V x) {
  const V size = magnitude(x), w = rounded(size * polynomial<8>(size, erf_tail_series));
  const V quarter = rounded(fused(w, w, w));
  const V fourth = fused(fused(quarter, V(16.F), V(8.F)), quarter, V(1.F));
  const V tail = quotient(V(1.F), fourth * fourth);
  return by_sign(x, tail, V(2.F) - tail);
}

/// A polynomial of five terms, by a shorter chain than Horner's.
template <class V>
INGOT_DETAIL_FRAME V paired(V t, V square, const double* terms) {
  return fused(fused(square, all<V>(terms[4]), polynomial<2>(t, terms + 2)), square,
               polynomial<2>(t, terms));
}

/// tanh: a series near zero, and 1 - 2 / (exp(2x) + 1) beyond.
template <class V>
INGOT_DETAIL_FRAME V hyperbolic_tangent(V x) {
  using format = float_format<float>;
  const V size = smaller(V(10.F), magnitude(x)), one(1.F);
  const V shift(format::unit * 3 / 2 + format::bias);
  const V shifted = rounded(fused(size, all<V>(2 * log2_of_e), shift));
  const V r = fused(rounded(shifted - shift), all<V>(-log_of_2), size + size);
  const V power = power_of_2(shifted), square = r * r;
  const V rise = rounded(fused(paired(r, square, format::exp_series), square, r));
  const V far = one - quotient(V(2.F), fused(rise, power, rounded(power + one)));

  const V z = size * size, near = fused(size * z, paired(z, z * z, tanh_series), size);
  return signed_like(x, by_sign(size - V(0.625F), near, far));
}

template <op Code, bool Easy, class V>
INGOT_DETAIL_FRAME V activation(V x) {
  if constexpr (Code == op::exp) return decayed(x);
  else if constexpr (Code == op::tanh) return hyperbolic_tangent(x);
  else if constexpr (Easy) return one_plus_erf(x);
  else return error_function(x);
}
#endif
