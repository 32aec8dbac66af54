// The nest of a product with few channels. It reads both factors where they lie, sums a tile in
// registers, and runs the rest of the kernel on that at once.

template <class Sums, class Rest>
struct tile_phases;
template <class Loads, u64 Sum, int A, class Epilogue, int B>
struct tile_phases<phase<block<>, Loads, block<Sum>, A>, phase<Epilogue, block<>, block<>, B>> {
  using epilogue = Epilogue;
  static constexpr int sum_slot = decoded<Sum>::to;
};

template <nest_form Form, class Uniform, class... Phase, bool Known>
  requires(Form.tile.depth > 0)
struct nest<nest_code<Form, Uniform, Phase...>, Known> {
  using phases = tile_phases<Phase...>;
  static constexpr tile_form tile = Form.tile;
  static constexpr int rank = Form.outer + Form.inner;
  static constexpr int lane_loop = Form.outer - 1, row_loop = Form.outer - 2;

  static constexpr int all = (Form.length + width - 1) / width;
  static constexpr int vectors = all > 0 && all <= 3 ? all : 2;
  static constexpr int rows =
      static_cast<int>(lesser(Form.rows, vectors == 1 || isa.registers > 16 ||
                                                 (vectors == 2 && Form.rows <= tuning::tile_rows)
                                             ? tuning::few_channels::tall
                                             : tuning::few_channels::low));

  /// Rows after the first `live` repeat the last of those.
  template <int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void sum(const nest_state& s, const cursor& at, i64 live, vec* totals) {
    const operand &along = s.operands[tile.vector_operand],
                  &down = s.operands[1 - tile.vector_operand];
    const i64 vector_step = tile.vector_step ? tile.vector_step : along.step,
              number_step = tile.number_step ? tile.number_step : down.step;
    vec sums[rows * Vectors];
    INGOT_DETAIL_UNROLL(24)
      for (vec& each : sums) each = vec(0.F);
    const float* row[rows];
    INGOT_DETAIL_UNROLL(8)
      for (int r = 0; r < rows; ++r)
        row[r] = reinterpret_cast<const float*>(down.base) +
                 (at.row + lesser(r, live - 1)) * down.row_stride;
    do {
      const float* from = reinterpret_cast<const float*>(along.base) + (along.position + at.lane);
      INGOT_DETAIL_UNROLL(4)
        for (i64 k = 0, offset = down.position; k < tile.depth;
             ++k, offset += number_step, from += vector_step) {
          vec line[Vectors];
          INGOT_DETAIL_UNROLL(4)
            for (int v = 0; v < Vectors; ++v)
              line[v] = Partial && v == Vectors - 1
                            ? load_first(from + v * width, at.count - v * width)
                            : vec::load_unaligned(from + v * width);
          INGOT_DETAIL_UNROLL(8)
            for (int r = 0; r < rows; ++r) {
              const vec number(row[r][offset]);
              INGOT_DETAIL_UNROLL(4)
                for (int v = 0; v < Vectors; ++v)
                  sums[r * Vectors + v] = xsimd::fma(number, line[v], sums[r * Vectors + v]);
            }
        }
    } while (advance<Form.outer, rank - 1, rank, 2>(s.index, s.operands, s.parameters));
    INGOT_DETAIL_UNROLL(24)
      for (int u = 0; u < rows * Vectors; ++u) totals[u] = sums[u];
  }

  template <int Rows, int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void finish(const nest_state& s, const cursor& at, const vec* totals) {
    constexpr int count = Rows * Vectors;
    vec values[count][Form.slots[1] + 1];
    registers r[count];
    cursor each[count] = {};
    INGOT_DETAIL_UNROLL(4)
      for (int u = 0; u < count; ++u) {
        values[u][phases::sum_slot] = totals[u], r[u] = {{s.uniform, values[u], nullptr}};
        each[u] = at, each[u].row += u / Vectors, each[u].lane += u % Vectors * width;
        each[u].count = static_cast<int>(lesser(at.count - u % Vectors * width, width));
      }
    run_interleaved<count, Partial>(typename phases::epilogue{}, r, each);
  }

  template <int Vectors, bool Partial>
  INGOT_DETAIL_FRAME static void run_tile(const nest_state& s, cursor at, i64 live) {
    vec totals[rows * Vectors];
    sum<Vectors, Partial>(s, at, live, totals);
    constexpr int together = isa.is_rare || rows < 4 / Vectors ? 1 : 4 / Vectors;
    const vec* next = totals;
    if constexpr (together > 1) INGOT_DETAIL_UNROLL(1)
        for (; live >= together; live -= together, at.row += together, next += together * Vectors)
          finish<together, Vectors, Partial>(s, at, next);
    INGOT_DETAIL_UNROLL(1)
      for (; live > 0; --live, ++at.row, next += Vectors) finish<1, Vectors, Partial>(s, at, next);
  }

  /// The long side is the outer loop, so that the short one finds its operand in the cache.
  INGOT_DETAIL_FRAME static void run_matrix(const nest_state& s, cursor at, i64 height,
                                            [[maybe_unused]] i64 length) {
    constexpr int strip = vectors * width;
    if constexpr (constexpr int rest = Form.length % strip; Form.length > 0) {
      for (; at.row < height; at.row += rows) {
        const i64 live = lesser(height - at.row, rows);
        at.count = strip;
        if constexpr (rest < Form.length) INGOT_DETAIL_UNROLL(1)
            for (at.lane = 0; at.lane < Form.length - rest; at.lane += strip)
              run_tile<vectors, false>(s, at, live);
        at.lane = Form.length - rest, at.count = rest;
        if constexpr (rest > 0)
          run_tile<(rest + width - 1) / width, rest % width != 0>(s, at, live);
      }
    } else {
      for (at.count = strip; at.lane + strip <= length; at.lane += strip)
        for (at.row = 0; at.row < height; at.row += rows)
          run_tile<vectors, false>(s, at, lesser(height - at.row, rows));
      for (; Form.tail && at.lane < length; at.lane += width) {
        at.count = static_cast<int>(lesser(length - at.lane, width));
        for (at.row = 0; at.row < height; at.row += rows)
          run_tile<1, true>(s, at, lesser(height - at.row, rows));
      }
    }
  }

  INGOT_DETAIL_FRAME static void run_inline(kernel_parameters parameters, void* const* buffers) {
    const nest_view<const i64> p = as_nest(parameters, rank);
    if (is_empty<Form.outer>(p)) return;
    operand operands[Form.operands];
    find_operands<Form.operands, rank, lane_loop, row_loop>(operands, p, buffers);
    vec uniform[Form.slots[0] + 1];
    i64 index[rank] = {};
    const nest_state s{parameters, operands, index, uniform};
    const cursor at{operands, p.constants(Form.operands), 0, 0, width, 0, 0, true, 0};
    run_block<false>(Uniform{}, {{uniform, nullptr, nullptr}}, at);
    do run_matrix(s, at, p.extent(row_loop), p.extent(lane_loop));
    while (advance<0, row_loop, rank, Form.operands>(index, operands, parameters));
  }
};
