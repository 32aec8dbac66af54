// A sum of products as Eigen's tensor contraction, without the products ever being stored.
#pragma once

#include <ingot/backend/eigen/array.hpp>
#include <unsupported/Eigen/CXX11/Tensor>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

// Eigen's kernels for `double`, and its allocator, change with -march but keep their symbols. With
// a scalar and a device of our own, each baseline gets its own copy.

template <class Lane>
struct own_scalar {
  Lane value;

  own_scalar(Lane x = 0) : value(x) {}
  friend own_scalar operator+(own_scalar a, own_scalar b) { return a.value + b.value; }
  friend own_scalar operator*(own_scalar a, own_scalar b) { return a.value * b.value; }
  own_scalar& operator+=(own_scalar b) { return *this = *this + b; }
  bool operator==(const own_scalar&) const = default;
};

struct own_device : Eigen::DefaultDevice {
  static void* allocate(std::size_t bytes) { return ::operator new(bytes); }
  static void deallocate(void* memory) { ::operator delete(memory); }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen

/// Fixed blocks, since Eigen's query of the cache sizes is one more symbol that units would share.
template <class Result, class Lane, class Right, class Index, int Sharding>
class Eigen::internal::TensorContractionBlocking<Result, ingot::detail::on_eigen::own_scalar<Lane>,
                                                 Right, Index, Sharding> {
  Index depth_, rows_, columns_;

 public:
  TensorContractionBlocking(Index depth, Index rows, Index columns, Index = 1)
      : depth_(depth), rows_(rows < 64 ? rows : 64), columns_(columns < 256 ? columns : 256) {}
  Index kc() const { return depth_; }
  Index mc() const { return rows_; }
  Index nc() const { return columns_; }
};

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

/// Sets out[m, n] to the sum of a[m, k] * b[n, k], all column-major. A long sum is split in halves,
/// so that its error grows with the logarithm of its length.
template <class Lane>
void multiply(Lane* out, Lane* a, Lane* b, i64 rows, i64 columns, i64 depth) {
  using scalar = own_scalar<Lane>;
  const auto matrix = [](Lane* lanes, Eigen::Index height, Eigen::Index width) {
    return Eigen::TensorMap<Eigen::Tensor<scalar, 2>>(reinterpret_cast<scalar*>(lanes), height,
                                                      width);
  };
  if (const i64 half_depth = depth / 2; depth > 512) {
    const array rest = zeroed({2, {rows, columns}});
    Lane* const more = rest.lanes<Lane>();
    multiply(out, a, b, rows, columns, half_depth);
    multiply(more, a + rows * half_depth, b + columns * half_depth, rows, columns,
             depth - half_depth);
    for (i64 i = 0; i < rows * columns; ++i) out[i] += more[i];
  } else if (depth > 0) {
    const Eigen::array<Eigen::IndexPair<int>, 1> along{{{1, 1}}};
    const auto left = matrix(a, rows, depth), right = matrix(b, columns, depth);
    const auto product = left.contract(right, along);
    const own_device device;
    Eigen::TensorEvaluator<decltype(product), own_device>(product, device)
        .evalSubExprsIfNeeded(reinterpret_cast<scalar*>(out));
  }
}

/// Sums `a * b` over `axes`. Any other axis is a batch if both factors vary along it, and else
/// belongs to the rows or the columns.
inline array contract(const array& a, const array& b, i64 axes, bool on_reals) {
  enum role : std::uint8_t { batch, depth, column, row };
  i64 count[] = {1, 1, 1, 1};
  tuple order{}, inverse{a.shape.size, {}}, shape{};
  array left = a, right = b;
  for (const role wanted : {batch, depth, column, row})
    for (int i = 0; i < a.shape.size; ++i) {
      const role is = axes >> i & 1      ? depth
                      : !b.strides.at[i] ? row
                      : a.strides.at[i]  ? batch
                                         : column;
      if (is != wanted) continue;
      if (is == column) left.shape.at[i] = 1;
      if (is == row) right.shape.at[i] = 1;
      count[is] *= a.shape.at[i];
      inverse.at[i] = order.size, order.at[order.size++] = i;
      shape.at[shape.size++] = is == depth ? 1 : a.shape.at[i];
    }
  left = packed(permuted(left, order)), right = packed(permuted(right, order));
  const array out = zeroed(shape);
  const auto run = [&]<class Lane>(Lane) {
    for (i64 i = 0; i < count[batch] && out.count() > 0; ++i)
      multiply(out.lanes<Lane>() + i * count[row] * count[column],
               left.lanes<Lane>() + i * count[row] * count[depth],
               right.lanes<Lane>() + i * count[column] * count[depth], count[row], count[column],
               count[depth]);
  };
  on_reals ? run(0.0) : run(u64{});
  return permuted(out, inverse);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen
