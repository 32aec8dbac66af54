// Builds a random tensor graph from a seed, out of the forms that the front end produces.
//
// No expression rolls the dice, or adds nodes, in two operands: compilers order those differently.
#pragma once

#include <ingot/graph/validate.hpp>

#include "graph/builder.hpp"
#include "support/random_graph_calls.hpp"

namespace support {

class random_graph {
 public:
  graph g;
  std::map<int, i64> index_limits;  ///< For the inputs that hold indices.

  explicit random_graph(dice& roll) : roll_(roll) {
    if (roll.one_in(3))
      dims_ = {g.sizes.variable("n", {0, unlimited}), g.sizes.variable("m", {0, 8})};
    freezes_ = roll.one_in(4), strides_ = roll.one_in(4), differentiates_ = roll.one_in(3);
    // Few kinds of step in one graph make long runs of each, which an even mix never has.
    std::vector<int> kinds(roll.between(2, 12));
    for (int& kind : kinds) kind = roll.below(step_kinds);

    tuple shape{};
    for (int rank = roll.among({0, 1, 2, 2, 2, 2, 3, 3}); rank > 0; --rank) shape.push(any_size());
    keep(new_input(shape));
    for (int steps = roll.between(1, roll.among({4, 10, 24, 60})); steps > 0; --steps)
      keep(step(kinds[roll.below(std::ssize(kinds))], pick()));
    add_outputs();
  }

 private:
  static constexpr int step_kinds = 24, most_elements = 2500;

  dice& roll_;
  std::vector<i64> dims_;
  std::vector<value> pool_, variables_, mutable_inputs_;  ///< The first two hold float64.
  bool freezes_, strides_, differentiates_;
  int gradients_ = 0;

  i64 any_size() {
    if (!dims_.empty() && roll_.one_in(3)) return dims_[roll_.one_in(3)];
    return roll_.one_in(150) ? 0 : roll_.among({1, 2, 2, 3, 3, 4, 4, 6, 8, 9});
  }
  int any_axis(value x) { return roll_.below(x.rank()); }
  i64 any_axes(value x) {
    return roll_.one_in(2) ? 1 << (x.rank() - 1) : roll_.below(1 << x.rank());
  }

  i64 largest_count(const tuple& shape) const {
    const std::vector<i64> largest(dims_.size(), largest_random_dim);
    return count_of(size_values(g.sizes.terms, largest)(shape));
  }

  void keep(value x) {
    if (x.rank() > 4 || largest_count(x.shape()) > most_elements) return;
    if (differentiates_ && roll_.one_in(8)) variables_.push_back(x = variable(x));
    pool_.push_back(x);
  }

  value pick() { return roll_.one_in(3) ? pool_[roll_.below(std::ssize(pool_))] : pool_.back(); }

  /// An axis whose size is computed from run-time dims gets size 1.
  value raw_input(tuple shape, dtype element) {
    bool fixed = true;
    for (int i = 0; i < shape.size; ++i) {
      if (!is_static(shape.at[i]) && term_of(shape.at[i]) >= std::ssize(dims_)) shape.at[i] = 1;
      fixed = fixed && is_static(shape.at[i]);
    }
    const bool frozen = freezes_ && fixed && roll_.one_in(2);
    const value x = input(g, shape, {element, strides_ && !frozen && roll_.one_in(2), frozen});
    if (!frozen) mutable_inputs_.push_back(x);
    return x;
  }

  value new_input(const tuple& shape) {
    value x =
        cast(raw_input(shape, roll_.one_in(8) ? dtype::float32 : dtype::float64), dtype::float64);
    if (differentiates_) variables_.push_back(x = variable(x));
    pool_.insert(pool_.begin(), x);
    return x;
  }

  /// Counts up from zero, and starts again at `limit`.
  value literal(const tuple& shape, dtype element, i64 limit) {
    const int start = static_cast<int>(round_up(g.literals.size, 8)), each = size_of(element);
    g.literals.grow_to(start + each * static_cast<int>(count_of(shape)));
    for (int i = 0; i < count_of(shape); ++i)
      write_element(element, static_cast<double>(i % limit), &g.literals[start + each * i]);
    return {&g, g.add({op::literal, make_type(element, g.tuples.intern(shape)), 0, 0, 0, start})};
  }

  bool is_fixed(const tuple& shape) { return is_static(g.count(shape)) && g.count(shape) > 0; }

  /// Something that broadcasts to `shape`, and if possible is already in use.
  value partner(tuple shape) {
    for (int tries = roll_.among({0, 8, 8}); tries > 0; --tries) {
      const value x = pool_[roll_.below(std::ssize(pool_))];
      const tuple own = x.shape();
      bool fits = own.size <= shape.size;
      for (int i = 1; fits && i <= own.size; ++i)
        fits = own.at[own.size - i] == 1 || own.at[own.size - i] == shape.at[shape.size - i];
      if (fits) return x;
    }
    for (int i = 0; i < shape.size; ++i)
      if (roll_.one_in(6)) shape.at[i] = 1;
    return is_fixed(shape) && roll_.one_in(8) ? literal(shape, dtype::float64, 5)
                                              : new_input(shape);
  }

