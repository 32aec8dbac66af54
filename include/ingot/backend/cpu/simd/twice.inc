// Two vectors of floats that take each step of a long computation together.
//
// Compilers keep the order of the source, and a CPU looks ahead by little more than one `exp`.

/// `V` is `vec`, or itself two of them.
template <class V>
struct twice {
  using value_type = float;
  V a, b;

  INGOT_DETAIL_LEAF twice(V first, V second) : a(first), b(second) {}
  INGOT_DETAIL_LEAF explicit twice(float x) : a(x), b(x) {}
  INGOT_DETAIL_FRAME twice operator+(twice y) const { return {a + y.a, b + y.b}; }
  INGOT_DETAIL_FRAME twice operator-(twice y) const { return {a - y.a, b - y.b}; }
  INGOT_DETAIL_FRAME twice operator*(twice y) const { return {a * y.a, b * y.b}; }
};

// Each of these functions of vectors gets an overload that applies it to both halves.
#define INGOT_DETAIL_TWICE(name)                               \
  template <class V, class... More>                            \
  INGOT_DETAIL_FRAME twice<V> name(twice<V> x, More... more) { \
    return {name(x.a, more.a...), name(x.b, more.b...)};       \
  }
INGOT_DETAIL_TWICE(fused)
#if defined(__clang__) && defined(__x86_64__)
// clang would part the halves again, to save registers.
INGOT_DETAIL_FRAME twice<vec> fused(twice<vec> x, twice<vec> y, twice<vec> z) {
  x = {fused(x.a, y.a, z.a), fused(x.b, y.b, z.b)};
  __asm__("" : "+v"(x.a.data), "+v"(x.b.data));
  return x;
}
#endif
INGOT_DETAIL_TWICE(less_product)
INGOT_DETAIL_TWICE(quotient)
INGOT_DETAIL_TWICE(square_root)
INGOT_DETAIL_TWICE(larger)
INGOT_DETAIL_TWICE(smaller)
INGOT_DETAIL_TWICE(rounded)
INGOT_DETAIL_TWICE(magnitude)
INGOT_DETAIL_TWICE(signed_like)
INGOT_DETAIL_TWICE(power_of_2)
INGOT_DETAIL_TWICE(power_of_4)
INGOT_DETAIL_TWICE(by_sign)
#undef INGOT_DETAIL_TWICE

template <class V>
INGOT_DETAIL_LEAF V all(double x) {
  return V(static_cast<typename V::value_type>(x));
}

/// The sum of `terms[k * Stride]` times the k-th power of `x`, times `scale`.
template <int Count, int Stride = 1, class V>
INGOT_DETAIL_FRAME V polynomial(V x, const double* terms, double scale = 1) {
  V sum = all<V>(terms[(Count - 1) * Stride] * scale);
#pragma GCC unroll 12
  for (int k = Count - 2; k >= 0; --k) sum = fused(sum, x, all<V>(terms[k * Stride] * scale));
  return sum;
}
