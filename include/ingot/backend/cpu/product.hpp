// The cache blocking of a matrix product, which is the same for every instruction set.
#pragma once

#include <ingot/backend/cpu/code.hpp>
#include <ingot/core/scalar.hpp>
#include <ingot/schedule/lower.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class T>
struct matrix_ref {
  const T* first;
  i64 row_stride, column_stride;
};

/// sums = left * panel, or sums += left * panel.
template <class T>
struct product_block {
  matrix_ref<T> left;
  const T* panel;
  T* sums;
  i64 pitch;
  i64 rows, columns, depth;
  bool accumulate;
};

/// What an instruction set contributes.
template <class T>
struct product_kernels {
  void (*multiply)(const product_block<T>&);
  void (*pack)(T* out, matrix_ref<T> in, i64 rows, i64 columns, i64 strip);
  i64 strip;
};

/// Operands that are not plain memory are computed tile by tile, and the epilogue runs on each tile
/// of sums while it is still in the cache. Both are ordinary loop nests, so the microkernel is
/// compiled once however many products a program has.
template <class T>
class blocked_product {
  static constexpr int left = 0, right = 1, result = 2;

  const product_kernels<T>& simd_;
  const i64* words_;
  void* const* buffers_;
  const kernel_entry* nests_;
  const int batch_, outer_;  ///< The loops before the rows: the batch's, then all of them.
  const i64* extent_;
  i64 at_[max_loops + 2] = {};

  int rows() const { return outer_; }
  int columns() const { return outer_ + 1; }
  int depth() const { return outer_ + 2; }
  const i64* part(int which) const { return words_ + words_[product_word::left + which]; }
  const i64* origin(int which, i64 operand) const {
    return part(which) + part_word::origins + operand * (outer_ + 5);
  }
  bool is_direct(int which) const { return part(which)[part_word::nest_words] == 0; }
  T* scratch(i64 offset) const {
    return static_cast<T*>(buffers_[words_[product_word::scratch]]) + offset;
  }

  i64 position(const i64* own) const {
    i64 sum = own[1];
    for (int d = 0; d <= depth(); ++d) sum += at_[d] * own[2 + d];
    return sum;
  }

  bool advance(int first, int end) {
    for (int d = end - 1; d >= first; at_[d--] = 0)
      if (++at_[d] < extent_[d]) return true;
    return false;
  }

  /// Runs a part's nest on the block that starts at the current position.
  [[gnu::noinline]] void run_nest(int which, i64 tile, i64 pitch, i64 slow, i64 fast) const {
    const i64 operands = part(which)[part_word::operands];
    i64 words[part_word::longest_nest];
    std::memcpy(words, origin(which, operands),
                static_cast<std::size_t>(part(which)[part_word::nest_words]) * sizeof(i64));
    words[0] = slow, words[1] = fast, words[3] = tile, words[4] = pitch;
    for (i64 o = 1; o < operands; ++o) words[3 + 4 * o] = position(origin(which, o));
    nests_[which](words, buffers_);
  }

  /// The block of a factor at the current position: where it lies, or computed into a tile.
  [[gnu::noinline]] matrix_ref<T> factor(int which, i64 tile, int down, int along, i64 height,
                                         i64 length) const {
    if (const i64* own = origin(which, 0); is_direct(which))
      return {static_cast<const T*>(buffers_[own[0]]) + position(own), own[2 + down],
              own[2 + along]};
    if (!part(which)[part_word::transposed]) {
      run_nest(which, tile, blocking::pitch, height, length);
      return {scratch(tile), blocking::pitch, 1};
    }
    const i64 pitch = which == left ? blocking::rows : blocking::pitch;
    run_nest(which, tile, pitch, length, height);
    return {scratch(tile), 1, pitch};
  }

  T* packed_panel() const {
    const i64 padded =
        lesser(round_up(extent_[columns()], blocking::widest) - at_[columns()], blocking::columns);
    return static_cast<T*>(buffers_[words_[product_word::prepacked]]) +
           at_[columns()] * extent_[depth()] + at_[depth()] * padded;
  }

  void pack_right(T* panel, i64 deep, i64 wide) const {
    simd_.pack(panel,
               factor(right, words_[product_word::right_tile], depth(), columns(), deep, wide),
               deep, wide, simd_.strip);
  }

