// The kernels that work on each row of a matrix, written with Eigen.
#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "eigen.hpp"

namespace bench {
namespace {

template <int Size>
using row = Eigen::Array<float, Size, 1>;
template <int Size>
using row_in = Eigen::Map<const row<Size>, Eigen::Aligned64>;
template <int Size>
using row_out = Eigen::Map<row<Size>, Eigen::Aligned64>;

/// Eigen reduces with two accumulators; taking a row in pieces of this size gives it more.
constexpr int piece_size = 64;
using piece = row<piece_size>;

// The one-pass variance, mean(x^2) - mean(x)^2, is left out: it is wrong when the mean is large.
struct moments {
  float mean, variance;
};

constexpr auto two_passes = [](const auto& x) {
  const float mean = x.mean();
  return moments{mean, (x - mean).square().mean()};
};

constexpr auto two_passes_in_pieces =
    []<int Columns>(const Eigen::Map<const Eigen::Array<float, Columns, 1>, Eigen::Aligned64>& x) {
      piece total = piece::Zero(), squares = piece::Zero();
      for (int j = 0; j < Columns; j += piece_size) total += x.template segment<piece_size>(j);
      const float mean = total.sum() / Columns;
      for (int j = 0; j < Columns; j += piece_size) {
        squares += (x.template segment<piece_size>(j) - mean).square();
      }
      return moments{mean, squares.sum() / Columns};
    };

constexpr float root_half = std::numbers::sqrt2_v<float> / 2;
constexpr float linear = 2 * root_half * std::numbers::inv_sqrtpi_v<float>,
                cubic = 0.044715f * linear;

constexpr auto by_erf = [](const auto& u, auto& y) { y = 0.5f * u * (1 + (u * root_half).erf()); };
constexpr auto by_tanh = [](const auto& u, auto& y) {
  y = 0.5f * u * (1 + (u * (u.square() * cubic + linear)).tanh());
};
constexpr auto by_exp = [](const auto& u, auto& y) {
  y = u / (1 + (u * (u.square() * (-2 * cubic) - 2 * linear)).exp());
};

/// A row's Size is Columns or Dynamic.
template <int Rows, int Columns>
struct kernels {
  template <int Size>
  static job each_row(buffers& memory, const auto& body) {
    const float* x = memory.input("x", Rows * Columns);
    float* y = memory.output(Rows * Columns);
    return repeat([=] {
      for (int i = 0; i < Rows * Columns; i += Columns) {
        body(row_in<Size>(x + i, Columns), row_out<Size>(y + i, Columns));
      }
    });
  }

  template <int Size>
  static job softmax_in_place(buffers& memory) {
    return each_row<Size>(memory, [](const auto& x, auto y) {
      y = (x - x.maxCoeff()).exp();
      y *= 1 / y.sum();
    });
  }

  static job softmax_with_temporary(buffers& memory) {
    return each_row<Columns>(memory, [](const auto& x, auto y) {
      const row<Columns> e = (x - x.maxCoeff()).exp();
      y = e * (1 / e.sum());
    });
  }

  static job softmax_in_pieces(buffers& memory) {
    return each_row<Columns>(memory, [](const auto& x, auto y) {
      piece highest = x.template head<piece_size>(), total = piece::Zero();
      for (int j = piece_size; j < Columns; j += piece_size) {
        highest = highest.max(x.template segment<piece_size>(j));
      }
      const float top = highest.maxCoeff();
      for (int j = 0; j < Columns; j += piece_size) {
        total += y.template segment<piece_size>(j) =
            (x.template segment<piece_size>(j) - top).exp();
      }
      y *= 1 / total.sum();
    });
  }

  template <int Size, auto Moments>
  static job layer_norm(buffers& memory) {
    const row_in<Size> gain(memory.input("gain", Columns), Columns);
    const row_in<Size> bias(memory.input("bias", Columns), Columns);
    return each_row<Size>(memory, [=](const auto& x, auto y) {
      const auto [mean, variance] = Moments(x);
      y = (x - mean) * (1 / std::sqrt(variance + 1e-5f)) * gain + bias;
    });
  }

  template <auto Activate, bool Fused>
  static job bias_gelu(buffers& memory) {
    const row_in<Columns> bias(memory.input("bias", Columns));
    return each_row<Columns>(memory, [=](const auto& x, auto y) {
      if constexpr (Fused) Activate(x + bias, y);
      else Activate(row<Columns>(x + bias), y);
    });
  }

  static entries enter() {
    const std::string size = " " + std::to_string(Rows) + "x" + std::to_string(Columns);
    const std::string softmax = "softmax" + size, norm = "layer_norm" + size;
    const std::string gelu = "bias + gelu" + size, gelu_tanh = "bias + gelu_tanh" + size;
    return {{
                {softmax, "Eigen, dynamic rows", softmax_in_place<Dynamic>},
                {softmax, "Eigen, fixed rows", softmax_in_place<Columns>},
                {softmax, "Eigen, temporary row", softmax_with_temporary},
                {softmax, "Eigen, rows in pieces", softmax_in_pieces},
                {norm, "Eigen, dynamic rows", layer_norm<Dynamic, two_passes>},
                {norm, "Eigen, fixed rows", layer_norm<Columns, two_passes>},
                {norm, "Eigen, rows in pieces", layer_norm<Columns, two_passes_in_pieces>},
                {gelu, "Eigen, one expression", bias_gelu<by_erf, true>},
                {gelu, "Eigen, temporary row", bias_gelu<by_erf, false>},
                {gelu_tanh, "Eigen, one expression", bias_gelu<by_tanh, true>},
                {gelu_tanh, "Eigen, temporary row", bias_gelu<by_tanh, false>},
                {gelu_tanh, "Eigen, by exp", bias_gelu<by_exp, true>},
            },
            describe_eigen()};
  }
};

/// These rows do not start on cache lines.
template <int Rows, int Columns, int Size>
job rms_norm(buffers& memory) {
  const float *in = memory.input("x", Rows * Columns), *gain = memory.input("gain", Columns);
  float* out = memory.output(Rows * Columns);
  return repeat([=] {
    for (int i = 0; i < Rows * Columns; i += Columns) {
      const auto x = row<Size>::Map(in + i, Columns);
      const float scale = 1 / std::sqrt(x.matrix().squaredNorm() / Columns + 1e-5f);
      row<Size>::Map(out + i, Columns) = x * scale * row_in<Size>(gain, Columns);
    }
  });
}

template <int Rows, int Columns>
job rms_norm_at_once(buffers& memory) {
  const auto x = matrix<Dynamic, Dynamic>::Map(memory.input("x", Rows * Columns), Rows, Columns);
  const row_in<Columns> gain(memory.input("gain", Columns));
  float* out = memory.output(Rows * Columns);
  return repeat([=] {
    const row<Rows> scale = (x.rowwise().squaredNorm().array() / Columns + 1e-5f).rsqrt();
    matrix<Dynamic, Dynamic>::Map(out, Rows, Columns).array() =
        (x.array().colwise() * scale).rowwise() * gain.transpose();
  });
}

const entries all[] = {
    kernels<128, 768>::enter(),
    kernels<4096, 1024>::enter(),
    entries(
        {
            {"rms norm 200x500", "Eigen, dynamic rows", rms_norm<200, 500, Dynamic>},
            {"rms norm 200x500", "Eigen, fixed rows", rms_norm<200, 500, 500>},
            {"rms norm 200x500", "Eigen, all rows at once", rms_norm_at_once<200, 500>},
        },
        describe_eigen()),
};

}  // namespace
}  // namespace bench
