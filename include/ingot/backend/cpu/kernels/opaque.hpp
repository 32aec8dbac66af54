// The kernels that work on whole buffers: checks, running sums, scatters and the user's own.
//
// As sums, the running sums and the scatters would take quadratic time.
#pragma once

#include <ingot/backend/cpu/abi/opaque.hpp>
#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/backend/interface.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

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
void run_check(const opaque_parameters& p, void* const* buffers) {
  const T* values = p.a.in<T>(buffers);
  const i64 *sizes = p.sizes, limit = p.check.limit;
  for (i64 i = 0, count = product_of(sizes, sizes + p.rank); i < count; ++i)
    if (const auto value = convert<i64>(values[i]); value < 0 || value >= limit)
      report_out_of_range(p.check.kind, value, limit);
}

/// Floats add up in double. The result may be the operand's own memory.
template <class T>
void run_cumsum(const opaque_parameters& p, void* const* buffers) {
  using total = std::conditional_t<std::is_integral_v<T>, T, double>;
  constexpr i64 strip = tuning::cumsum_strip;
  const T* in = p.a.in<T>(buffers);
  T* out = p.result.in<T>(buffers);
  const i64 *sizes = p.sizes, *axis = sizes + p.axis;
  const i64 inner = product_of(axis + 1, sizes + p.rank), block = *axis * inner;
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
void run_scatter(const opaque_parameters& p, void* const* buffers) {
  const T* base = p.a.in<T>(buffers);
  const i64* ids = p.b.in<i64>(buffers);
  const T* values = p.c.in<T>(buffers);
  T* out = p.result.in<T>(buffers);
  const i64 rank = p.rank, axis = p.axis;
  const i64 *sizes = p.sizes, *part = p.sizes_of_b;
  if (const i64 count = product_of(sizes, sizes + rank); out != base && count > 0)
    std::memcpy(out, base, static_cast<std::size_t>(count) * sizeof(T));

  const i64 stride = product_of(sizes + axis + 1, sizes + rank), length = part[rank - 1];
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
void run_by_hand(kernel_parameters parameters, void* const* buffers) {
  argument out_and_inputs[Kernel->arguments + 1];
  custom_arguments given(parameters);
  for (argument& each : out_and_inputs) each = given.next(buffers);
  Kernel->by_hand(out_and_inputs);
}

template <op Code, class T>
void run_opaque(kernel_parameters parameters, void* const* buffers) {
  const opaque_parameters p = opaque_parameters::read(parameters);
  if constexpr (Code == op::check) run_check<T>(p, buffers);
  else if constexpr (Code == op::cumsum) run_cumsum<T>(p, buffers);
  else run_scatter<Code, T>(p, buffers);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
