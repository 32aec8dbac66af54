// The functions of floats that activations are made of.
//
// The sigmoid, and tanh where there are no tables, are quotients of a series for h coth(h). They
// need a division anyway, and that series is shorter than `exp`'s.

/// 1 / (1 + exp(-x)), where exp(-x) is 2^n (P - r) / (P + r) and P is r coth(r / 2). Both sides of
/// the quotient are multiplied by 2^-25, so that a subnormal result needs no infinite power.
template <class V>
INGOT_DETAIL_FRAME V logistic(V x) {
  using format = float_format<float>;
  const V shift(format::unit * 3 / 2 + format::bias - 25);
  const V y = larger(V(format::least_exponent), smaller(V(30.F), x));
  const V shifted = rounded(fused(y, all<V>(-log2_of_e), shift)), n = rounded(shifted - shift);
  const V r = fused(n, V(format::log_of_2[1]), rounded(fused(n, V(format::log_of_2[0]), y)));
  const V p = rounded(polynomial<3>(r * r, half_coth_series));
  const V above = rounded(rounded(p + r) * V(0x1p-25F));
  return quotient(above, fused(power_of_2(shifted), rounded(p - r), above));
}

/// erf or tanh, by the polynomial of the piece that each lane is in.
template <op Code, class V>
INGOT_DETAIL_LEAF V piecewise(V x) {
  constexpr bool is_erf = Code == op::erf;
  constexpr auto table = is_erf ? +erf_pieces : +tanh_pieces;
  const V size = smaller(vec(is_erf ? 3.874F : 12.F), xsimd::abs(x));
  vec t;
  decltype(as<std::uint32_t>(size)) piece;
  if constexpr (is_erf) {
    const vec shift(0x1p21F), shifted = rounded(size + shift);
    piece = as<std::uint32_t>(shifted), t = size - rounded(shifted - shift);
  } else {
    piece = (as<std::uint32_t>(larger(vec(0.0625F), size)) >> 22) - simd<std::uint32_t>(2 * 123);
    t = size - look_up(table[7], piece);
  }
  vec sum(0.F);
  INGOT_DETAIL_UNROLL(7)
    for (int last = is_erf ? 5 : 6, k = last; k >= 0; --k) {
      const vec term = look_up(table[k], piece);
      sum = k == last ? term : xsimd::fma(sum, t, term);
    }
  return signed_like(x, sum);
}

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

/// tanh(n log(2) + h) is (aP + bh) / (bP + ah), where P is h coth(h), and a and b are (4^n - 1) / 2
/// and (4^n + 1) / 2. From 0.6 on, where n is not 0, it rounds better as 1 + (h - P) / (bP + ah).
template <class V>
INGOT_DETAIL_FRAME V hyperbolic_tangent(V x) {
  using format = float_format<float>;
  const V size = smaller(V(10.F), magnitude(x)), one(1.F), half(0.5F);
  const V shift(format::unit * 3 / 2 + (format::bias - 1) / 2.F);
  const V shifted = rounded(fused(rounded(size - V(0.25F)), all<V>(log2_of_e), shift));
  const V n = rounded(shifted - shift), h = fused(n, all<V>(-log_of_2), size), z = h * h;
  const V tail = fused(polynomial<2>(z, coth_series + 2), z * z, polynomial<2>(z, coth_series));
  const V p = rounded(fused(tail, z, one)), power = power_of_4(shifted), far = smaller(one, n);
  const V below = fused(p, power + half, rounded(rounded(power - half) * h));
  return signed_like(x, far + quotient(less_product(h, far, p), below));
}

template <opcode Code, class V>
INGOT_DETAIL_FRAME V activation(V x) {
  constexpr op primitive = primitive_of(Code);
  if constexpr (Code == opcode::sigmoid) return logistic(x);
  else if constexpr (primitive == op::exp && isa.tables) return exponential<primitive>(x);
  else if constexpr (primitive == op::exp) return decayed(x);
  else if constexpr (Code == opcode::one_plus_erf && isa.tables)
    return piecewise<primitive>(x) + vec(1.F);
  else if constexpr (Code == opcode::one_plus_erf) return one_plus_erf(x);
  else if constexpr (isa.tables) return piecewise<primitive>(x);
  else if constexpr (primitive == op::tanh) return hyperbolic_tangent(x);
  else return error_function(x);
}
