// Matrix products whose right operand is packed in 8 or 16 bits.
#pragma once

#include <ingot/backend/cpu/abi/narrow.hpp>
#include <ingot/backend/cpu/kernels/gemm/driver.hpp>

#include <algorithm>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

struct narrow_panel {
  const char* first;
  i64 depth, columns, group;
};

/// What an instruction set contributes for one type of weights, and float arithmetic.
struct widening_kernels {
  /// Adds a row times a panel, which it widens in registers, to whole strips of `sums`.
  void (*add_row)(float* sums, const float* left, narrow_panel);
  /// Delivers sums as a microkernel does its own.
  void (*finish)(const product_block<float>&, const float* sums, i64 pitch, i64 m, i64 n, i64 rows,
                 i64 columns);
  /// Writes the panel that the float microkernels take, whose strips have `strip` columns.
  void (*widen)(float* out, narrow_panel, i64 strip);
};

template <class T>
struct integer_microkernels {
  /// The strip at column `n`. `job.left` has an `integer_row` for each row. It may write all of the
  /// strip's columns.
  void (*multiply_strip)(const product_block<T>& job, i64 n, const char* strip, i64 strip_bytes);
  /// Reads up to the end of the last term's 64.
  void (*pack_row)(integer_row& out, const char* bytes, i64 depth);
};

/// What it contributes for two types of bytes. `with_room` and `start_sums` may be null.
template <class T>
struct integer_kernels {
  integer_microkernels<T> for_any, with_room;
  /// Completes a packed group, and tells whether its weights leave room for `with_room`.
  bool (*start_sums)(char* group, i64 depth);
  float step;  ///< The multiple of the weights' sum that a start is.
};

/// Packs the right operand, whose elements have `Size` bytes.
template <class T, int Size, bool Integers>
class narrow_product : protected blocked_product<T> {
 protected:
  using base = blocked_product<T>;
  using base::at_, base::batch, base::columns, base::depth, base::loops_, base::p_, base::right;
  using blocking = tuning::blocking;
  using bits = std::conditional_t<Size == 1, std::uint8_t, std::uint16_t>;

  const narrow_layout layout_{Size, p_.group(), Integers};
  bool (*start_sums_)(char*, i64) = nullptr;
  bool has_room_ = true;  ///< In all that it has packed.

  enum operand_number : std::uint8_t { of_scales = 1, of_offsets };

  /// At the current position, or null.
  const float* floats(product_part factor, operand_number which) const {
    const operand_view<const i64> scales = base::part(factor).operand(which);
    if (scales.buffer() < 0) return nullptr;
    return static_cast<const float*>(base::buffers_[scales.buffer()]) + base::position(scales);
  }

  char* packed() const { return static_cast<char*>(base::buffers_[p_.packed_buffer()]); }

  char* packed_panel(i64 deep) const {
    const i64 whole = loops_[depth].size, wide = loops_[columns].size;
    const i64 within = at_[columns] % blocking::columns, block = at_[columns] - within;
    return packed() + narrow_layout::preamble + at_[batch] * layout_.bytes(whole, wide) +
           layout_.bytes(whole, block) +
           layout_.bytes(at_[depth], lesser(wide - block, blocking::columns)) +
           layout_.bytes(deep, within);
  }

  /// Four whole rows of bytes, in a loop that compilers vectorise.
  static void interleave_rows(char* out, const bits* in, const i64* at) {
    bits each[4][narrow_layout::columns], mixed[narrow_layout::row_of_words];
    for (int i = 0; i < 4; ++i) std::memcpy(each[i], in + at[i], sizeof each[i]);
    for (i64 j = 0; j < narrow_layout::columns; ++j) {
      mixed[4 * j] = each[0][j], mixed[4 * j + 1] = each[1][j];
      mixed[4 * j + 2] = each[2][j], mixed[4 * j + 3] = each[3][j];
    }
    std::memcpy(out, mixed, sizeof mixed);
  }

