// The loop nest that runs every kernel but the core of a matrix product.
//
// Along a row, the lanes share one reduction and are summed up at its end. Across rows, each lane
// has a row of its own; a map is that case with no inner loops.

/// Moves to the next iteration of loops `First` to `End`. After the last one it is back at the
/// start.
template <int First, int End, int Rank, int Operands>
INGOT_DETAIL_FRAME bool advance([[maybe_unused]] i64* index, [[maybe_unused]] operand* operands,
                                [[maybe_unused]] const i64* words) {
  if constexpr (First >= End) {
    return false;
  } else {
    constexpr int loop = End - 1;
    const bool more = ++index[loop] < words[loop];
    const i64 moved = more ? 1 : 1 - words[loop];
#pragma GCC unroll 64
    for (int o = 0; o < Operands; ++o)
      operands[o].position += moved * words[Rank + o * (Rank + 2) + 2 + loop];
    if (more) return true;
    index[loop] = 0;
    return advance<First, loop, Rank, Operands>(index, operands, words);
  }
}

/// The state of a nest that its phases share.
struct nest_state {
  const i64* words;
  operand* operands;
  i64* index;
  vec* uniform;
};

/// With `Known`, the words are constants, and short loops can be unrolled away.
template <nest_form Form, bool Known, class Phase>
struct phase_runner;

template <nest_form Form, bool Known, class Row, u64... Loop, u64... Sum, int Unroll>
struct phase_runner<Form, Known, phase<Row, block<Loop...>, block<Sum...>, Unroll>> {
  static constexpr int rank = Form.outer + Form.inner;
  static constexpr int row_slots = Form.slots[1] + 1, total_slots = Form.accumulators + 1;
  using sums = accumulators<accumulator<Sum>...>;
  /// The terms that one lane adds up before they move to the second stage.
  static constexpr i64 run_length = 256;

  template <bool Partial>
  INGOT_DETAIL_FRAME static void iteration(vec* uniform, vec* row, vec* totals, const cursor& at) {
    vec inner[Form.slots[2] + 1];
    const registers r{{uniform, row, inner}};
    run_block<Partial>(block<Loop...>{}, r, at);
    sums::template add<(Partial && !Form.across)>(totals, r, at.count);
  }

  /// Across rows, too few vectors leave the adder waiting, so odd and even steps sum apart.
  template <int N, bool Partial>
  static constexpr int sets = Form.across && !Partial && N <= 4 && Unroll > 2 ? 2 * N : N;

  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void step_across(vec* uniform, vec* rows, vec* totals, cursor at,
                                             i64 steps) {
    at.steps = steps;
#pragma GCC unroll 8
    for (int u = 0; u < N; ++u, at.lane += width)
      iteration<Partial>(uniform, rows + u * row_slots, totals + u * total_slots, at);
  }

  template <int N>
  INGOT_DETAIL_FRAME static void step_along(vec* uniform, vec* row, vec* totals, cursor at,
                                            i64 lane) {
#pragma GCC unroll 8
    for (int u = 0; u < N; ++u) {
      at.lane = lane + u * width, at.starts_line = u * width % 16 == 0;
      iteration<false>(uniform, row, totals + u * total_slots, at);
    }
  }

