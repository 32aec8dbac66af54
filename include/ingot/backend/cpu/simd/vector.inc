// Vectors of one instruction set, and the few operations on them that xsimd leaves to us.
//
// Every value has `width` lanes, whatever its type. It is kept in `vec` slots: one for a type of up
// to 32 bits (bools are integers 0 and 1), two for a 64-bit type.

template <class Lane>
using simd = xsimd::batch<Lane>;
using vec = simd<float>;

inline constexpr int width = static_cast<int>(vec::size);
static_assert(width <= 16, "ingot: vectors wider than 512 bits are not supported");

template <dtype T>
using lane_t = element_t<widened(T)>;
template <class Lane>
inline constexpr int parts = static_cast<int>(sizeof(Lane)) / 4;

/// A vector of the compiler's own. Unlike with intrinsics, g++ then sees that a choice can take the
/// mask of a comparison as it is.
template <class Lane>
using plain_vector [[gnu::vector_size(sizeof(vec))]] = Lane;

template <class To, class From>
INGOT_DETAIL_LEAF simd<To> as(simd<From> x) {
  simd<To> result;
  result.data = (typename simd<To>::register_type)x.data;
  return result;
}

template <class Lane>
INGOT_DETAIL_LEAF void to_array(Lane* out, const vec* value) {
  as<Lane>(value[0]).store_unaligned(out);
  if constexpr (parts<Lane> == 2) as<Lane>(value[1]).store_unaligned(out + width / 2);
}

template <class Lane>
INGOT_DETAIL_LEAF void from_array(vec* value, const Lane* in) {
  value[0] = as<float>(simd<Lane>::load_unaligned(in));
  if constexpr (parts<Lane> == 2) value[1] = as<float>(simd<Lane>::load_unaligned(in + width / 2));
}

template <class Lane>
INGOT_DETAIL_LEAF void broadcast(vec* value, Lane x) {
  value[0] = as<float>(simd<Lane>(x));
  if constexpr (parts<Lane> == 2) value[1] = value[0];
}

template <class Lane>
INGOT_DETAIL_LEAF void copy(vec* to, const vec* from) {
  to[0] = from[0];
  if constexpr (parts<Lane> == 2) to[1] = from[1];
}

// These shuffles go straight to the compiler: xsimd's take much longer to instantiate.

/// The vector whose lane i is lane `Start + i / Run * Step + i % Run * Jump` of `a` and then `b`.
template <int Start, int Step, int Run, int Jump, int... I>
INGOT_DETAIL_LEAF vec shuffled(vec a, vec b, std::integer_sequence<int, I...>) {
  a.data = __builtin_shufflevector(a.data, b.data, (Start + I / Run * Step + I % Run * Jump)...);
  return a;
}
inline constexpr std::make_integer_sequence<int, width> each_lane;

/// 64-bit lanes from their halves.
INGOT_DETAIL_LEAF void interleave(vec* to, vec lower, vec upper) {
  to[0] = shuffled<0, 1, 2, width>(lower, upper, each_lane);
  to[1] = shuffled<width / 2, 1, 2, width>(lower, upper, each_lane);
}
INGOT_DETAIL_LEAF vec lower_halves(vec first, vec second) {
  return shuffled<0, 2, 1, 0>(first, second, each_lane);
}

/// Exchanges the 32-bit words that are `Distance` apart.
template <int Distance, int... I>
INGOT_DETAIL_LEAF vec exchanged(vec x, std::integer_sequence<int, I...>) {
  x.data = __builtin_shufflevector(x.data, x.data, (I ^ Distance)...);
  return x;
}

/// 0, 1, 2 and so on, from `first`.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> lane_numbers(int first = 0) {
  alignas(64) static constexpr Lane numbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
  return simd<Lane>::load_unaligned(numbers + first);
}

