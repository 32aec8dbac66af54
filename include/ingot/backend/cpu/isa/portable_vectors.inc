// As much of xsimd's interface as the kernels use, on the compiler's own vectors of 16 bytes.
//
// A compiler splits those into single numbers where the target lacks an instruction. So every type
// works everywhere, while xsimd has no `double` on 32-bit NEON, and nothing without vectors.

// No macro tells that a flag lets clang regroup.
#ifdef __clang__
#define INGOT_DETAIL_AS_WRITTEN _Pragma("clang fp reassociate(off) contract(off)")
#else
#define INGOT_DETAIL_AS_WRITTEN
#endif

namespace xsimd {

/// In a bare alias, g++ would take the vector for a `T` when it compares overloads.
template <class T>
struct lanes {
  using type INGOT_DETAIL_VECTOR(16) = T;
};
template <class T>
using lanes_of = typename lanes<T>::type;

/// All ones or all zeros in each lane.
template <class T>
struct batch_bool {
  using register_type = decltype(lanes_of<T>{} < lanes_of<T>{});
  register_type data;

  INGOT_DETAIL_LEAF batch_bool operator!() const { return {~data}; }
  INGOT_DETAIL_LEAF batch_bool operator|(batch_bool b) const { return {data | b.data}; }
  INGOT_DETAIL_LEAF batch_bool operator&(batch_bool b) const { return {data & b.data}; }
  INGOT_DETAIL_LEAF batch_bool operator||(batch_bool b) const { return *this | b; }
  INGOT_DETAIL_LEAF batch_bool operator&&(batch_bool b) const { return *this & b; }
  u64 mask() const {
    u64 bits = 0;
    for (std::size_t i = 0; i < 16 / sizeof(T); ++i) bits |= u64{data[i] != 0} << i;
    return bits;
  }
};

// g++ leaves floats out of 32-bit NEON, which flushes subnormal numbers, unless intrinsics ask.
// It does so even for the intrinsics of these two.
#ifdef __ARM_NEON
INGOT_DETAIL_LEAF float32x4_t is_less(float32x4_t a, float32x4_t b) {
  __asm__("vcgt.f32 %q0, %q2, %q1" : "=w"(a) : "w"(a), "w"(b));
  return a;
}
INGOT_DETAIL_LEAF float32x4_t is_at_most(float32x4_t a, float32x4_t b) {
  __asm__("vcge.f32 %q0, %q2, %q1" : "=w"(a) : "w"(a), "w"(b));
  return a;
}
#define INGOT_DETAIL_ON_NEON(Result, intrinsic) \
  if constexpr (std::is_same_v<T, float>)       \
    return {(typename Result::register_type)intrinsic((float32x4_t)a.data, (float32x4_t)b.data)};
#else
#define INGOT_DETAIL_ON_NEON(Result, intrinsic)
#endif
#define INGOT_DETAIL_BINARY(Result, sign, intrinsic)                \
  INGOT_DETAIL_LEAF friend Result operator sign(batch a, batch b) { \
    INGOT_DETAIL_AS_WRITTEN                                         \
    INGOT_DETAIL_ON_NEON(Result, intrinsic)                         \
    return {(typename Result::register_type)(a.data sign b.data)};  \
  }
#define INGOT_DETAIL_BITWISE(sign)                                 \
  INGOT_DETAIL_LEAF friend batch operator sign(batch a, batch b) { \
    return (register_type)((bits)a.data sign(bits) b.data);        \
  }

template <class T>
struct batch {
  using value_type = T;
  using register_type = lanes_of<T>;
  using bits = typename batch_bool<T>::register_type;
  static constexpr std::size_t size = 16 / sizeof(T);
  register_type data;

  batch() = default;
  INGOT_DETAIL_LEAF batch(register_type each) : data(each) {}
  INGOT_DETAIL_LEAF batch(T x) {
    if constexpr (std::is_integral_v<T>) data = register_type{} + x;
    else if constexpr (size == 2) data = register_type{x, x};
    else data = register_type{x, x, x, x};
  }

