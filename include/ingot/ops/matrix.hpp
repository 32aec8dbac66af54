// Solves, inverses, determinants and Cholesky factors of small matrices, as in torch.linalg.
#pragma once

#include <ingot/ops/elimination.hpp>
#include <ingot/ops/reduce.hpp>

namespace ingot {

/// The options of `solve_triangular`.
struct triangular_options {
  bool upper = false;  ///< Which triangle of the matrix is read.
};

namespace detail {

/// The kernels keep a matrix on the stack, and do not block it for the cache.
inline constexpr i64 most_matrix_rows = 32;

template <class A>
inline constexpr i64 rows_of = extents_in<A>.axis[rank_of<A> - 1].size;

template <class Shape>
constexpr bool is_small_square() {
  constexpr extent rows = extents_of<Shape>.axis[greater(Shape::rank - 2, 0)],
                   columns = extents_of<Shape>.axis[greater(Shape::rank - 1, 0)];
  constexpr bool fits =
      Shape::rank >= 2 && rows.is_fixed() && columns.is(rows.size) && rows.size <= most_matrix_rows;
  if constexpr (!fits)
    static_assert(blames_dynamic_size<Shape>(),
                  "ingot: the matrix in the last two axes must be square, with a fixed size of at "
                  "most 32");
  return fits;
}

/// PyTorch's rule for when the right-hand side is a vector, or a batch of them.
constexpr bool holds_vectors(extents a, const extents& b) {
  --a.rank;
  return b.rank == 1 || matches(a, b);
}

/// `b` has rank 2 or more if it is right.
template <class Matrix, class Right>
constexpr bool solve_shapes() {
  constexpr extents a = extents_of<Matrix>, b = extents_of<Right>;
  constexpr bool fits = b.rank >= 2 && b.axis[greater(b.rank - 2, 0)].is(a.axis[a.rank - 1].size) &&
                        broadcast(with_axis(a, a.rank - 1, 1), b).rank >= 0;
  if constexpr (!fits)
    static_assert(blames_dynamic_size<Matrix, Right>(),
                  "ingot::solve: for a matrix of [..., n, n], the right-hand side must be [..., n] "
                  "or [..., n, k], with leading axes that broadcast");
  return fits;
}

template <op Code, class X>
constexpr auto on_matrices(const X& x) {
  return primitive<form::opaque, dtype_of<X>, shape_of<X>, static_cast<i64>(Code), rank_of<X> - 2>(
      x);
}

/// `x` with the leading axes that it and `other` broadcast to. Only the shape of the sum matters.
template <class X, class Other>
constexpr auto with_batch_of(const X& x, const Other& other) {
  return expand_as<dtype_of<X>>(
      x, x + reduce_axes<op::reduce_sum, i64{1} << (rank_of<Other> - 1)>(other));
}

template <op Code>
struct solve_op {
  template <class A, class B>
  static constexpr auto in_one_type(const A& a, const B& b) {
    constexpr i64 n = rows_of<A>;
    if constexpr (n == 0) {
      return b;
    } else if constexpr (n <= most_spelled_rows) {
      return spelled_matrix(a).template solve<Code>(b);
    } else {
      const auto both = on_matrices<Code>(concat_op<-1>{}(with_batch_of(a, b), b));
      return primitive<form::slice, dtype_of<B>, shape_of<B>, rank_of<B> - 1, n, open_end, 1>(both);
    }
  }

  template <class A, class B>
  static constexpr auto for_columns(const A& a, const B& b) {
    if constexpr (!solve_shapes<shape_of<A>, shape_of<B>>()) {
      return mistake{};
    } else {
      constexpr dtype common = common_dtype<A, B>(),
                      type = is_float(common) ? common : dtype::float32;
      constexpr cast_op<element_t<widened(type)>> wide;
      return cast_op<element_t<type>>{}(in_one_type(wide(a), with_batch_of(wide(b), a)));
    }
  }

  template <class A, class B>
  constexpr auto operator()(const A& a, const B& b) const {
    if constexpr (!is_small_square<shape_of<A>>()) return mistake{};
    else if constexpr (holds_vectors(extents_in<A>, extents_in<B>))
      return squeeze<-1>(for_columns(a, unsqueeze<-1>(b)));
    else return for_columns(a, b);
  }
};

/// Computes `Formula` in float or double.
template <class Formula>
struct square_op {
  template <class A>
  constexpr auto operator()(const A& a) const {
    if constexpr (!is_small_square<shape_of<A>>()) return mistake{};
    else
      return cast_op<element_t<real_type_of<A>>>{}(
          Formula{}(cast_op<element_t<widened(real_type_of<A>)>>{}(a)));
  }
};

struct inverse_formula {
  template <class A>
  constexpr auto operator()(const A& a) const {
    const auto identity = positions_along<rank_of<A> - 2>(a) == positions_along<rank_of<A> - 1>(a);
    return solve_op<op::solve>::in_one_type(a, expand_as<dtype_of<A>>(identity, a));
  }
};

struct determinant_formula {
  template <class A>
  constexpr auto operator()(const A& a) const {
    if constexpr (rows_of<A> == 0) return prod<-2, -1>(a);
    else if constexpr (rows_of<A> <= most_spelled_rows)
      return squeeze<-1>(squeeze<-1>(spelled_matrix(a).det()));
    else return select<-1, 0>(select<-1, 0>(on_matrices<op::det>(a)));
  }
};

struct cholesky_formula {
  template <class A>
  constexpr auto operator()(const A& a) const {
    // As in PyTorch, the gradient is symmetric, though only one triangle is read.
    const auto symmetric = graft(a, (a + transpose(a)) * 0.5);
    if constexpr (rows_of<A> == 0) return a;
    else if constexpr (rows_of<A> <= most_spelled_rows) return spelled_matrix(symmetric).cholesky();
    else return on_matrices<op::cholesky>(symmetric);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The x with matmul(a, x) = b, by elimination with partial pivoting.
template <expression A, expression B>
constexpr auto solve(A&& a, B&& b) {
  return detail::lift<detail::solve_op<detail::op::solve>>(std::forward<A>(a), std::forward<B>(b));
}

/// The same for a triangular `a`, whose other triangle is not read.
template <triangular_options Options = triangular_options{}, expression A, expression B>
constexpr auto solve_triangular(A&& a, B&& b) {
  constexpr detail::op code = Options.upper ? detail::op::solve_upper : detail::op::solve_lower;
  return detail::lift<detail::solve_op<code>>(std::forward<A>(a), std::forward<B>(b));
}

/// The lower triangular L with matmul(L, transpose(L)) = a. It reads the lower triangle of `a`.
template <expression A>
constexpr auto cholesky(A&& a) {
  return detail::lift<detail::square_op<detail::cholesky_formula>>(std::forward<A>(a));
}

/// The inverse.
template <expression A>
constexpr auto inv(A&& a) {
  return detail::lift<detail::square_op<detail::inverse_formula>>(std::forward<A>(a));
}

/// The determinant.
template <expression A>
constexpr auto det(A&& a) {
  return detail::lift<detail::square_op<detail::determinant_formula>>(std::forward<A>(a));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
