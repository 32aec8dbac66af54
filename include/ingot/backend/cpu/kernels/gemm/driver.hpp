// The cache blocking of a matrix product, which is the same for every instruction set.
#pragma once

#include <ingot/backend/cpu/kernels/gemm/block.hpp>
#include <ingot/backend/cpu/kernels/gemm/loop_group.hpp>
#include <ingot/core/ieee.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// Operands that are not plain memory are computed tile by tile, and the epilogue runs on each tile
/// of sums while it is still in the cache. Both are ordinary loop nests, so the microkernel is
/// compiled once however many products a program has.
///
/// A class that derives from it may bring its own `sum_block`, `find_right`, `find_left` and
/// `multiply`, and pass itself as `Self`.
template <class T>
class blocked_product {
 protected:
  using blocking = tuning::blocking;
  static constexpr product_part left = product_part::left, right = product_part::right,
                                result = product_part::result;
  enum direction : std::uint8_t { batch, rows, columns, depth };

  const product_kernels<T>& simd_;
  const product_view<const i64> p_;
  void* const* buffers_;
  const kernel_entry* nests_;
  const loop_group loops_[4];
  const i64 strip_ = simd_.strip_for(loops_[columns].size);
  bool prepacked_ = p_.packed_buffer() >= 0;
  i64 at_[4] = {};
  i64 shift_[3] = {};  ///< Of each part.
  i64 row_at_[blocking::rows], depth_at_[blocking::depth];
  i64 tabulated_depth_ = -1;  ///< Where `depth_at_` starts, if it is of the left operand in place.
  bool plain_depth_ = false;  ///< Whether it then counts up in ones.

  part_view part(product_part which) const { return p_.part(which, loops_[depth].last + 1); }
  const i64* strides(product_part which) const { return part(which).operand(0).strides(); }
  i64 stride(product_part which, direction along) const {
    return strides(which)[loops_[along].last];
  }
  bool is_direct(product_part which) const { return part(which).is_direct(); }
  T* packed() const { return static_cast<T*>(buffers_[p_.packed_buffer()]); }
  /// Whether the packed weights are too large to stay in L2.
  bool streams_weights(i64 element = sizeof(T)) const {
    return p_.packed_buffer() >= 0 &&
           loops_[depth].size * loops_[columns].size * element > tuning::resident_bytes;
  }
  T* scratch(i64 offset) const { return static_cast<T*>(buffers_[p_.scratch_buffer()]) + offset; }

  INGOT_DETAIL_NOINLINE i64 position(operand_view<const i64> operand) const {
    i64 sum = operand.first();
    for (int d = batch; d <= depth; ++d)
      if (at_[d]) sum += loops_[d].offset(operand.strides(), at_[d]);
    return sum;
  }
  T* memory_of(operand_view<const i64> operand) const {
    return static_cast<T*>(buffers_[operand.buffer()]);
  }
  i64 shift(product_part which) const { return shift_[static_cast<int>(which)]; }
  T* address(product_part which) const {
    return memory_of(part(which).operand(0)) + (position(part(which).operand(0)) + shift(which));
  }
  /// Of an operand's first row and term, in the current batch and the column at `offset`.
  T* corner(operand_view<const i64> operand, i64 offset) const {
    return memory_of(operand) +
           (operand.first() + loops_[batch].offset(operand.strides(), at_[batch]) + offset);
  }

  /// Runs a part's nest on the block that starts at the current position, and on a tile.
  INGOT_DETAIL_NOINLINE void run_nest(product_part which, i64 tile, i64 pitch, direction slow,
                                      i64 height, direction fast, i64 length) {
    const part_view own = part(which);
    const i64 operands = own.operands(), top = at_[slow], start = at_[fast];
    part_view::nest_room room;
    const nest_view<i64> nest = own.copy_nest(room);
    nest.operand(0).stride(0) = pitch;
    for (i64 i = 0; i < height; i += nest.extent(0)) {
      nest.extent(0) = loops_[slow].run(at_[slow] = top + i, height - i);
      for (i64 j = 0; j < length; j += nest.extent(1)) {
        nest.extent(1) = loops_[fast].run(at_[fast] = start + j, length - j);
        nest.operand(0).first() = tile + i * pitch + j;
        for (i64 o = 1; o < operands; ++o) nest.operand(o).first() = position(own.operand(o));
        nests_[static_cast<int>(which)](nest.parameters(), buffers_);
      }
    }
    at_[slow] = top, at_[fast] = start;
  }

