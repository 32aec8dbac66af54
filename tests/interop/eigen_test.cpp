// `as_view` and `as_eigen`: the same elements, whatever the layout, with Eigen as the reference.
#include <ingot/eigen.hpp>

#include "interop/elements.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 8>;
using row_major = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Element (i, j) is 10 i + j.
template <class Matrix>
Matrix numbered(int rows, int columns) {
  return Matrix::NullaryExpr(rows, columns, [](i64 i, i64 j) { return float(10 * i + j); });
}

/// Whether the view has each element of the matrix at the same address.
bool same_memory(const auto& seen, const auto& matrix) {
  bool same = seen.size(0) == matrix.rows() && seen.size(1) == matrix.cols();
  for (i64 i = 0; same && i < matrix.rows(); ++i)
    for (i64 j = 0; j < matrix.cols(); ++j) same = same && &seen(i, j) == &matrix.coeffRef(i, j);
  return same;
}

template <class M>
concept viewable = requires { as_view(std::declval<M>()); };
template <class X>
concept mappable = requires { as_eigen(std::declval<X>()); };
template <class M>
using view_type = decltype(as_view(std::declval<M>()));

}  // namespace

TEST_CASE("a matrix is seen in place, in either order and through blocks, maps and transposes") {
  auto columns = numbered<Eigen::MatrixXf>(4, 5);
  auto rows = numbered<row_major>(4, 5);
  CHECK(same_memory(as_view(columns), columns));
  CHECK(same_memory(as_view(rows), rows));
  CHECK(same_memory(as_view(columns.transpose()), columns.transpose()));
  CHECK(same_memory(as_view(columns.array()), columns));
  CHECK(shows(as_view(columns.block(1, 2, 2, 3)), {12, 13, 14, 22, 23, 24}));
  CHECK(shows(as_view(rows.block<2, 2>(2, 1)), {21, 22, 31, 32}));
  CHECK(shows(as_view(columns.row(2)), {20, 21, 22, 23, 24}));
  CHECK(shows(as_view(rows.col(1)), {1, 11, 21, 31}));
  CHECK(shows(as_view<1, 5>(columns.row(3)), {30, 31, 32, 33, 34}));
  CHECK(shows(as_view<4, 1>(rows.col(4)), {4, 14, 24, 34}));
  CHECK(shows(as_view(columns.diagonal()), {0, 11, 22, 33}));
  const Eigen::Map<Eigen::Matrix2f, 0, Eigen::Stride<8, 2>> sparse(columns.data());
  CHECK(shows(as_view(sparse), {0, 2, 20, 22}));
  Eigen::MatrixXf empty(0, 3);
  CHECK(as_view(empty).size(1) == 3);
}

TEST_CASE("the view's type keeps fixed sizes, contiguity and const") {
  using fixed_rows = Eigen::Matrix<double, 2, 3, Eigen::RowMajor>;
  CHECK(std::same_as<view_type<fixed_rows&>, view<double, 2, 3>>);
  CHECK(std::same_as<view_type<Eigen::Map<const fixed_rows>>, view<const double, 2, 3>>);
  CHECK(std::same_as<view_type<const Eigen::Matrix3i&>, strided_view<const int, 3, 3>>);
  CHECK(std::same_as<view_type<Eigen::RowVector4f&>, view<float, 4>>);
  CHECK(
      std::same_as<decltype(as_view<batch, 3>(std::declval<row_major&>())), view<float, batch, 3>>);
}

TEST_CASE("what would dangle, or is not in memory, is refused") {
  CHECK(viewable<Eigen::Ref<const Eigen::MatrixXf>&>);
  CHECK_FALSE(viewable<Eigen::Ref<const Eigen::MatrixXf>>);
  CHECK_FALSE(viewable<Eigen::MatrixXf>);
  CHECK_FALSE(viewable<const Eigen::Array4f>);
  CHECK_FALSE(viewable<decltype(Eigen::Matrix2f() + Eigen::Matrix2f())>);
  CHECK_FALSE(viewable<Eigen::MatrixXcf&>);
  CHECK(mappable<view<float, 2>>);
  CHECK_FALSE(mappable<tensor<float, 2>>);
  CHECK_FALSE(mappable<tensor<float, 2, 2, 2>&>);
}

TEST_CASE("the dims that are asked for are checked") {
  Eigen::MatrixXf m(9, 3);
  CHECK(fails([&] { return as_view<9, 4>(m); }, {"as_view", "axis 1 has 3", "4"}));
  CHECK(fails([&] { return as_view<batch, 3>(m); }, {"batch", "9", "8"}));
}

TEST_CASE("ops read and write column-major matrices") {
  const auto a = numbered<Eigen::MatrixXf>(7, 19), b = numbered<Eigen::MatrixXf>(19, 5);
  Eigen::MatrixXf out = Eigen::MatrixXf::Zero(9, 6), expected = out;
  expected.block(1, 1, 7, 5) = a * b;
  as_view(out.block(1, 1, 7, 5)) = matmul(as_view(a), as_view(b));
  CHECK(out == expected);
}

TEST_CASE("a tensor is a matrix or a vector to Eigen, which can write to it") {
  tensor<float, 2, 3> a{{1, 2, 3}, {4, 5, 6}};
  const tensor<float, 3> x{1, 0, -2};
  tensor<float, batch> y(batch(2));
  as_eigen(y).noalias() = as_eigen(a) * as_eigen(x);
  CHECK(holds(y, {-5, -8}));
  CHECK(as_eigen(a).data() == a.data());
  CHECK(std::same_as<decltype(as_eigen(x)), Eigen::Map<const Eigen::Vector3f>>);
  const tensor<double> one = 4;
  CHECK(as_eigen(one).value() == 4);
}

TEST_CASE("Eigen follows a view's strides, also negative and zero ones") {
  float m[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Eigen::Matrix2f flipped{{7, 5}, {3, 1}}, repeated{{0, 3}, {0, 3}};
  CHECK(as_eigen(strided_view<float, 2, 2>(m + 7, {-4, -2})) == flipped);
  CHECK(as_eigen(strided_view<const float, 2, 2>(m, {0, 3})) == repeated);
  CHECK(as_eigen(strided_view<float, 3>(m, {3})) == Eigen::Vector3f(0, 3, 6));
  CHECK(as_eigen(strided_view<float, 3, 1>(m + 1, {2, 5})) == Eigen::Vector3f(1, 3, 5));
  CHECK(as_eigen(strided_view<float, 1, 3>(m + 1, {5, 2})) == Eigen::RowVector3f(1, 3, 5));
}

TEST_CASE("an expression keeps its values when Eigen then writes to its tensor") {
  tensor<float, 100> x;
  const auto before = x + 1;
  as_eigen(x).setConstant(5);
  CHECK(tensor(before)(99) == 1);
}
