// Builds a random tensor graph from a seed, out of the forms that the front end produces.
//
// No expression rolls the dice, or adds nodes, in two operands: compilers order those differently.
#pragma once

#include <ingot/graph/validate.hpp>
#include <numeric>

#include "support/random_graph_moves.hpp"

namespace support {

class random_graph : public random_moves {
 public:
  /// With `layers`, about every third step is a convolution or a matrix product.
  explicit random_graph(dice& roll, bool layers = false) : random_moves(roll) {
    // Few kinds of step in one graph make long runs of each, which an even mix never has.
    std::vector<int> kinds(roll.between(2, 12));
    for (int& kind : kinds) kind = roll.below(step_kinds);

    tuple shape{};
    for (int rank = roll.among({0, 1, 2, 2, 2, 2, 3, 3}); rank > 0; --rank) shape.push(any_size());
    keep(new_input(layers && !roll.one_in(4) ? picture_shape() : shape));
    for (int steps = roll.between(1, layers ? 8 : roll.among({4, 10, 24, 60})); steps > 0; --steps)
      keep(layers && roll.one_in(3) ? layer(pick())
                                    : step(kinds[roll.below(std::ssize(kinds))], pick()));
    if (layers && !roll.one_in(3)) keep(layer(pool_.back()));
    add_outputs();
  }

 private:
  static constexpr int step_kinds = 33;

  int gradients_ = 0;

  value unary(value x) {
    if (roll_.one_in(8))
      return cast(apply(roll_.among({op::sin, op::erf}), cast(x, dtype::float32)), dtype::float64);
    if (roll_.one_in(8)) return apply(roll_.among({op::sqrt, op::log1p}), apply(op::abs, x));
    if (roll_.one_in(16)) return apply(op::exp2, apply(op::sin, x));
    if (roll_.one_in(16)) return apply(op::log2, apply(op::abs, x) + 0.5);
    return apply(roll_.among({op::negate, op::negate, op::abs, op::relu, op::floor, op::tanh,
                              op::sin, op::cos, op::erf, op::detach, op::contiguous}),
                 x);
  }