  /// Computes the block of a factor at the current position into a tile.
  matrix_ref<T> computed(product_part which, i64 tile, direction down, i64 height, direction along,
                         i64 length) {
    if (!part(which).transposed()) {
      run_nest(which, tile, blocking::pitch, down, height, along, length);
      return {scratch(tile), blocking::pitch, 1};
    }
    const i64 pitch = which == left ? blocking::rows : blocking::pitch;
    run_nest(which, tile, pitch, along, length, down, height);
    return {scratch(tile), 1, pitch};
  }

  /// The columns may start at any strip.
  T* packed_panel(i64 deep) const {
    const i64 within = at_[columns] % blocking::columns, block = at_[columns] - within;
    const i64 wide = round_up(loops_[columns].size, blocking::widest);
    return packed() + (at_[batch] * wide + block) * loops_[depth].size +
           at_[depth] * lesser(wide - block, blocking::columns) + within * deep;
  }

  INGOT_DETAIL_NOINLINE void pack_right(T* panel, i64 deep, i64 wide) {
    if (!is_direct(right))
      return simd_.pack(panel, computed(right, p_.right_tile(), depth, deep, columns, wide), deep,
                        wide, strip_, deep);
    const i64 top = at_[depth];
    for (i64 k = 0, run = 0; k < deep; k += run) {
      run = loops_[depth].run(at_[depth] = top + k, deep - k, strides(right));
      simd_.pack(panel + k * strip_, {address(right), stride(right, depth), stride(right, columns)},
                 run, wide, strip_, deep);
    }
    at_[depth] = top;
  }

  /// Whether the right operand could be read where it lies, in whole strips.
  bool right_is_rows() const {
    return !prepacked_ && is_direct(right) && stride(right, columns) == 1;
  }
  bool has_few_rows() const { return loops_[rows].size <= blocking::few_rows(simd_.strip); }

  /// Points the job at the block of the right operand that starts at the current position. Short
  /// rows, one after another, are as good as a panel for any height on the left (7% of matmul 64).
  void find_panel(product_block<T>& job) {
    job.panel_step = strip_, job.strip_step = strip_ * job.depth;
    job.panel = prepacked_ ? packed_panel(job.depth) : scratch(p_.panel());
    if (prepacked_ || job.depth == 0) return;
    const i64 step = stride(right, depth);
    T* const panel = scratch(p_.panel());
    const i64 ragged = job.columns & (strip_ - 1);
    const bool matrix =
        right_is_rows() && loops_[depth].run(at_[depth], job.depth, strides(right)) == job.depth;
    if (matrix && !ragged &&
        (has_few_rows() || (job.columns <= blocking::widest && step == job.columns))) {
      job.panel = address(right), job.panel_step = step, job.strip_step = strip_;
    } else {
      pack_right(panel, job.depth, job.columns);
    }
  }

  /// Rows that lie side by side, far from their next element, would thrash the cache: a tile saves
  /// a tenth where the left operand is a transposed 1024x1024.
  bool left_needs_tile(i64 wide) const {
    return !is_direct(left) || (stride(left, rows) == 1 && stride(left, columns) == 0 &&
                                stride(left, depth) > blocking::pitch && wide > simd_.strip &&
                                loops_[depth].last - loops_[rows].first == 2);
  }

  /// Points the job at the block of the left operand that starts at the current position.
  void find_left(product_block<T>& job, bool new_depth) {
    if (!left_needs_tile(job.columns)) {
      job.left = corner(part(left).operand(0), at_[columns] * stride(left, columns) + shift(left));
      loops_[rows].tabulate(row_at_, strides(left), at_[rows], job.rows);
      if (std::exchange(tabulated_depth_, at_[depth]) != at_[depth]) {
        loops_[depth].tabulate(depth_at_, strides(left), at_[depth], job.depth);
        plain_depth_ = stride(left, depth) == 1 &&
                       loops_[depth].run(at_[depth], job.depth, strides(left)) == job.depth;
      }
      job.plain_depth = plain_depth_;
      return;
    }
    matrix_ref<T> tile{scratch(0), 1, blocking::rows};
    if (!is_direct(left)) tile = computed(left, 0, rows, job.rows, depth, job.depth);
    else
      simd_.pack(scratch(0), {address(left), stride(left, depth), 1}, job.depth, job.rows,
                 blocking::rows, job.depth);
    job.left = tile.first, job.plain_depth = tile.column_stride == 1, tabulated_depth_ = -1;
    for (i64 r = 0; r < job.rows; ++r) row_at_[r] = r * tile.row_stride;
    for (i64 k = 0; k < job.depth && new_depth; ++k) depth_at_[k] = k * tile.column_stride;
  }

