// Writes out the copies of a tiled kernel as one scalar graph, with real addresses.
//
// There a `load` has a position in a buffer, or the `operand` pair (x, y) of a pixel, whose lanes
// are `result` nodes. A reduction is a leaf, and its terms are kept beside the graph.
#pragma once

#include <ingot/backend/opencl/tiling.hpp>

#include <array>
#include <map>
#include <set>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// One node, or one for each lane of a vector.
using bundle = std::vector<int>;

struct accumulation {
  struct term {
    bundle values;
    int valid;  ///< False in the copies that are past the end of a reduced loop.
  };
  op code;
  int phase;  ///< Above that of every reduction that it reads.
  bundle totals;
  std::vector<term> terms;
};

struct write {
  int value;  ///< In the whole graph.
  bool per_element;
  bundle data;
  bundle at;     ///< Positions; or x and y.
  bundle valid;  ///< For each position; or for the pixel.
};

class unrolled_kernel {
  using copy = std::array<i64, max_loops>;  ///< The `j` of each loop.

  const graph& whole_;
  const loop_kernel& kernel_;
  const graph& k_;
  const tiling& tiles_;
  const table<layout>& layouts_;
  table<table<int>> known_;
  table<int> phases_;

  void for_each_copy(loop_set loops, copy at, auto visit) const {
    for (int l = 0; l >= 0;) {
      visit(at);
      for (l = kernel_.k.loop_count - 1; l >= 0; --l) {
        if (!has(loops, l)) continue;
        if (++at[static_cast<std::size_t>(l)] < tiles_.unroll[l]) break;
        at[static_cast<std::size_t>(l)] = 0;
      }
    }
  }

  /// Of integers, only what a product needs is done in vectors.
  bool has_vector_form(int id) const {
    return k_.element(id) == dtype::float32 ||
           (k_.element(id) == dtype::int32 && kernel_.is_product &&
            (k_[id].op == op::reduce_sum || k_[id].op == op::store));
  }

  /// Visits the copies of a node a vector at a time, if it can be one and the loops have one.
  void for_each_vector(int id, loop_set loops, auto visit) const {
    const bool is_wide =
        tiles_.vector_loop >= 0 && has(loops, tiles_.vector_loop) && has_vector_form(id);
    for_each_copy(loops, {}, [&](copy at) {
      if (!is_wide) return visit(std::vector<copy>{at});
      i64& lane = at[static_cast<std::size_t>(tiles_.vector_loop)];
      if (lane % tiles_.width != 0) return;
      std::vector<copy> lanes;
      for (int i = 0; i < tiles_.width; ++i, ++lane) lanes.push_back(at);
      visit(lanes);
    });
  }

  int counter(int loop, const copy& at) {
    const int j = index_constant(s, at[static_cast<std::size_t>(loop)]);
    return counters[loop] ? s.nested(counters[loop], tiles_.unroll[loop], j) : j;
  }

  /// Whether this copy is inside the loops, whose last tile may stick out.
  int validity(loop_set loops, const copy& at) {
    int valid = 0;
    for (int l = 0; l < kernel_.k.loop_count; ++l)
      if (has(loops, l) && tiles_.unroll[l] > 1)
        valid = s.both(valid, s.index_by(op::less, counter(l, at), kernel_.extent(l)));
    return valid;
  }

  tuple indices(int access, const copy& at) {
    tuple each = indices_of(k_, access);
    for (int i = 0; i < each.size; ++i) each.at[i] = scalar(static_cast<int>(each.at[i]), at);
    return each;
  }

  int zero(int type) { return s.add({op::constant, type, 0, 0, 0, 0}); }

