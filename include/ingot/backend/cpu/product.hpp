// The cache blocking of a matrix product, which is the same for every instruction set.
#pragma once

#include <ingot/core/ieee.hpp>
#include <ingot/backend/cpu/code.hpp>
#include <ingot/backend/cpu/loop_group.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class T>
struct matrix_ref {
  const T* first;
  i64 row_stride, column_stride;
};

/// A `simple_epilogue` for one block, whose row r goes to `out + out_at[r]`.
template <class T>
struct block_epilogue {
  T* out;
  const i64* out_at;
  const T *scale, *shift;  ///< Either may be null.
  T low, high;
};

/// Unless `first` is null, a panel whose whole strips are still empty. A block's first six rows
/// read them from the matrix at `first`, whose rows are `step` apart, and copy them as they go.
template <class T>
struct unpacked_strips {
  const T* first;
  i64 step;
  T* panel;
};

/// sums = left * panel, or sums += left * panel. The left operand's element (r, k) is at
/// `row_at[r] + depth_at[k]`, which lets a convolution read its windows where they lie.
/// In a lanewise product it has another element for each column, and those follow that one.
template <class T>
struct product_block {
  const T* left;
  const i64 *row_at, *depth_at;
  const T* panel;
  i64 panel_step, strip_step;  ///< To the panel's next row, and to its next strip of columns.
  T* sums;
  i64 pitch;
  i64 rows, columns, depth;
  bool accumulate;
  bool plain_depth = false;                     ///< Whether `depth_at` counts up in ones.
  const block_epilogue<T>* epilogue = nullptr;  ///< If there is one, `sums` is only read.
  /// An address to prefetch, which moves on by some bytes with each step of a microkernel.
  mutable std::uintptr_t ahead = 0;
  i64 ahead_stride = 0;
  bool fits_large_l2 = false;  ///< Whether all of the left operand and of the result do.
  unpacked_strips<T> unpacked{};
};

/// What an instruction set contributes.
template <class T>
struct product_kernels {
  void (*multiply)(const product_block<T>&);
  void (*pack)(T* out, matrix_ref<T> in, i64 rows, i64 columns, i64 strip, i64 height);
  i64 strip;              ///< The columns of the widest strip that a microkernel reads.
  i64 narrowest;          ///< And of the narrowest. Each power of two between them is read too.
  bool packs_in_passing;  ///< Whether `multiply` takes `unpacked_strips`.

  /// The columns in each strip of a panel. Unused ones would cost packing and crowd L1.
  i64 strip_for(i64 columns) const {
    i64 fitting = narrowest;
    while (fitting < lesser(columns, strip)) fitting *= 2;
    return fitting;
  }
};

/// Operands that are not plain memory are computed tile by tile, and the epilogue runs on each tile
/// of sums while it is still in the cache. Both are ordinary loop nests, so the microkernel is
/// compiled once however many products a program has.
template <class T>
class blocked_product {
 protected:
  enum part_kind : std::uint8_t { left, right, result };
  enum direction : std::uint8_t { batch, rows, columns, depth };

  const product_kernels<T>& simd_;
  const i64* words_;
  void* const* buffers_;
  const kernel_entry* nests_;
  const loop_group loops_[4];
  const i64 strip_ = simd_.strip_for(loops_[columns].size);
  bool prepacked_ = words_[product_word::prepacked] >= 0;
  i64 at_[4] = {};
  i64 row_at_[blocking::rows], depth_at_[blocking::depth];
  i64 tabulated_depth_ = -1;  ///< Where `depth_at_` starts, if it is of the left operand in place.
  bool plain_depth_ = false;  ///< Whether it then counts up in ones.

  const i64* part(int which) const { return words_ + words_[product_word::left + which]; }
  const i64* origin(int which, i64 operand) const {
    return part(which) + part_word::origins + operand * (loops_[depth].last + 3);
  }
  const i64* strides(int which) const { return origin(which, 0) + 2; }
  i64 stride(int which, direction along) const { return strides(which)[loops_[along].last]; }
  bool has_nest(int which) const { return part(which)[part_word::nest_words] > 0; }
  bool is_direct(int which) const {
    return !has_nest(which) && part(which)[part_word::operands] == 1;
  }
  T* packed() const { return static_cast<T*>(buffers_[words_[product_word::prepacked]]); }
  /// Whether the packed weights are too large to stay in L2.
  bool streams_weights() const {
    return words_[product_word::prepacked] >= 0 &&
           loops_[depth].size * loops_[columns].size * i64{sizeof(T)} > blocking::resident_bytes;
  }
  T* scratch(i64 offset) const {
    return static_cast<T*>(buffers_[words_[product_word::scratch]]) + offset;
  }