  /// The next panel follows this one in memory. Each tile of rows fetches its share of it.
  void fetch_next(product_block<T>& job, const void* panel, i64 bytes, i64 element,
                  i64 height) const {
    job.ahead = std::bit_cast<std::uintptr_t>(panel), job.ahead_stride = 0;
    if (!streams_weights(element)) return;
    job.ahead += static_cast<u64>(bytes);
    job.ahead_stride =
        lesser(simd_.strip * element * tuning::tile_rows / height + 1, tuning::cache_line);
  }

  void fetch_next_panel(product_block<T>& job, i64 height) const {
    constexpr i64 element = sizeof(T);
    fetch_next(job, job.panel, element * job.depth * round_up(job.columns, blocking::widest),
               element, height);
  }

  void find_right(product_block<T>& job, i64 height) {
    find_panel(job), fetch_next_panel(job, height);
  }

  void multiply(const product_block<T>& job) const { simd_.multiply(job); }

  template <class Self>
  void multiply_and_finish(Self& self, product_block<T>& job) {
    const auto first_row = [&](int operand) -> T* {
      const operand_view<const i64> own = part(result).operand(operand);
      return own.buffer() < 0 ? nullptr : corner(own, at_[columns]);
    };
    i64 out_at[blocking::rows];
    loops_[rows].tabulate(out_at, strides(result), at_[rows], job.rows);
    const block_epilogue<T> epilogue{
        first_row(0), out_at, first_row(1), first_row(2), part(result).low(), part(result).high()};
    job.epilogue = &epilogue;
    self.multiply(job);
    job.epilogue = nullptr;
  }

  /// One panel of the right operand against the rows from `first_row` to `end_row`.
  template <class Self>
  void multiply_rows(Self& self, product_block<T> job, i64 first_row, i64 end_row, bool last) {
    for (at_[rows] = first_row; at_[rows] < end_row; at_[rows] += blocking::rows) {
      job.rows = lesser(blocking::rows, end_row - at_[rows]);
      if (job.depth > 0) self.find_left(job, at_[rows] == first_row);
      else std::memset(row_at_, 0, sizeof row_at_);

      const bool only_pass = last && !job.accumulate;
      const i64 tile = p_.sums() + (only_pass ? 0 : at_[rows] - first_row) * blocking::pitch;
      job.sums = is_direct(result) ? address(result) : scratch(tile);
      job.pitch = is_direct(result) ? stride(result, rows) : blocking::pitch;
      if (!last || is_direct(result)) {
        self.multiply(job);
      } else if (part(result).has_nest()) {
        self.multiply(job);
        run_nest(result, tile, blocking::pitch, rows, job.rows, columns, job.columns);
      } else if constexpr (std::is_same_v<T, float>) {
        multiply_and_finish(self, job);
      }
    }
  }

  /// Moves the partial sums to their second stage, and leaves them what that loses to rounding. At
  /// the `end` it moves everything back.
  INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD void carry(i64 first_row, i64 end_row, i64 wide,
                                                     bool first, bool end) {
    T* total = scratch(p_.carried());
    for (at_[rows] = first_row; at_[rows] < end_row; ++at_[rows]) {
      T* sums = is_direct(result) ? address(result)
                                  : scratch(p_.sums() + (at_[rows] - first_row) * blocking::pitch);
      for (i64 j = 0; j < wide; ++j, ++total) {
        const T before = first ? 0 : *total;
        *total = guarded(before + sums[j]);
        const T lost = guarded(sums[j] - guarded(*total - before));
        sums[j] = end ? *total : is_finite(lost) ? lost : 0;
      }
    }
  }

  /// With no rows and no depth as yet.
  product_block<T> job_for(i64 wide) const {
    return {scratch(0), row_at_, depth_at_, nullptr, 0, 0,
            nullptr,    0,       0,         wide,    0, p_.accumulates() != 0};
  }

