// Packs the right operand of a matrix product in 8 or 16 bits.
#pragma once

#include <ingot/backend/cpu/abi/narrow.hpp>
#include <ingot/backend/cpu/kernels/gemm/driver.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// Its elements have `Size` bytes.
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

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
