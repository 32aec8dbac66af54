// A graph with values for its inputs and run-time sizes, and the leaves that it can be given.
#pragma once

#include <ingot/rules/index.hpp>

#include "rules/checker/choices.hpp"

namespace checker {

/// Inputs and buffers keep their elements among the graph's literals.
struct trial {
  struct memory {
    i64 first_byte, count;
  };

  choices& pick;
  floats kind = floats::any;
  index_graph g{};
  std::vector<memory> memories{};  ///< One for each port, which a buffer has too.
  std::vector<i64> variables{};    ///< By term.
  tuple loops{};                   ///< Their extents.
  i64 the_dim = 0;

  support::size_values sizes() const { return {g.sizes.terms, variables}; }
  i64 count(const tuple& shape) const { return support::count_of(sizes()(shape)); }
  int type(dtype element, const tuple& shape) { return make_type(element, g.tuples.intern(shape)); }

  i64 variable(interval range, i64 value) {
    const i64 size = g.sizes.variable("n", range);
    variables.resize(g.sizes.terms.size);
    variables.back() = value;
    return size;
  }

  /// The run-time dim.
  i64 dim(int least) {
    if (!the_dim) the_dim = variable({0, unlimited}, pick.between(least, 3));
    return the_dim;
  }

  std::vector<i64> draw_values(dtype element, i64 how_many) const {
    std::vector<i64> values(how_many);
    for (i64& value : values) value = draw(pick, element, kind);
    return values;
  }

  /// Returns the first byte.
  i64 keep(dtype element, const std::vector<i64>& values) {
    const int first = g.literals.size, step = size_of(element);
    g.literals.grow_to(first + static_cast<int>(round_up(std::ssize(values) * step + 1, 8)));
    for (int i = 0; i < std::ssize(values); ++i)
      write_value(&g.literals[first + i * step], element, values[i]);
    return first;
  }

  int add_port(const port& p, const std::vector<i64>& values) {
    memories.push_back({keep(element_of(p.type), values), std::ssize(values)});
    g.ports.push(p);
    return g.inputs++;
  }

  int input(const port& p, const std::vector<i64>& values) {
    return g.add({op::input, p.type, 0, 0, 0, add_port(p, values)});
  }

  /// Run-time strides, in any order, with gaps and reversed. `lowest` gets the least position.
  int strides(const tuple& shape, i64& lowest, i64& span) {
    const tuple extents = sizes()(shape), order = pick.order(shape.size);
    tuple result = shape;
    lowest = 0, span = 1;
    for (int i = 0; i < shape.size; ++i) {
      const i64 step = span * pick.among({1, 1, 2, -1}),
                extent = greater(extents.at[order.at[i]], 1);
      result.at[order.at[i]] = variable(interval::all(), step);
      lowest += lesser(step, 0) * (extent - 1), span = std::abs(step) * extent;
    }
    return g.tuples.intern(result);
  }

  /// A tensor in a kernel's memory.
  int buffer(int of_type, std::vector<i64> values, bool may_stride) {
    const dtype element = element_of(of_type);
    i64 first = pick.below(3), lowest = 0, span = 0;
    int steps = 0;
    if (may_stride && pick.one_in(2)) {
      steps = strides(tuple(g.tuples.items[of_type / 16]), lowest, span);
      first -= lowest, values = draw_values(element, first + span);
    } else {
      values.insert(values.begin(), first, 0);
    }
    const int number = add_port({of_type, 0, false, 0, false}, values);
    return g.add({op::buffer, of_type, 0, 0, 0, g.tuples.intern({3, {number, steps, first}})});
  }

  /// `first + step * i`, for a new loop `i` below `extent`.
  int counter(i64 extent, i64 first = 0, i64 step = 1) {
    if (loops.size == max_rank) return index_constant(g, first);
    int id = g.add({op::loop, index_type, index_constant(g, extent), 0, 0, loops.size});
    loops.push(extent);
    if (step != 1) id = g.make(op::multiply, id, index_constant(g, step));
    return first ? g.make(op::add, id, index_constant(g, first)) : id;
  }
};

}  // namespace checker
