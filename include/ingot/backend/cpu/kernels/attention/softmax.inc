// What happens to a tile of scores between the two products of attention.

/// The scores of some keys, as a run of vectors.
template <class T>
struct score_run {
  T* scores;
  index_range keys;
  i64 row;      ///< In its block.
  bool across;  ///< The lanes run along the keys of that row, and not along the rows from it on.

  INGOT_DETAIL_LEAF i64 count() const { return keys.end - keys.first; }
  INGOT_DETAIL_LEAF i64 elements() const {
    return across ? round_up(count(), width) : count() * width;
  }
};

template <class T>
INGOT_DETAIL_LEAF T number_from(i64 bits) {
  return std::bit_cast<T>(static_cast<std::uint32_t>(bits));
}

/// Lays an operand out as the scores are. `row_at` starts at their first row.
template <class T, class Element>
INGOT_DETAIL_NOINLINE void spread_operand(T* out, const score_run<T>& run, const Element* in,
                                          const i64* row_at, i64 stride) {
  const i64 count = run.count(), lanes = run.across ? 1 : width;
  in += run.keys.first * stride;
  bool is_shared = !run.across;
  for (i64 r = 1; r < lanes; ++r) is_shared = is_shared && row_at[r] == row_at[0];
  if (is_shared) {
    for (i64 i = 0; i < count; ++i)
      simd<T>(static_cast<T>(in[row_at[0] + i * stride])).store_unaligned(out + i * width);
    return;
  }
  if constexpr (std::is_same_v<T, Element>)
    if (!run.across) return rows_to_lanes(out, in, row_at, stride, count);
  constexpr T truth[] = {0, 1};
  for (i64 r = 0; r < lanes; ++r) {
    const Element* const row = in + row_at[r];
    for (i64 i = 0; i < count; ++i)
      if constexpr (std::is_same_v<T, Element>) out[i] = row[i * stride];
      else out[i * lanes + r] = truth[row[i * stride]];
  }
  for (i64 i = count * lanes; i < run.elements(); ++i) out[i] = 1;
}

/// With a `stride` of 0, the operand is one vector.
template <score_op Does, class T>
INGOT_DETAIL_LEAF void apply_to_each(T* scores, i64 elements, const T* operand, i64 stride,
                                     T fill) {
  const simd<T> zero(T{0}), other = guarded(simd<T>(fill));
  for (i64 i = 0; i < elements; i += width) {
    simd<T> x = simd<T>::load_unaligned(scores + i);
    const simd<T> y = simd<T>::load_unaligned(operand + i * stride);
    if constexpr (Does == score_op::add) x = guarded(x + y);
    if constexpr (Does == score_op::subtract) x = guarded(x - y);
    if constexpr (Does == score_op::multiply) x = guarded(x * y);
    if constexpr (Does == score_op::divide) x = quotient(x, y);
    if constexpr (Does == score_op::tanh) x = activation<opcode_of(op::tanh)>(x);
    if constexpr (Does == score_op::keep) x = xsimd::select(y == zero, other, x);
    if constexpr (Does == score_op::drop) x = xsimd::select(y == zero, x, other);
    x.store_unaligned(scores + i);
  }
}

/// A step is a pass over scores that are in L1, so one copy of the kernel serves every list of
/// them.
template <class T>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void apply_step(score_op does, T* scores, i64 elements,
                                                         const T* operand, i64 stride, T fill) {
  using enum score_op;
  if (does == add) apply_to_each<add>(scores, elements, operand, stride, fill);
  else if (does == subtract) apply_to_each<subtract>(scores, elements, operand, stride, fill);
  else if (does == multiply) apply_to_each<multiply>(scores, elements, operand, stride, fill);
  else if (does == divide) apply_to_each<divide>(scores, elements, operand, stride, fill);
  else if (does == tanh) apply_to_each<tanh>(scores, elements, operand, stride, fill);
  else if (does == keep) apply_to_each<keep>(scores, elements, operand, stride, fill);
  else apply_to_each<drop>(scores, elements, operand, stride, fill);
}

/// Hides the keys outside of each row's limits, and the lanes after the last key.
template <class T>
INGOT_DETAIL_NOINLINE void hide_beyond_limits(const score_run<T>& run,
                                              const attention_block& block) {
  T first[width], end[width];
  const i64 count = run.count();
  for (int lane = 0; lane < width; ++lane) {
    const i64 row = run.across ? run.row : run.row + lane;
    first[lane] = static_cast<T>(block.first_key[row] - run.keys.first);
    end[lane] = static_cast<T>(lesser(block.end_key[row] - run.keys.first, count));
  }
  const simd<T> low = simd<T>::load_unaligned(first), high = simd<T>::load_unaligned(end),
                step(static_cast<T>(run.across ? width : 1));
  simd<T> key = run.across ? lane_numbers<T>() : simd<T>(T{0});
  for (T *at = run.scores, *const stop = at + run.elements(); at != stop; at += width, key += step)
    xsimd::select((low <= key) & (key < high), simd<T>::load_unaligned(at),
                  every<T, special::minus_infinity>())
        .store_unaligned(at);
}

/// An online softmax. Starting from a finite maximum spares the rows that have seen no key yet from
/// infinity minus infinity.
template <class T>
struct running_softmax {
  simd<T> highest, total;

  INGOT_DETAIL_LEAF void start() {
    highest = simd<T>(std::numeric_limits<T>::lowest()), total = simd<T>(T{0});
  }

  INGOT_DETAIL_FRAME static simd<T> weight(simd<T> score, simd<T> peak) {
    return activation<opcode::exp_of_nonpositive>(guarded(score - peak));
  }

  /// Turns scores into weights. Returns the factor for what was summed with the earlier weights.
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY simd<T> take(const score_run<T>& run) {
    T *const scores = run.scores, *const end = scores + run.elements();
    simd<T> peak = highest, other = highest, sum(T{0});
    for (const T *low = scores, *high = end - width; low <= high; low += width, high -= width) {
      peak = larger(simd<T>::load_unaligned(low), peak);
      other = larger(simd<T>::load_unaligned(high), other);
    }
    peak = larger(peak, other);
    if (run.across) reduction<op::reduce_max, dtype_v<T>, true>::across_lanes(&peak);
    for (T* at = scores; at != end; at += width) {
      const simd<T> a = weight(simd<T>::load_unaligned(at), peak);
      a.store_unaligned(at), sum += a;
    }
    const simd<T> factor = weight(highest, peak);
    highest = peak, total = xsimd::fma(total, factor, sum);
    return factor;
  }

  /// The highest score has the weight 1, so a total is less than that only if it is 0.
  INGOT_DETAIL_LEAF simd<T> inverse(bool across, bool spares_blind_rows) {
    if (across) reduction<op::reduce_sum, dtype_v<T>, false>::across_lanes(&total);
    return quotient(simd<T>(T{1}), larger(simd<T>(static_cast<T>(spares_blind_rows)), total));
  }
};