  INGOT_DETAIL_LEAF static batch load_unaligned(const void* from) {
    batch x;
    __builtin_memcpy(&x.data, from, sizeof x.data);
    return x;
  }
  INGOT_DETAIL_LEAF void store_unaligned(void* to) const {
    __builtin_memcpy(to, &data, sizeof data);
  }
  INGOT_DETAIL_LEAF static bits sign_bits() { return ~bits{} << (8 * sizeof(T) - 1); }
  INGOT_DETAIL_LEAF T get(std::size_t i) const { return data[i]; }

  INGOT_DETAIL_BINARY(batch, +, vaddq_f32)
  INGOT_DETAIL_BINARY(batch, -, vsubq_f32)
  INGOT_DETAIL_BINARY(batch, *, vmulq_f32)
  INGOT_DETAIL_BINARY(batch_bool<T>, <, is_less)
  INGOT_DETAIL_BINARY(batch_bool<T>, <=, is_at_most)
  INGOT_DETAIL_BINARY(batch_bool<T>, ==, vceqq_f32)
  INGOT_DETAIL_LEAF friend batch_bool<T> operator!=(batch a, batch b) { return !(a == b); }
  INGOT_DETAIL_LEAF friend batch operator/(batch a, batch b) { return a.data / b.data; }
  INGOT_DETAIL_BITWISE(&)
  INGOT_DETAIL_BITWISE(|)
  INGOT_DETAIL_BITWISE(^)
  INGOT_DETAIL_LEAF batch operator~() const { return (register_type) ~(bits)data; }
  INGOT_DETAIL_LEAF batch operator-() const {
    if constexpr (std::is_integral_v<T>) return -data;
    else return (register_type)((bits)data ^ sign_bits());
  }
  INGOT_DETAIL_LEAF batch operator<<(int count) const { return data << count; }
  INGOT_DETAIL_LEAF batch operator>>(int count) const { return data >> count; }
  INGOT_DETAIL_LEAF batch& operator+=(batch b) { return *this = *this + b; }
  INGOT_DETAIL_LEAF batch& operator-=(batch b) { return *this = *this - b; }
  INGOT_DETAIL_LEAF batch& operator*=(batch b) { return *this = *this * b; }
  INGOT_DETAIL_LEAF batch& operator|=(batch b) { return *this = *this | b; }
  INGOT_DETAIL_LEAF batch& operator^=(batch b) { return *this = *this ^ b; }
  INGOT_DETAIL_LEAF batch& operator>>=(int count) { return *this = *this >> count; }
};
#undef INGOT_DETAIL_AS_WRITTEN
#undef INGOT_DETAIL_ON_NEON
#undef INGOT_DETAIL_BINARY
#undef INGOT_DETAIL_BITWISE

/// Only wider vectors would use it.
template <class T, std::size_t>
using make_sized_batch_t = batch<T>;

template <class T>
INGOT_DETAIL_LEAF bool any(batch_bool<T> x) {
  const auto halves = (lanes_of<u64>)x.data;
  return (halves[0] | halves[1]) != 0;
}
template <class T>
INGOT_DETAIL_LEAF bool none(batch_bool<T> x) {
  return !any(x);
}
template <class T>
INGOT_DETAIL_LEAF bool all(batch_bool<T> x) {
  return !any(!x);
}

template <class T>
INGOT_DETAIL_LEAF batch<T> select(batch_bool<T> which, batch<T> a, batch<T> b) {
#ifdef __clang__
  return which.data ? a.data : b.data;
#else
  using bits = typename batch<T>::bits;
  return (lanes_of<T>)(((bits)a.data & which.data) | ((bits)b.data & ~which.data));
#endif
}

template <std::floating_point T>
INGOT_DETAIL_LEAF batch<T> abs(batch<T> x) {
  using bits = typename batch<T>::bits;
  return (lanes_of<T>)((bits)x.data & ~x.sign_bits());
}

// Compilers join these lanes again where the target has an instruction.
#define INGOT_DETAIL_EACH_LANE(name)                                          \
  template <class T>                                                          \
  INGOT_DETAIL_LEAF batch<T> name(batch<T> x) {                               \
    INGOT_DETAIL_UNROLL(4)                                                    \
    for (std::size_t i = 0; i < x.size; ++i) x.data[i] = std::name(x.get(i)); \
    return x;                                                                 \
  }
INGOT_DETAIL_EACH_LANE(atan)
INGOT_DETAIL_EACH_LANE(floor)
INGOT_DETAIL_EACH_LANE(nearbyint)
INGOT_DETAIL_EACH_LANE(sqrt)
INGOT_DETAIL_EACH_LANE(tanh)
#undef INGOT_DETAIL_EACH_LANE

template <class T>
INGOT_DETAIL_LEAF batch<T> fma(batch<T> a, batch<T> b, batch<T> c) {
  if constexpr (!INGOT_DETAIL_FUSES || std::is_integral_v<T>) {
    return a * b + c;
#if INGOT_DETAIL_FUSES && defined(__ARM_NEON)
  } else if constexpr (std::is_same_v<T, float>) {
    return (lanes_of<T>)vfmaq_f32((float32x4_t)c.data, (float32x4_t)a.data, (float32x4_t)b.data);
#endif
  } else {
    INGOT_DETAIL_UNROLL(4)
      for (std::size_t i = 0; i < a.size; ++i) a.data[i] = std::fma(a.get(i), b.get(i), c.get(i));
    return a;
  }
}
template <class T>
INGOT_DETAIL_LEAF batch<T> fms(batch<T> a, batch<T> b, batch<T> c) {
  return INGOT_DETAIL_FUSES ? fma(a, b, -c) : a * b - c;
}
template <class T>
INGOT_DETAIL_LEAF batch<T> fnma(batch<T> a, batch<T> b, batch<T> c) {
  return INGOT_DETAIL_FUSES ? fma(-a, b, c) : c - a * b;
}

INGOT_DETAIL_LEAF batch<float> to_float(batch<std::int32_t> x) {
  return INGOT_DETAIL_CONVERT(x.data, lanes_of<float>);
}
/// The least integer for what has none, which the conversion would leave undefined.
INGOT_DETAIL_LEAF batch<std::int32_t> to_int(batch<float> x) {
  constexpr std::int32_t overflow_bits = 0x4f000000;  // 2^31
  const batch_bool<float> fits{(lanes_of<std::int32_t>)abs(x).data < overflow_bits};
  return INGOT_DETAIL_CONVERT(select(fits, x, batch<float>(-0x1p31F)).data, lanes_of<std::int32_t>);
}

template <class T>
INGOT_DETAIL_LEAF void transpose(batch<T>* rows, batch<T>*) {
  const auto a = rows[0].data, b = rows[1].data;
  if constexpr (sizeof(T) == 8) {
    rows[0] = INGOT_DETAIL_SHUFFLE(a, b, 0, 2), rows[1] = INGOT_DETAIL_SHUFFLE(a, b, 1, 3);
  } else {
    const auto c = rows[2].data, d = rows[3].data;
    const lanes_of<T> upper[] = {INGOT_DETAIL_SHUFFLE(a, b, 0, 4, 1, 5),
                                 INGOT_DETAIL_SHUFFLE(a, b, 2, 6, 3, 7)},
                      lower[] = {INGOT_DETAIL_SHUFFLE(c, d, 0, 4, 1, 5),
                                 INGOT_DETAIL_SHUFFLE(c, d, 2, 6, 3, 7)};
    INGOT_DETAIL_UNROLL(2)
      for (int i = 0; i < 2; ++i, rows += 2) {
        rows[0] = INGOT_DETAIL_SHUFFLE(upper[i], lower[i], 0, 1, 4, 5);
        rows[1] = INGOT_DETAIL_SHUFFLE(upper[i], lower[i], 2, 3, 6, 7);
      }
  }
}

}  // namespace xsimd
