// The loop nest that runs every kernel but the core of a matrix product.
//
// Along a row, the lanes share one reduction and are summed up at its end. Across rows, each lane
// has a row of its own; a map is that case with no inner loops. Either way, `Form.rows` iterations
// of the next loop out may run together: of the vectors in flight, number u is in row u % rows.

/// Moves to the next iteration of loops `First` to `End`. After the last one it is back at the
/// start. Of the first 64 operands, only those with a bit in `Used` move.
template <int First, int End, int Rank, int Operands, u64 Used = ~u64{0}>
INGOT_DETAIL_FRAME bool advance([[maybe_unused]] i64* index, [[maybe_unused]] operand* operands,
                                [[maybe_unused]] kernel_parameters parameters) {
  if constexpr (First >= End) {
    return false;
  } else {
    constexpr int loop = End - 1;
    const nest_view<const i64> p = as_nest(parameters, Rank);
    const i64 extent = p.extent(loop);
    const bool more = ++index[loop] < extent;
    const i64 moved = more ? 1 : 1 - extent;
    INGOT_DETAIL_UNROLL(64)
      for (int o = 0; o < Operands; ++o)
        if (o >= 64 || (Used >> o & 1)) operands[o].position += moved * p.stride(o, loop);
    if (more) return true;
    index[loop] = 0;
    return advance<First, loop, Rank, Operands, Used>(index, operands, parameters);
  }
}

template <int Outer>
INGOT_DETAIL_FRAME bool is_empty(nest_view<const i64> p) {
  for (int d = 0; d < Outer; ++d)
    if (p.extent(d) == 0) return true;
  return false;
}

/// Where each operand starts. `RowLoop` is -1 if no loop counts rows.
template <int Operands, int Rank, int LaneLoop, int RowLoop>
INGOT_DETAIL_FRAME void find_operands(operand* operands, nest_view<const i64> p,
                                      void* const* buffers) {
  INGOT_DETAIL_UNROLL(512)
    for (int o = 0; o < Operands; ++o) {
      const operand_view<const i64> own = p.operand(o);
      const i64 buffer = own.buffer(), *const stride = own.strides();
      operands[o] = {buffer < 0 ? nullptr : static_cast<char*>(buffers[buffer]), own.first(),
                     stride[Rank - 1], stride[LaneLoop], RowLoop < 0 ? 0 : stride[RowLoop]};
    }
}

/// The state of a nest that its phases share.
struct nest_state {
  kernel_parameters parameters;
  operand* operands;
  i64* index;
  vec* uniform;
};

/// With `Known`, the parameters are constants, and short loops can be unrolled away.
template <nest_form Form, bool Known, class Phase>
struct phase_runner;

template <nest_form Form, bool Known, class Row, u64... Loop, u64... Sum, int Unroll>
struct phase_runner<Form, Known, phase<Row, block<Loop...>, block<Sum...>, Unroll>> {
  static constexpr int rank = Form.outer + Form.inner;
  static constexpr int row_slots = Form.slots[1] + 1, total_slots = Form.accumulators + 1;
  using sums = accumulators<accumulator<Sum>...>;
  static constexpr bool loops = sizeof...(Loop) + sizeof...(Sum) > 0;
  static constexpr int row_size = Row::is_slow ? INT32_MAX : Row::size;
  /// Copies of slow code take long to compile.
  static constexpr int unroll =
      isa.is_rare && (loops ? block<Loop...>::is_slow : Row::is_slow) ? 1 : Unroll;

  template <bool Partial>
  INGOT_DETAIL_FRAME static void iteration(vec* uniform, vec* row, vec* totals, const cursor& at) {
    vec inner[Form.slots[2] + 1];
    const registers r{{uniform, row, inner}};
    run_block<Partial>(block<Loop...>{}, r, at);
    sums::template add<(Partial && !Form.across)>(totals, r, at.count);
  }

  static constexpr bool grouped = Form.group > 0 && !isa.is_rare;

  /// Across rows, too few vectors leave the adder waiting, so odd and even steps sum apart.
  template <int N, bool Partial>
  static constexpr int sets = Form.across && Unroll > 2 &&
                                      (grouped ? 3 * N <= isa.registers : !Partial && N <= 4)
                                  ? 2 * N
                                  : N;

  INGOT_DETAIL_LEAF static cursor vector_at(cursor at, int u) {
    at.row += u % Form.rows * at.spacing,
        at.lane += u / Form.rows * width * lanes_per_word(Form.packs);
    at.starts_line = u / Form.rows * width % tuning::most_lanes == 0;
    if constexpr (Form.period == 3) at.phase += u;
    if constexpr (grouped) at.count = static_cast<int>(lesser(at.count - u * width, width));
    return at;
  }

  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void step(vec* uniform, vec* rows, vec* totals, cursor at, i64 index) {
    (Form.across ? at.steps : at.lane) = index;
    if constexpr (!Form.across && !Partial && N > 1 && block<Loop...>::is_slow) {
      vec inner[N][Form.slots[2] + 1];
      registers r[N];
      cursor each[N];
      INGOT_DETAIL_UNROLL(4)
        for (int u = 0; u < N; ++u)
          r[u] = {{uniform, rows + u % Form.rows * row_slots, inner[u]}},
          each[u] = vector_at(at, u);
      run_interleaved<N, false>(block<Loop...>{}, r, each);
      INGOT_DETAIL_UNROLL(4)
        for (int u = 0; u < N; ++u)
          sums::template add<false>(totals + u * total_slots, r[u], width);
    } else {
      INGOT_DETAIL_UNROLL(8)
        for (int u = 0; u < N; ++u)
          iteration<Partial>(uniform, rows + (Form.across ? u : u % Form.rows) * row_slots,
                             totals + u * total_slots, vector_at(at, u));
    }
  }

  /// Part of the last inner loop, `N` vectors at a time.
  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void sweep(vec* uniform, vec* rows, vec* totals, cursor at, i64 from,
                                       i64 to) {
    if constexpr (Form.across) {
      if constexpr (sets<N, Partial> != N) INGOT_DETAIL_UNROLL(1)
          for (; from + 2 <= to; from += 2) {
            step<N, Partial>(uniform, rows, totals, at, from);
            step<N, Partial>(uniform, rows, totals + N * total_slots, at, from + 1);
          }
      if constexpr (Known && (!Partial || isa.partial_vectors) && Unroll > 2 &&
                    sets<N, Partial> == N)
        INGOT_DETAIL_UNROLL(4)
          for (; from < to; ++from) step<N, Partial>(uniform, rows, totals, at, from);
      else INGOT_DETAIL_UNROLL(1)
          for (; from < to; ++from) step<N, Partial>(uniform, rows, totals, at, from);
    } else {
      constexpr int length = N / Form.rows * width;
      if constexpr (Form.stretch > 0 && Known && Unroll > 2) INGOT_DETAIL_UNROLL(4)
          for (; from + length <= to; from += length)
            step<N, false>(uniform, rows, totals, at, from);
      else if constexpr (Form.stretch > 0) INGOT_DETAIL_UNROLL(1)
          for (; from + length <= to; from += length)
            step<N, false>(uniform, rows, totals, at, from);
      if constexpr (Form.tail) INGOT_DETAIL_UNROLL(1)
          for (; from < to; from += width) {
            at.count = static_cast<int>(lesser(width, to - from));
            step<Form.rows, true>(uniform, rows, totals, at, from);
          }
    }
  }

  INGOT_DETAIL_FRAME static bool next_run(const nest_state& s) {
    constexpr u64 used = block<Loop...>::operands;
    return advance<Form.outer, rank - 1, rank, Form.operands, used>(s.index, s.operands,
                                                                    s.parameters);
  }

  /// Every run of the last inner loop, with the sums moved to their second stage now and then.
  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void sweep_long(const nest_state& s, vec* rows, vec* totals,
                                            const cursor& at) {
    constexpr i64 length = Form.across ? 1 : N / Form.rows * width,
                  chunk = tuning::terms_per_stage * length;
    const i64 extent = as_nest(s.parameters, rank).extent(rank - 1);
    vec carried[sets<N, Partial> * total_slots];
    bool first = true;
    i64 pending = 0;
    do {
      for (i64 from = 0; from < extent; from += chunk) {
        const i64 to = lesser(from + chunk, extent);
        sweep<N, Partial>(s.uniform, rows, totals, at, from, to);
        // The first set gets the most terms, since every vector of the tail goes to it.
        pending += (to - from) / length + ((to - from) % length + width - 1) / width;
        if (pending < tuning::terms_per_stage) continue;
        INGOT_DETAIL_UNROLL(8)
          for (int u = 0; u < sets<N, Partial>; ++u)
            sums::carry(totals + u * total_slots, carried + u * total_slots, first);
        first = false, pending = 0;
      }
    } while (next_run(s));
    if (first) return;
    INGOT_DETAIL_UNROLL(8)
      for (int u = 0; u < sets<N, Partial>; ++u)
        sums::restore(totals + u * total_slots, carried + u * total_slots);
  }

  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void inner_loops(const nest_state& s, vec* rows, const cursor& at) {
    vec totals[sets<N, Partial> * total_slots];
    INGOT_DETAIL_UNROLL(16)
      for (int u = 0; u < sets<N, Partial>; ++u) sums::start(totals + u * total_slots);

    bool more = true;
    for (int d = Form.outer; d < rank - 1; ++d)
      more = more && as_nest(s.parameters, rank).extent(d) > 0;
    if constexpr (Form.long_sums && sizeof...(Sum) > 0) {
      if (more) sweep_long<N, Partial>(s, rows, totals, at);
    } else {
      for (; more; more = next_run(s))
        sweep<N, Partial>(s.uniform, rows, totals, at, 0,
                          as_nest(s.parameters, rank).extent(rank - 1));
    }

    if constexpr (Form.across) {
      INGOT_DETAIL_UNROLL(8)
        for (int u = 0; u < N; ++u) {
          if constexpr (sets<N, Partial> != N)
            sums::merge(totals + u * total_slots, totals + (N + u) * total_slots);
          sums::deliver(totals + u * total_slots, rows + u * row_slots);
        }
    } else {
      INGOT_DETAIL_UNROLL(8)
        for (int u = N - 1; u >= 0; --u) {
          vec* const own = totals + u * total_slots;
          const int parent = (u / Form.rows - 1) / 2 * Form.rows + u % Form.rows;
          if (u >= Form.rows) sums::merge(totals + parent * total_slots, own);
          else sums::across_lanes(own), sums::deliver(own, rows + u * row_slots);
        }
    }
  }

