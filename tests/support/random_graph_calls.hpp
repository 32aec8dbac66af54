// Random numbers that are the same everywhere, and random calls of a graph.
#pragma once

#include <algorithm>
#include <map>

#include "support/interpreter.hpp"

namespace support {

/// SplitMix64. The standard distributions differ between libraries, and a seed must not.
class dice {
  u64 state_;

 public:
  explicit dice(u64 seed) : state_(seed * 0x2545f4914f6cdd1dU) {}

  int below(i64 end) {
    u64 z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U, z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return static_cast<int>((z ^ z >> 31) % static_cast<u64>(end));
  }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool one_in(int n) { return below(n) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }
  tuple order(int rank) {
    tuple axes{};
    for (int i = 0; i < rank; ++i) axes.push(i), std::swap(axes.at[i], axes.at[below(i + 1)]);
    return axes;
  }
};

inline constexpr int largest_random_dim = 5;

inline bool meets_requirements(const graph& g, const size_values& size) {
  return std::ranges::all_of(g.requirements, [&](const requirement& r) {
    if (r.is == requirement::kind::not_empty) return size(r.a) != 0;
    if (r.is == requirement::kind::index_in_range) return r.b >= -size(r.a) && r.b < size(r.a);
    if (r.is == requirement::kind::holds_window) return size(r.a) >= size(r.b);
    return size(r.a) == size(r.b);
  });
}

/// Sizes, strides (in any order, with gaps and reversed) and elements. `limits` has the end of the
/// range of each input that holds indices; other integers are 0 or 1.
inline call random_call(const graph& g, dice& roll, const std::map<int, i64>& limits = {}) {
  call made{std::vector<i64>(g.sizes.terms.size), {}};
  for (int attempt = 0;; ++attempt) {
    if (attempt == 1000) complain("no sizes meet the graph's requirements");
    for (i64& size : made.variables) size = roll.between(!roll.one_in(4), largest_random_dim);
    if (meets_requirements(g, size_values(g.sizes.terms, made.variables))) break;
  }

  const size_values size(g.sizes.terms, made.variables);
  for (int p = 0; p < g.inputs; ++p) {
    const tuple shape = size(g.tuples.items[g.ports[p].type / 16]);
    const tuple strides = g.tuples.items[g.ports[p].strides], order = roll.order(strides.size);
    for (i64 i = 0, stride = 1; i < strides.size; stride *= shape.at[order.at[i++]]) {
      stride *= roll.between(1, 2);
      made.variables[term_of(strides.at[order.at[i]])] = roll.one_in(4) ? -stride : stride;
    }

    const dtype type = element_of(g.ports[p].type);
    const i64 limit = limits.contains(p) ? greater(size(limits.at(p)), 1) : 2;
    for (double& x : made.inputs.emplace_back(count_of(shape)))
      x = number_in(type, lane_of(type, is_float(type) ? roll.between(-512, 512) / 256.0
                                                       : roll.below(limit)));
  }
  return made;
}

}  // namespace support
