// What the driver of a matrix product asks of an instruction set.
#pragma once

#include <ingot/backend/cpu/abi/product.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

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
  i64 group = 0;  ///< Of a narrow panel: see `narrow_layout`.
};

/// What an instruction set contributes.
template <class T>
struct product_kernels {
  void (*multiply)(const product_block<T>&);
  void (*pack)(T* out, matrix_ref<T> in, i64 rows, i64 columns, i64 strip, i64 height);
  i64 strip;      ///< The columns of the widest strip that a microkernel reads.
  i64 narrowest;  ///< And of the narrowest. Each power of two between them is read too.

  /// The columns in each strip of a panel. Unused ones would cost packing and crowd L1.
  constexpr i64 strip_for(i64 columns) const {
    i64 fitting = narrowest;
    while (fitting < lesser(columns, strip)) fitting *= 2;
    return fitting;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
