// Accumulators: starting them, adding to them, and summing them up.

/// Adds a float sum to its second stage, and returns what that loses to rounding, with which the
/// sum goes on. Without this, a sum stops growing once it is 2^24 times its terms.
template <class Lane>
INGOT_DETAIL_NOINLINE vec carry_out(vec* carried, vec sum, bool first) {
  const simd<Lane> zero(Lane{0}), before = first ? zero : as<Lane>(*carried);
  const simd<Lane> total = rounded(before + as<Lane>(sum));
  const simd<Lane> lost = rounded(as<Lane>(sum) - rounded(total - before));
  *carried = as<float>(total);
  return as<float>(xsimd::select(is_finite(lost), lost, zero));
}

/// With `SkipsNan`, a maximum of floats never takes a NaN in.
template <op Code, dtype T, bool SkipsNan>
struct reduction {
  using Lane = lane_t<T>;
  static constexpr int count = parts<Lane>;
  static constexpr bool real = std::is_floating_point_v<Lane>;
  static constexpr op pairwise = combiner_of(Code);
  using limits = std::numeric_limits<Lane>;
  static constexpr Lane neutral = Code == op::reduce_sum    ? 0
                                  : Code == op::reduce_prod ? 1
                                  : T == dtype::boolean     ? Code == op::reduce_min
                                  : Code == op::reduce_min  ? limits::max()
                                                            : limits::lowest();

  INGOT_DETAIL_LEAF static void start(vec* total) {
    constexpr special end = Code == op::reduce_min ? special::infinity : special::minus_infinity;
    if constexpr (real && needs_a_term(Code))
      total[0] = total[count - 1] = as<float>(every<Lane, end>());
    else broadcast(total, neutral);
  }

  INGOT_DETAIL_LEAF static vec joined(vec term, vec total) {
    if constexpr (SkipsNan) return larger(term, total);
    else return as<float>(binary<pairwise>(as<Lane>(term), as<Lane>(total)));
  }

  INGOT_DETAIL_LEAF static void merge(vec* total, const vec* other) {
    total[0] = joined(other[0], total[0]);
    if constexpr (count == 2) total[1] = joined(other[1], total[1]);
  }

  /// With `Masked`, only the first `valid` lanes take part.
  template <bool OfProducts, bool Masked, int Part = 0>
  INGOT_DETAIL_FRAME static void add(vec* total, const vec* a, const vec* b, int valid) {
    const simd<Lane> before = as<Lane>(total[Part]);
    simd<Lane> after;
    if constexpr (OfProducts) after = xsimd::fma(as<Lane>(a[Part]), as<Lane>(b[Part]), before);
    else after = as<Lane>(joined(a[Part], total[Part]));
    if constexpr (Masked)
      total[Part] = first_then(valid * count - Part * width, as<float>(after), total[Part]);
    else total[Part] = as<float>(after);
    if constexpr (Part + 1 < count) add<OfProducts, Masked, 1>(total, a, b, valid);
  }

  INGOT_DETAIL_FRAME static void carry(vec* total, vec* carried, bool first) {
    if constexpr (Code == op::reduce_sum && real) {
      total[0] = carry_out<Lane>(carried, total[0], first);
      if constexpr (count == 2) total[1] = carry_out<Lane>(carried + 1, total[1], first);
    }
  }

  INGOT_DETAIL_FRAME static void restore(vec* total, const vec* carried) {
    if constexpr (Code == op::reduce_sum && real) merge(total, carried);
  }

  /// Gives every lane the result over all lanes.
  INGOT_DETAIL_LEAF static void across_lanes(vec* total) {
    vec x = total[0];
    if constexpr (count == 2) x = joined(x, total[1]);
    if constexpr (width > 8) x = joined(x, exchanged<8>(x, each_lane));
    if constexpr (width > 4) x = joined(x, exchanged<4>(x, each_lane));
    x = joined(x, exchanged<2>(x, each_lane));
    if constexpr (count == 1) x = joined(x, exchanged<1>(x, each_lane));
    // Which of two zeros is the larger depends on their order, and so on the lane.
    if constexpr (real && needs_a_term(Code)) x = shuffled<0, 0, count, 1>(x, x, each_lane);
    total[0] = total[count - 1] = x;
  }
};
