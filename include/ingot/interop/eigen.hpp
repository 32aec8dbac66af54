// Exchange with Eigen's matrices and arrays, in both directions and without copies.
#pragma once

#include <ingot/interop/foreign.hpp>

#include <Eigen/Core>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// A `Ref` of a const matrix holds a copy of what it cannot point at.
template <class M>
inline constexpr bool may_own_elements = std::is_base_of_v<Eigen::PlainObjectBase<M>, M>;
template <class Plain, int Options, class Stride>
inline constexpr bool may_own_elements<Eigen::Ref<const Plain, Options, Stride>> = true;

/// A matrix, array, map or block whose elements are in memory, and stay there after the call.
template <class M>
concept lasting_eigen_memory =
    requires(M& m) {
      typename bare<M>::PlainObject;
      m.data(), m.rowStride();
    } && (bare<M>::Flags & Eigen::DirectAccessBit) != 0 && element<typename bare<M>::Scalar> &&
    (std::is_lvalue_reference_v<M> || !may_own_elements<bare<M>>);

template <int Size>
inline constexpr extent extent_for_eigen =
    Size == Eigen::Dynamic ? extent::unnamed(0) : extent(Size);

template <class M>
using eigen_shape = std::conditional_t<
    M::IsVectorAtCompileTime != 0, shape<extent_for_eigen<M::SizeAtCompileTime>>,
    shape<extent_for_eigen<M::RowsAtCompileTime>, extent_for_eigen<M::ColsAtCompileTime>>>;

/// Whether the type alone says that the elements are contiguous and row-major.
template <class M>
constexpr bool is_always_row_major() {
  constexpr int inner = M::InnerStrideAtCompileTime, outer = M::OuterStrideAtCompileTime,
                columns = M::ColsAtCompileTime;
  constexpr bool packed = std::is_base_of_v<Eigen::PlainObjectBase<M>, M> ||
                          std::is_same_v<M, Eigen::Map<typename M::PlainObject>> ||
                          std::is_same_v<M, Eigen::Map<const typename M::PlainObject>> ||
                          (outer != Eigen::Dynamic && outer == columns);
  return inner == 1 && (M::IsVectorAtCompileTime != 0 || (M::IsRowMajor != 0 && packed));
}

template <class M, int Rank>
concept seen_with_rank =
    Rank == 0 || Rank == 2 || (Rank == 1 && bare<M>::IsVectorAtCompileTime != 0);

template <class X>
concept fits_eigen = lends_elements<X> && rank_of<X> <= 2 && std::is_arithmetic_v<dtype_of<X>>;

/// An axis that the shape lacks has one element.
template <class Shape, int Axis>
inline constexpr int eigen_size =
    Axis >= Shape::rank                       ? 1
    : extents_of<Shape>.axis[Axis].is_fixed() ? static_cast<int>(extents_of<Shape>.axis[Axis].size)
                                              : Eigen::Dynamic;

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// A view of an Eigen matrix, array, map or block: of rank 1 for a vector and else 2, and strided
/// unless its type is row-major and contiguous. `Dims`, if given, replace its extents and are
/// checked.
template <detail::extent... Dims, detail::lasting_eigen_memory M>
  requires detail::seen_with_rank<M, sizeof...(Dims)>
auto as_view(M&& matrix) {
  using plain = detail::bare<M>;
  using wanted =
      std::conditional_t<sizeof...(Dims) == 0, detail::eigen_shape<plain>, shape<Dims...>>;
  using result =
      detail::view_for<detail::pointee_of<M>, wanted, !detail::is_always_row_major<plain>()>;
  const detail::array_layout layout =
      wanted::rank == 1
          ? detail::array_layout{1, {matrix.size()}, {matrix.innerStride()}}
          : detail::array_layout{
                2, {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()}};
  return detail::view_of<result>("ingot::as_view", matrix.data(), layout);
}

/// An `Eigen::Map` of a tensor or view: a row-major matrix for rank 2, and else a column vector.
template <detail::fits_eigen X>
auto as_eigen(X&& x) {
  constexpr int rank = detail::rank_of<X>;
  constexpr int rows = detail::eigen_size<shape_of<X>, 0>,
                columns = detail::eigen_size<shape_of<X>, 1>;
  constexpr bool is_column = columns == 1 && rows != 1;  // which Eigen wants column-major
  using plain =
      Eigen::Matrix<dtype_of<X>, rows, columns, is_column ? Eigen::ColMajor : Eigen::RowMajor>;
  using matrix = std::conditional_t<std::is_const_v<detail::pointee_of<X>>, const plain, plain>;

  detail::array_layout a = detail::layout_of(x);
  for (int i = rank; i < 2; ++i) a.sizes[i] = a.strides[i] = 1;
  if constexpr (detail::storage_of<X>::strided) {
    using stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
    return Eigen::Map<matrix, Eigen::Unaligned, stride>(
        x.data(), a.sizes[0], a.sizes[1], stride(a.strides[is_column], a.strides[!is_column]));
  } else {
    return Eigen::Map<matrix>(x.data(), a.sizes[0], a.sizes[1]);
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
