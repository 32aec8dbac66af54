// The workloads, written with OpenBLAS and Eigen and built with -O3 -march=native -DNDEBUG.
//
// Which way of writing one is fastest depends on the CPU and the compiler, so several compete.
#include <cblas.h>

#include <Eigen/Dense>
#include <cmath>

#include "contender.hpp"

namespace bench {
namespace {

template <int N>
call openblas_matmul(buffers& memory) {
  const float *a = memory.input(0, N * N), *b = memory.input(1, N * N);
  float* c = memory.output(N * N);
  return [=] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
  };
}

constexpr int rows = 128, columns = 768;
constexpr float epsilon = 1e-5f;

/// A row's type, where Size is `columns` or Eigen::Dynamic.
template <int Size>
using row = Eigen::Array<float, Size, 1>;
template <int Size>
using row_in = Eigen::Map<const row<Size>, Eigen::Aligned64>;
template <int Size>
using row_out = Eigen::Map<row<Size>, Eigen::Aligned64>;

/// Eigen reduces with two accumulators; taking a row in pieces of this size gives it more.
constexpr int piece_size = 64;
using piece = row<piece_size>;

template <int Size>
call each_row(buffers& memory, float scale, const auto& body) {
  const float* x = memory.input(0, rows * columns, scale);
  float* y = memory.output(rows * columns);
  return [=] {
    for (int i = 0; i < rows * columns; i += columns) {
      body(row_in<Size>(x + i, columns), row_out<Size>(y + i, columns));
    }
  };
}

template <int Size>
call softmax_in_place(buffers& memory) {
  return each_row<Size>(memory, 4, [](const auto& x, auto y) {
    y = (x - x.maxCoeff()).exp();
    y *= 1 / y.sum();
  });
}

call softmax_with_temporary(buffers& memory) {
  return each_row<columns>(memory, 4, [](const auto& x, auto y) {
    const row<columns> e = (x - x.maxCoeff()).exp();
    y = e * (1 / e.sum());
  });
}

call softmax_in_pieces(buffers& memory) {
  return each_row<columns>(memory, 4, [](const row_in<columns>& x, row_out<columns> y) {
    piece highest = x.head<piece_size>(), total = piece::Zero();
    for (int j = piece_size; j < columns; j += piece_size) {
      highest = highest.max(x.segment<piece_size>(j));
    }
    const float top = highest.maxCoeff();
    for (int j = 0; j < columns; j += piece_size) {
      total += y.segment<piece_size>(j) = (x.segment<piece_size>(j) - top).exp();
    }
    y *= 1 / total.sum();
  });
}

// The one-pass variance, mean(x^2) - mean(x)^2, is left out: it is wrong when the mean is large.
struct moments {
  float mean, variance;
};

constexpr auto two_passes = [](const auto& x) {
  const float mean = x.mean();
  return moments{mean, (x - mean).square().mean()};
};

constexpr auto two_passes_in_pieces = [](const row_in<columns>& x) {
  piece total = piece::Zero(), squares = piece::Zero();
  for (int j = 0; j < columns; j += piece_size) total += x.segment<piece_size>(j);
  const float mean = total.sum() / columns;
  for (int j = 0; j < columns; j += piece_size) {
    squares += (x.segment<piece_size>(j) - mean).square();
  }
  return moments{mean, squares.sum() / columns};
};

template <int Size, auto Moments>
call layer_norm(buffers& memory) {
  const row_in<Size> gain(memory.input(1, columns), columns);
  const row_in<Size> bias(memory.input(2, columns), columns);
  return each_row<Size>(memory, 1, [=](const auto& x, auto y) {
    const auto [mean, variance] = Moments(x);
    y = (x - mean) * (1 / std::sqrt(variance + epsilon)) * gain + bias;
  });
}

template <int In, int Out, int Order, bool Lazy>
struct dense {
  using result = Eigen::Vector<float, Out>;

  dense(buffers& memory, int index)
      : weight(Eigen::Matrix<float, Out, In, Eigen::RowMajor>::Map(memory.input(index, Out * In))),
        bias(result::Map(memory.input(index + 1, Out))) {}

  result operator()(const auto& x) const {
    if constexpr (Lazy) {
      return weight.lazyProduct(x) + bias;
    } else {
      result y = bias;
      y.noalias() += weight * x;
      return y;
    }
  }

  Eigen::Matrix<float, Out, In, Order> weight;
  result bias;
};

/// The last layer has too few outputs to fill a vector, so it may want an order of its own.
template <bool Lazy, int Order, int LastOrder = Order>
call network(buffers& memory) {
  const dense<16, 64, Order, Lazy> fc1(memory, 1);
  const dense<64, 64, Order, Lazy> fc2(memory, 3);
  const dense<64, 4, LastOrder, Lazy> fc3(memory, 5);
  const float* x = memory.input(0, 16);
  float* y = memory.output(4);
  return [=] {
    const Eigen::Vector<float, 64> h1 = fc1(Eigen::Vector<float, 16>::MapAligned(x)).cwiseMax(0.f);
    const Eigen::Vector<float, 64> h2 = fc2(h1).cwiseMax(0.f);
    Eigen::Vector4f::MapAligned(y) = fc3(h2);
  };
}

}  // namespace

std::vector<peer> peers() {
  using Eigen::ColMajor, Eigen::Dynamic, Eigen::RowMajor;
  return {
      {"matmul 256", "OpenBLAS", openblas_matmul<256>},
      {"matmul 1024", "OpenBLAS", openblas_matmul<1024>},
      {"softmax 128x768", "Eigen, dynamic rows", softmax_in_place<Dynamic>},
      {"softmax 128x768", "Eigen, fixed rows", softmax_in_place<columns>},
      {"softmax 128x768", "Eigen, temporary row", softmax_with_temporary},
      {"softmax 128x768", "Eigen, rows in pieces", softmax_in_pieces},
      {"layer_norm 128x768", "Eigen, dynamic rows", layer_norm<Dynamic, two_passes>},
      {"layer_norm 128x768", "Eigen, fixed rows", layer_norm<columns, two_passes>},
      {"layer_norm 128x768", "Eigen, rows in pieces", layer_norm<columns, two_passes_in_pieces>},
      {"network 16-64-64-4", "Eigen, column-major", network<false, ColMajor>},
      {"network 16-64-64-4", "Eigen, row-major", network<false, RowMajor>},
      {"network 16-64-64-4", "Eigen, mixed orders", network<false, ColMajor, RowMajor>},
      {"network 16-64-64-4", "Eigen, lazy column-major", network<true, ColMajor>},
      {"network 16-64-64-4", "Eigen, lazy row-major", network<true, RowMajor>},
      {"network 16-64-64-4", "Eigen, lazy mixed orders", network<true, ColMajor, RowMajor>},
  };
}

std::string describe_peers() {
  return std::string("-O3 -march=native; OpenBLAS kernel ") + openblas_get_corename() + ", " +
         std::to_string(openblas_get_num_threads()) + " thread(s)";
}

}  // namespace bench