  value binary(value x, value y) {
    if (roll_.one_in(2)) std::swap(x, y);
    if (roll_.one_in(10)) return x / (apply(op::abs, y) + 1);
    if (roll_.one_in(20)) return apply(op::atan2, x, apply(op::abs, y) + 0.5);
    if (roll_.one_in(12)) return apply(op::graft, x, y);
    return apply(roll_.among({op::add, op::add, op::subtract, op::subtract, op::multiply,
                              op::multiply, op::maximum, op::minimum}),
                 x, y);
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

  value convolved(value x, int axis) {
    if (x.rank() > 3 || largest_count(x.shape()) > most_elements / 30) return windows(x, axis);
    const value patches = unsqueeze(windows(x, axis), 0);
    tuple shape = reduced_shape(patches.shape(), ~(2 << axis | 2));
    shape.at[0] = roll_.among({2, 8, 9});
    const value sums = sum(patches * partner(shape), 2 << axis | 2);
    tuple kept{};
    for (int i = 0; i < sums.rank(); ++i)
      if (i != axis + 1) kept.push(sums.shape().at[i]);
    return reshape(sums, kept);
  }

  /// One side is too long to be unrolled whole, which would hide a wrong mask.
  tuple picture_shape() {
    tuple shape = tuple_of({roll_.among({1, 1, 2}), roll_.among({1, 3, 4, 4, 5, 6, 8, 12}),
                            roll_.between(1, 5), roll_.between(9, 12)});
    if (!dims_.empty() && roll_.one_in(2)) shape.at[roll_.among({0, 2})] = dims_[0];
    if (roll_.one_in(2)) std::swap(shape.at[2], shape.at[3]);
    return shape;
  }

  /// A 2D convolution in groups, as the front end writes it; or else a matrix product.
  value layer(value x) {
    if (x.rank() == 0) return x;
    if (x.rank() != 4 || !is_static(x.shape().at[1]) || x.shape().at[1] == 0 || roll_.one_in(6))
      return contracted(x);
    const tuple from = x.shape();
    const i64 groups =
        roll_.one_in(4) ? from.at[1] : std::gcd(from.at[1], roll_.among({1, 1, 2, 3}));
    const i64 filters = groups > 3 ? roll_.among({1, 1, 2}) : roll_.among({1, 3, 4, 5, 8});
    x = reshape(x, tuple_of({from.at[0], groups, 1, from.at[1] / groups, from.at[2], from.at[3]}));
    const bool is_pointwise = roll_.one_in(4);
    for (const int axis : {5, 4}) x = is_pointwise ? unsqueeze(x, axis) : windows(x, axis);
    const tuple all = x.shape();
    const value weights = new_input(tuple_of({groups * filters, all.at[3], all.at[4], all.at[6]}));
    const value spread =
        reshape(weights, tuple_of({1, groups, filters, all.at[3], all.at[4], 1, all.at[6], 1}));
    return reshape(sum(x * spread, 0b01011000),
                   tuple_of({all.at[0], groups * filters, all.at[5], all.at[7]}));
  }

  /// `x`, of any type, with other values put or added at some positions along an axis.
  value scattered(value x, int axis) {
    const i64 size = x.shape().at[axis];
    tuple shape = x.shape();
    for (int i = 0; i < shape.size; ++i)
      if (is_static(shape.at[i]) && shape.at[i] > 1 && roll_.one_in(4)) --shape.at[i];
    const bool adds = roll_.one_in(2);
    if (adds) shape.at[axis] = any_size();
    else if (roll_.one_in(2)) shape.at[axis] = g.sizes.least(size, 2);
    const value values = cast(expand(partner(shape), shape), x.element());
    value ids = cast(checked(indices(adds ? shape : tuple{}, size), size), dtype::int64);
    // Positions that follow one another are distinct.
    if (!adds) {
      const value unwrapped = ids + positions(values, axis);
      ids = apply(op::remainder, unwrapped, size_like(values, size));
    }
    return x.with(opaque(g, adds ? op::scatter_add : op::scatter, axis, x.id, expand(ids, shape).id,
                         values.id));
  }

  /// Works on the bits of a float, or makes noise from a position.
  value through_bits(value x, int axis) {
    const auto as = [&](value y, dtype to) {
      return y.with(g.add({op::bitcast, make_type(to, g.shape_id(y.id)), y.id, 0, 0, 0}));
    };
    if (roll_.one_in(3)) {
      const value noise = apply(op::scramble, positions(x, axis) + 1);
      return binary(x, cast(apply(op::bit_and, noise, noise.filled(3)), dtype::float64));
    }
    const auto [real, whole] = roll_.among({std::pair{dtype::float64, dtype::int64},
                                            {dtype::float32, dtype::int32},
                                            {dtype::float16, dtype::int16}});
    const value bits = as(cast(x, real), whole);
    return cast(as(apply(op::bit_and, bits, bits.filled(-8)), real), dtype::float64);
  }

  /// A few steps in a type of another size, which is what tests the sizes of the slots.
  value in_other_type(value x, int axis) {
    const dtype type = roll_.among(
        {dtype::uint8, dtype::int8, dtype::int16, dtype::int32, dtype::float16, dtype::bfloat});
    value y = cast(apply(op::sin, x) * 90, type);
    y = roll_.one_in(2) ? y * y : apply(op::contiguous, y + 77);
    if (roll_.one_in(2)) y = roll_.one_in(2) ? sliced(y, axis) : scattered(y, axis);
    const op code = roll_.among({op::reduce_sum, op::reduce_max});
    if (!is_float(type) && roll_.one_in(2)) y = reduce(code, y, any_axes(y));
    return cast(y, dtype::float64) * 0.03125;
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
      case 22:
        return windows(x, axis);
      case 23:
        return convolved(x, axis);
      case 24:
        return sheared(x, axis);
      case 25:
        return x.with(opaque(g, op::cumsum, axis, x.id));
      case 26:
      case 27:
        return scattered(x, axis);
      case 28:
        return through_bits(x, axis);
      case 29:
        return in_other_type(x, axis);
      case 30:
        return step(6, x);
      default:
        return contracted(x);
    }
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
      if (target.rank() > 0 && roll_.one_in(4)) {
        updates.emplace_back(target, scattered(target, any_axis(target)));
        continue;
      }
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