/// Stops the compiler from fusing a value into a later sum, or regrouping it: the scheduler decides
/// where that is safe.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> rounded(simd<Lane> x) {
#if defined(__clang__) && defined(__x86_64__) && !INGOT_DETAIL_LOOSE
  // clang does neither unless a flag asks it to, which no macro need tell. Until then this is free.
  if constexpr (std::is_floating_point_v<Lane>) x.data = __arithmetic_fence(x.data);
#elif defined(__x86_64__)
  __asm__("" : "+v"(x.data));
#elif defined(__aarch64__)
  __asm__("" : "+w"(x.data));
#endif
  return x;
}

/// Hides a value from a compiler that -ffast-math or one of its parts lets regroup it, cancel it
/// or take it for finite. Without such a flag this is free.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> guarded(simd<Lane> x) {
#if INGOT_DETAIL_LOOSE || (defined(__clang__) && defined(__x86_64__))
  return rounded(x);
#else
  return x;
#endif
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
  if constexpr (INGOT_DETAIL_SET == 1 && INGOT_DETAIL_LOOSE) return guarded(guarded(a * b) + c);
  else return xsimd::fma(a, b, c);
}
INGOT_DETAIL_LEAF vec less_product(vec a, vec b, vec c) { return xsimd::fnma(b, c, a); }
INGOT_DETAIL_LEAF vec magnitude(vec x) { return xsimd::abs(x); }

/// `result` with the sign of `x`, where it has none of its own or the same.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> signed_like(simd<Lane> x, simd<Lane> result) {
  return result | (x & every<Lane, special::minus_zero>());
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

// On NEON, xsimd only estimates a float's quotient and square root. So do x86 compilers under
// -ffast-math, which gives NaN for a divisor that is tiny or huge, and may make `x / x` less
// than 1.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> quotient(simd<Lane> a, simd<Lane> b) {
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#pragma float_control(precise, on)
#endif
#if INGOT_DETAIL_LOOSE && defined(__x86_64__) && (INGOT_DETAIL_SET > 1 || INGOT_DETAIL_VEX)
  if constexpr (parts<Lane> == 1)
    __asm__("vdivps {%1, %0, %0|%0, %0, %1}" : "+v"(a.data) : "v"(b.data));
  else __asm__("vdivpd {%1, %0, %0|%0, %0, %1}" : "+v"(a.data) : "v"(b.data));
#elif INGOT_DETAIL_LOOSE && defined(__x86_64__)
  if constexpr (parts<Lane> == 1) __asm__("divps {%1, %0|%0, %1}" : "+x"(a.data) : "x"(b.data));
  else __asm__("divpd {%1, %0|%0, %1}" : "+x"(a.data) : "x"(b.data));
#else
#if INGOT_DETAIL_LOOSE && defined(__aarch64__)
  __asm__("" : "+w"(b.data) : "w"(a.data));  // No two quotients share a reciprocal.
#endif
  a.data =
      (typename simd<Lane>::register_type)((plain_vector<Lane>)a.data / (plain_vector<Lane>)b.data);
#endif
  return a;
}
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> square_root(simd<Lane> x) {
#ifdef __aarch64__
  if constexpr (parts<Lane> == 1) return vsqrtq_f32(x);
#elif INGOT_DETAIL_LOOSE && defined(__x86_64__)
  if constexpr (parts<Lane> == 1) {
#if INGOT_DETAIL_SET > 1 || INGOT_DETAIL_VEX
    __asm__("vsqrtps %0, %0" : "+v"(x.data));
#else
    __asm__("sqrtps %0, %0" : "+x"(x.data));
#endif
    return x;
  }
#endif
  return guarded(xsimd::sqrt(x));
}

// `larger` and `smaller` give `b` if either operand is NaN. `load_first` and `store_first` touch
// only `count` 32-bit words, which may be fewer than none or more than a vector's.
#if INGOT_DETAIL_SET == 3

