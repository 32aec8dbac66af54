// The kernels of the Fourier transforms. A work-group takes one signal, and works in its result.
//
// Both directions are a Hartley transform, which is real and so fits there at any size. Its term k
// is the real part of bin k less the imaginary part, and it is its own inverse but for a scale.
#pragma once

#include <ingot/backend/opencl/device_kernel.hpp>
#include <ingot/graph/fourier.hpp>

#include <cmath>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

// In these texts `h` holds the `n` terms, and $0 is their type.

/// Joins $1 transforms of $2 terms each. $3 and $4 are the cosines and sines of the turns by 1 /
/// $1, and $5 is where term `t` lies. A butterfly takes terms k and -k of each.
inline constexpr const char* hartley_pass_text = R"(  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = member; i < n / ($1 * $2) * ($2 / 2 + 1); i += members) {
    const int first = i / ($2 / 2 + 1) * ($1 * $2), k = i % ($2 / 2 + 1);
    const $0 cosines[] = {$3}, sines[] = {$4};
    $0 a[$1], b[$1];
    for (int j = 0; j < $1; ++j) {
      int t = first + j * $2 + k;
      const $0 own = h[$5];
      t = first + j * $2 + ($2 - k) % $2;
      const $0 mirror = h[$5], turn = ($0)(2 * j * k) / ($1 * $2);
      const $0 c = j ? cospi(turn) : 1, s = j ? sinpi(turn) : 0;
      a[j] = own * c + mirror * s, b[j] = mirror * c - own * s;
    }
    for (int q = 0; q < $1; ++q) {
      $0 own = a[0], mirror = b[0];
      for (int j = 1; j < $1; ++j) {
        own += a[j] * cosines[j * q % $1] + b[j] * sines[j * q % $1];
        mirror += b[j] * cosines[j * q % $1] - a[j] * sines[j * q % $1];
      }
      int t = first + ($1 * $2 - k - q * $2) % ($1 * $2);
      h[$5] = mirror;
      t = first + k + q * $2;
      h[$5] = own;
    }
  }
)";

/// Terms k and -k lie where the two parts of bin k belong.
inline constexpr const char* hartley_to_bins_text = R"(  barrier(CLK_GLOBAL_MEM_FENCE);
  for (int k = member; k <= n / 2; k += members) {
    if (2 * k % n == 0) {
      h[2 * k + 1] = 0;
    } else {
      const $0 own = h[2 * k] / 2, mirror = h[2 * k + 1] / 2;
      h[2 * k] = own + mirror, h[2 * k + 1] = mirror - own;
    }
  }
)";

inline std::string hartley_pass(dtype element, i64 radix, i64 length, const char* place) {
  std::string cosines, sines;
  for (i64 j = 0; j < radix; ++j) {
    const double angle = 6.283185307179586 * static_cast<double>(j) / static_cast<double>(radix);
    const auto add = [&](std::string& list, double x) {
      list += (j ? ", " : "") +
              real_literal(std::bit_cast<i64>(radix % 2 ? x : std::round(x)), element);
    };
    add(cosines, std::cos(angle)), add(sines, std::sin(angle));
  }
  return fill(hartley_pass_text, {type_in_memory(element), std::to_string(radix),
                                  std::to_string(length), cosines, sines, place});
}

inline device_kernel render_fourier(graph& g, const table<layout>& layouts, int id) {
  const node n = g[id];
  const bool forward = n.op == op::rfft;
  const i64 samples = samples_of(g, id);
  const char* const type = type_in_memory(g.element(id));
  const char* const place = forward ? "2 * t <= n ? 2 * t : 2 * (n - t) + 1" : "t";

  // The passes need their terms in the order of the reversed digits.
  std::string passes, digits;
  for (i64 length = 1; length < samples;) {
    const i64 rest = samples / length;
    const i64 radix = rest % 4 == 0 ? 4 : rest % 2 == 0 ? 2 : rest % 3 == 0 ? 3 : 5;
    digits +=
        fill("    i = i * $0 + t / $1 % $0;\n", {std::to_string(radix), std::to_string(length)});
    passes += hartley_pass(g.element(id), radix, length, place);
    length *= radix;
  }

  kernel_signature signature(g, layouts);
  signature.made.items = g.count(reduced_shape(g.shape(id), i64{1} << n.value));
  signature.made.is_shared = true;
  // Without `volatile`, the `restrict` on the result would let a read move across a barrier.
  std::string body = fill(
      "  const int n = $1, member = get_local_id(0), members = get_local_size(0);\n"
      "  volatile __global $0* const h = $2 + get_group_id(0) * $3;\n"
      "  __global const $0* const x = $4 + get_group_id(0) * $5;\n"
      "  for (int t = member; t < n; t += members) {\n"
      "    int i = 0;\n",
      {type, std::to_string(samples), signature.memory(id, true),
       signature.size(g.shape(id).at[n.value]), signature.memory(underlying(g, n.a), false),
       signature.size(g.shape(n.a).at[n.value])});
  body += digits;
  if (forward) body += fill("    h[$0] = x[i];\n  }\n", {place});
  else
    body +=
        "    const int k = min(i, n - i);\n"
        "    h[t] = (x[2 * k] + (2 * k % n == 0 ? 0 : k == i ? -x[2 * k + 1] : x[2 * k + 1])) / "
        "n;\n"
        "  }\n";
  body += passes;
  if (forward) body += fill(hartley_to_bins_text, {type});
  return signature.finish(body, g.sizes);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