  /// `Vectors` vectors of rows across, or that many rows along.
  template <int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void run(const nest_state& s, vec* rows, const cursor& at) {
    // A row that stands in for several must be stored only once, since it may be updated in place.
    const int live = !loops && Form.rows > 1 && at.spacing == 0 ? 1 : Vectors;
    // Unrolling keeps the sums in registers, and is worth its code only for a short block, or
    // for a pair of rows whose next loop waits for it.
    constexpr bool is_pair = loops && !Form.across && Vectors == 2;
    constexpr bool is_long =
        !is_pair && Row::size > (Known && !Row::is_slow ? tuning::longest_unrolled_row_straight
                                                        : tuning::longest_unrolled_row);
    if constexpr (Form.inner == 0 && Vectors > 1) {
      registers r[Vectors];
      cursor each[Vectors];
      INGOT_DETAIL_UNROLL(4)
        for (int u = 0; u < Vectors; ++u)
          r[u] = {{s.uniform, rows + u * row_slots, nullptr}}, each[u] = vector_at(at, u);
      run_interleaved<Vectors, Partial>(Row{}, r, each);
    } else if constexpr (is_long && Vectors > 1 && !loops) {
      // No phase follows, so a copy keeps the block's values out of memory.
      for (int u = 0; u < live; ++u) {
        vec own[row_slots];
        INGOT_DETAIL_UNROLL(64)
          for (int i = 0; i < Form.lasting; ++i) own[i] = rows[u * row_slots + i];
        run_block<Partial>(Row{}, {{s.uniform, own, nullptr}}, vector_at(at, u));
      }
    } else if constexpr (is_long) {
      for (int u = 0; u < live; ++u)
        run_block<Partial>(Row{}, {{s.uniform, rows + u * row_slots, nullptr}}, vector_at(at, u));
    } else if constexpr (Row::size > 0) {
      INGOT_DETAIL_UNROLL(8)
        for (int u = 0; u < Vectors; ++u)
          if (u < live)
            run_block<Partial>(Row{}, {{s.uniform, rows + u * row_slots, nullptr}},
                               vector_at(at, u));
    }
    if constexpr (loops) {
      constexpr auto each =
          static_cast<int>(greater(lesser(unroll / Form.rows, Form.stretch / width), 1));
      inner_loops<Form.across ? Vectors : each * Form.rows, Partial>(s, rows, at);
    }
  }
};

template <class Code, bool Known>
struct nest;

template <nest_form Form, class Uniform, class... Phase, bool Known>
struct nest<nest_code<Form, Uniform, Phase...>, Known> {
  static constexpr int rank = Form.outer + Form.inner;
  static constexpr int lane_loop = Form.across ? Form.outer - 1 : rank - 1;
  static constexpr bool counts_rows = Form.rows > 1 || (Form.length > 0 && Form.outer > 1);
  /// The first of the outer loops that `advance` leaves alone.
  static constexpr int own_loop = Form.outer - Form.across - counts_rows;

  static constexpr bool is_light =
      !isa.is_rare &&
      ((phase_runner<Form, Known, Phase>::row_size <= tuning::longest_unrolled_map) && ...);

  template <int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void rows(const nest_state& s, const cursor& at) {
    vec values[Vectors * (Form.slots[1] + 1)];
    (phase_runner<Form, Known, Phase>::template run<Vectors, Partial>(s, values, at), ...);
  }