  /// One group's elements, whose terms are at `in + at[k]` in the first column.
  static void pack_elements(char* out, const bits* in, const i64* at, i64 terms, i64 step,
                            i64 wide) {
    constexpr i64 across = narrow_layout::columns;
    if constexpr (Integers) {
      for (i64 k = 0; k < terms; k += 4, out += narrow_layout::row_of_words)
        if (k + 4 <= terms && at[k + 1] == at[k] + 1 && at[k + 2] == at[k] + 2 &&
            at[k + 3] == at[k] + 3)
          for (i64 j = 0; j < wide; ++j) std::memcpy(out + 4 * j, in + at[k] + j * step, 4);
        else if (k + 4 <= terms && step == 1 && wide == across) interleave_rows(out, in, at + k);
        else
          for (i64 i = 0; i < lesser(4, terms - k); ++i)
            for (i64 j = 0, from = at[k + i]; j < wide; ++j, from += step)
              std::memcpy(out + 4 * j + i, in + from, 1);
    } else {
      for (i64 j = 0; j < wide; ++j, in += step) INGOT_DETAIL_UNROLL(4)
          for (i64 k = 0; k < terms; ++k)
            std::memcpy(out + (k * across + j) * Size, in + at[k], Size);
    }
  }

  /// The block at the current position. What its last strip lacks is zero.
  INGOT_DETAIL_NOINLINE void pack_right(char* out, i64 deep, i64 wide) {
    const operand_view<const i64> values = base::part(right).operand(0);
    const i64 step = base::stride(right, columns), top = at_[depth], start = at_[columns];
    const i64 scale_step = base::part(right).operand(of_scales).stride(loops_[columns].last);
    i64 at[blocking::depth];
    loops_[depth].tabulate(at, values.strides(), top, deep);
    for (i64 n = 0; n < wide; n += narrow_layout::columns) {
      const i64 across = lesser(narrow_layout::columns, wide - n);
      at_[depth] = 0, at_[columns] = start + n;
      const bits* const in =
          static_cast<const bits*>(base::buffers_[values.buffer()]) + base::position(values);
      for (i64 k = 0; k < deep; k += layout_.group) {
        const i64 terms = lesser(layout_.group, deep - k);
        const i64 bytes = layout_.strip_bytes(terms);
        if (across < narrow_layout::columns || terms % 4 != 0)
          std::memset(out, 0, static_cast<std::size_t>(bytes));
        at_[depth] = top + k;
        const float* const scales = floats(right, of_scales);
        for (i64 j = 0; j < across; ++j)
          reinterpret_cast<float*>(out)[j] = scales ? scales[j * scale_step] : 1;
        pack_elements(out + layout_.header(), in, at + k, terms, step, across);
        if (start_sums_ && !start_sums_(out, terms)) has_room_ = false;
        out += bytes;
      }
    }
    at_[depth] = top, at_[columns] = start;
  }

 public:
  narrow_product(const product_kernels<T>& simd, kernel_parameters parameters, void* const* buffers,
                 const kernel_entry* nests)
      : base(simd, parameters, buffers, nests) {}

  INGOT_DETAIL_NOINLINE void prepack() {
    base::for_each_panel([&](i64 deep, i64 wide) { pack_right(packed_panel(deep), deep, wide); });
    *packed() = static_cast<char>(has_room_);
  }
};

/// Float arithmetic on frozen weights. A row or two read them once from end to end. For more, each
/// panel is widened into the scratch area, and the float microkernels take over.
template <int Size>
class widening_product : public narrow_product<float, Size, false> {
  using base = blocked_product<float>;
  using packing = narrow_product<float, Size, false>;
  using base::at_, base::batch, base::depth, base::loops_, base::rows;
  using blocking = tuning::blocking;
  friend base;

  const widening_kernels& kernels_;
  const bool in_registers_ = loops_[rows].size <= tuning::most_rows_widening;
  i64 gathered_batch_ = -1;
  float sums_[tuning::most_rows_widening][blocking::columns];

