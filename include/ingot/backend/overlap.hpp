// Finds out whether the tensors of one call share memory, and what has to be done about it.
#pragma once

#include <ingot/backend/interface.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Sees that interleaved channels, or two crops of one image, are apart. Otherwise it errs on the
/// side of overlap.
INGOT_DETAIL_COLD inline bool strided_overlap(const port_info& p, const argument& a,
                                              const port_info& q, const argument& b) {
  const footprint x = footprint_of(p, a), y = footprint_of(q, b);
  if (x.end <= y.first || y.end <= x.first) return false;
  const i64* strides = a.strides ? a.strides : b.strides;
  const port_info& strided = a.strides ? p : q;
  for (int i = 0; i < strided.rank; ++i) {
    const i64 period = greater(strides[i], -strides[i]) * strided.element_size;
    if (period == 0) continue;
    const footprint u = footprint_of(p, a, period), v = footprint_of(q, b, period);
    const i64 distance = floored_remainder(v.first - u.first, period);
    if (distance >= u.end - u.first && distance + (v.end - v.first) <= period) return false;
  }
  return true;
}

INGOT_DETAIL_INLINE bool dense_overlap(const argument& a, i64 a_bytes, const argument& b,
                                       i64 b_bytes) {
  const i64 distance = address_of(b) - address_of(a);
  return distance < a_bytes && distance > -b_bytes;
}

inline bool overlap(const port_info& p, const argument& a, const port_info& q, const argument& b) {
  const i64 a_bytes = dense_bytes(p, a), b_bytes = dense_bytes(q, b);
  if (a_bytes == 0 || b_bytes == 0) return false;
  return a.strides || b.strides ? strided_overlap(p, a, q, b)
                                : dense_overlap(a, a_bytes, b, b_bytes);
}

/// Whether a result can go straight to memory that an input also occupies.
inline bool may_share(const port_info& result, const argument& to, const port_info& input,
                      const argument& from) {
  if (input.use.written >= 0) return false;
  if (input.use.last_read != result.use.written) return input.use.last_read < result.use.written;
  return input.use.order == result.use.order && to.data == from.data && !from.strides &&
         input.element_size == result.element_size &&
         dense_bytes(input, from) == dense_bytes(result, to);
}

/// Sets `staged` for each result that has to be computed elsewhere and copied. Returns whether
/// there is one; throws where the call has no meaning.
INGOT_DETAIL_NOINLINE inline bool find_staged_results(const call_interface& c,
                                                      const argument* arguments, bool* staged) {
  bool any = false;
  for (const int w : c.passed) {
    const port_info& written = c.ports.data[w];
    if (written.use.written < 0) continue;
    staged[w] = w >= c.inputs && arguments[w].strides;
    for (const int i : c.passed) {
      if (i >= greater(c.inputs, w)) break;
      const port_info& other = c.ports.data[i];
      if (i == w || !overlap(written, arguments[w], other, arguments[i])) continue;
      if (w < c.inputs)
        fail(
            "ingot: the body writes to a tensor that overlaps another argument (tensors %d and %d "
            "of the call)",
            w + 1, i + 1);
      if (i >= c.inputs)
        fail("ingot: outputs %d and %d of into() overlap", i - c.inputs + 1, w - c.inputs + 1);
      staged[w] = staged[w] || !may_share(written, arguments[w], other, arguments[i]);
    }
    any = any || staged[w];
  }
  return any;
}

template <const call_interface& Interface, int A, int B>
INGOT_DETAIL_INLINE bool plainly_apart([[maybe_unused]] const argument* arguments) {
  constexpr const port_info &a = Interface.ports.data[A], &b = Interface.ports.data[B];
  if constexpr (A == B) return !arguments[A].strides;
  else if constexpr (A > B || (a.use.written < 0 && b.use.written < 0)) return true;
  else
    return !dense_overlap(arguments[A], dense_bytes(a, arguments[A]), arguments[B],
                          dense_bytes(b, arguments[B]));
}

/// The usual case, in a few instructions for a small call: all is contiguous, and nothing that is
/// written meets anything else.
template <const call_interface& Interface, int... I>
INGOT_DETAIL_INLINE bool plainly_apart(const argument* arguments,
                                       std::integer_sequence<int, I...>) {
  constexpr int count = Interface.passed.size;
  return (
      plainly_apart<Interface, Interface.passed.data[I / count], Interface.passed.data[I % count]>(
          arguments) &&
      ...);
}

/// Copies a staged result to the caller.
INGOT_DETAIL_NOINLINE inline void deliver(const port_info& port, const argument& to,
                                          const char* from) {
  for_each_run(port, to, [=](char* place, i64 start, std::size_t bytes) {
    std::memcpy(place, from + start, bytes);
  });
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
