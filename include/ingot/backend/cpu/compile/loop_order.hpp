// Chooses the order of a nest's loops, and the one that its lanes run along.
#pragma once

#include <ingot/backend/cpu/compile/neighbours.hpp>
#include <ingot/backend/cpu/tuning.hpp>

namespace ingot::detail {

/// The loops of a nest, outermost first.
struct loop_order {
  int loop[max_loops + 2];
  int outer, inner;
  bool across;

  constexpr int size() const { return outer + inner; }
  constexpr int lane_loop() const { return loop[across ? outer - 1 : size() - 1]; }
};

/// In straight-line code, the rows of a product that run together share what they all load.
constexpr i64 rows_sharing(const strided_kernel& k, int id, int loop) {
  i64 rows = 1;
  for (int i = 0; i < k.loop_count && k.reduced && !k.loops[loop].reduced; ++i)
    if (!k.loops[i].reduced && !(k.facts[id].loops >> i & 1))
      rows = greater(rows, k.loops[i].extent);
  return lesser(rows, tuning::gemv_rows);
}

/// What it costs to run the lanes along a loop. Only accesses
/// that depend on one of the loops `hot` count.
constexpr i64 lane_cost(const strided_kernel& k, int loop, unsigned hot, bool straight_line) {
  using price = tuning::lane_cost;
  i64 cost = price::arithmetic;
  const list<neighbourhood> neighbours = find_neighbours(k, loop);
  for (int id = 1; id < k.facts.size; ++id) {
    const scalar_facts& f = k.facts.data[id];
    if (!f.stream || f.affine || !(f.loops & hot)) continue;
    const i64 stride = k.streams.data[f.stream].stride[loop];
    const bool gathers = k.facts.data[f.offset].loops >> loop & 1;
    cost += gathers       ? price::gathered
            : stride == 0 ? price::broadcast
            : stride == 1 ? price::adjacent
            : neighbours.size && neighbours[id].leader
                ? price::interleaved(greater(stride, -stride), neighbours[id].count)
            : is_static(stride) ? price::gathered / (straight_line ? rows_sharing(k, id, loop) : 1)
                                : price::unknown_stride;
  }
  const i64 extent = greater(lesser(k.nominal_extent(loop), price::longest_counted), 1);
  const i64 padded = round_up(extent, tuning::typical_lanes);
  const i64 finishing =
      k.loops[loop].reduced ? price::across_lanes / (straight_line ? extent : padded) : 0;
  return cost * padded / extent + finishing;
}

constexpr loop_order order_loops(strided_kernel& k, bool straight_line) {
  int lane = -1;
  i64 best = 0;
  for (int i = 0; i < k.loop_count; ++i)
    if (k.loops[i].extent != 1)
      if (const i64 cost = lane_cost(k, i, k.reduced ? k.reduced : ~0U, straight_line);
          lane < 0 || cost <= best)
        lane = i, best = cost;
  if (lane < 0) lane = k.add_unit_loop(false);

  loop_order order{{}, 0, 0, !k.loops[lane].reduced};
  for (const bool reduced : {false, true}) {
    int& count = reduced ? order.inner : order.outer;
    for (int i = 0; i < k.loop_count; ++i)
      if (i != lane && k.loops[i].extent != 1 && k.loops[i].reduced == reduced)
        order.loop[order.size()] = i, ++count;
    if (k.loops[lane].reduced == reduced) order.loop[order.size()] = lane, ++count;
  }
  if (int* last = order.loop + order.size() - 1; order.across && order.inner > 1)
    if (k.nominal_extent(*last) < tuning::shortest_last_loop &&
        k.nominal_extent(last[-1]) >= tuning::shortest_last_loop)
      std::swap(*last, last[-1]);
  return order;
}

}  // namespace ingot::detail