INGOT_DETAIL_LEAF vec larger(vec a, vec b) { return _mm512_maskz_max_ps(0xffff, a, b); }
INGOT_DETAIL_LEAF vec smaller(vec a, vec b) { return _mm512_maskz_min_ps(0xffff, a, b); }
INGOT_DETAIL_LEAF __mmask16 first_words(int count) {
  return static_cast<__mmask16>(count >= 16 ? 0xffff : count <= 0 ? 0 : (1 << count) - 1);
}
INGOT_DETAIL_LEAF vec load_first(const void* from, int count) {
  return _mm512_maskz_loadu_ps(first_words(count), from);
}
INGOT_DETAIL_LEAF void store_first(void* to, vec x, int count) {
  _mm512_mask_storeu_ps(to, first_words(count), x);
}

#elif INGOT_DETAIL_SET == 2

INGOT_DETAIL_LEAF vec larger(vec a, vec b) { return _mm256_max_ps(a, b); }
INGOT_DETAIL_LEAF vec smaller(vec a, vec b) { return _mm256_min_ps(a, b); }
INGOT_DETAIL_LEAF __m256i first_words(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
INGOT_DETAIL_LEAF vec load_first(const void* from, int count) {
  if (__builtin_constant_p(count) && count == 4)
    return _mm256_zextps128_ps256(_mm_loadu_ps(static_cast<const float*>(from)));
  return _mm256_maskload_ps(static_cast<const float*>(from), first_words(count));
}
/// In pieces, since a masked store is slow on AMD and cannot be forwarded to the next load.
INGOT_DETAIL_LEAF void store_first(void* to, vec x, int count) {
  auto* out = static_cast<float*>(to);
  if (count >= 8) return _mm256_storeu_ps(out, x);
  __m128 rest = _mm256_castps256_ps128(x);
  if (count >= 4)
    _mm_storeu_ps(out, rest), rest = _mm256_extractf128_ps(x, 1), out += 4, count -= 4;
  if (count >= 2)
    __builtin_memcpy(out, &rest, 8), rest = _mm_movehl_ps(rest, rest), out += 2, count -= 2;
  if (count >= 1) __builtin_memcpy(out, &rest, 4);
}

#else

#if INGOT_DETAIL_SET == 1
INGOT_DETAIL_LEAF vec larger(vec a, vec b) { return _mm_max_ps(a, b); }
INGOT_DETAIL_LEAF vec smaller(vec a, vec b) { return _mm_min_ps(a, b); }
#endif
[[gnu::noinline]] inline vec load_few(const void* from, int count) {
  float words[width] = {};
  for (int i = 0; i < width - 1; ++i)
    if (i < count) __builtin_memcpy(words + i, static_cast<const float*>(from) + i, 4);
  return vec::load_unaligned(words);
}
[[gnu::noinline]] inline void store_few(void* to, vec x, int count) {
  float words[width];
  x.store_unaligned(words);
  for (int i = 0; i < width - 1; ++i)
    if (i < count) __builtin_memcpy(static_cast<float*>(to) + i, words + i, 4);
}
INGOT_DETAIL_LEAF vec load_first(const void* from, int count) {
  return count >= width ? vec::load_unaligned(static_cast<const float*>(from))
                        : load_few(from, count);
}
INGOT_DETAIL_LEAF void store_first(void* to, vec x, int count) {
  if (count >= width) x.store_unaligned(static_cast<float*>(to));
  else store_few(to, x, count);
}

#endif

template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> larger(simd<Lane> a, simd<Lane> b) {
  return xsimd::select(b < a, a, b);
}
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> smaller(simd<Lane> a, simd<Lane> b) {
  return xsimd::select(a < b, a, b);
}

/// The first `count` 32-bit words of `a`, and the rest of `b`.
INGOT_DETAIL_LEAF vec first_then(int count, vec a, vec b) {
#if INGOT_DETAIL_SET == 3
  return _mm512_mask_blend_ps(first_words(count), b, a);
#else
  return xsimd::select(lane_numbers<float>() < vec(static_cast<float>(count)), a, b);
#endif
}