  int load(int id, const copy& at) {
    const node n = k_[id];
    const layout& how = layouts_[n.value];
    const tuple shape = whole_.shape(static_cast<int>(n.value)), where = indices(id, at);
    const int mask = s.both(scalar(n.b, at), 0);
    if (mask && s.is_number(mask, 0)) return zero(n.type);

    if (!how.is_image()) {
      const int position = position_in_buffer(s, how, shape, where);
      const bool is_safe = is_within(s, position, s.count(how.padded(shape)));
      const int gate = is_safe ? mask : s.both(mask, validity(kernel_.varies[id], at));
      return remember_mask(s.add({op::load, n.type, position, gate, 0, n.value}), mask);
    }
    const pixel_address address = position_in_image(s, how, shape, where);
    if (address.lane < 0) return problem = not_whole_pixels(k_, id), zero(n.type);
    const int place = s.add({op::operand, index_type, address.x, address.y, 0, 0});
    const int pixel = s.add({op::load, n.type, place, 0, 0, n.value});
    const int lane = s.add({op::result, n.type, pixel, 0, 0, address.lane});
    const int gate = gate_of_read(s, mask, address, how.width(shape), how.height(shape));
    if (gate) gated_pixels.insert(pixel);
    return remember_mask(gate ? s.make(op::where, gate, lane, zero(n.type)) : lane, mask);
  }

  /// For each value, conditions whose failure is known to make it +0.
  std::map<int, std::set<int>> zero_unless_;

  int remember_mask(int value, int mask) {
    for (const int clause : clauses_of(s, mask)) zero_unless_[value].insert(clause);
    return value;
  }

  int select(int condition, int a, int b) {
    if (s[condition].op == op::constant) return s[condition].value ? a : b;
    const auto is_implied = [&](int clause) { return zero_unless_[a].contains(clause); };
    if (a == b || (s.is_number(b, 0) && std::ranges::all_of(clauses_of(s, condition), is_implied)))
      return a;
    return s.make(op::where, condition, a, b);
  }

  int define(int id, const copy& at) {
    node n = k_[id];
    if (n.op == op::loop) return counter(static_cast<int>(n.value), at);
    if (n.op == op::load) return load(id, at);
    if (is_reduction(n.op)) return s.add({n.op, n.type, 0, 0, 0, s.size()});
    const bool is_index = n.b && (k_[n.a].type == index_type ||
                                  (n.op == op::bit_and && k_.element(id) == dtype::boolean));
    n.a = scalar(n.a, at), n.b = scalar(n.b, at), n.c = scalar(n.c, at);
    return is_index            ? s.index(n.op, n.a, n.b)
           : n.op == op::where ? select(n.a, n.b, n.c)
                               : s.add(n);
  }

  int scalar(int id, const copy& at) {
    if (!id) return 0;
    i64 position = 0, count = 1;
    for (int l = 0; l < kernel_.k.loop_count; ++l)
      if (has(kernel_.varies[id], l))
        position += at[static_cast<std::size_t>(l)] * count, count *= tiles_.unroll[l];
    known_[id].resize(static_cast<std::size_t>(count));
    if (!known_[id][position]) known_[id][position] = define(id, at);
    return known_[id][position];
  }

  void accumulate(int id) {
    for_each_vector(id, kernel_.varies[id], [&](const std::vector<copy>& lanes) {
      accumulation sum{k_[id].op, phases_[id], {}, {}};
      for (const copy& lane : lanes) {
        sum.totals.push_back(scalar(id, lane));
        std::size_t i = 0;
        for_each_copy(kernel_.reduced, lane, [&](const copy& at) {
          if (i == sum.terms.size()) sum.terms.push_back({{}, validity(kernel_.reduced, at)});
          sum.terms[i++].values.push_back(scalar(k_[id].a, at));
        });
      }
      accumulations.push_back(std::move(sum));
    });
  }

  void store_in_buffer(int id, loop_set loops) {
    const auto value = static_cast<int>(k_[id].value);
    for_each_vector(id, loops, [&](const std::vector<copy>& lanes) {
      write out{value, (loops & kernel_.reduced) != 0, {}, {}, {}};
      for (const copy& at : lanes) {
        out.data.push_back(scalar(k_[id].a, at));
        out.at.push_back(
            position_in_buffer(s, layouts_[value], whole_.shape(value), indices(id, at)));
        out.valid.push_back(validity(loops, at));
      }
      writes.push_back(std::move(out));
    });
  }