  /// In groups of nearly equal size, so that no vector is left to wait for its own results.
  INGOT_DETAIL_FRAME static void in_groups(const nest_state& s, cursor at) {
    constexpr int all = (Form.length + width - 1) / width,
                  groups = (all + Form.group - 1) / Form.group,
                  vectors = (all + groups - 1) / groups, rest = Form.length % (vectors * width);
    if constexpr (Form.hoists) run_block<false>(Uniform{}, {{s.uniform, nullptr, nullptr}}, at);
    at.count = vectors * width;
    if constexpr (rest < Form.length) INGOT_DETAIL_UNROLL(1)
        for (; at.lane < Form.length - rest; at.lane += at.count) rows<vectors, false>(s, at);
    at.lane = Form.length - rest, at.count = rest;
    if constexpr (rest > 0) rows<(rest + width - 1) / width, rest % width != 0>(s, at);
  }

  INGOT_DETAIL_FRAME static void whole_rows(const nest_state& s, cursor at) {
    if constexpr (Form.group > 0 && !isa.is_rare) {
      in_groups(s, at);
    } else if constexpr (Form.across) {
      constexpr int most = Form.inner ? tuning::lone_sum_unroll / Form.rows
                                      : (0 + ... + phase_runner<Form, Known, Phase>::unroll);
      constexpr int each = width * lanes_per_word(Form.packs);
      constexpr auto vectors =
          Form.period == 3 ? 3 : static_cast<int>(lesser(Form.stretch / each, most));
      const i64 extent =
          Form.length ? Form.length : as_nest(s.parameters, rank).extent(lane_loop) * Form.period;
      if constexpr (Form.hoists) run_block<false>(Uniform{}, {{s.uniform, nullptr, nullptr}}, at);
      if constexpr (constexpr int step = vectors * each; Form.length && Form.stretch && is_light) {
        INGOT_DETAIL_UNROLL(4)
          for (; at.lane + step <= extent; at.lane += step) rows<vectors, false>(s, at);
        if constexpr (Form.backs_up && Form.length % step != 0)
          at.lane = extent - step, rows<vectors, false>(s, at);
      } else if constexpr (Form.backs_up)
        for (const i64 last = extent - vectors * each; at.lane < extent;) {
          at.lane = lesser(at.lane, last);
          do rows<vectors, false>(s, at);
          while ((at.lane += vectors * each) <= last);
        }
      else if constexpr (Form.stretch > 0)
        for (; at.lane + vectors * each <= extent; at.lane += vectors * each)
          rows<vectors * Form.rows, false>(s, at);
      if constexpr (Form.tail) INGOT_DETAIL_UNROLL(1)
          for (; at.lane < extent; at.lane += each) {
            at.count = static_cast<int>(lesser(each, extent - at.lane));
            rows<Form.rows, true>(s, at);
            if constexpr (Form.period == 3) at.phase = at.phase == 2 ? 0 : at.phase + 1;
          }
    } else {
      rows<Form.rows, false>(s, at);
    }
  }

  /// Rows that run together lie far apart: a core reads several streams faster than one. Those
  /// that are left over run alone.
  INGOT_DETAIL_FRAME static void spread_rows(const nest_state& s, cursor at) {
    const i64 extent = as_nest(s.parameters, rank).extent(own_loop), groups = extent / Form.rows;
    for (i64 i = 0; i < groups + extent % Form.rows; ++i) {
      const bool whole = Form.rows == 1 || i < groups;
      at.row = whole ? i : i + groups * (Form.rows - 1), at.spacing = whole ? groups : 0;
      whole_rows(s, at);
    }
  }

  INGOT_DETAIL_FRAME static void run_inline(kernel_parameters parameters, void* const* buffers) {
    const nest_view<const i64> p = as_nest(parameters, rank);
    if (is_empty<Form.outer>(p)) return;
    operand operands[Form.operands];
    find_operands<Form.operands, rank, lane_loop, (counts_rows ? own_loop : -1)>(operands, p,
                                                                                 buffers);
    vec uniform[Form.slots[0] + 1];
    i64 index[rank] = {};
    const nest_state s{parameters, operands, index, uniform};
    const cursor at{
        operands, p.constants(Form.operands), 0, 0, width * lanes_per_word(Form.packs), 0, 0, true,
        0};
    if constexpr (!Form.hoists) run_block<false>(Uniform{}, {{uniform, nullptr, nullptr}}, at);

    do {
      if constexpr (counts_rows) spread_rows(s, at);
      else whole_rows(s, at);
    } while (advance<0, own_loop, rank, Form.operands>(index, operands, parameters));
  }
};
