// The gradients of the ops on whole matrices. Each is made of those same ops, so any order works.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

class matrix_gradient {
  graph& g_;
  int id_;
  node n_;
  int rows_, columns_;  ///< The two axes.
  i64 order_;           ///< The number of rows.

  constexpr int transposed(int a) const {
    tuple order{};
    for (int i = 0; i < rows_; ++i) order.push(i);
    order.push(columns_), order.push(rows_);
    return permute(g_, a, order);
  }

  constexpr int product(int a, int b) const {
    const tuple from = g_.shape(a);
    tuple to = from;
    to.at[columns_] = g_.shape(b).at[columns_];
    // One axis stands for all the leading ones, so that three more always fit.
    const i64 batch = g_.count(reduced_shape(from, i64{3} << rows_));
    const tuple left{4, {batch, from.at[rows_], from.at[columns_], 1}};
    const tuple right{4, {batch, 1, from.at[columns_], to.at[columns_]}};
    const int all = g_.tuples.intern({4, {batch, left.at[1], left.at[2], right.at[3]}});
    const int first = broadcast_to(g_, reshape_to(g_, a, left), all);
    const int second = broadcast_to(g_, reshape_to(g_, b, right), all);
    return reshape_to(g_, reduce(g_, op::reduce_sum, g_.make(op::multiply, first, second), 0b100),
                      to);
  }

  constexpr int left_block(int a) const {
    return restride(g_, op::slice, a, columns_, {0, 1, order_});
  }
  constexpr int right_block(int a) const {
    return restride(g_, op::slice, a, columns_,
                    {order_, 1, g_.sizes.plus(g_.shape(a).at[columns_], -order_)});
  }
  constexpr int side_by_side(int square, int rest) const {
    const i64 width = g_.sizes.plus(g_.shape(rest).at[columns_], order_);
    const int left = restride(g_, op::pad, square, columns_, {0, 1, width});
    return g_.make(op::add, left, restride(g_, op::pad, rest, columns_, {order_, 1, width}));
  }
  constexpr int solved(op code, int a, int b) const {
    return right_block(opaque(g_, code, rows_, side_by_side(a, b)));
  }

  /// `a` where `test` holds between the positions along two axes, and `otherwise` elsewhere.
  constexpr int where_positions(op test, int first, int second, int a, int otherwise) const {
    const int one = iota(g_, dtype::int32, g_.shape_id(a), first);
    const int other = iota(g_, dtype::int32, g_.shape_id(a), second);
    return g_.make(op::where, g_.make(test, one, other), a, otherwise);
  }
  constexpr int triangle(int a, bool upper) const {
    return where_positions(op::less_equal, upper ? rows_ : columns_, upper ? columns_ : rows_, a,
                           g_.number(0, a));
  }
  constexpr int lower_with_half_diagonal(int a) const {
    const int halved = g_.make(op::multiply, a, g_.number(0.5, a));
    return where_positions(op::equal, rows_, columns_, halved, triangle(a, false));
  }

  /// dB = inv(A') dX, and dA = -dB X'.
  constexpr int of_solve(int dout) const {
    const op mirrored = n_.op == op::solve_lower   ? op::solve_upper
                        : n_.op == op::solve_upper ? op::solve_lower
                                                   : op::solve;
    const int by_b = solved(mirrored, transposed(left_block(n_.a)), right_block(dout));
    const int by_a = g_.make(op::negate, product(by_b, transposed(right_block(id_))));
    return side_by_side(n_.op == op::solve ? by_a : triangle(by_a, n_.op == op::solve_upper), by_b);
  }

  /// With H for `lower_with_half_diagonal`, dA = H(S + S'), where S = inv(L') H(L' dL) inv(L).
  constexpr int of_cholesky(int dout) const {
    const int upper = transposed(id_);
    const int half_way =
        solved(op::solve_upper, upper, lower_with_half_diagonal(product(upper, dout)));
    const int s = solved(op::solve_upper, upper, transposed(half_way));
    return lower_with_half_diagonal(g_.make(op::add, s, transposed(s)));
  }

  /// dA = inv(A') det(A) dout.
  constexpr int of_det(int dout) const {
    const int total = reduce(g_, op::reduce_sum, dout, i64{3} << rows_);
    const int scale = g_.make(op::multiply, broadcast_to(g_, total, g_.shape_id(id_)), id_);
    const int nothing = g_.number(0, id_);
    const int diagonal = where_positions(op::equal, rows_, columns_, scale, nothing);
    // As in PyTorch, a singular matrix gets zeros. The identity takes its place.
    const int identity = where_positions(op::equal, rows_, columns_, g_.number(1, id_), nothing);
    const int regular = g_.make(op::where, g_.make(op::equal, id_, nothing), identity, n_.a);
    return solved(op::solve, transposed(regular), diagonal);
  }

 public:
  constexpr matrix_gradient(graph& g, int id)
      : g_(g),
        id_(id),
        n_(g[id]),
        rows_(static_cast<int>(n_.value)),
        columns_(rows_ + 1),
        order_(g.shape(id).at[rows_]) {}

  /// By the node's operand.
  constexpr int operator()(int dout) const {
    return n_.op == op::det        ? of_det(dout)
           : n_.op == op::cholesky ? of_cholesky(dout)
                                   : of_solve(dout);
  }
};

}  // namespace ingot::detail
