// Runs attention a block of rows at a time, and within that a tile of keys at a time.

template <class T>
class attention_kernel {
  using limits = tuning::attention;
  using role = attention_parameters::role;
  static constexpr i64 strip = 2 * width, few_rows = lesser(limits::few_rows, width);
  static constexpr i64 run_pitch = limits::keys * width;
  static_assert(limits::rows % strip == 0 && limits::keys % width == 0);

  const attention_parameters p_;
  void* const* buffers_;
  const attention_operand queries_, keys_, values_;
  T *const scratch_, *const sums_, *const result_;
  const T scale_;
  const bool spares_;

  T scale() const {
    const attention_operand own = p_.operand(role::scale);
    return own.is_constant() ? number_from<T>(own.number) : *own.at.in<T>(buffers_);
  }

  INGOT_DETAIL_NOINLINE void take_steps(const score_run<T>& run,
                                        const attention_block& block) const {
    T* const room = scratch_ + attention_layout::operand;
    for (i64 i = 0; i < p_.steps; ++i) {
      const attention_operand of = p_.operand_of_step(i);
      const bool masks = p_.step(i) == score_op::keep || p_.step(i) == score_op::drop;
      const i64* const row_at = block.operand_at[i] + run.row;
      if (of.is_constant())
        simd<T>(masks ? static_cast<T>(of.number) : number_from<T>(of.number))
            .store_unaligned(room);
      else if (masks) spread_operand(room, run, of.at.in<bool>(buffers_), row_at, of.key_stride);
      else spread_operand(room, run, of.at.in<T>(buffers_), row_at, of.key_stride);
      apply_step(p_.step(i), run.scores, run.elements(), room, !of.is_constant(),
                 number_from<T>(p_.fill_of_step(i)));
    }
  }

  /// See `running_softmax::take`.
  simd<T> to_weights(const score_run<T>& run, const attention_block& block, index_range seen_by_all,
                     running_softmax<T>& softmax) const {
    if (p_.steps > 0) take_steps(run, block);
    if (run.keys.first < seen_by_all.first || run.keys.end > seen_by_all.end ||
        (run.across && run.count() % width != 0))
      hide_beyond_limits(run, block);
    return softmax.take(run);
  }

  /// A strip is two vectors of rows. All take their turn at a tile of keys while
  /// that is in the cache.
  INGOT_DETAIL_NOINLINE void in_strips(const attention_block& block) const {
    const i64 rows = block.rows_in_strips;
    const i64 depth = p_.depth, outputs = p_.outputs, padded = round_up(rows, strip);
    const T *const keys = keys_.at.in<T>(buffers_) + block.keys_at, *const values =
                                                                        values_.at.in<T>(buffers_) +
                                                                        block.values_at;
    T* const queries = scratch_ + attention_layout::rows;
    running_softmax<T> softmax[limits::rows / width];
    visible_keys visible[limits::rows / strip];
    for (i64 row = 0; row < padded; row += width) {
      rows_to_lanes(queries + row * depth, queries_.at.in<T>(buffers_), block.query_at + row,
                    queries_.feature_stride, depth);
      softmax[row / width].start();
      if (row % strip == 0) visible[row / strip] = block.visible_to(row, strip);
    }
    std::fill_n(sums_, padded * outputs, T{0});

    const index_range all = block.visible_to(0, rows).to_any;
    for (i64 key = all.first; key < all.end; key += limits::keys)
      for (i64 row = 0; row < rows; row += strip) {
        const auto [to_any, to_all] = visible[row / strip];
        const index_range own{greater(key, to_any.first), lesser(key + limits::keys, to_any.end)};
        if (own.first >= own.end) continue;
        product_by_lanes<T>{
            .factor = {simd<T>(scale_), simd<T>(scale_)},
            .left = {keys + own.first * keys_.key_stride, keys_.key_stride, keys_.feature_stride},
            .rows = own.end - own.first,
            .depth = depth,
            .right = queries + row * depth,
            .out = scratch_,
            .right_pitch = depth * width,
            .out_pitch = run_pitch,
            .accumulates = false}
            .run();
        running_softmax<T>* const both = softmax + row / width;
        product_by_lanes<T>{
            .factor = {to_weights({scratch_, own, row, false}, block, to_all, both[0]),
                       to_weights({scratch_ + run_pitch, own, row + width, false}, block, to_all,
                                  both[1])},
            .left = {values + own.first * values_.key_stride, values_.feature_stride,
                     values_.key_stride},
            .rows = outputs,
            .depth = own.end - own.first,
            .right = scratch_,
            .out = sums_ + row * outputs,
            .right_pitch = run_pitch,
            .out_pitch = outputs * width,
            .accumulates = true}
            .run();
      }
    for (i64 row = 0; row < rows; row += width)
      lanes_to_rows(result_, block.result_at + row, sums_ + row * outputs, outputs,
                    softmax[row / width].inverse(false, spares_));
  }

