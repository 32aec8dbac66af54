// The kernels that work on whole buffers: checks, running sums, sorts, scatters and the user's own.
//
// As sums, the running sums and the scatters would take quadratic time.
#pragma once

#include <ingot/backend/cpu/abi/opaque.hpp>
#include <ingot/backend/cpu/kernels/sort.hpp>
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

/// Not every value out of range is an error: see `report_out_of_range`.
template <class T>
INGOT_DETAIL_NOINLINE void check_each(const T* values, i64 count, range_check check) {
  for (i64 i = 0; i < count; ++i)
    if (const auto value = convert<i64>(values[i]); value < 0 || value >= check.limit)
      report_out_of_range(check.kind, value, check.limit);
}

template <class T>
INGOT_DETAIL_INLINE void run_check(const opaque_parameters& p, void* const* buffers) {
  const T* values = p.a.in<T>(buffers);
  const i64 count = product_of(p.sizes, p.sizes + p.rank);
  if (count == 1 && static_cast<u64>(convert<i64>(*values)) < static_cast<u64>(p.check.limit))
    return;
  // One of a value and its distance from the last index is negative if it is out of range.
  using wide = element_t<widened(dtype_v<T>)>;
  using bits = std::make_unsigned_t<wide>;
  const auto last = static_cast<bits>(lesser(p.check.limit - 1, std::numeric_limits<wide>::max()));
  i64 done = 0;
  for (; done + tuning::opaque_block <= count; done += tuning::opaque_block) {
    bits signs = 0;
    INGOT_DETAIL_UNROLL(4)
      for (i64 i = 0; i < tuning::opaque_block; ++i) {
        const auto value = static_cast<bits>(values[done + i]);  // NOLINT(*-signed-char-misuse)
        signs |= value | (last - value);
      }
    if (static_cast<wide>(signs) < 0) check_each(values + done, tuning::opaque_block, p.check);
  }
  check_each(values + done, count - done, p.check);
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

template <class Key>
void run_argsort(const opaque_parameters& p, void* const* buffers) {
  sort_rows(p.a.in<Key>(buffers), product_of(p.sizes, p.sizes + p.axis), p.sizes[p.axis],
            p.result.in<i64>(buffers), p.sizes_of_part[p.axis]);
}

template <op Code, class T>
void put_run(T* INGOT_DETAIL_RESTRICT to, const T* INGOT_DETAIL_RESTRICT from, i64 count) {
  if constexpr (Code == op::scatter) {
    if (count == 1) *to = *from;
    else std::memcpy(to, from, static_cast<std::size_t>(count) * sizeof(T));
  } else {
    i64 done = 0;
    for (; done + tuning::opaque_block <= count; done += tuning::opaque_block)
      INGOT_DETAIL_UNROLL(4)
        for (i64 i = 0; i < tuning::opaque_block; ++i)
          to[done + i] = sum_of_two(to[done + i], from[done + i]);
    for (; done < count; ++done) to[done] = sum_of_two(to[done], from[done]);
  }
}

/// In place, it touches only the elements that change.
template <op Code, class T>
void run_scatter(const opaque_parameters& p, void* const* buffers) {
  const i64* ids = p.b.in<i64>(buffers);
  const T* values = p.c.in<T>(buffers);
  T* out = p.result.in<T>(buffers);
  const i64 rank = p.rank, axis = p.axis;
  const i64 *sizes = p.sizes, *part = p.sizes_of_part;
  const auto bytes = static_cast<std::size_t>(product_of(sizes, sizes + rank)) * sizeof(T);
  if (bytes == 0) return;
  if (p.onto_zeros) std::memset(static_cast<void*>(out), 0, bytes);
  else if (const T* base = p.a.in<T>(buffers); out != base) std::memcpy(out, base, bytes);

  const i64 stride = product_of(sizes + axis + 1, sizes + rank);
  if (p.by_runs) {
    const i64 run = part[axis] * stride, runs = run ? product_of(sizes, sizes + axis) : 0;
    const i64 first = *ids * stride, pitch = sizes[axis] * stride;
    for (i64 i = 0; i < runs; ++i) put_run<Code>(out + first + i * pitch, values + i * run, run);
    return;
  }

  const i64 length = part[rank - 1], step = axis != rank - 1;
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
  else if constexpr (Code == op::argsort) run_argsort<T>(p, buffers);
  else run_scatter<Code, T>(p, buffers);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