  /// Part of the last inner loop, `N` vectors at a time.
  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void sweep(vec* uniform, vec* rows, vec* totals, cursor at, i64 from,
                                       i64 to) {
    if constexpr (Form.across) {
      if constexpr (sets<N, Partial> != N)
#pragma GCC unroll 1
        for (; from + 2 <= to; from += 2) {
          step_across<N, Partial>(uniform, rows, totals, at, from);
          step_across<N, Partial>(uniform, rows, totals + N * total_slots, at, from + 1);
        }
      if constexpr (Known && !Partial && Unroll > 2 && sets<N, Partial> == N)
#pragma GCC unroll 4
        for (; from < to; ++from) step_across<N, Partial>(uniform, rows, totals, at, from);
      else
#pragma GCC unroll 1
        for (; from < to; ++from) step_across<N, Partial>(uniform, rows, totals, at, from);
    } else {
      if constexpr (Form.stretch > 0 && Known && Unroll > 2)
#pragma GCC unroll 4
        for (; from + N * width <= to; from += N * width)
          step_along<N>(uniform, rows, totals, at, from);
      else if constexpr (Form.stretch > 0)
#pragma GCC unroll 1
        for (; from + N * width <= to; from += N * width)
          step_along<N>(uniform, rows, totals, at, from);
      if constexpr (Form.tail)
#pragma GCC unroll 1
        for (at.lane = from; at.lane < to; at.lane += width) {
          at.count = static_cast<int>(lesser(width, to - at.lane));
          iteration<true>(uniform, rows, totals, at);
        }
    }
  }

  INGOT_DETAIL_FRAME static bool next_run(const nest_state& s) {
    return advance<Form.outer, rank - 1, rank, Form.operands>(s.index, s.operands, s.words);
  }

  /// Every run of the last inner loop, with the sums moved to their second stage now and then.
  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void sweep_long(const nest_state& s, vec* rows, vec* totals,
                                            const cursor& at) {
    constexpr i64 step = Form.across ? 1 : N * width, chunk = run_length * step;
    const i64 extent = s.words[rank - 1];
    vec carried[sets<N, Partial> * total_slots];
    bool first = true;
    i64 pending = 0;
    do {
      for (i64 from = 0; from < extent; from += chunk) {
        const i64 to = lesser(from + chunk, extent);
        sweep<N, Partial>(s.uniform, rows, totals, at, from, to);
        // The first set gets the most terms, since every vector of the tail goes to it.
        pending += (to - from) / step + ((to - from) % step + width - 1) / width;
        if (pending < run_length) continue;
#pragma GCC unroll 8
        for (int u = 0; u < sets<N, Partial>; ++u)
          sums::carry(totals + u * total_slots, carried + u * total_slots, first);
        first = false, pending = 0;
      }
    } while (next_run(s));
    if (first) return;
#pragma GCC unroll 8
    for (int u = 0; u < sets<N, Partial>; ++u)
      sums::restore(totals + u * total_slots, carried + u * total_slots);
  }

  template <int N, bool Partial>
  INGOT_DETAIL_FRAME static void inner_loops(const nest_state& s, vec* rows, const cursor& at) {
    vec totals[sets<N, Partial> * total_slots];
#pragma GCC unroll 8
    for (int u = 0; u < sets<N, Partial>; ++u) sums::start(totals + u * total_slots);

    bool more = true;
    for (int d = Form.outer; d < rank - 1; ++d) more = more && s.words[d] > 0;
    if constexpr (Form.long_sums && sizeof...(Sum) > 0) {
      if (more) sweep_long<N, Partial>(s, rows, totals, at);
    } else {
      for (; more; more = next_run(s))
        sweep<N, Partial>(s.uniform, rows, totals, at, 0, s.words[rank - 1]);
    }

    if constexpr (Form.across) {
#pragma GCC unroll 8
      for (int u = 0; u < N; ++u) {
        if constexpr (sets<N, Partial> != N)
          sums::merge(totals + u * total_slots, totals + (N + u) * total_slots);
        sums::deliver(totals + u * total_slots, rows + u * row_slots);
      }
    } else {
#pragma GCC unroll 8
      for (int u = N - 1; u > 0; --u)
        sums::merge(totals + (u - 1) / 2 * total_slots, totals + u * total_slots);
      sums::across_lanes(totals);
      sums::deliver(totals, rows);
    }
  }