  float* panel() const { return base::scratch(base::p_.panel()); }
  narrow_panel narrow(i64 deep, i64 wide) const {
    return {packing::packed_panel(deep), deep, wide, packing::layout_.group};
  }

  /// Puts whole rows of the left operand where a panel would be.
  void gather_rows(product_block<float> job, i64 first_row) {
    const i64 whole = loops_[depth].size;
    for (at_[rows] = first_row, at_[depth] = 0; at_[depth] < whole; at_[depth] += blocking::depth) {
      job.depth = lesser(blocking::depth, whole - at_[depth]);
      base::find_left(job, true);
      for (i64 r = 0; r < job.rows; ++r) {
        const float* const from = job.left + job.row_at[r];
        float* const to = panel() + r * whole + at_[depth];
        if (job.plain_depth) std::copy_n(from + job.depth_at[0], job.depth, to);
        else
          for (i64 k = 0; k < job.depth; ++k) to[k] = from[job.depth_at[k]];
      }
    }
  }

  void sum_block(widening_product&, i64 first_row, i64 end_row, i64 wide) {
    if (!in_registers_) return base::sum_block(*this, first_row, end_row, wide);
    product_block<float> job = base::job_for(wide);
    job.rows = end_row - first_row;
    if (std::exchange(gathered_batch_, at_[batch]) != at_[batch]) gather_rows(job, first_row);
    const i64 whole = loops_[depth].size;
    std::memset(sums_, 0, static_cast<std::size_t>(job.rows) * sizeof *sums_);
    for (at_[depth] = 0; at_[depth] < whole; at_[depth] += blocking::depth)
      for (i64 r = 0; r < job.rows; ++r)
        kernels_.add_row(sums_[r], panel() + r * whole + at_[depth],
                         narrow(lesser(blocking::depth, whole - at_[depth]), wide));
    at_[depth] = 0;
    base::multiply_rows(*this, job, first_row, end_row, true);
  }

  void find_right(product_block<float>& job, i64 height) {
    const narrow_panel from = narrow(job.depth, job.columns);
    kernels_.widen(panel(), from, base::strip_);
    job.panel = panel(), job.panel_step = base::strip_, job.strip_step = base::strip_ * job.depth;
    base::fetch_next(job, from.first, packing::layout_.bytes(job.depth, job.columns), Size, height);
  }

  void multiply(const product_block<float>& job) const {
    if (in_registers_) kernels_.finish(job, *sums_, blocking::columns, 0, 0, job.rows, job.columns);
    else base::simd_.multiply(job);
  }

 public:
  widening_product(const product_kernels<float>& simd, const widening_kernels& kernels,
                   kernel_parameters parameters, void* const* buffers, const kernel_entry* nests)
      : packing(simd, parameters, buffers, nests), kernels_(kernels) {}

  INGOT_DETAIL_NOINLINE void run() { base::run_as(*this); }
};

/// Multiplies bytes, and sums them in 32 bits. Sums in float take each group's sum times its
/// scales.
template <class T>
class integer_product : public narrow_product<T, 1, true> {
  using base = blocked_product<T>;
  using packing = narrow_product<T, 1, true>;
  using base::at_, base::batch, base::depth, base::left, base::loops_, base::rows;
  using blocking = tuning::blocking;
  friend base;

  static constexpr product_kernels<T> strips{nullptr, nullptr, narrow_layout::columns,
                                             narrow_layout::columns};
  integer_microkernels<T> kernels_, with_room_;
  float step_;

  void find_right(product_block<T>& job, i64) {
    char* const panel = base::prepacked_ ? packing::packed_panel(job.depth)
                                         : reinterpret_cast<char*>(base::scratch(base::p_.panel()));
    if (!base::prepacked_) packing::pack_right(panel, job.depth, job.columns);
    job.panel = reinterpret_cast<const T*>(panel), job.group = packing::layout_.group;
  }

