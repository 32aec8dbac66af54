// The passes of a complex Fourier transform. They take their sizes at run time, so transforms of
// all lengths and of both directions share them.

template <class T, int Lanes>
struct lanes_of {
  using type INGOT_DETAIL_VECTOR(Lanes * sizeof(T)) = T;
};
template <class T>
struct lanes_of<T, 1> {
  using type = T;
};

/// Takes turns between `a` and `b`, `Unit` lanes at a time, from one half of each `Span` lanes.
template <int Unit, int Span, int Half, class V, int... I>
INGOT_DETAIL_LEAF V zipped(V a, V b, std::integer_sequence<int, I...>) {
  return INGOT_DETAIL_SHUFFLE(a, b,
                              (I / Unit % 2 * int{sizeof...(I)} + I / Span * Span +
                               Half * Span / 2 + I % Span / (2 * Unit) * Unit + I % Unit)...);
}

/// Lane i is lane `Start + i * Step` of `a` and then `b`.
template <int Start, int Step, class V, int... I>
INGOT_DETAIL_LEAF V picked(V a, V b, std::integer_sequence<int, I...>) {
  return INGOT_DETAIL_SHUFFLE(a, b, (Start + I * Step)...);
}

/// A complex number in each lane.
template <class T, int Lanes>
struct complexes {
  using part = typename lanes_of<T, Lanes>::type;
  static constexpr std::make_integer_sequence<int, Lanes> each{};
  part re, im;

  INGOT_DETAIL_LEAF static complexes load(const T* real, const T* imaginary) {
    part a, b;
    std::memcpy(&a, real, sizeof a), std::memcpy(&b, imaginary, sizeof b);
    return {a, b};
  }
  INGOT_DETAIL_LEAF void store(T* real, T* imaginary) const {
    const part a = re, b = im;
    std::memcpy(real, &a, sizeof a), std::memcpy(imaginary, &b, sizeof b);
  }
  /// From memory in which the two parts of each number lie side by side.
  INGOT_DETAIL_LEAF static complexes load_pairs(const T* from) {
    const complexes z = load(from, from + Lanes);
    if constexpr (Lanes == 1) return z;
    else return {picked<0, 2>(z.re, z.im, each), picked<1, 2>(z.re, z.im, each)};
  }
  INGOT_DETAIL_LEAF void store_pairs(T* to) const {
    if constexpr (Lanes == 1) store(to, to + 1);
    else zip<1, Lanes>({re, im}).store(to, to + Lanes);
  }

  template <int Unit, int Span>
  INGOT_DETAIL_LEAF static complexes zip(complexes z) {
    return {zipped<Unit, Span, 0>(z.re, z.im, each), zipped<Unit, Span, 1>(z.re, z.im, each)};
  }
  INGOT_DETAIL_LEAF complexes reversed() const {
    if constexpr (Lanes == 1) return *this;
    else return {picked<Lanes - 1, -1>(re, re, each), picked<Lanes - 1, -1>(im, im, each)};
  }