  /// One tile of keys for `Rows` rows from `row` on, of which the last may repeat the one before.
  template <int Rows>
  INGOT_DETAIL_FRAME void take_tile(const attention_block& block, i64 row, index_range own,
                                    const visible_keys& visible, running_softmax<T>* softmax,
                                    T* sums) const {
    const auto [keys, values] = tile_at(block, own);
    const i64 rest = visible.to_any.end - own.end;
    const dense_rows<T> next =
        rest > 0 ? tile_at(block, {own.end, own.end + lesser(rest, limits::keys)}).first : keys;
    const T* queries[Rows];
    simd<T> factors[Rows];
    for (int r = 0; r < Rows; ++r) {
      queries[r] = queries_.at.in<T>(buffers_) + block.query_at[row + r];
      simd<T>(T{0}).store_unaligned(scratch_ + r * limits::keys + (keys.count - 1) / width * width);
    }
    score_rows<T, Rows>(scratch_, queries, keys, scale_, values);
    INGOT_DETAIL_UNROLL(1)
      for (int r = 0; r < Rows; ++r)
        factors[r] = to_weights({scratch_ + r * limits::keys, own, row + r, true}, block,
                                visible.to_all, softmax[r]);
    const i64 pitch = round_up(p_.outputs, width);
    i64 i = 0;
    for (; i + 4 * width <= p_.outputs; i += 4 * width)
      weigh_rows<T, Rows, 4>(sums, pitch, factors, scratch_, i, values, next);
    for (; i < p_.outputs; i += width)
      weigh_rows<T, Rows, 1>(sums, pitch, factors, scratch_, i, values, next);
  }

  std::pair<dense_rows<T>, dense_rows<T>> tile_at(const attention_block& block,
                                                  index_range own) const {
    return {{keys_.at.in<T>(buffers_) + block.keys_at + own.first * keys_.key_stride,
             keys_.key_stride, own.end - own.first, p_.depth},
            {values_.at.in<T>(buffers_) + block.values_at + own.first * values_.key_stride,
             values_.key_stride, own.end - own.first, p_.outputs}};
  }

  /// The other rows, by twos and threes, which fill the registers. A tile of keys comes
  /// from memory once for all of them.
  INGOT_DETAIL_NOINLINE void few_at_a_time(const attention_block& block) const {
    const i64 first = block.rows_in_strips;
    const i64 rows = block.rows - first, outputs = p_.outputs, pitch = round_up(outputs, width);
    running_softmax<T> softmax[few_rows];
    for (running_softmax<T>& each : softmax) each.start();
    std::fill_n(sums_, greater(rows, 2) * pitch, T{0});

    const visible_keys visible = block.visible_to(first, rows);
    for (i64 key = visible.to_any.first; key < visible.to_any.end; key += limits::keys) {
      const index_range own{key, lesser(key + limits::keys, visible.to_any.end)};
      i64 r = 0;
      for (; rows - r == 3 || rows - r > 4; r += 3)
        take_tile<3>(block, first + r, own, visible, softmax + r, sums_ + r * pitch);
      for (; r < rows; r += 2)
        take_tile<2>(block, first + r, own, visible, softmax + r, sums_ + r * pitch);
    }
    for (i64 r = 0; r < rows; ++r) {
      const simd<T> inverse = softmax[r].inverse(true, spares_);
      for (i64 i = 0; i < outputs; i += width)
        store_first(result_ + block.result_at[first + r] + i,
                    simd<T>::load_unaligned(sums_ + r * pitch + i) * inverse,
                    static_cast<int>(lesser(outputs - i, width)));
    }
  }

  attention_kernel(kernel_parameters parameters, void* const* buffers)
      : p_(attention_parameters::read(parameters)),
        buffers_(buffers),
        queries_(p_.operand(role::queries)),
        keys_(p_.operand(role::keys)),
        values_(p_.operand(role::values)),
        scratch_(static_cast<T*>(buffers[p_.scratch_buffer])),
        sums_(scratch_ + attention_layout::sums(p_.depth)),
        result_(p_.operand(role::result).at.template in<T>(buffers)),
        scale_(scale()),
        spares_(p_.spares_blind_rows || p_.key_count == 0) {}

 public:
  static void run(kernel_parameters parameters, void* const* buffers) {
    const attention_kernel k(parameters, buffers);
    const bool is_dense = k.queries_.feature_stride == 1 && k.keys_.feature_stride == 1 &&
                          k.values_.feature_stride == 1;
    for (i64 number = k.p_.blocks.first; number < k.p_.blocks.end; ++number) {
      const attention_block block(k.p_, buffers, number, strip, is_dense ? few_rows : 0);
      if (block.rows_in_strips > 0) k.in_strips(block);
      if (block.rows_in_strips < block.rows) k.few_at_a_time(block);
    }
  }
};