  [[gnu::noinline]] i64 position(const i64* own) const {
    i64 sum = own[1];
    for (int d = batch; d <= depth; ++d)
      if (at_[d]) sum += loops_[d].offset(own + 2, at_[d]);
    return sum;
  }
  T* memory_of(int which) const { return static_cast<T*>(buffers_[origin(which, 0)[0]]); }
  T* address(int which) const { return memory_of(which) + position(origin(which, 0)); }

  /// Runs a part's nest on the block that starts at the current position, and on a tile.
  [[gnu::noinline]] void run_nest(int which, i64 tile, i64 pitch, direction slow, i64 height,
                                  direction fast, i64 length) {
    const i64 operands = part(which)[part_word::operands], top = at_[slow], start = at_[fast];
    i64 words[part_word::longest_nest];
    std::memcpy(words, origin(which, operands),
                static_cast<std::size_t>(part(which)[part_word::nest_words]) * sizeof(i64));
    words[4] = pitch;
    for (i64 i = 0; i < height; i += words[0]) {
      words[0] = loops_[slow].run(at_[slow] = top + i, height - i);
      for (i64 j = 0; j < length; j += words[1]) {
        words[1] = loops_[fast].run(at_[fast] = start + j, length - j);
        words[3] = tile + i * pitch + j;
        for (i64 o = 1; o < operands; ++o) words[3 + 4 * o] = position(origin(which, o));
        nests_[which](words, buffers_);
      }
    }
    at_[slow] = top, at_[fast] = start;
  }