  value unary(value x) {
    if (roll_.one_in(8))
      return cast(apply(roll_.among({op::sin, op::erf}), cast(x, dtype::float32)), dtype::float64);
    if (roll_.one_in(8)) return apply(roll_.among({op::sqrt, op::log1p}), apply(op::abs, x));
    return apply(roll_.among({op::negate, op::negate, op::abs, op::relu, op::floor, op::tanh,
                              op::sin, op::cos, op::erf, op::detach, op::contiguous}),
                 x);
  }

  value binary(value x, value y) {
    if (roll_.one_in(2)) std::swap(x, y);
    if (roll_.one_in(10)) return x / (apply(op::abs, y) + 1);
    return apply(roll_.among({op::add, op::add, op::subtract, op::subtract, op::multiply,
                              op::multiply, op::maximum, op::minimum}),
                 x, y);
  }

  value reshaped(value x) {
    const tuple from = x.shape();
    tuple to{};
    i64 carried = 1;
    for (int i = 0; i < from.size && to.size < 6; ++i) {
      carried = g.sizes.times(carried, from.at[i]);
      if (const i64 factor = roll_.between(1, 6);
          roll_.one_in(2) && g.sizes.divides(factor, carried))
        to.push(factor), carried = g.sizes.over(carried, factor);
      if (roll_.one_in(2) || i == from.size - 1) to.push(std::exchange(carried, 1));
    }
    if (to.size > 1 && roll_.one_in(4)) std::swap(to.at[0], to.at[to.size - 1]);
    return to.size < 6 ? reshape(x, to) : x;
  }

  value sliced(value x, int axis) {
    if (const i64 size = x.shape().at[axis];
        !is_static(size) && roll_.one_in(6) && term_of(size) < std::ssize(dims_)) {
      g.require(requirement::kind::index_in_range, size, -1);
      return x.with(restride(g, op::slice, x.id, axis, {g.sizes.plus(size, -1), 1, 1}));
    }
    const i64 step = roll_.among({1, 1, 1, 2, 3, -1, -1, -2});
    const i64 near = roll_.among<i64>({open_end, open_end, 0, 1, 1, -3});
    const i64 far = roll_.among<i64>({open_end, open_end, open_end, -1, 3});
    return step > 0 ? slice(x, axis, near, far, step) : slice(x, axis, far, near, step);
  }

  value indices(const tuple& shape, i64 limit) {
    if (roll_.one_in(3)) {
      const value numbers = cast(apply(op::tanh, partner(shape)) * 40, dtype::int64);
      const value spread = expand(numbers, shape);
      return apply(op::remainder, spread, size_like(spread, limit));
    }
    if (is_fixed(shape) && is_static(limit) && limit > 0 && roll_.one_in(4))
      return literal(shape, dtype::int32, limit);
    index_limits[g.inputs] = limit;
    return raw_input(shape, roll_.among({dtype::int32, dtype::int64}));
  }

  value gathered(value x, int axis) {
    tuple shape = roll_.one_in(2) ? x.shape() : reduced_shape(x.shape(), -1);
    shape.at[axis] = any_size();
    if (largest_count(x.shape()) > most_elements / 4) return x;
    return gather(x, indices(shape, x.shape().at[axis]), axis);
  }

  value labelled(value x, int axis) {
    const i64 classes = x.shape().at[axis];
    const value labels = indices(reduced_shape(x.shape(), 1 << axis), classes);
    const value valid = cast(checked(labels, classes, check_kind::label), dtype::int64);
    const value chosen = apply(op::equal, valid, positions(x, axis));
    return where(chosen, x, x.filled(0));
  }

  value contracted(value x) {
    const i64 count = largest_count(x.shape()), depth = x.shape().at[x.rank() - 1];
    if (count > most_elements / 4) return x;
    const i64 columns =
        roll_.one_in(4) ? any_size() : roll_.among<i64>({8, 9, 16, 600 / (count + 20) + 2});
    const bool transposed = roll_.one_in(2);
    tuple shape = transposed ? tuple_of({depth, columns}) : tuple_of({columns, depth});
    if (x.rank() == 3 && roll_.one_in(2))
      shape = tuple_of({x.shape().at[0], shape.at[0], shape.at[1]});
    if (x.rank() > 1 && roll_.one_in(4) && count < 100) return linear(x, x);
    const value weights = expand(partner(shape), shape);
    return transposed ? matmul(x, weights) : linear(x, weights);
  }

