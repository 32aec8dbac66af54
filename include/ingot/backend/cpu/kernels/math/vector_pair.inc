// Two vectors of floats that take each step of a long computation together.
//
// Compilers keep the order of the source, and a CPU looks ahead by little more than one `exp`.

/// `V` is `vec`, or itself two of them.
template <class V>
struct vector_pair {
  using value_type = float;
  V a, b;

  INGOT_DETAIL_LEAF vector_pair(V first, V second) : a(first), b(second) {}
  INGOT_DETAIL_LEAF explicit vector_pair(float x) : a(x), b(x) {}
  INGOT_DETAIL_FRAME vector_pair operator+(vector_pair y) const { return {a + y.a, b + y.b}; }
  INGOT_DETAIL_FRAME vector_pair operator-(vector_pair y) const { return {a - y.a, b - y.b}; }
  INGOT_DETAIL_FRAME vector_pair operator*(vector_pair y) const { return {a * y.a, b * y.b}; }
};

// Each of these functions of vectors gets an overload that applies it to both halves.
#define INGOT_DETAIL_FOR_PAIRS(name)                                       \
  template <class V, class... More>                                        \
  INGOT_DETAIL_FRAME vector_pair<V> name(vector_pair<V> x, More... more) { \
    return {name(x.a, more.a...), name(x.b, more.b...)};                   \
  }
INGOT_DETAIL_FOR_PAIRS(fused)
INGOT_DETAIL_FRAME vector_pair<vec> fused(vector_pair<vec> x, vector_pair<vec> y,
                                          vector_pair<vec> z) {
  x = {fused(x.a, y.a, z.a), fused(x.b, y.b, z.b)};
  keep_together(x.a, x.b);
  return x;
}
INGOT_DETAIL_FOR_PAIRS(less_product)
INGOT_DETAIL_FOR_PAIRS(quotient)
INGOT_DETAIL_FOR_PAIRS(square_root)
INGOT_DETAIL_FOR_PAIRS(larger)
INGOT_DETAIL_FOR_PAIRS(smaller)
INGOT_DETAIL_FOR_PAIRS(rounded)
INGOT_DETAIL_FOR_PAIRS(magnitude)
INGOT_DETAIL_FOR_PAIRS(signed_like)
INGOT_DETAIL_FOR_PAIRS(power_of_2)
INGOT_DETAIL_FOR_PAIRS(power_of_4)
INGOT_DETAIL_FOR_PAIRS(by_sign)
#undef INGOT_DETAIL_FOR_PAIRS

template <class V>
INGOT_DETAIL_LEAF V all(double x) {
  return V(static_cast<typename V::value_type>(x));
}

/// The sum of `terms[k * Stride]` times the k-th power of `x`, times `scale`.
template <int Count, int Stride = 1, class V>
INGOT_DETAIL_FRAME V polynomial(V x, const double* terms, double scale = 1) {
  V sum = all<V>(terms[(Count - 1) * Stride] * scale);
  INGOT_DETAIL_UNROLL(16)
    for (int k = Count - 2; k >= 0; --k) sum = fused(sum, x, all<V>(terms[k * Stride] * scale));
  return sum;
}
