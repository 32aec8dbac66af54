// The table of microkernels, and how a block of a product is divided among its rows.
//
// The main microkernel takes the whole strips of all rows, but for the last few if a lower one fits
// those. Then each row of the table, in turn, takes its part of what is left of its edge.

enum class covers : std::uint8_t { last_rows, last_columns };

/// Which of the columns that are left a microkernel takes. Of `last_rows` it takes none unless they
/// are no more than its `mr`.
enum class takes : std::uint8_t {
  whole_tiles,  ///< As many as there are.
  one_tile,     ///< All, if they fit one.
  all
};

/// `Compiled` says whether a product with these shapes has it, on this instruction set.
template <class Microkernel, covers Edge, takes Columns, bool Compiled = true>
struct edge_microkernel : Microkernel {
  static constexpr covers edge = Edge;
  static constexpr takes columns = Columns;
  static constexpr bool compiled = Compiled;
};

/// The columns of a partial strip that a microkernel is sure to take.
constexpr i64 reach_of(takes kind, i64 nr, i64 strip) {
  return kind == takes::one_tile ? nr : kind == takes::all ? strip : 0;
}

template <class Main, bool HasMain, class... Edge>
struct microkernel_table {
  /// The most last rows that the main microkernel leaves to others: one of those must be sure to
  /// take them.
  static constexpr i64 most_last_rows = [] {
    i64 most = 0;
    ((most = greater(
          most, Edge::compiled && Edge::edge == covers::last_rows && Edge::columns == takes::all
                    ? Edge::mr
                    : 0)),
     ...);
    return most;
  }();
  /// The most last columns that it does.
  static constexpr i64 most_last_columns = [] {
    i64 most = 0;
    ((most = greater(most, Edge::compiled && Edge::edge == covers::last_columns
                               ? reach_of(Edge::columns, Edge::nr, Main::nr)
                               : 0)),
     ...);
    return most;
  }();
  /// The fewest columns of a panel that any of them reads.
  static constexpr i64 narrowest = [] {
    i64 least = Main::nr;
    ((least = Edge::compiled && Edge::columns == takes::one_tile ? lesser(least, Edge::nr) : least),
     ...);
    return least;
  }();

  template <class One, class T>
  INGOT_DETAIL_FRAME static void offer([[maybe_unused]] const product_block<T>& job,
                                       [[maybe_unused]] index_range down,
                                       [[maybe_unused]] index_range& across) {
    if constexpr (One::compiled) {
      const i64 left = across.end - across.first;
      if (left == 0 || (One::edge == covers::last_rows && down.end - down.first > One::mr) ||
          (One::columns == takes::one_tile && left > One::nr))
        return;
      const i64 end = across.end - (One::columns == takes::whole_tiles ? left % One::nr : 0);
      One::run(job, down, {across.first, end});
      across.first = end;
    }
  }

  /// One block of the left operand times one panel.
  template <class T>
  static void multiply(const product_block<T>& job) {
    const i64 odd_rows = job.rows % Main::mr, odd_columns = job.columns % Main::nr;
    const i64 tall = job.rows - (odd_rows <= most_last_rows ? odd_rows : 0);
    const i64 wide = job.columns - (odd_columns <= most_last_columns ? odd_columns : 0);
    if constexpr (HasMain) Main::run(job, {0, tall}, {0, wide});
    const index_range down[] = {{tall, job.rows}, {0, job.rows}};
    index_range across[] = {{0, tall < job.rows ? wide : 0}, {wide, job.columns}};
    (offer<Edge>(job, down[static_cast<int>(Edge::edge)], across[static_cast<int>(Edge::edge)]),
     ...);
  }
};

/// Whether some last columns need `Vectors` vectors.
template <class T, tile_shapes Shapes, int Vectors>
inline constexpr bool has_narrow_tile =
    !isa.is_rare && Vectors < panel_vectors && Vectors * i64{simd<T>::size} <= Shapes.leftover;

// clang-format off
template <class T, tile_shapes Shapes>
using microkernels = microkernel_table<
    fma_microkernel<T, tuning::tile_rows, panel_vectors>, Shapes.tall,
    edge_microkernel<fma_microkernel<T, 1, tuning::gemv_strips * panel_vectors>,
                     covers::last_rows, takes::whole_tiles, Shapes.low && !isa.is_rare>,
    edge_microkernel<fma_microkernel<T, tuning::low_tile_rows, panel_vectors>,
                     covers::last_rows, takes::all, Shapes.low>,
    edge_microkernel<fma_microkernel<T, tuning::middle_tile_rows, panel_vectors>,
                     covers::last_rows, takes::all, Shapes.tall && !isa.is_rare>,
    edge_microkernel<fma_microkernel<T, tuning::narrow_tile_rows, 1>,
                     covers::last_columns, takes::one_tile, has_narrow_tile<T, Shapes, 1>>,
    edge_microkernel<fma_microkernel<T, tuning::tile_rows, 2>,
                     covers::last_columns, takes::one_tile, has_narrow_tile<T, Shapes, 2>>,
    edge_microkernel<fma_microkernel<T, tuning::tile_rows, 3>,
                     covers::last_columns, takes::one_tile, has_narrow_tile<T, Shapes, 3>>>;

/// These read the left operand by vectors, so none may reach past the last column.
template <class T>
using lanewise_microkernels = microkernel_table<
    fma_microkernel<T, tuning::tile_rows, panel_vectors, left_lanes::elements>, true,
    edge_microkernel<fma_microkernel<T, tuning::tile_rows, 2, left_lanes::elements>,
                     covers::last_columns, takes::whole_tiles, (panel_vectors > 2)>,
    edge_microkernel<fma_microkernel<T, tuning::tile_rows, 1, left_lanes::some_elements>,
                     covers::last_columns, takes::all>>;
// clang-format on