  /// All of the reduction for one block of columns.
  template <class Self>
  void sum_block(Self& self, i64 first_row, i64 end_row, i64 wide) {
    product_block<T> job = job_for(wide);
    // An empty sum takes one pass too, to write its zeros.
    const i64 passes = greater((loops_[depth].size + blocking::depth - 1) / blocking::depth, 1);
    for (i64 done = 0; done < passes; ++done, job.accumulate = true) {
      const bool last = done + 1 == passes;
      if constexpr (std::is_floating_point_v<T>)
        if (done >= blocking::run_length && (done % blocking::run_length == 0 || last))
          carry(first_row, end_row, wide, done == blocking::run_length, last);
      at_[depth] = done * blocking::depth;
      job.depth = lesser(blocking::depth, loops_[depth].size - at_[depth]);
      self.find_right(job, end_row - first_row);
      multiply_rows(self, job, first_row, end_row, last);
    }
  }

  /// The direction in which threads divide the work. Dividing the rows has each thread read, and
  /// perhaps pack, all of the right operand; dividing the columns, all of the left one.
  direction divided() const {
    const i64 shares = p_.shares(), batches = loops_[batch].size;
    if (batches % shares == 0 || batches > tuning::even_batch_pieces * shares) return batch;
    const i64 wide = loops_[columns].size, strips = round_up(wide, blocking::widest * shares);
    return wide >= loops_[rows].size && tuning::column_padding_parts * (strips - wide) <= wide
               ? columns
               : rows;
  }

  template <class Self>
  INGOT_DETAIL_INLINE void run_as(Self& self) {
    for (const product_part factor : {left, right})
      shift_[static_cast<int>(factor)] = part(factor).shift(buffers_);
    index_range own[] = {
        {0, loops_[batch].size}, {0, loops_[rows].size}, {0, loops_[columns].size}};
    if (p_.shares() > 1) {
      const direction d = divided();
      // A nest whose lanes run along the divided loop may have no code for part of a vector.
      const bool has_lanes = d == rows && part(left).transposed();
      own[d] = share_of(own[d].end,
                        d == columns ? blocking::widest
                        : has_lanes  ? tuning::most_lanes
                                     : 1,
                        p_.share(), p_.shares());
    }
    constexpr i64 height = blocking::span;
    for (at_[batch] = own[batch].first; at_[batch] < own[batch].end; ++at_[batch])
      for (i64 row = own[rows].first; row < own[rows].end; row += height)
        for (i64 column = own[columns].first, next = 0; column < own[columns].end; column = next) {
          next = lesser(round_up(column + 1, blocking::columns), own[columns].end);
          // Of a block that is read in place, only a ragged end has to be packed, which saves a
          // quarter of 6x768x250.
          if (next - column > blocking::widest && (next & (strip_ - 1)) != 0 && has_few_rows() &&
              right_is_rows())
            next -= next % blocking::widest;
          at_[columns] = column;
          self.sum_block(self, row, lesser(row + height, own[rows].end), next - column);
        }
  }

  /// Calls `visit(depth, columns)` at each block of the right operand.
  template <class Visit>
  INGOT_DETAIL_INLINE void for_each_panel(Visit visit) {
    for (at_[batch] = 0; at_[batch] < loops_[batch].size; ++at_[batch])
      for (at_[columns] = 0; at_[columns] < loops_[columns].size; at_[columns] += blocking::columns)
        for (at_[depth] = 0; at_[depth] < loops_[depth].size; at_[depth] += blocking::depth)
          visit(lesser(blocking::depth, loops_[depth].size - at_[depth]),
                lesser(blocking::columns, loops_[columns].size - at_[columns]));
  }

 public:
  INGOT_DETAIL_NOINLINE blocked_product(const product_kernels<T>& simd,
                                        kernel_parameters parameters, void* const* buffers,
                                        const kernel_entry* nests)
      : simd_(simd),
        p_(as_product(parameters)),
        buffers_(buffers),
        nests_(nests),
        loops_{{p_.extents(), 0, p_.batch_loops()},
               {p_.extents(), p_.batch_loops(), p_.row_loops()},
               {p_.extents(), p_.batch_loops() + p_.row_loops(), 1},
               {p_.extents(), p_.batch_loops() + p_.row_loops() + 1, p_.depth_loops()}} {}

  INGOT_DETAIL_NOINLINE void run() { run_as(*this); }

  /// Packs all of a frozen right operand.
  INGOT_DETAIL_NOINLINE void prepack() {
    for_each_panel([&](i64 deep, i64 wide) { pack_right(packed_panel(deep), deep, wide); });
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
