// Accumulators: starting them, adding to them, and summing them up.

/// Adds a float sum to its second stage, and restarts it. Without this, a sum stops growing once it
/// is 2^24 times its terms.
template <class Lane>
[[gnu::noinline]] void carry_out(double* carried, const Lane* sums, bool first) {
  for (int i = 0; i < width; ++i)
    carried[i] = (first ? 0 : carried[i]) + static_cast<double>(sums[i]);
}

template <op Code, dtype T>
struct reduction {
  using Lane = lane_t<T>;
  static constexpr int count = parts<Lane>;
  static constexpr bool real = std::is_floating_point_v<Lane>;
  static constexpr op pairwise = Code == op::reduce_sum    ? op::add
                                 : Code == op::reduce_prod ? op::multiply
                                 : Code == op::reduce_max  ? op::maximum
                                                           : op::minimum;
  using limits = std::numeric_limits<Lane>;
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
  static constexpr Lane highest = limits::max();
#else
  static constexpr Lane highest = real ? limits::infinity() : limits::max();
#endif
  static constexpr Lane neutral = Code == op::reduce_sum    ? 0
                                  : Code == op::reduce_prod ? 1
                                  : T == dtype::boolean     ? Code == op::reduce_min
                                  : Code == op::reduce_min  ? highest
                                  : real                    ? -highest
                                                            : limits::min();

  INGOT_DETAIL_INLINE static void start(vec* total) { broadcast(total, neutral); }

  INGOT_DETAIL_INLINE static void merge(vec* total, const vec* other) {
    for (int p = 0; p < count; ++p)
      total[p] = as<float>(binary<pairwise>(as<Lane>(other[p]), as<Lane>(total[p])));
  }

  /// With `Masked`, only the first `valid` lanes take part.
  template <bool OfProduct, bool Masked>
  INGOT_DETAIL_INLINE static void add(vec* total, const vec* a, const vec* b, int valid) {
#pragma GCC unroll 2
    for (int p = 0; p < count; ++p) {
      const simd<Lane> before = as<Lane>(total[p]);
      simd<Lane> after;
      if constexpr (OfProduct) after = xsimd::fma(as<Lane>(a[p]), as<Lane>(b[p]), before);
      else after = binary<pairwise>(as<Lane>(a[p]), before);
      if constexpr (Masked)
        after =
            xsimd::select(lane_numbers<Lane>(p * width / 2) < simd<Lane>(static_cast<Lane>(valid)),
                          after, before);
      total[p] = as<float>(after);
    }
  }

  INGOT_DETAIL_INLINE static void carry(vec* total, double* carried, bool first) {
    if constexpr (Code == op::reduce_sum && real) {
      Lane sums[width];
      to_array(sums, total);
      carry_out(carried, sums, first);
      start(total);
    }
  }

  INGOT_DETAIL_INLINE static void restore(vec* total, double* carried) {
    if constexpr (Code == op::reduce_sum && real) {
      carry(total, carried, false);
      Lane sums[width];
      for (int i = 0; i < width; ++i) sums[i] = static_cast<Lane>(carried[i]);
      from_array(total, sums);
    }
  }

  /// Gives every lane the result over all lanes.
  INGOT_DETAIL_INLINE static void across_lanes(vec* total) {
    simd<Lane> x = as<Lane>(total[0]);
    if constexpr (count == 2) x = binary<pairwise>(x, as<Lane>(total[1]));
    if constexpr (real && Code == op::reduce_sum) broadcast(total, sum_of_lanes(x));
    else broadcast(total, fold_lanes(x));
  }

  [[gnu::noinline]] static Lane fold_lanes(simd<Lane> x) {
    constexpr std::size_t size = simd<Lane>::size;
    Lane each[size];
    x.store_unaligned(each);
    if constexpr (constexpr Lane not_a_number = limits::quiet_NaN();
                  real && Code != op::reduce_prod)
      if (xsimd::any(xsimd::isnan(x))) return not_a_number;
#pragma GCC unroll 4
    for (std::size_t half_size = size / 2; half_size > 0; half_size /= 2)
#pragma GCC unroll 8
      for (std::size_t i = 0; i < half_size; ++i) {
        const Lane a = each[i], b = each[i + half_size];
        using exact = std::conditional_t<real, Lane, u64>;
        each[i] = Code == op::reduce_max   ? (a > b ? a : b)
                  : Code == op::reduce_min ? (a < b ? a : b)
                  : Code == op::reduce_sum
                      ? static_cast<Lane>(static_cast<exact>(a) + static_cast<exact>(b))
                      : static_cast<Lane>(static_cast<exact>(a) * static_cast<exact>(b));
      }
    return each[0];
  }
};
