// Vectors of one instruction set, and the moves between their lanes.
//
// Every value has `width` lanes, whatever its type. It is kept in `vec` slots: one for a type of up
// to 32 bits (bools are integers 0 and 1), two for a 64-bit type.

template <class Lane>
using simd = xsimd::batch<Lane>;
using vec = simd<float>;

inline constexpr int width = static_cast<int>(vec::size);
static_assert(width <= tuning::most_lanes, "ingot: vectors wider than 512 bits are not supported");

template <dtype T>
using lane_t = element_t<widened(T)>;
template <class Lane>
inline constexpr int parts = static_cast<int>(sizeof(Lane)) / 4;

/// A vector of the compiler's own. Unlike with intrinsics, g++ then sees that a choice can take the
/// mask of a comparison as it is.
template <class Lane>
using plain_vector INGOT_DETAIL_VECTOR(sizeof(vec)) = Lane;

/// A block of 16 bytes. Shuffles within the blocks of a vector are the cheapest.
using quad INGOT_DETAIL_VECTOR(16) = float;
inline constexpr int quads = width / 4;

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
  a.data = INGOT_DETAIL_SHUFFLE(a.data, b.data, (Start + I / Run * Step + I % Run * Jump)...);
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
  x.data = INGOT_DETAIL_SHUFFLE(x.data, x.data, (I ^ Distance)...);
  return x;
}

/// 0, 1, 2 and so on, from `first`.
template <class Lane>
INGOT_DETAIL_LEAF simd<Lane> lane_numbers(int first = 0) {
  alignas(64) static constexpr Lane numbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
  return simd<Lane>::load_unaligned(numbers + first);
}

struct entries;

/// Hides where a value comes from, or compilers would keep each address that it leads to on the
/// stack.
template <class X>
INGOT_DETAIL_LEAF X unrelated(X x) {
  INGOT_DETAIL_FORGET(x);
  return x;
}

/// The address may lie beyond the tensor, so it is computed as an integer.
INGOT_DETAIL_LEAF void prefetch_at(const void* base, i64 bytes) {
  const auto address = std::bit_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(bytes);
  INGOT_DETAIL_PREFETCH(std::bit_cast<const char*>(address), 3);
  INGOT_DETAIL_SIDE_EFFECT();
}
INGOT_DETAIL_LEAF void prefetch_to_l2(std::uintptr_t address) {
  INGOT_DETAIL_PREFETCH(std::bit_cast<const char*>(address), 2);
}