  /// One panel of the right operand against the rows from `first_row` to `end_row`.
  void multiply_rows(product_block<T> job, i64 first_row, i64 end_row, bool last) {
    for (at_[rows()] = first_row; at_[rows()] < end_row; at_[rows()] += blocking::rows) {
      job.rows = lesser(blocking::rows, end_row - at_[rows()]);
      if (job.depth > 0) job.left = factor(left, 0, rows(), depth(), job.rows, job.depth);
      // Rows that lie side by side, far from their next element, would thrash the cache.
      if (job.left.row_stride == 1 && job.left.column_stride > blocking::pitch &&
          job.columns > simd_.strip) {
        simd_.pack(scratch(0), {job.left.first, job.left.column_stride, 1}, job.depth, job.rows,
                   blocking::rows);
        job.left = {scratch(0), 1, blocking::rows};
      }

      const bool only_pass = last && !job.accumulate;
      const i64 tile =
          words_[product_word::sums] + (only_pass ? 0 : at_[rows()] - first_row) * blocking::pitch;
      const i64* own = origin(result, 0);
      job.sums =
          is_direct(result) ? static_cast<T*>(buffers_[own[0]]) + position(own) : scratch(tile);
      job.pitch = is_direct(result) ? own[2 + rows()] : blocking::pitch;
      simd_.multiply(job);
      if (last && !is_direct(result))
        run_nest(result, tile, blocking::pitch, job.rows, job.columns);
    }
  }

  /// Moves the partial sums to their second stage, and leaves them what that loses to rounding. At
  /// the `end` it moves everything back.
  [[gnu::noinline, gnu::cold]] void carry(i64 first_row, i64 end_row, i64 wide, bool first,
                                          bool end) {
    T* total = scratch(words_[product_word::carried]);
    const i64* own = origin(result, 0);
    for (at_[rows()] = first_row; at_[rows()] < end_row; ++at_[rows()]) {
      T* sums =
          is_direct(result)
              ? static_cast<T*>(buffers_[own[0]]) + position(own)
              : scratch(words_[product_word::sums] + (at_[rows()] - first_row) * blocking::pitch);
      for (i64 j = 0; j < wide; ++j, ++total) {
        const T before = first ? 0 : *total;
        *total = before + sums[j];
        const T lost = sums[j] - (*total - before);
        sums[j] = end ? *total : __builtin_isfinite(lost) ? lost : 0;
      }
    }
  }

  /// All of the reduction for one block of columns.
  void sum_block(i64 first_row, i64 end_row) {
    product_block<T> job{{scratch(0), 0, 0}, nullptr, nullptr, 0, 0, 0, 0, false};
    job.columns = lesser(blocking::columns, extent_[columns()] - at_[columns()]);
    i64 passes = (extent_[depth()] + blocking::depth - 1) / blocking::depth;
    for (int d = batch_; d < outer_; ++d) passes *= extent_[d];
    const bool prepacked = words_[product_word::prepacked] >= 0;
    // An empty sum takes one pass too, to write its zeros.
    i64 done = 0;
    do {
      if (done >= blocking::run_length && (done % blocking::run_length == 0 || passes == 1))
        carry(first_row, end_row, job.columns, done == blocking::run_length, passes == 1);
      job.depth = passes ? lesser(blocking::depth, extent_[depth()] - at_[depth()]) : 0;
      T* panel = prepacked ? packed_panel() : scratch(words_[product_word::panel]);
      if (!prepacked && job.depth > 0) pack_right(panel, job.depth, job.columns);
      job.panel = panel;
      multiply_rows(job, first_row, end_row, passes <= 1);
      job.accumulate = true, ++done;
      at_[depth()] += blocking::depth;
      if (at_[depth()] >= extent_[depth()] || passes == 0) {
        at_[depth()] = 0;
        if (passes) advance(batch_, outer_);
      }
    } while (--passes > 0);
  }

 public:
  [[gnu::noinline]] blocked_product(const product_kernels<T>& simd, const i64* words,
                                    void* const* buffers, const kernel_entry* nests)
      : simd_(simd),
        words_(words),
        buffers_(buffers),
        nests_(nests),
        batch_(static_cast<int>(words[product_word::batch_loops])),
        outer_(batch_ + static_cast<int>(words[product_word::reduced_loops])),
        extent_(words + product_word::extents) {}

  [[gnu::noinline]] void run() {
    for (int d = 0; d < batch_; ++d)
      if (extent_[d] == 0) return;
    do {
      for (i64 row = 0; row < extent_[rows()]; row += blocking::span)
        for (at_[columns()] = 0; at_[columns()] < extent_[columns()];
             at_[columns()] += blocking::columns)
          sum_block(row, lesser(row + blocking::span, extent_[rows()]));
    } while (advance(0, batch_));
  }

  /// Packs all of a frozen right operand.
  [[gnu::noinline]] void prepack() {
    for (at_[columns()] = 0; at_[columns()] < extent_[columns()];
         at_[columns()] += blocking::columns)
      for (at_[depth()] = 0; at_[depth()] < extent_[depth()]; at_[depth()] += blocking::depth)
        pack_right(packed_panel(), lesser(blocking::depth, extent_[depth()] - at_[depth()]),
                   lesser(blocking::columns, extent_[columns()] - at_[columns()]));
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
