// Finds the strides in a lowered kernel's index expressions, and merges loops that they allow to.
#pragma once

#include <ingot/schedule/lower.hpp>

namespace ingot::detail {

/// A position that moves by a fixed stride in each loop.
struct stream {
  int buffer;  ///< -1 for a position that is used as a number.
  i64 first;
  i64 stride[max_loops + 2];
};

struct scalar_facts {
  unsigned loops;  ///< A bit for each loop that the value depends on.
  int depth;       ///< The reductions that lie between it and memory.
  int cost;        ///< Of computing it from memory and reductions.
  bool affine;     ///< An index that is a stream and nothing else.
  int stream;      ///< For a load, a store or an affine index in use; 0 for none.
  int offset;      ///< For a load or a store, the part of its index that is no stream.
  int height;      ///< The longest chain of nodes below it.
  /// For a load with no mask, or a store, the first that differs from it only by a fixed distance.
  /// That may be itself; it is 0 if there is no other.
  int family;
};

class strided_kernel {
 public:
  graph g;
  list<scalar_facts> facts;
  list<stream> streams;
  /// A loop that was merged into another has extent 1. There is room for two more.
  kernel_loop loops[max_loops + 2]{};
  int loop_count;
  unsigned reduced = 0;
  int height = 0;
  int period = 1;  ///< See `roll_up`.

  constexpr explicit strided_kernel(lowered_kernel&& k)
      : g(std::move(static_cast<graph&>(k))), facts(1), streams(1), loop_count(k.loop_count) {
    for (int i = 0; i < loop_count; ++i)
      loops[i] = k.loops[i], reduced |= (loops[i].reduced ? 1U : 0U) << i;
    for (int id = 1; id < g.size(); ++id) learn(id);
    for (int id = 1; id < g.size(); ++id) {
      // An affine index needs a stream of its own only where something else computes with it.
      const node n = g[id];
      if (facts[id].affine || n.op == op::store) continue;
      for (const int operand : {n.op == op::load ? facts[id].offset : n.a, n.b, n.c})
        if (facts.data[operand].affine && !facts.data[operand].stream)
          add_stream(operand, operand, -1);
    }
    merge_loops();
    find_families();
  }

  constexpr int add_unit_loop(bool is_reduced) {
    // A merged loop's number is not reused, since it is still in the nodes' masks.
    loops[loop_count] = {1, 0, is_reduced};
    return loop_count++;
  }

  constexpr int add(const node& n) {
    const int id = g.add(n);
    while (facts.size < g.size()) learn(facts.size);
    return id;
  }

  constexpr const stream& stream_of(int id) const { return streams.data[facts.data[id].stream]; }

  constexpr i64 nominal_extent(int loop) const {
    return nominal_count(g, {1, {loops[loop].extent}});
  }

  constexpr bool is_plain_load(int id) const {
    return g[id].op == op::load && !g[id].b && !facts[id].offset;
  }

 private:
  constexpr void learn(int id) {
    const node n = g[id];
    const scalar_facts a = facts.data[n.a], b = facts.data[n.b], c = facts.data[n.c];
    scalar_facts f{
        a.loops | b.loops | c.loops,
        static_cast<int>(greater(a.depth, greater(b.depth, c.depth))),
        static_cast<int>(lesser(cost_of(n.op) + a.cost + b.cost + c.cost, tuning::highest_cost)),
        false,
        0,
        0,
        1 + (a.height > b.height ? a.height : b.height),
        0};
    if (c.height >= f.height) f.height = c.height + 1;
    if (f.height > height) height = f.height;
    if (n.op == op::loop) f.loops = 1U << n.value;
    if (is_reduction(n.op)) f.loops = ~reduced, ++f.depth, f.cost = 0;
    f.affine =
        n.type == index_type &&
        (n.op == op::loop || n.op == op::constant || (n.op == op::add && a.affine && b.affine) ||
         (n.op == op::multiply && a.affine && g[n.b].op == op::constant));
    if (f.affine) f.cost = 0;
    facts.push(f);
    if (n.op == op::load || n.op == op::store)
      add_stream(id, n.op == op::load ? n.a : n.b, static_cast<int>(n.value));
  }

  constexpr void add_stream(int owner, int index, int buffer) {
    stream found{buffer, 0, {}};
    const int offset = split(index, 1, found);
    facts[owner].stream = streams.push(found), facts[owner].offset = offset;
  }

  /// Adds the affine terms of `scale * index` to `found`, and returns the sum of the others.
  constexpr int split(int index, i64 scale, stream& found) {
    const node n = g[index];
    if (n.op == op::multiply && g[n.b].op == op::constant)
      return split(n.a, g.sizes.times(scale, g[n.b].value), found);
    if (n.op == op::add) {
      const int a = split(n.a, scale, found), b = split(n.b, scale, found);
      return a && b ? g.make(op::add, a, b) : a + b;
    }
    if (n.op == op::constant)
      found.first = g.sizes.plus(found.first, g.sizes.times(scale, n.value));
    else if (n.op == op::loop) found.stride[n.value] = g.sizes.plus(found.stride[n.value], scale);
    else return scale == 1 ? index : g.make(op::multiply, index, index_constant(g, scale));
    return 0;
  }

  constexpr bool are_related(int one, int other) const {
    const stream &s = streams.data[facts.data[one].stream],
                 &t = streams.data[facts.data[other].stream];
    if (s.buffer != t.buffer || facts[one].offset != facts[other].offset ||
        g[one].op != g[other].op || g[one].type != g[other].type)
      return false;
    for (int i = 0; i < loop_count; ++i)
      if (s.stride[i] != t.stride[i]) return false;
    const unsigned differing = facts[one].loops ^ facts[other].loops;
    return !(g[one].op == op::load ? differing : differing & reduced);
  }

  constexpr void find_families() {
    list<int> founders;
    for (int id = 1; id < facts.size; ++id) {
      const scalar_facts& f = facts.data[id];
      if (!f.stream || f.affine || !is_static(streams.data[f.stream].first) ||
          (g[id].op == op::store ? f.offset : g[id].b))
        continue;
      int i = 0;
      while (i < founders.size && !are_related(founders.data[i], id)) ++i;
      if (i == founders.size) founders.push(id);
      else facts[id].family = facts[founders[i]].family = founders[i];
    }
  }

  constexpr bool continues(int outer, int inner) {
    if (outer == inner || loops[outer].reduced != loops[inner].reduced ||
        loops[outer].extent == 1 || loops[inner].extent == 1)
      return false;
    for (int i = 1; i < streams.size; ++i)
      if (streams.data[i].stride[outer] !=
          g.sizes.times(streams.data[i].stride[inner], loops[inner].extent))
        return false;
    return true;
  }

  constexpr void merge_loops() {
    for (int inner = loop_count - 1; inner >= 0; --inner)
      for (int outer = loop_count - 1; outer >= 0; --outer)
        if (continues(outer, inner)) {
          loops[inner].extent = g.sizes.times(loops[inner].extent, loops[outer].extent);
          loops[outer].extent = 1;
        }
  }
};

}  // namespace ingot::detail
