// Which types and operands each op takes, and random ones for a given result.
#pragma once

#include "rules/checker/choices.hpp"

namespace checker {

inline bool has_element_type(op code, dtype type) {
  const op_set<op> on_bits = {op::bit_and, op::bit_or, op::bit_xor};
  if (code == op::attend) return false;  // Only the CPU's kernels can run it.
  if (is_comparison(code)) return type == dtype::boolean;
  if (type == dtype::index)
    return op_set<op>{op::constant,     op::add,       op::multiply,
                      op::floor_divide, op::remainder, op::lookup}
        .has(code);
  if (is_on_matrices(code) || is_fourier(code))
    return type == dtype::float32 || type == dtype::float64;
  if (on_bits.has(code)) return !is_float(type);
  if (op_set<op>{op::floor, op::round, op::divide, op::sqrt}.has(code) ||
      (code >= op::exp && code < op::pow))
    return is_float(type);
  if (code == op::scramble || code == op::size || code == op::argsort) return type == dtype::int64;
  if (code == op::iota || code == op::check) return type == dtype::int32 || type == dtype::int64;
  if (code == op::bitcast) return size_of(type) > 1;
  if (op_set<op>{op::reduce_sum, op::reduce_prod, op::cumsum, op::scatter_add}.has(code))
    return type == dtype::int64 || type >= dtype::float32;
  return type != dtype::boolean || !is_pointwise(code) ||
         op_set<op>{op::cast, op::add, op::multiply, op::maximum, op::minimum, op::where}.has(code);
}

inline int operand_count(op code) {
  if (code == op::where || code == op::multiply_add) return 3;
  const bool binary = (code >= op::add && code <= op::remainder && code != op::sqrt) ||
                      code == op::atan2 || code == op::pow;
  return binary ? 2 : 1;
}

/// What index arithmetic does with bools.
inline bool is_on_masks(op code) { return code >= op::bit_and && code <= op::where; }

/// A shape with as many elements, often with some axes in common.
inline tuple regrouped(choices& pick, size_table& s, const tuple& shape) {
  std::vector<i64> factors;
  for (int i = 0; i < shape.size; ++i) {
    const i64 extent = shape.at[i];
    if (is_static(extent) && extent > 2 && extent % 2 == 0 && pick.one_in(2))
      factors.insert(factors.end(), {2, extent / 2});
    else if (extent != 1 || pick.one_in(2)) factors.push_back(extent);
  }
  if (pick.one_in(4)) factors.push_back(1);
  for (int swaps = pick.below(3); swaps > 0 && !factors.empty(); --swaps) {
    const int first = pick.below(std::ssize(factors));
    std::swap(factors[first], factors[pick.below(std::ssize(factors))]);
  }
  tuple result{};
  for (const i64 factor : factors)
    if (result.size == 4 || (result.size > 0 && pick.one_in(3)))
      result.at[result.size - 1] = s.times(result.at[result.size - 1], factor);
    else result.push(factor);
  return result;
}

/// The attribute of a slice or pad. `shape` turns from the result's into the operand's.
inline tuple restrided(choices& pick, size_table& s, op code, int axis, tuple& shape) {
  const int other = pick.below(shape.size);
  const i64 step = pick.among({1, 1, 1, -1, 2, -2, 3});
  const i64 slope = other == axis ? 0 : pick.among({0, 0, 1, -1, 2, -2});
  const i64 before = pick.among({0, 0, 1, 2}), margins = before + pick.among({0, 0, 1});
  const auto reach = [&](i64 count, i64 by) { return s.times(s.plus(count, -1), std::abs(by)); };
  const i64 sheared = reach(shape.at[other], slope), spare = s.plus(sheared, margins + 1);

  i64 taken = shape.at[axis];
  if (code == op::slice) shape.at[axis] = s.most(s.plus(reach(taken, step), spare), 0);
  else shape.at[axis] = taken = s.most(s.plus(s.over(s.minus(taken, spare), std::abs(step)), 1), 0);
  const i64 start =
      s.plus(s.plus(before, step < 0 ? reach(taken, step) : 0), slope < 0 ? sheared : 0);
  return slope ? tuple{5, {axis, start, step, other, slope}} : tuple{3, {axis, start, step}};
}

}  // namespace checker
