// The kernels of the ops on whole matrices. A work-item takes one matrix, and works in its result.
#pragma once

#include <ingot/backend/opencl/device_kernel.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

// In these texts `m` is the matrix, with `n` rows that are `w` wide, and $0 its element type.

inline constexpr const char* elimination_text = R"(  $0 det = 1;
  for (int k = 0; k < n; ++k) {
    int best = k;
    for (int i = k + 1; i < n; ++i)
      if (fabs(m[i * w + k]) > fabs(m[best * w + k])) best = i;
    for (long j = k; j < w; ++j) {
      const $0 kept = m[k * w + j];
      m[k * w + j] = m[best * w + j], m[best * w + j] = kept;
    }
    const $0 pivot = m[k * w + k];
    det *= best == k ? pivot : -pivot;
    for (int i = k + 1; i < n; ++i) {
      const $0 factor = pivot == 0 ? m[i * w + k] : m[i * w + k] / pivot;
      for (long j = k + 1; j < w; ++j) m[i * w + j] -= factor * m[k * w + j];
    }
  }
)";

/// $1 is the row of each step, and $2 to $3 are the rows that are solved by then.
inline constexpr const char* substitution_text = R"(  for (int step = 0; step < n; ++step) {
    const int i = $1;
    for (long j = n; j < w; ++j) {
      $0 rest = m[i * w + j];
      for (int k = $2; k < $3; ++k) rest -= m[i * w + k] * m[k * w + j];
      m[i * w + j] = rest / m[i * w + i];
    }
    for (int j = 0; j < n; ++j) m[i * w + j] = i == j;
  }
)";

inline constexpr const char* cholesky_text = R"(  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      $0 rest = m[i * w + j];
      for (int k = 0; k < j; ++k) rest -= m[i * w + k] * m[j * w + k];
      m[i * w + j] = j < i ? rest / m[j * w + j] : rest > 0 ? sqrt(rest) : ($0)NAN;
    }
    for (int j = i + 1; j < n; ++j) m[i * w + j] = 0;
  }
)";

inline device_kernel render_on_matrices(graph& g, const table<layout>& layouts, int id) {
  const node n = g[id];
  const tuple shape = g.shape(id);
  const char* const type = type_in_memory(g.element(id));
  kernel_signature signature(g, layouts);
  signature.made.items = g.count(reduced_shape(shape, i64{3} << n.value));
  std::string body = fill(
      "  const long item = get_global_id(0), n = $1, w = $2;\n"
      "  if (item >= $3) return;\n"
      "  __global $0* const m = $4 + item * n * w;\n"
      "  for (long i = 0; i < n * w; ++i) m[i] = $5[item * n * w + i];\n",
      {type, signature.size(shape.at[n.value]), signature.size(shape.at[n.value + 1]),
       signature.size(signature.made.items), signature.memory(id, true),
       signature.memory(underlying(g, n.a), false)});
  if (n.op == op::solve || n.op == op::det) body += fill(elimination_text, {type});
  if (n.op == op::det) body += "  for (long i = 0; i < n * w; ++i) m[i] = det;\n";
  else if (n.op == op::cholesky) body += fill(cholesky_text, {type});
  else if (n.op == op::solve_lower) body += fill(substitution_text, {type, "step", "0", "i"});
  else body += fill(substitution_text, {type, "n - 1 - step", "i + 1", "n"});
  return signature.finish(body, g.sizes);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
