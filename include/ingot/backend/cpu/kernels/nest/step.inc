// Executes instructions. After inlining, the slots that they name are registers.

/// The values of a nest, by level.
struct registers {
  vec* at[3];
};

/// `Kind` is an instruction without its slots, so that few of these are instantiated.
template <u64 Kind, bool Partial>
INGOT_DETAIL_FRAME void step([[maybe_unused]] vec* to, [[maybe_unused]] const vec* a,
                             [[maybe_unused]] const vec* b, [[maybe_unused]] const vec* c,
                             [[maybe_unused]] int number, [[maybe_unused]] int distance,
                             [[maybe_unused]] const cursor& at) {
  constexpr instruction i = instruction::from(Kind);
  if constexpr (i.code == opcode::load_interleaved) {
    load_interleaved<i.type, i.packs, i.immediate(), i.detail + 1, Partial>(to, at.operands[number],
                                                                            0, at);
  } else if constexpr (i.code == opcode::load_interleaved_at) {
    const i64 offset = ((plain_vector<i64>)a->data)[0];
    load_interleaved<i.type, i.packs, i.immediate(), i.detail + 1, Partial>(to, at.operands[number],
                                                                            offset, at);
  } else if constexpr (i.code == opcode::store_interleaved) {
    store_interleaved<i.type, i.packs, i.immediate(), i.detail + 1, Partial>(a, at.operands[number],
                                                                             at);
  } else if constexpr (i.code == opcode::copy) {
    copy<lane_t<i.type>>(to, a);
  } else if constexpr (i.code == opcode::in_phase) {
    constexpr int each = parts<lane_t<i.type>>;
    if (at.phase == 0) copy<lane_t<i.type>>(to, a);
    else if (at.phase == 1) copy<lane_t<i.type>>(to, a + each);
    else copy<lane_t<i.type>>(to, a + 2 * each);
  } else if constexpr (i.code == opcode::repeat) {
    repeat<lane_bytes<i.type, i.packs>, i.immediate(), i.detail>(to, a);
  } else if constexpr (i.code == opcode::swizzle) {
    constexpr int order = i.immediate();
    *to = from_two < order & 3, order / 4 % 4, order / 16 % 4, order / 64 > (*a, *a, each_lane);
  } else if constexpr (i.code == opcode::truncate || i.code == opcode::truncate_bounded) {
    *to = truncated_low_bits<(i.code != opcode::truncate)>(*a);
  } else if constexpr (i.code == opcode::sine_and_cosine) {
    using Lane = lane_t<i.type>;
    sine_and_cosine<Lane>(to[0], to[parts<Lane>], a[0]);
    if constexpr (parts<Lane> == 2 && i.layout == lanes::same) to[1] = to[0], to[3] = to[2];
    else if constexpr (parts<Lane> == 2) sine_and_cosine<Lane>(to[1], to[3], a[1]);
  } else if constexpr (i.code == opcode::load_repeated) {
    const operand& o = at.operands[number];
    *to =
        repeated_quad(o.base + 4 * (position_of<lanes::same>(o, at) + (at.lane & ~15) + distance));
  } else if constexpr (i.packs != packing::wide) {
    packed_step<Kind, Partial>(to, a, b, c, number, distance, at);
  } else if constexpr (i.has_immediate()) {
    to[0] = by_power_of_2<i.code, lane_t<i.type>, i.immediate()>(a[0]);
    if constexpr (size_of(i.type) == 8) to[1] = by_power_of_2<i.code, i64, i.immediate()>(a[1]);
  } else if constexpr (i.code == opcode::load_quietly && isa.widens && !Partial) {
    const operand& o = at.operands[number];
    *to = load_halves(reinterpret_cast<const element_t<i.type>*>(o.base) +
                      position_of<i.layout>(o, at) + distance);
  } else if constexpr (i.code == opcode::load || i.code == opcode::load_quietly) {
    load<i.type, i.layout, i.detail, Partial>(to, a, b, at.operands[number], distance, at);
  } else if constexpr (i.code == opcode::store && i.detail == instruction::has_offset) {
    store_at_offsets<i.type, i.layout>(a, b, at.operands[number], at);
  } else if constexpr (i.code == opcode::store && i.detail == instruction::unrounded) {
    store_rounded<i.type, i.layout, Partial>(*a, at.operands[number], at);
  } else if constexpr (i.code == opcode::store && i.detail == instruction::apart) {
    operand hidden = at.operands[number];
    INGOT_DETAIL_FORGET(hidden.base);
    store<i.type, i.layout, Partial>(a, hidden, at);
  } else if constexpr (i.code == opcode::store) {
    store<i.type, i.layout, Partial>(a, at.operands[number], at);
  } else if constexpr (i.code == opcode::prefetch) {
    prefetch<size_of(i.type)>(at.operands[number], at);
  } else if constexpr (i.code == opcode::position) {
    count_lanes<i.type, i.layout>(to, at.operands[number], at);
  } else if constexpr (i.code == opcode::constant) {
    if constexpr (size_of(i.type) == 8) broadcast(to, at.constants.bits64(number));
    else broadcast(to, at.constants.bits32(number));
    if constexpr (INGOT_DETAIL_LOOSE && is_float(i.type)) {
      to[0] = as<float>(guarded(as<std::int32_t>(to[0])));
      if constexpr (size_of(i.type) == 8) to[1] = to[0];
    }
  } else if constexpr (i.is_activation()) {
    *to = guarded(activation<i.code>(*a));
    if constexpr (size_of(i.type) < 4) narrow<i.type>(to);
  } else if constexpr (i.code == opcode::maximum_with_number) {
    *to = larger(*b, *a);
  } else if constexpr (i.code == opcode::minimum_with_number) {
    *to = smaller(*b, *a);
  } else {
    pointwise<primitive_of(i.code), i.type, static_cast<dtype>(i.detail), i.layout == lanes::same>(
        to, a, b, c);
  }
}

