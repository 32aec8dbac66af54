// Finds the loads, or the stores, that lie side by side in interleaved data, as x, y and z do.
// They move together, by whole vectors and shuffles.
#pragma once

#include <ingot/backend/cpu/compile/streams.hpp>
#include <ingot/backend/cpu/tuning.hpp>

namespace ingot::detail {

/// Whether a load or a store may move that way if the lanes run along `loop`. A lone load does if
/// that reads little else.
constexpr bool may_interleave(const strided_kernel& k, int id, int loop) {
  const scalar_facts& f = k.facts.data[id];
  const i64 stride = k.streams.data[f.stream].stride[loop], distance = greater(stride, -stride);
  if (stride == 0 || stride == 1 || distance > tuning::longest_interleaved_stride) return false;
  if (k.facts.data[f.offset].loops >> loop & 1) return false;
  return f.family ||
         (k.g[id].op == op::load && !k.g[id].b && distance * size_of(k.g.element(id)) <= 16);
}

struct neighbourhood {
  int leader;  ///< The one at the lowest address, or 0 for an access that moves by itself.
  int place;   ///< In elements after the leader.
  int next;
  int count;  ///< For a leader, the elements up to the last neighbour.
};

/// For each node, or empty if nothing is interleaved.
constexpr list<neighbourhood> find_neighbours(const strided_kernel& k, int loop) {
  if (k.period > 1) return {};
  const auto first_of = [&](int id) { return k.streams.data[k.facts.data[id].stream].first; };
  list<int> sorted;
  for (int id = 1; id < k.facts.size; ++id) {
    if (!k.facts.data[id].stream || k.facts.data[id].affine || !may_interleave(k, id, loop))
      continue;
    const int family = k.facts[id].family;
    for (int i = sorted.push(id); i > 0; --i) {
      const int other = sorted.data[i - 1], its_family = k.facts.data[other].family;
      if (its_family < family || (its_family == family && first_of(other) <= first_of(id))) break;
      sorted.data[i] = other, sorted.data[i - 1] = id;
    }
  }
  if (sorted.size == 0) return {};

  list<neighbourhood> found(k.facts.size);
  for (int first = 0, end = 1; first < sorted.size; first = end++) {
    const int leader = sorted[first], family = k.facts[leader].family;
    const bool stores = k.g[leader].op == op::store;
    const i64 stride = k.streams[k.facts[leader].stream].stride[loop];
    const i64 distance = greater(stride, -stride), size = size_of(k.g.element(leader));
    // A load may skip elements, but a store must write all that it covers.
    while (family && end < sorted.size && k.facts[sorted[end]].family == family &&
           first_of(sorted[end]) - first_of(leader) < lesser(distance, tuning::most_neighbours) &&
           (!stores || first_of(sorted[end]) - first_of(leader) == end - first))
      ++end;
    const auto count = static_cast<int>(first_of(sorted[end - 1]) - first_of(leader)) + 1;
    if (stores ? stride < 0 || (count != stride && count * size < 16)
               : count == 1 && distance * size > 16)
      continue;
    for (int i = first; i < end; ++i)
      found[sorted[i]] = {leader, static_cast<int>(first_of(sorted[i]) - first_of(leader)),
                          i + 1 < end ? sorted[i + 1] : 0, count};
  }
  return found;
}

}  // namespace ingot::detail
