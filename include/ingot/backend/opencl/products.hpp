// Sees every matrix product and convolution as one thing: data times weights, summed into lanes.
#pragma once

#include <ingot/schedule/anchors.hpp>

#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// The value that a chain of movements starts from, with the reshapes right after it.
inline int base_of(const graph& g, int id) {
  for (;; id = g[id].a) {
    const op code = g[underlying(g, id)].op;
    if (!is_movement(code) || code == op::gather) return id;
  }
}

inline bool has_windows(const graph& g, int id) {
  for (const int base = base_of(g, id); id != base; id = g[id].a)
    if (slides(g, id)) return true;
  return false;
}

/// The memory that a factor is widened from each time it is read: its 8- or 16-bit elements, and
/// their scales if they have any. Nothing for another factor.
inline std::vector<int> narrow_parts(const graph& g, const list<node_facts>& facts, int factor) {
  const auto memory_of = [&](int id) { return underlying(g, base_of(g, id)); };
  int id = base_of(g, factor);
  if (!stays_narrow(g, id)) return {};
  const int source = narrow_source(g, id);
  std::vector<int> parts{memory_of(source)};
  while (id != source) {
    if (facts[id].anchor) return {};
    const int scales = scales_of(g, g[id]);
    if (scales) parts.push_back(memory_of(scales));
    id = scales == g[id].a ? g[id].b : g[id].a;
  }
  return parts;
}

struct product {
  int data = 0, weights = 0;  ///< The factors; 0 if the node is no product.
  int lanes = -1;             ///< The axis along which neighbouring outputs share a vector.
  i64 rows = 0;               ///< The axes along which the weights are used again.
  bool is_depthwise = false;  ///< The data has the lanes too.

  product() = default;
  product(const graph& g, const list<node_facts>& facts, int sum) {
    const contraction c = contraction_at(g, sum);
    if (!c || facts[g[sum].a].anchor) return;
    if (c.accumulator != dtype::float32 && c.accumulator != dtype::int32) return;
    int a = c.left, b = c.right;
    const i64 only_a = c.only(a), only_b = c.only(b);
    const bool windowed = has_windows(g, a) != has_windows(g, b);
    const bool swaps = windowed             ? has_windows(g, b)
                       : !only_a || !only_b ? !only_b
                                            : !facts[a].live && facts[b].live;
    if (swaps) std::swap(a, b);
    const i64 own = swaps ? only_a : only_b;
    if (!own && !windowed) return;

    const tuple shape = g.shape(sum);
    for (int i = 0; i < shape.size; ++i)
      if (((own ? own : c.shared()) >> i & 1) && is_static(shape.at[i]) &&
          (lanes < 0 || shape.at[i] >= shape.at[lanes]))
        lanes = i;
    data = a, weights = b, rows = swaps ? only_b : only_a, is_depthwise = !own;
  }

  explicit operator bool() const { return data != 0; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