  /// `Vectors` vectors of rows across, or one row along.
  template <int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void run(const nest_state& s, vec* rows, const cursor& at) {
    cursor each = at;
    // Unrolling keeps the sums in registers, and is worth its code only for a short block.
    if constexpr (Row::size > 6) {
      for (int u = 0; u < Vectors; ++u, each.lane += width)
        run_block<Partial>(Row{}, {{s.uniform, rows + u * row_slots, nullptr}}, each);
    } else if constexpr (Row::size > 0) {
#pragma GCC unroll 8
      for (int u = 0; u < Vectors; ++u, each.lane += width)
        run_block<Partial>(Row{}, {{s.uniform, rows + u * row_slots, nullptr}}, each);
    }
    if constexpr (sizeof...(Loop) + sizeof...(Sum) > 0) {
      constexpr auto along = static_cast<int>(greater(lesser(Unroll, Form.stretch / width), 1));
      inner_loops<Form.across ? Vectors : along, Partial>(s, rows, at);
    }
  }
};

template <class Code, bool Known>
struct nest;

template <nest_form Form, class Uniform, class... Phase, bool Known>
struct nest<nest_code<Form, Uniform, Phase...>, Known> {
  static constexpr int rank = Form.outer + Form.inner;
  static constexpr int lane_loop = Form.across ? Form.outer - 1 : rank - 1;

  template <int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void rows(const nest_state& s, const cursor& at) {
    vec values[Vectors * (Form.slots[1] + 1)];
    (phase_runner<Form, Known, Phase>::template run<Vectors, Partial>(s, values, at), ...);
  }

  INGOT_DETAIL_FRAME static void run_inline(const i64* words, void* const* buffers) {
    for (int d = 0; d < Form.outer; ++d)
      if (words[d] == 0) return;
    operand operands[Form.operands];
#pragma GCC unroll 64
    for (int o = 0; o < Form.operands; ++o) {
      const i64* own = words + rank + o * (rank + 2);
      operands[o] = {own[0] < 0 ? nullptr : static_cast<char*>(buffers[own[0]]), own[1],
                     own[1 + rank], own[2 + lane_loop]};
    }
    vec uniform[Form.slots[0] + 1];
    i64 index[rank] = {};
    const nest_state s{words, operands, index, uniform};
    cursor at{operands, words + rank + Form.operands * (rank + 2), 0, 0, width};
    run_block<false>(Uniform{}, {{uniform, nullptr, nullptr}}, at);

    const i64 extent = words[lane_loop];
    do {
      if constexpr (Form.across) {
        constexpr int vectors = Form.inner ? static_cast<int>(lesser(Form.stretch / width, 8)) : 1;
        at.lane = 0, at.count = width;
        if constexpr (Form.stretch > 0)
          for (; at.lane + vectors * width <= extent; at.lane += vectors * width)
            rows<vectors, false>(s, at);
        if constexpr (Form.tail)
#pragma GCC unroll 1
          for (; at.lane < extent; at.lane += width) {
            at.count = static_cast<int>(lesser(width, extent - at.lane));
            rows<1, true>(s, at);
          }
      } else {
        rows<1, false>(s, at);
      }
    } while (advance<0, Form.outer - Form.across, rank, Form.operands>(index, operands, words));
  }
};

/// One set's entry points, for `dispatch/` to put in tables.
struct entries {
  template <class Code>
  [[gnu::noinline]] INGOT_DETAIL_ENTRY static void loop_nest(const i64* words,
                                                             void* const* buffers) {
#if INGOT_DETAIL_SET == 3 && INGOT_DETAIL_LOWEST_SET < 3
    // A copy of its own would save a fraction of a microsecond, and take long to compile.
    if constexpr (Code::form.slight) set2::entries::loop_nest<Code>(words, buffers);
    else
#endif
      nest<Code, false>::run_inline(words, buffers);
  }

  /// Several kernels as one piece of straight-line code, with their words known to the compiler.
  template <class... Kernel>
  INGOT_DETAIL_ENTRY static void sequence(const i64*, [[maybe_unused]] void* const* buffers) {
    (nest<typename Kernel::code, true>::run_inline(Kernel::words, buffers), ...);
  }

  template <class T, bool Lanewise>
  static constexpr product_kernels<T> product{&multiply_panel<T, Lanewise>, &pack_panel<T>,
                                              panel_width<T>};
};
