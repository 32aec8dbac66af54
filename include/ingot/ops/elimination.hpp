// Elimination on the smallest matrices, spelled out element by element.
//
// These are pointwise ops, so they fuse with their neighbours, and vectors run across a batch.
#pragma once

#include <ingot/ops/join.hpp>

namespace ingot::detail {

/// The rows up to which a matrix is spelled out. The code grows with their cube.
inline constexpr i64 most_spelled_rows = 4;

/// Position `i` of an axis, which stays.
template <int Axis, class X>
constexpr auto position_of(const X& x, int i) {
  constexpr int axis = axis_in<Axis, X>;
  return primitive<form::select, dtype_of<X>, shape_from<with_axis(extents_in<X>, axis, 1)>, axis>(
      x, traced_for<int>(node_of(i)));
}

/// Values of one type, as variables that leave no assignment in the trace.
template <class Value>
struct spelled_values {
  trace_node* nodes[most_spelled_rows] = {};

  constexpr Value operator[](int i) const { return Value(nodes[i]); }
  constexpr void set(int i, const auto& value) { nodes[i] = value.trace_.node; }

  template <int Axis, int Count>
  constexpr auto joined_along() const {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return concat_op<Axis>{}((*this)[I]...);
    }(std::make_integer_sequence<int, Count>{});
  }
};

/// Exchanges two values where `condition` holds.
constexpr void exchange_where(const auto& condition, auto& first, int i, auto& second, int j) {
  const auto one = first[i], other = second[j];
  first.set(i, where(condition, other, one)), second.set(j, where(condition, one, other));
}

template <class A>
class spelled_matrix {
  static constexpr int n = static_cast<int>(extents_in<A>.axis[rank_of<A> - 1].size);
  using cell = decltype(position_of<-1>(position_of<-2>(std::declval<A>(), 0), 0));

  spelled_values<cell> rows_[most_spelled_rows];

  /// Makes the matrix upper triangular, and tells the caller of each step.
  constexpr void eliminate(auto exchanged, auto subtracted, bool keeps_zero) {
    for (int k = 0; k + 1 < n; ++k) {
      for (int i = k + 1; i < n; ++i) {
        const auto is_larger = abs(rows_[i][k]) > abs(rows_[k][k]);
        for (int j = k; j < n; ++j) exchange_where(is_larger, rows_[k], j, rows_[i], j);
        exchanged(is_larger, k, i);
      }
      const cell pivot = keeps_zero ? where(rows_[k][k] == 0, 1, rows_[k][k]) : rows_[k][k];
      for (int i = k + 1; i < n; ++i) {
        const auto factor = rows_[i][k] / pivot;
        for (int j = k + 1; j < n; ++j) rows_[i].set(j, rows_[i][j] - factor * rows_[k][j]);
        subtracted(factor, k, i);
      }
    }
  }

  /// The determinant of the rows from `i` on, and of the columns that have a bit.
  constexpr cell by_cofactors(int i, unsigned columns) const {
    const int first = std::countr_zero(columns);
    if (i == n - 1) return rows_[i][first];
    const auto term = [&](int j) {
      return rows_[i][j] * by_cofactors(i + 1, columns & ~(1U << j));
    };
    spelled_values<cell> total;
    total.set(0, term(first));
    for (int j = first + 1, count = 0; j < n; ++j)
      if (columns >> j & 1) total.set(0, ++count % 2 ? total[0] - term(j) : total[0] + term(j));
    return total[0];
  }

 public:
  constexpr explicit spelled_matrix(const A& a) {
    for (int i = 0; i < n; ++i) {
      const auto row = position_of<-2>(a, i);
      for (int j = 0; j < n; ++j) rows_[i].set(j, position_of<-1>(row, j));
    }
  }

  /// `b` has all the leading axes of the result.
  template <op Code>
  constexpr auto solve(const auto& b) {
    spelled_values<decltype(position_of<-2>(b, 0))> x;
    for (int i = 0; i < n; ++i) x.set(i, position_of<-2>(b, i));
    const auto subtract = [&](const cell& factor, int k, int i) { x.set(i, x[i] - factor * x[k]); };
    if constexpr (Code == op::solve)
      eliminate([&](const auto& condition, int k, int i) { exchange_where(condition, x, k, x, i); },
                subtract, false);
    const auto row_of = [](int step) { return Code == op::solve_lower ? step : n - 1 - step; };
    for (int step = 0; step < n; ++step) {
      const int i = row_of(step);
      for (int done = 0; done < step; ++done) subtract(rows_[i][row_of(done)], row_of(done), i);
      x.set(i, x[i] / rows_[i][i]);
    }
    return x.template joined_along<-2, n>();
  }

  /// Cofactors have the right gradient even at a singular matrix, but elimination loses fewer
  /// digits.
  constexpr cell det() {
    const cell expanded = by_cofactors(0, (1U << n) - 1);
    if (n <= 2) return expanded;
    spelled_values<cell> product;
    product.set(0, ones_like(expanded));
    eliminate([&](const auto& condition, int,
                  int) { product.set(0, where(condition, -product[0], product[0])); },
              [](const cell&, int, int) {}, true);
    for (int k = 0; k < n; ++k) product.set(0, product[0] * rows_[k][k]);
    return graft(product[0], expanded);
  }

  constexpr auto cholesky() {
    spelled_values<decltype(rows_[0].template joined_along<-1, n>())> result;
    for (int i = 0; i < n; ++i) {
      spelled_values<cell>& row = rows_[i];
      for (int j = 0; j <= i; ++j) {
        for (int k = 0; k < j; ++k) row.set(j, row[j] - row[k] * rows_[j][k]);
        // The root of 0 would hide that the matrix is not positive definite.
        row.set(j, j < i ? row[j] / rows_[j][j] : sqrt(where(row[j] == 0, -1, row[j])));
      }
      for (int j = i + 1; j < n; ++j) row.set(j, zeros_like(row[j]));
      result.set(i, row.template joined_along<-1, n>());
    }
    return result.template joined_along<-2, n>();
  }
};

}  // namespace ingot::detail