  /// A sum of products along any axes, whose factors and products may have other users.
  value hand_contracted(value x, int axis) {
    if (x.rank() > 3 || largest_count(x.shape()) > most_elements / 9) return x;
    value left = unsqueeze(x, axis);
    tuple shape = left.shape();
    shape.at[axis] = roll_.among({6, 8, 9});
    shape.at[(axis + 1 + any_axis(x)) % shape.size] = 1;
    if (roll_.one_in(2)) left = unary(left - expand(partner(left.shape()), left.shape()));
    const value right = partner(shape);
    if (roll_.one_in(3)) left = unary(expand(left, (left * right).shape()) + partner(shape));
    const value products = left * right;
    keep(products);
    const value sums = sum(products, roll_.below(1 << shape.size) & ~(1 << axis));
    return roll_.one_in(3) ? sums + reduce(op::reduce_max, products, any_axes(products)) : sums;
  }

  /// Meets an input whose dim has another name, so that only a requirement makes them agree.
  value with_other_dim(value x, int axis) {
    tuple shape = x.shape();
    if (is_static(shape.at[axis]) || term_of(shape.at[axis]) >= std::ssize(dims_)) return unary(x);
    shape.at[axis] = dims_[shape.at[axis] == dims_[0]];
    return binary(x, new_input(shape));
  }

  value step(int kind, value x) {
    if (x.rank() == 0 && kind > 6) x = expand(x, tuple_of({any_size(), any_size()}));
    const int axis = x.rank() ? any_axis(x) : 0;
    switch (kind) {
      case 0:
        return unary(x);
      case 1:
        return binary(x, x.filled(roll_.among({0.0, -0.0, 1.0, 1.0, 2.0, -0.5})));
      case 2:
      case 3:
      case 4:
        return binary(x, partner(x.shape()));
      case 5: {
        const value condition = x < partner(x.shape());
        const value other = roll_.one_in(2) ? partner(x.shape()) : x.filled(0);
        return where(condition, other, x);
      }
      case 6: {
        if (variables_.empty() || ++gradients_ > 3) return unary(x);
        const value y = total(roll_.one_in(4) ? x * 0.3 : apply(op::sin, x));
        return grad(y, variables_[roll_.below(std::ssize(variables_))]);
      }
      case 7:
        return reshaped(x);
      case 8:
      case 9:
        return permute(x, roll_.order(x.rank()));
      case 10:
        return sliced(x, axis);
      case 11: {
        const int before = roll_.below(3);
        return pad(x, axis, before, roll_.below(3));
      }
      case 12:
        return concat(x, expand(partner(x.shape()), x.shape()), axis);
      case 13: {
        tuple shape = (x = roll_.one_in(2) ? unsqueeze(x, axis) : x).shape();
        for (int i = 0; i < shape.size; ++i)
          if (shape.at[i] == 1) shape.at[i] = any_size();
        return expand(x, shape);
      }
      case 14:
        return gathered(x, axis);
      case 15:
        return roll_.one_in(2) ? labelled(x, axis) : binary(x, positions(x, axis, dtype::float64));
      case 16:
      case 17: {
        const op code = roll_.among({op::reduce_sum, op::reduce_sum, op::reduce_sum, op::reduce_max,
                                     op::reduce_min, op::reduce_prod});
        const value rows = reduce(code, x, any_axes(x));
        return kind == 16 ? rows : binary(x, roll_.one_in(2) ? unary(rows) : rows);
      }
      case 18:
        return roll_.one_in(2) ? softmax(x, any_axes(x)) : layer_norm(x, any_axes(x), 0.25);
      case 19:
        return binary(x, same_count_as(x));
      case 20:
        return hand_contracted(x, axis);
      case 21:
        return with_other_dim(x, axis);
      default:
        return contracted(x);
    }
  }

  /// Another value's elements in the shape of `x`: the same count, but seldom the same order.
  value same_count_as(value x) {
    value other = x;
    for (const value candidate : pool_)
      if (g.count(candidate.shape()) == g.count(x.shape()) && roll_.one_in(2)) other = candidate;
    if (roll_.one_in(2)) other = permute(other, roll_.order(other.rank()));
    return reshape(other, x.shape());
  }

  void add_outputs() {
    std::vector<value> results{pool_.back()};
    while (roll_.one_in(2)) results.push_back(pool_[roll_.below(std::ssize(pool_))]);
    if (roll_.one_in(8))
      results.push_back(cast(pick(), roll_.among({dtype::boolean, dtype::float32})));

    std::vector<std::pair<value, value>> updates;
    const int odds = roll_.among({1, 2, 4, 1000});
    const value loss = total(pool_.back());
    for (const value target : std::vector(mutable_inputs_)) {
      if (!roll_.one_in(odds)) continue;
      const value old = cast(target, dtype::float64);
      value next = same_count_as(old);
      for (const value x : variables_)
        if (g[x.id].a == old.id && roll_.one_in(2)) next = grad(loss, x);
      updates.emplace_back(target, roll_.one_in(2) ? binary(old, next) : next);
    }
    if (!updates.empty() && roll_.one_in(4)) results.clear();
    for (const value x : results) result(x);
    for (const auto& [target, next] : updates) update(target, next);
    compact(g);
  }
};

}  // namespace support
