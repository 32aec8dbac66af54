// Builds every kind of derivative from reverse sweeps.
//
// A `vjp` is one sweep. It is linear in its seed, so a second sweep, to that seed, gives the `jvp`.
// A Jacobian maps one of the two over a basis.
#pragma once

#include <ingot/rules/batch_loops.hpp>

namespace ingot::detail {

/// `Sweep` is a `reverse_sweep`.
template <class Sweep, class Callees>
class derivatives {
 public:
  /// Without `batches`, a Jacobian stays a loop over its basis.
  constexpr derivatives(graph& g, Callees& callees, bool batches)
      : g_(g), callees_(callees), batches_(batches) {}

  constexpr list<int> vjps(int y, const list<int>& variables, int seed) {
    Sweep sweep(g_, y, variables, callees_);
    sweep.contribute(y, seed);
    sweep.run();
    list<int> results;
    for (const int x : variables) results.push(sweep.gradient(x));
    return results;
  }

  constexpr int jvp(int y, int x, int tangent) {
    if (const int found = forward(y, {&x, 1}, {&tangent, 1})) return found;
    // Each element is a row of the Jacobian times the tangent.
    const i64 rows = count_of(y);
    const int row = basis_vector(g_.element(y), rows);
    const list<int> slopes = vjps(y, {&x, 1}, shaped_as(row, y));
    const int terms = g_.make(op::multiply, slopes[0], tangent);
    const int dot = reduce(g_, op::reduce_sum, g_.cast(terms, widened(g_.element(x))), -1);
    const list<int> all = over_basis(row, {&dot, 1});
    return shaped_as(all[0], y);
  }

  /// In forward mode if the variables have fewer elements than `y`.
  constexpr list<int> jacobians(int y, const list<int>& variables) {
    i64 columns = 0;
    for (const int x : variables) columns = g_.sizes.plus(columns, count_of(x));
    list<int> results;
    if (g_.sizes.range(columns).high < g_.sizes.range(count_of(y)).high)
      results = by_columns(y, variables, columns);
    if (results.size == 0) {
      const int row = basis_vector(g_.element(y), count_of(y));
      results = over_basis(row, vjps(y, variables, shaped_as(row, y)));
    }
    for (int i = 0; i < results.size; ++i) {
      const int type = type_of_jacobian(g_, y, variables[i]);
      results[i] = g_.cast(reshape_to(g_, results[i], g_.shape_of_type(type)), element_of(type));
    }
    return results;
  }

 private:
  graph& g_;
  Callees& callees_;
  bool batches_;

  constexpr i64 count_of(int id) { return g_.count(g_.shape(id)); }
  constexpr int shaped_as(int value, int like) {
    return g_.cast(reshape_to(g_, value, g_.shape(like)), g_.element(like));
  }

  /// 0 if a backward pass on the way is a hand-written kernel, which has no transpose.
  constexpr int forward(int y, const list<int>& variables, const list<int>& tangents) {
    // Its value plays no part, and its serial number is one that no other mark has.
    const int seed = g_.add({op::mark, g_[y].type, g_.number(0, y), 0, 0, -g_.size()});
    const list<int> linear = vjps(y, variables, seed);
    const bool had_fault = std::exchange(g_.faults.opaque_gradient, false);
    Sweep sweep(g_, g_.size() - 1, {&seed, 1}, callees_);
    for (int i = 0; i < linear.size; ++i) sweep.contribute(linear[i], tangents[i]);
    sweep.run();
    return std::exchange(g_.faults.opaque_gradient, had_fault) ? 0 : sweep.gradient(seed);
  }

  constexpr list<int> by_columns(int y, const list<int>& variables, i64 columns) {
    const int column = basis_vector(g_.element(variables[0]), columns);
    const auto split = [&](int whole) {
      list<int> parts;
      i64 start = 0;
      for (const int x : variables) {
        parts.push(restride(g_, op::slice, whole, 0, {start, 1, count_of(x)}));
        start = g_.sizes.plus(start, count_of(x));
      }
      return parts;
    };
    list<int> tangents = split(column);
    for (int i = 0; i < tangents.size; ++i) tangents[i] = shaped_as(tangents[i], variables[i]);
    int slope = forward(y, variables, tangents);
    if (!slope) return {};
    slope = reshape_to(g_, slope, {1, {count_of(y)}});
    const list<int> all = over_basis(column, {&slope, 1});
    list<int> results = split(all[0]);
    for (int& each : results) each = permute(g_, each, {2, {1, 0}});
    return results;
  }

  constexpr int basis_vector(dtype element, i64 length) {
    return new_parameter(g_, make_type(element, g_.tuples.intern({1, {length}})));
  }

  /// Each of `values`, stacked for every value of a `basis_vector`.
  constexpr list<int> over_basis(int vector, const list<int>& values) {
    scan_node loop;
    loop.steps = count_of(vector), loop.order = step_order::any;
    const int square = g_.tuples.intern({2, {loop.steps, loop.steps}});
    const int rows = iota(g_, dtype::int64, square, 0), columns = iota(g_, dtype::int64, square, 1);
    loop.operands.push(g_.cast(g_.make(op::equal, rows, columns), g_.element(vector)));
    loop.parameters.push(vector);
    list<i64> wanted;
    for (const int value : values)
      wanted.push(scan_result{loop.outputs.push(value), yield::stacked}.packed());

    list<int> results;
    if (batches_) results = batched_results(g_, loop, wanted, true);
    for (const int made = results.size > 0 ? 0 : loop.add_to(g_); results.size < values.size;)
      results.push(loop.result(g_, made, results.size, yield::stacked));
    return results;
  }
};

}  // namespace ingot::detail