  INGOT_DETAIL_LEAF complexes operator+(complexes z) const { return {re + z.re, im + z.im}; }
  INGOT_DETAIL_LEAF complexes operator-(complexes z) const { return {re - z.re, im - z.im}; }
  INGOT_DETAIL_LEAF complexes operator*(T x) const { return {re * x, im * x}; }
  INGOT_DETAIL_LEAF complexes conjugate() const { return {re, -im}; }
  INGOT_DETAIL_LEAF complexes times_minus_i() const { return {im, -re}; }
  /// `z` has as many lanes, or one.
  template <int Others>
  INGOT_DETAIL_LEAF complexes operator*(complexes<T, Others> z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
};

/// The transform of `Radix` points, in place.
template <int Radix, class T, int Lanes>
INGOT_DETAIL_LEAF void butterfly(complexes<T, Lanes>* z) {
  using points = complexes<T, Lanes>;
  if constexpr (Radix == 2) {
    const points first = z[0];
    z[0] = first + z[1], z[1] = first - z[1];
  } else if constexpr (Radix == 3) {
    constexpr auto sine = static_cast<T>(0.8660254037844386);
    const points sum = z[1] + z[2], middle = z[0] - sum * T{0.5};
    const points side = ((z[1] - z[2]) * sine).times_minus_i();
    z[0] = z[0] + sum, z[1] = middle + side, z[2] = middle - side;
  } else if constexpr (Radix == 4) {
    const points a = z[0] + z[2], b = z[0] - z[2];
    const points c = z[1] + z[3], d = (z[1] - z[3]).times_minus_i();
    z[0] = a + c, z[1] = b + d, z[2] = a - c, z[3] = b - d;
  } else if constexpr (Radix == 5) {
    constexpr auto cos_1 = static_cast<T>(0.30901699437494745),
                   cos_2 = static_cast<T>(-0.8090169943749475),
                   sin_1 = static_cast<T>(0.9510565162951535),
                   sin_2 = static_cast<T>(0.5877852522924731);
    const points a = z[1] + z[4], b = z[2] + z[3], c = z[1] - z[4], d = z[2] - z[3];
    const points middle_1 = z[0] + a * cos_1 + b * cos_2, middle_2 = z[0] + a * cos_2 + b * cos_1;
    const points side_1 = (c * sin_1 + d * sin_2).times_minus_i();
    const points side_2 = (c * sin_2 - d * sin_1).times_minus_i();
    z[0] = z[0] + a + b;
    z[1] = middle_1 + side_1, z[4] = middle_1 - side_1;
    z[2] = middle_2 + side_2, z[3] = middle_2 - side_2;
  } else {
    constexpr auto diagonal = static_cast<T>(0.7071067811865476);
    points even[] = {z[0], z[2], z[4], z[6]}, odd[] = {z[1], z[3], z[5], z[7]};
    butterfly<4>(even), butterfly<4>(odd);
    odd[1] = (odd[1] + odd[1].times_minus_i()) * diagonal;
    odd[2] = odd[2].times_minus_i();
    odd[3] = (odd[3].times_minus_i() - odd[3]) * diagonal;
    INGOT_DETAIL_UNROLL(4)
      for (int k = 0; k < 4; ++k) z[k] = even[k] + odd[k], z[k + 4] = even[k] - odd[k];
  }
}

/// Transposes the squares whose elements are `Unit` lanes and whose rows are `Span` lanes, of every
/// `Unit`-th vector.
template <int Unit, int Span, int Left = Span / Unit, class T, int Lanes>
INGOT_DETAIL_LEAF void transpose_squares(complexes<T, Lanes>* z) {
  if constexpr (Left > 1) {
    constexpr auto each = complexes<T, Lanes>::each;
    complexes<T, Lanes> next[Lanes];
    INGOT_DETAIL_UNROLL(8)
      for (int i = 0; i < Lanes / 2; ++i) {
        const int first = i / (Span / 2) * Span + i % Unit, row = i % (Span / 2) / Unit * Unit;
        const complexes<T, Lanes> a = z[first + row], b = z[first + row + Span / 2];
        next[first + 2 * row] = {zipped<Unit, Span, 0>(a.re, b.re, each),
                                 zipped<Unit, Span, 0>(a.im, b.im, each)};
        next[first + 2 * row + Unit] = {zipped<Unit, Span, 1>(a.re, b.re, each),
                                        zipped<Unit, Span, 1>(a.im, b.im, each)};
      }
    INGOT_DETAIL_UNROLL(8)
      for (int i = 0; i < Lanes; ++i) z[i] = next[i];
    transpose_squares<Unit, Span, Left / 2>(z);
  }
}

/// Where the vector after the one at `i` starts, or `count` if there is none. The last one overlaps
/// the one before, so no loop needs a tail.
template <int Lanes>
INGOT_DETAIL_LEAF i64 next_vector(i64 i, i64 count) {
  return i + Lanes >= count ? count : lesser(i + Lanes, count - Lanes);
}

/// Points `step` apart. The imaginary parts lie `plane` after the real ones.
template <int Radix, class T, int Lanes>
INGOT_DETAIL_LEAF void load_points(complexes<T, Lanes>* z, const T* from, i64 step, i64 plane) {
  INGOT_DETAIL_UNROLL(8)
    for (int j = 0; j < Radix; ++j, from = unrelated(from + step))
      z[j] = complexes<T, Lanes>::load(from, from + plane);
}

template <int Radix, class T, int Lanes>
INGOT_DETAIL_LEAF void store_points(const complexes<T, Lanes>* z, T* to, i64 step, i64 plane) {
  INGOT_DETAIL_UNROLL(8)
    for (int j = 0; j < Radix; ++j, to = unrelated(to + step)) z[j].store(to, to + plane);
}

/// Each twiddle has `Distinct` lanes.
template <int Radix, int Distinct, class T, int Lanes>
INGOT_DETAIL_LEAF void twiddle(complexes<T, Lanes>* z, const T* from, i64 rest) {
  INGOT_DETAIL_UNROLL(8)
    for (int j = 1; j < Radix; ++j, from = unrelated(from + 2 * rest))
      z[j] = z[j] * complexes<T, Distinct>::load(from, from + rest);
}

/// A `fourier_pass` with its lanes along the run. The twiddles of the last are all 1.
template <class T, int Radix, int Lanes, bool IsLast>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void pass_along_runs(const T* from, T* to, i64 plane,
                                                              const T* twiddles, i64 run,
                                                              i64 rest) {
  for (i64 p = 0; p < rest; ++p)
    for (i64 q = 0; q < run; q = next_vector<Lanes>(q, run)) {
      complexes<T, Lanes> z[Radix];
      load_points<Radix>(z, from + p * run + q, rest * run, plane);
      butterfly<Radix>(z);
      if constexpr (!IsLast) twiddle<Radix, 1>(z, twiddles + p, rest);
      store_points<Radix>(z, to + p * Radix * run + q, run, plane);
    }
}

/// A first pass, with a butterfly in each lane.
template <class T, int Radix>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void transposing_pass(const T* from, T* to, i64 plane,
                                                               const T* twiddles, i64 rest) {
  constexpr int block = lesser(Radix, sizeof(quad) / sizeof(T));
  for (i64 p = 0; p < rest; p = next_vector<Radix>(p, rest)) {
    complexes<T, Radix> z[Radix];
    load_points<Radix>(z, from + p, rest, plane);
    butterfly<Radix>(z);
    twiddle<Radix, Radix>(z, twiddles + p, rest);
    transpose_squares<1, block>(z), transpose_squares<block, Radix>(z);
    store_points<Radix>(z, to + p * Radix, Radix, plane);
  }
}
