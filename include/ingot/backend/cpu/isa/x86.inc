// The operations on vectors that are the same for every x86 set.

// clang neither fuses nor regroups unless a flag asks it to, which no macro need tell.
#if defined(__clang__) && !INGOT_DETAIL_LOOSE
inline constexpr bool rounding_is_free = true;

template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded(simd<Lane> x) {
  if constexpr (std::is_floating_point_v<Lane>) x.data = __arithmetic_fence(x.data);
  return x;
}
#else
inline constexpr bool rounding_is_free = false;

template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded(simd<Lane> x) {
  __asm__("" : "+v"(x.data));
  return x;
}
#endif

// clang would part two vectors to save registers, and g++ would put a last step off until its use.
#ifdef __clang__
INGOT_DETAIL_LEAF void keep_together(vec& a, vec& b) { __asm__("" : "+v"(a.data), "+v"(b.data)); }
INGOT_DETAIL_LEAF void finish_now(vec&) {}
#else
INGOT_DETAIL_LEAF void keep_together(vec&, vec&) {}
INGOT_DETAIL_LEAF void finish_now(vec& x) { __asm__ volatile("" : "+v"(x.data)); }
#endif

inline constexpr bool has_vex = INGOT_DETAIL_VEX || sizeof(vec) > 16;

// From intrinsics, compilers take all of a tile's products first, and spill a third of its speed.
INGOT_DETAIL_LEAF vec add_pairs(vec sums, vec a, vec b) {
  if constexpr (has_vex) {
    vec::register_type products;
    __asm__ volatile("vpmaddwd {%3, %2, %1|%1, %2, %3}\n\tvpaddd {%1, %0, %0|%0, %0, %1}"
                     : "+v"(sums.data), "=&v"(products)
                     : "v"(a.data), "v"(b.data));
  } else {
    __asm__ volatile("pmaddwd {%2, %1|%1, %2}\n\tpaddd {%1, %0|%0, %1}"
                     : "+x"(sums.data), "+x"(a.data)
                     : "x"(b.data));
  }
  return sums;
}

/// From AVX2 on. It is half again as fast as `add_pairs`, but each four products must fit 16 bits.
struct sums_in_16_bits {
  static constexpr dtype left_type = dtype::uint8;
  static constexpr int step_words = 2;

  template <class Vector>
  INGOT_DETAIL_LEAF static Vector add(Vector sums, const Vector* a, const Vector* b) {
    typename Vector::register_type first, second;
    __asm__ volatile(
        "vpmaddubsw {%4, %3, %1|%1, %3, %4}\n\tvpmaddubsw {%6, %5, %2|%2, %5, %6}\n\t"
        "vpaddw {%2, %1, %1|%1, %1, %2}\n\tvpmaddwd {%7, %1, %1|%1, %1, %7}\n\t"
        "vpaddd {%1, %0, %0|%0, %0, %1}"
        : "+v"(sums.data), "=&v"(first), "=&v"(second)
        : "v"(a[0].data), "v"(b[0].data), "v"(a[1].data), "v"(b[1].data),
          "v"(plain_vector<std::int16_t>{} + 1));
    return sums;
  }
};

#if INGOT_DETAIL_LOOSE
// Under -ffast-math compilers only estimate a float's quotient and square root. That gives NaN for
// a divisor that is tiny or huge, and may make `x / x` less than 1.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> quotient(simd<Lane> a, simd<Lane> b) {
  if constexpr (has_vex && parts<Lane> == 1)
    __asm__("vdivps {%1, %0, %0|%0, %0, %1}" : "+v"(a.data) : "v"(b.data));
  else if constexpr (has_vex)
    __asm__("vdivpd {%1, %0, %0|%0, %0, %1}" : "+v"(a.data) : "v"(b.data));
  else if constexpr (parts<Lane> == 1)
    __asm__("divps {%1, %0|%0, %1}" : "+x"(a.data) : "x"(b.data));
  else __asm__("divpd {%1, %0|%0, %1}" : "+x"(a.data) : "x"(b.data));
  return a;
}

INGOT_DETAIL_LEAF vec square_root(vec x) {
  if constexpr (has_vex) __asm__("vsqrtps %0, %0" : "+v"(x.data));
  else __asm__("sqrtps %0, %0" : "+v"(x.data));
  return x;
}
#else
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> quotient(simd<Lane> a, simd<Lane> b) {
#ifdef __clang__
#pragma float_control(precise, on)
#endif
  a.data =
      (typename simd<Lane>::register_type)((plain_vector<Lane>)a.data / (plain_vector<Lane>)b.data);
  return a;
}
#endif
