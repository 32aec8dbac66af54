// The kernels that work on whole buffers: checks, running sums, scatters and the user's own.
#pragma once

#include <ingot/backend/interface.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The words of such a kernel start with these. Then come the sizes of `a`, and those of `b`.
struct opaque_word {
  enum : std::uint8_t {
    a = 0,  ///< A buffer and the first byte, as are the next three.
    b = 2,
    c = 4,
    result = 6,
    attribute = 8,  ///< The axis; or a check's limit, and then its kind.
    rank = 10,
    sizes
  };
};

template <class T>
T* opaque_operand(const i64* words, void* const* buffers, int which) {
  return reinterpret_cast<T*>(static_cast<char*>(buffers[words[which]]) + words[which + 1]);
}

inline i64 product_of(const i64* first, const i64* end) {
  i64 product = 1;
  while (first != end) product *= *first++;
  return product;
}

/// Integers wrap.
template <class T>
T sum_of_two(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(static_cast<u64>(a) + static_cast<u64>(b));
  else return a + b;
}

template <class T>
void run_check(const i64* words, void* const* buffers) {
  const T* values = opaque_operand<T>(words, buffers, opaque_word::a);
  const i64* sizes = words + opaque_word::sizes;
  const i64 limit = words[opaque_word::attribute];
  for (i64 i = 0, count = product_of(sizes, sizes + words[opaque_word::rank]); i < count; ++i)
    if (const auto value = convert<i64>(values[i]); value < 0 || value >= limit)
      report_out_of_range(static_cast<check_kind>(words[opaque_word::attribute + 1]), value, limit);
}

/// Floats add up in double. The result may be the operand's own memory.
template <class T>
void run_cumsum(const i64* words, void* const* buffers) {
  using total = std::conditional_t<std::is_integral_v<T>, T, double>;
  constexpr i64 strip = 256;
  const T* in = opaque_operand<T>(words, buffers, opaque_word::a);
  T* out = opaque_operand<T>(words, buffers, opaque_word::result);
  const i64 *sizes = words + opaque_word::sizes, *axis = sizes + words[opaque_word::attribute];
  const i64 inner = product_of(axis + 1, sizes + words[opaque_word::rank]), block = *axis * inner;
  for (i64 start = 0, end = product_of(sizes, axis) * block; start < end; start += block) {
    if (inner == 1) {
      total sum = 0;
      for (i64 i = start; i < start + block; ++i)
        out[i] = static_cast<T>(sum = sum_of_two<total>(sum, in[i]));
      continue;
    }
    for (i64 first = 0; first < inner; first += strip) {
      total sums[strip];
      const i64 width = lesser(strip, inner - first);
      for (i64 j = 0; j < width; ++j) sums[j] = 0;
      for (i64 row = start + first; row < start + block; row += inner)
        for (i64 j = 0; j < width; ++j)
          out[row + j] = static_cast<T>(sums[j] = sum_of_two<total>(sums[j], in[row + j]));
    }
  }
}

/// In place, it touches only the elements that change.
template <op Code, class T>
void run_scatter(const i64* words, void* const* buffers) {
  const T* base = opaque_operand<T>(words, buffers, opaque_word::a);
  const i64* ids = opaque_operand<i64>(words, buffers, opaque_word::b);
  const T* values = opaque_operand<T>(words, buffers, opaque_word::c);
  T* out = opaque_operand<T>(words, buffers, opaque_word::result);
  const i64 rank = words[opaque_word::rank], axis = words[opaque_word::attribute];
  const i64 *sizes = words + opaque_word::sizes, *part = sizes + rank;
  if (const i64 count = product_of(sizes, part); out != base && count > 0)
    std::memcpy(out, base, static_cast<std::size_t>(count) * sizeof(T));

  const i64 stride = product_of(sizes + axis + 1, part), length = part[rank - 1];
  const i64 step = axis != rank - 1;
  i64 index[max_rank] = {};
  for (i64 done = 0, count = product_of(part, part + rank); done < count; done += length) {
    i64 row = 0;
    for (i64 i = 0; i < rank; ++i) row = row * sizes[i] + (i == axis ? 0 : index[i]);
    for (i64 j = 0; j < length; ++j) {
      T& target = out[row + j * step + ids[done + j] * stride];
      if constexpr (Code == op::scatter) target = values[done + j];
      else target = sum_of_two(target, values[done + j]);
    }
    for (i64 i = rank - 2; i >= 0 && ++index[i] == part[i];) index[i--] = 0;
  }
}

template <const routine* Kernel>
void run_by_hand(const i64* words, void* const* buffers) {
  argument out_and_inputs[Kernel->arguments + 1];
  for (argument& each : out_and_inputs) {
    each = {opaque_operand<char>(words, buffers, 0), words + 3, nullptr};
    words += 3 + words[2];
  }
  Kernel->by_hand(out_and_inputs);
}

template <op Code, class T>
void run_opaque(const i64* words, void* const* buffers) {
  if constexpr (Code == op::check) run_check<T>(words, buffers);
  else if constexpr (Code == op::cumsum) run_cumsum<T>(words, buffers);
  else run_scatter<Code, T>(words, buffers);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