  void pack_terms(integer_row* tile, const product_block<T>& job) {
    const operand_view<const i64> values = base::part(left).operand(0);
    const char* const in = static_cast<const char*>(base::buffers_[values.buffer()]) +
                           (values.first() + loops_[batch].offset(values.strides(), at_[batch]));
    i64* const at = base::depth_at_;
    loops_[rows].tabulate(base::row_at_, values.strides(), at_[rows], job.rows);
    // Runs of terms that lie side by side: where each starts in the row, and in memory.
    i64 starts[blocking::depth + 1] = {0}, runs = 0;
    for (const bool adjacent = base::stride(left, depth) == 1; starts[runs] < job.depth; ++runs) {
      const i64 k = starts[runs];
      at[runs] = loops_[depth].offset(values.strides(), at_[depth] + k);
      starts[runs + 1] =
          k + (adjacent ? loops_[depth].run(at_[depth] + k, job.depth - k, values.strides()) : 1);
    }
    const bool in_place = runs == 1 && job.depth % tuning::cache_line == 0;
    char gathered[blocking::depth] = {};
    for (i64 r = 0; r < job.rows; ++r) {
      const char* const row = in + base::row_at_[r];
      if (runs == job.depth)
        for (i64 k = 0; k < runs; ++k) gathered[k] = row[at[k]];
      else if (!in_place)
        for (i64 i = 0; i < runs; ++i)
          std::memcpy(gathered + starts[i], row + at[i],
                      static_cast<std::size_t>(starts[i + 1] - starts[i]));
      kernels_.pack_row(tile[r], in_place ? row + at[0] : gathered, job.depth);
    }
  }

  /// Puts `factor` times each row's scales or offsets in `to`, or `otherwise` if it has none.
  void pack_floats(integer_row* tile, const product_block<T>& job,
                   typename packing::operand_number which,
                   float (integer_row::*to)[tuning::most_lanes], float factor, float otherwise) {
    const i64 first_row = std::exchange(at_[rows], 0), top = at_[depth];
    loops_[rows].tabulate(base::row_at_, base::part(left).operand(which).strides(), first_row,
                          job.rows);
    for (i64 group = 0; group * job.group < job.depth; ++group) {
      at_[depth] = top + group * job.group;
      const float* const from = packing::floats(left, which);
      for (i64 r = 0; r < job.rows; ++r)
        (tile[r].*to)[group] = from ? factor * from[base::row_at_[r]] : otherwise;
    }
    at_[rows] = first_row, at_[depth] = top;
  }

  void find_left(product_block<T>& job, bool) {
    auto* const tile = reinterpret_cast<integer_row*>(base::scratch(0));
    pack_terms(tile, job);
    if constexpr (std::is_same_v<T, float>) {
      pack_floats(tile, job, packing::of_scales, &integer_row::scales, 1, 1);
      pack_floats(tile, job, packing::of_offsets, &integer_row::offsets, 1 / step_, 0);
    }
    job.left = base::scratch(0);
  }

  void multiply(const product_block<T>& job) const {
    const i64 strip_bytes = packing::layout_.strip_bytes(job.depth);
    const char* strip = reinterpret_cast<const char*>(job.panel);
    if (job.depth == 0)
      std::memset(job.sums, 0, static_cast<std::size_t>(job.rows * job.pitch) * sizeof(T));
    else
      for (i64 n = 0; n < job.columns; n += narrow_layout::columns, strip += strip_bytes)
        kernels_.multiply_strip(job, n, strip, strip_bytes);
  }

 public:
  integer_product(const integer_kernels<T>& kernels, kernel_parameters parameters,
                  void* const* buffers, const kernel_entry* nests)
      : packing(strips, parameters, buffers, nests),
        kernels_(kernels.for_any),
        with_room_(kernels.with_room),
        step_(kernels.step) {
    // Weights that are packed at each call are not worth searching for room.
    if (base::prepacked_ || !with_room_.pack_row || std::is_same_v<T, float>)
      packing::start_sums_ = kernels.start_sums;
  }

  INGOT_DETAIL_NOINLINE void run() {
    if (base::prepacked_ && with_room_.pack_row && *packing::packed()) kernels_ = with_room_;
    base::run_as(*this);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
