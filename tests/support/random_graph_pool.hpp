// The values that a random graph has so far, and the inputs, indices and partners drawn for more.
#pragma once

#include "graph/builder.hpp"
#include "support/random_graph_calls.hpp"

namespace support {

class value_pool {
 public:
  graph g;
  std::map<int, i64> index_limits;  ///< For the inputs that hold indices.

 protected:
  static constexpr int most_elements = 2500;

  dice& roll_;
  std::vector<i64> dims_;
  std::vector<value> pool_, variables_, mutable_inputs_;  ///< The first two hold float64.
  bool freezes_, strides_, differentiates_;

  explicit value_pool(dice& roll) : roll_(roll) {
    if (roll.one_in(3))
      dims_ = {g.sizes.variable("n", {0, unlimited}), g.sizes.variable("m", {0, 8})};
    freezes_ = roll.one_in(4), strides_ = roll.one_in(4), differentiates_ = roll.one_in(3);
  }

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
    const dtype stored =
        roll_.one_in(6) ? roll_.among({dtype::float32, dtype::float32, dtype::float16, dtype::int8})
                        : dtype::float64;
    value x = cast(raw_input(shape, stored), dtype::float64);
    if (differentiates_) variables_.push_back(x = variable(x));
    pool_.insert(pool_.begin(), x);
    return x;
  }

  /// Counts up from zero, and starts again at `limit`.
  value literal(const tuple& shape, dtype element, i64 limit) {
    const int start = static_cast<int>(round_up(g.literals.size, 8)), each = size_of(element);
    g.literals.grow_to(start + each * static_cast<int>(count_of(shape)));
    for (int i = 0; i < count_of(shape); ++i)
      write_element(element, lane_of(element, static_cast<double>(i % limit)),
                    &g.literals[start + each * i]);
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

  /// Another value's elements in the shape of `x`: the same count, but seldom the same order.
  value same_count_as(value x) {
    value other = x;
    for (const value candidate : pool_)
      if (g.count(candidate.shape()) == g.count(x.shape()) && roll_.one_in(2)) other = candidate;
    if (roll_.one_in(2)) other = permute(other, roll_.order(other.rank()));
    return reshape(other, x.shape());
  }
};

}  // namespace support