  struct lane_written {
    int data = 0, channel = 0, valid = 0;
  };
  using pixel_written = std::array<lane_written, pixel_lanes>;

  /// The first lane decides whether the pixel is written. Wherever another disagrees with it, the
  /// lane that is not valid has to be padding; it is cleared by a select, since it may hold `inf`.
  bool complete(write& out, const pixel_written& pixel, i64 channels) {
    const auto is_padding_without = [&](const lane_written& lane, const lane_written& other) {
      return std::ranges::all_of(clauses_of(s, lane.valid), [&](int clause) {
        return contains(clauses_of(s, other.valid), clause) ||
               reaches_when_false(s, clause, affine(s, lane.channel), channels);
      });
    };
    const lane_written& first = pixel[0];
    if (!first.data) return false;
    const int nothing = zero(s[first.data].type);
    for (const lane_written& lane : pixel) {
      if (!lane.data && affine(s, first.channel).range(s).low + std::ssize(out.data) < channels)
        return false;
      if (lane.data && !(is_padding_without(lane, first) && is_padding_without(first, lane)))
        return false;
      out.data.push_back(!lane.data                  ? nothing
                         : lane.valid == first.valid ? lane.data
                         : !lane.valid               ? lane.data
                                                     : select(lane.valid, lane.data, nothing));
    }
    return out.valid = {first.valid}, true;
  }

  void store_in_image(int id, loop_set loops) {
    const auto value = static_cast<int>(k_[id].value);
    const layout& how = layouts_[value];
    std::map<std::pair<int, int>, pixel_written> pixels;
    bool is_legal = true;
    for_each_copy(loops, {}, [&](const copy& at) {
      const pixel_address address = position_in_image(s, how, whole_.shape(value), indices(id, at));
      is_legal = is_legal && address.lane >= 0;
      if (!is_legal) return;
      lane_written& lane = pixels[{address.x, address.y}][static_cast<std::size_t>(address.lane)];
      is_legal = !lane.data;
      lane = {scalar(k_[id].a, at), address.channel, validity(loops, at)};
    });
    for (const auto& [place, pixel] : pixels) {
      write out{value, (loops & kernel_.reduced) != 0, {}, {place.first, place.second}, {}};
      is_legal = is_legal && complete(out, pixel, how.channels(whole_.shape(value)));
      writes.push_back(std::move(out));
    }
    if (!is_legal) problem = not_whole_pixels(k_, id);
  }

 public:
  affine_graph s;
  table<i64> trips;     ///< For each loop, a size.
  table<int> counters;  ///< For each loop, or 0 if it has one trip.
  std::vector<accumulation> accumulations;
  std::vector<write> writes;
  std::set<int> gated_pixels;
  objection problem;

  unrolled_kernel(const graph& whole, const loop_kernel& kernel, const tiling& tiles,
                  const table<layout>& layouts)
      : whole_(whole),
        kernel_(kernel),
        k_(kernel.k),
        tiles_(tiles),
        layouts_(layouts),
        known_(kernel.k.size()),
        phases_(kernel.k.size()) {
    for (const size_term& term : k_.sizes.terms) s.sizes.terms.push(term);
    for (int l = 0; l < kernel.k.loop_count; ++l) {
      const i64 count =
          s.sizes.over(s.sizes.plus(kernel.extent(l), tiles.unroll[l] - 1), tiles.unroll[l]);
      trips.push_back(count);
      counters.push_back(
          count == 1 ? 0 : s.add({op::loop, index_type, index_constant(s, count), 0, 0, l}));
    }
    const loop_set parallel = ((1U << kernel.k.loop_count) - 1) & ~kernel.reduced;
    for (int id = 1; id < k_.size(); ++id) {
      const node n = k_[id];
      phases_[id] = std::max({phases_[n.a], phases_[n.b], phases_[n.c]}) + is_reduction(n.op);
      if (is_reduction(n.op)) accumulate(id);
      if (n.op != op::store) continue;
      if (layouts[n.value].is_image()) store_in_image(id, kernel.varies[id] | parallel);
      else store_in_buffer(id, kernel.varies[id] | parallel);
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