  /// Computes the block of a factor at the current position into a tile.
  matrix_ref<T> computed(int which, i64 tile, direction down, i64 height, direction along,
                         i64 length) {
    if (!part(which)[part_word::transposed]) {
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
    const i64 padded =
        lesser(round_up(loops_[columns].size, blocking::widest) - block, blocking::columns);
    return packed() + block * loops_[depth].size + at_[depth] * padded + within * deep;
  }

  [[gnu::noinline]] void pack_right(T* panel, i64 deep, i64 wide) {
    if (!is_direct(right))
      return simd_.pack(
          panel, computed(right, words_[product_word::right_tile], depth, deep, columns, wide),
          deep, wide, strip_, deep);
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
  /// rows, one after another, are as good as a panel for any `height` on the left.
  void find_right(product_block<T>& job, i64 height) {
    job.panel_step = strip_, job.strip_step = strip_ * job.depth, job.unpacked = {};
    job.panel = prepacked_ ? packed_panel(job.depth) : scratch(words_[product_word::panel]);
    if (prepacked_ || job.depth == 0) return;
    const i64 step = stride(right, depth);
    T* const panel = scratch(words_[product_word::panel]);
    const i64 ragged = job.columns & (strip_ - 1), whole = job.columns - ragged;
    const bool matrix =
        right_is_rows() && loops_[depth].run(at_[depth], job.depth, strides(right)) == job.depth;
    if (matrix && !ragged &&
        (has_few_rows() || (job.columns <= blocking::widest && step == job.columns))) {
      job.panel = address(right), job.panel_step = step, job.strip_step = strip_;
    } else if (matrix && simd_.packs_in_passing && job.columns >= simd_.strip && height >= 6) {
      job.unpacked = {address(right), step, panel};
      if (ragged)
        simd_.pack(panel + whole * job.depth, {job.unpacked.first + whole, step, 1}, job.depth,
                   ragged, strip_, job.depth);
    } else {
      pack_right(panel, job.depth, job.columns);
    }
  }

  /// Rows that lie side by side, far from their next element, would thrash the cache.
  bool left_needs_tile(i64 wide) const {
    return !is_direct(left) || (stride(left, rows) == 1 && stride(left, columns) == 0 &&
                                stride(left, depth) > blocking::pitch && wide > simd_.strip &&
                                loops_[depth].last - loops_[rows].first == 2);
  }

  /// Points the job at the block of the left operand that starts at the current position.
  void find_left(product_block<T>& job, bool new_depth) {
    if (!left_needs_tile(job.columns)) {
      const i64* own = origin(left, 0);
      job.left = memory_of(left) + (own[1] + loops_[batch].offset(own + 2, at_[batch]) +
                                    at_[columns] * stride(left, columns));
      loops_[rows].tabulate(row_at_, own + 2, at_[rows], job.rows);
      if (std::exchange(tabulated_depth_, at_[depth]) != at_[depth]) {
        loops_[depth].tabulate(depth_at_, own + 2, at_[depth], job.depth);
        plain_depth_ = stride(left, depth) == 1 &&
                       loops_[depth].run(at_[depth], job.depth, own + 2) == job.depth;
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

  /// The next panel follows this one in memory. Each tile of six rows fetches its share of it.
  void fetch_next_panel(product_block<T>& job, i64 height) const {
    job.ahead = std::bit_cast<std::uintptr_t>(job.panel), job.ahead_stride = 0;
    if (!streams_weights()) return;
    job.ahead += sizeof(T) * static_cast<u64>(job.depth * round_up(job.columns, blocking::widest));
    job.ahead_stride = lesser(simd_.strip * i64{sizeof(T)} * 6 / height + 1, 64);
  }

  /// Fetches outputs from `out + first` on, which their stores would otherwise have to wait for.
  void fetch_output(product_block<T>& job, const T* out, i64 first) const {
    if (streams_weights()) return;
    job.ahead = std::bit_cast<std::uintptr_t>(out) + sizeof(T) * static_cast<u64>(first);
    job.ahead_stride =
        lesser(lesser(simd_.strip, job.columns) * i64{sizeof(T)} * 6 / greater(job.depth, 1), 64);
  }

  void multiply_and_finish(product_block<T>& job) {
    const auto first_row = [&](int operand) -> T* {
      const i64* own = origin(result, operand);
      if (own[0] < 0) return nullptr;
      return static_cast<T*>(buffers_[own[0]]) +
             (own[1] + loops_[batch].offset(own + 2, at_[batch]) + at_[columns]);
    };
    i64 out_at[blocking::rows];
    loops_[rows].tabulate(out_at, strides(result), at_[rows], job.rows);
    const i64* bounds = origin(result, 3);
    const block_epilogue<T> epilogue{first_row(0),
                                     out_at,
                                     first_row(1),
                                     first_row(2),
                                     std::bit_cast<T>(static_cast<std::uint32_t>(bounds[0])),
                                     std::bit_cast<T>(static_cast<std::uint32_t>(bounds[1]))};
    fetch_output(job, epilogue.out, out_at[lesser(12, job.rows - 1)]);  // Two tiles ahead.
    job.epilogue = &epilogue;
    simd_.multiply(job);
    job.epilogue = nullptr;
  }

  /// One panel of the right operand against the rows from `first_row` to `end_row`.
  void multiply_rows(product_block<T> job, i64 first_row, i64 end_row, bool last) {
    for (at_[rows] = first_row; at_[rows] < end_row; at_[rows] += blocking::rows) {
      job.rows = lesser(blocking::rows, end_row - at_[rows]);
      if (job.depth > 0) find_left(job, at_[rows] == first_row);
      else std::memset(row_at_, 0, sizeof row_at_);

      const bool only_pass = last && !job.accumulate;
      const i64 tile =
          words_[product_word::sums] + (only_pass ? 0 : at_[rows] - first_row) * blocking::pitch;
      job.sums = is_direct(result) ? address(result) : scratch(tile);
      job.pitch = is_direct(result) ? stride(result, rows) : blocking::pitch;
      if (!last || is_direct(result)) {
        simd_.multiply(job);
      } else if (has_nest(result)) {
        fetch_output(job, static_cast<T*>(buffers_[origin(result, 1)[0]]),
                     position(origin(result, 1)));
        simd_.multiply(job);
        run_nest(result, tile, blocking::pitch, rows, job.rows, columns, job.columns);
      } else if constexpr (std::is_same_v<T, float>) {
        multiply_and_finish(job);
      }
      job.unpacked = {};
    }
  }

  /// Moves the partial sums to their second stage, and leaves them what that loses to rounding. At
  /// the `end` it moves everything back.
  [[gnu::noinline, gnu::cold]] void carry(i64 first_row, i64 end_row, i64 wide, bool first,
                                          bool end) {
    T* total = scratch(words_[product_word::carried]);
    for (at_[rows] = first_row; at_[rows] < end_row; ++at_[rows]) {
      T* sums =
          is_direct(result)
              ? address(result)
              : scratch(words_[product_word::sums] + (at_[rows] - first_row) * blocking::pitch);
      for (i64 j = 0; j < wide; ++j, ++total) {
        const T before = first ? 0 : *total;
        *total = guarded(before + sums[j]);
        const T lost = guarded(sums[j] - guarded(*total - before));
        sums[j] = end ? *total : is_finite(lost) ? lost : 0;
      }
    }
  }

  /// All of the reduction for one block of columns.
  void sum_block(i64 first_row, i64 end_row, i64 wide) {
    product_block<T> job{scratch(0), row_at_, depth_at_, nullptr, 0, 0,
                         nullptr,    0,       0,         wide,    0, false};
    job.fits_large_l2 =
        loops_[batch].size * loops_[rows].size <=
        blocking::large_l2_bytes / i64{sizeof(T)} / (loops_[depth].size + loops_[columns].size);
    // An empty sum takes one pass too, to write its zeros.
    const i64 passes = greater((loops_[depth].size + blocking::depth - 1) / blocking::depth, 1);
    for (i64 done = 0; done < passes; ++done, job.accumulate = true) {
      const bool last = done + 1 == passes;
      if (done >= blocking::run_length && (done % blocking::run_length == 0 || last))
        carry(first_row, end_row, wide, done == blocking::run_length, last);
      at_[depth] = done * blocking::depth;
      job.depth = lesser(blocking::depth, loops_[depth].size - at_[depth]);
      find_right(job, end_row - first_row);
      fetch_next_panel(job, end_row - first_row);
      multiply_rows(job, first_row, end_row, last);
    }
  }

  /// The direction in which threads divide the work. Dividing the rows has each thread read, and
  /// perhaps pack, all of the right operand; dividing the columns, all of the left one.
  direction divided() const {
    const i64 shares = words_[product_word::shares], batches = loops_[batch].size;
    if (batches % shares == 0 || batches > 4 * shares) return batch;
    const i64 wide = loops_[columns].size, strips = round_up(wide, blocking::widest * shares);
    return wide >= loops_[rows].size && 8 * strips <= 9 * wide ? columns : rows;
  }

 public:
  [[gnu::noinline]] blocked_product(const product_kernels<T>& simd, const i64* w,
                                    void* const* buffers, const kernel_entry* nests)
      : simd_(simd),
        words_(w),
        buffers_(buffers),
        nests_(nests),
        loops_{
            {w + product_word::extents, 0, w[product_word::batch_loops]},
            {w + product_word::extents, w[product_word::batch_loops], w[product_word::row_loops]},
            {w + product_word::extents, w[product_word::batch_loops] + w[product_word::row_loops],
             1},
            {w + product_word::extents,
             w[product_word::batch_loops] + w[product_word::row_loops] + 1,
             w[product_word::depth_loops]}} {}

  [[gnu::noinline]] void run() {
    index_range own[] = {
        {0, loops_[batch].size}, {0, loops_[rows].size}, {0, loops_[columns].size}};
    if (words_[product_word::shares] > 1) {
      const direction d = divided();
      // A nest whose lanes run along the divided loop may have no code for part of a vector.
      const bool has_lanes = d == rows && part(left)[part_word::transposed];
      own[d] = share_of(own[d].end,
                        d == columns ? blocking::widest
                        : has_lanes  ? 16
                                     : 1,
                        words_[product_word::share], words_[product_word::shares]);
    }
    // Packed weights that fit L2 can be read anew for each block of rows, whose sums stay in L1.
    const i64 panel_bytes =
        loops_[depth].size * lesser(own[columns].end, blocking::columns) * i64{sizeof(T)};
    const i64 height =
        prepacked_ && panel_bytes <= blocking::resident_bytes ? blocking::rows : blocking::span;

    for (at_[batch] = own[batch].first; at_[batch] < own[batch].end; ++at_[batch])
      for (i64 row = own[rows].first; row < own[rows].end; row += height)
        for (i64 column = own[columns].first, next = 0; column < own[columns].end; column = next) {
          next = lesser(round_up(column + 1, blocking::columns), own[columns].end);
          // Of a block that is read in place, only a ragged end has to be packed.
          if (next - column > blocking::widest && (next & (strip_ - 1)) != 0 && has_few_rows() &&
              right_is_rows())
            next -= next % blocking::widest;
          at_[columns] = column;
          sum_block(row, lesser(row + height, own[rows].end), next - column);
        }
  }

  /// Packs all of a frozen right operand.
  [[gnu::noinline]] void prepack() {
    for (at_[columns] = 0; at_[columns] < loops_[columns].size; at_[columns] += blocking::columns)
      for (at_[depth] = 0; at_[depth] < loops_[depth].size; at_[depth] += blocking::depth) {
        const i64 deep = lesser(blocking::depth, loops_[depth].size - at_[depth]);
        pack_right(packed_panel(deep), deep,
                   lesser(blocking::columns, loops_[columns].size - at_[columns]));
      }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