/// Not a fold, for the reason at `union_of`.
template <bool Partial, u64... W>
INGOT_DETAIL_ONLY_CALLS INGOT_DETAIL_FRAME void run_block(block<W...>,
                                                          [[maybe_unused]] const registers& r,
                                                          [[maybe_unused]] const cursor& at) {
  [[maybe_unused]] const bool in_turn[] = {
      true,
      (step<decoded<W>::kind, (Partial && decoded<W>::touches_memory)>(
           r.at[decoded<W>::to_level] + decoded<W>::to, r.at[decoded<W>::a_level] + decoded<W>::a,
           r.at[decoded<W>::b_level] + decoded<W>::b, r.at[decoded<W>::c_level] + decoded<W>::c,
           decoded<W>::number, decoded<W>::distance, at),
       true)...};
}

template <int N, class I>
INGOT_DETAIL_FRAME auto first_operands(const registers* r) {
  if constexpr (N == 1) return r->at[I::a_level][I::a];
  else return vector_pair{first_operands<N / 2, I>(r), first_operands<N / 2, I>(r + N / 2)};
}
template <int N, class I, class V>
INGOT_DETAIL_FRAME void put_results(const registers* r, V x) {
  if constexpr (N == 1) {
    finish_now(x);
    r->at[I::to_level][I::to] = guarded(x);
  } else {
    put_results<N / 2, I>(r, x.a), put_results<N / 2, I>(r + N / 2, x.b);
  }
}

template <int N, bool Partial, class I>
INGOT_DETAIL_FRAME void step_each(const registers* r, const cursor* at) {
  constexpr instruction i = I::i;
  // Tables leave short chains.
  if constexpr (!isa.tables && (N == 2 || N == 4) && i.is_activation() && i.type == dtype::float32)
    put_results<N, I>(r, activation<i.code>(first_operands<N, I>(r)));
  else INGOT_DETAIL_UNROLL(4)
      for (int u = 0; u < N; ++u)
        step<I::kind, Partial>(r[u].at[I::to_level] + I::to, r[u].at[I::a_level] + I::a,
                               r[u].at[I::b_level] + I::b, r[u].at[I::c_level] + I::c, I::number,
                               I::distance, at[u]);
}

/// Runs each instruction on `N` vectors before the next, so that their chains overlap.
template <int N, bool Partial, u64... W>
INGOT_DETAIL_FRAME void run_interleaved(block<W...>, const registers* r, const cursor* at) {
  (step_each<N, Partial, decoded<W>>(r, at), ...);
}

/// One reduction instruction: its arithmetic, and its slot among the accumulators.
template <u64 Packed>
struct accumulator : reduction<decoded<Packed>::primitive, decoded<Packed>::i.type,
                               decoded<Packed>::i.code == opcode::reduce_max_skipping_nan>,
                     decoded<Packed> {
  static constexpr bool of_products = decoded<Packed>::i.code == opcode::sum_of_products;
};

/// Works on one set of accumulators for all the reductions of a phase.
template <class... Each>
struct accumulators {
  INGOT_DETAIL_FRAME static void start([[maybe_unused]] vec* set) {
    (Each::start(set + Each::number), ...);
  }

  template <bool Masked>
  INGOT_DETAIL_FRAME static void add([[maybe_unused]] vec* set, [[maybe_unused]] const registers& r,
                                     [[maybe_unused]] int valid) {
    (Each::template add<Each::of_products, Masked>(
         set + Each::number, r.at[Each::a_level] + Each::a, r.at[Each::b_level] + Each::b, valid),
     ...);
  }

  INGOT_DETAIL_FRAME static void carry(vec* set, vec* carried, bool first) {
    (Each::carry(set + Each::number, carried + Each::number, first), ...);
  }
  INGOT_DETAIL_FRAME static void restore(vec* set, const vec* carried) {
    (Each::restore(set + Each::number, carried + Each::number), ...);
  }

  INGOT_DETAIL_FRAME static void merge([[maybe_unused]] vec* set,
                                       [[maybe_unused]] const vec* other) {
    (Each::merge(set + Each::number, other + Each::number), ...);
  }
  INGOT_DETAIL_FRAME static void across_lanes([[maybe_unused]] vec* set) {
    (Each::across_lanes(set + Each::number), ...);
  }

  INGOT_DETAIL_FRAME static void deliver([[maybe_unused]] const vec* set,
                                         [[maybe_unused]] vec* row) {
    ((row[Each::to] = set[Each::number],
      row[Each::to + Each::count - 1] = set[Each::number + Each::count - 1]),
     ...);
  }
};
