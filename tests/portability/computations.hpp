// The computations that both units instantiate, and the float64 loops that they must agree with.
//
// The test's own functions are static and call no inline function of the standard library, so that
// only ingot's code can carry a new instruction from one unit into the other.
#pragma once

#include <cmath>
#include <cstdio>
#include <ingot/ingot.hpp>

#include "units.hpp"

// A named body has one type in both units, and so do the templates that it instantiates.
struct gram_body {
  constexpr auto operator()(const auto& x) const { return ingot::matmul(x, ingot::transpose(x)); }
};
inline constexpr ingot::function gram = gram_body{};

static inline matrix wave() {
  matrix x;
  for (int i = 0; i < rows * columns; ++i) x.data()[i] = static_cast<float>(std::sin(i * 0.7));
  return x;
}

static inline bool agrees(const char* name, const float* got, int width, auto expected) {
  for (int i = 0; i < rows * width; ++i) {
    const double want = expected(i / width, i % width), found = got[i];
    if (!(std::fabs(found - want) <= 2e-5 * (1 + std::fabs(want)))) {
      std::printf("%s: element %d is %.9g, expected %.9g\n", name, i, found, want);
      return false;
    }
  }
  return true;
}

static inline bool all_agree(const matrix& x) {
  const auto at = [&](int i, int j) -> double { return x.data()[i * columns + j]; };
  const auto dot = [&](int i, int j) {
    double total = 0;
    for (int k = 0; k < columns; ++k) total += at(i, k) * at(j, k);
    return total;
  };
  const auto share = [&](int i, int j) {
    double total = 0;
    for (int k = 0; k < columns; ++k) total += std::exp(4 * at(i, k));
    return std::exp(4 * at(i, j)) / total;
  };
  const auto chain = [&](int i, int j) {
    return std::fmax(at(i, j) * 2 - 0.5, 0.0) + std::tanh(at(i, j));
  };

  const ingot::tensor product = ingot::matmul(x, ingot::transpose(x));
  const ingot::tensor shares = ingot::softmax(x * 4);
  const ingot::tensor chained = ingot::relu(x * 2 - 0.5f) + ingot::tanh(x);
  ingot::tensor<float, rows, rows> prepared;
  auto program = ingot::prepare(gram, x);
  program.into(prepared, x);

  bool correct = agrees("matmul", product.data(), rows, dot);
  correct &= agrees("softmax", shares.data(), columns, share);
  correct &= agrees("pointwise chain", chained.data(), columns, chain);
  correct &= agrees("prepared matmul", prepared.data(), rows, dot);
  return correct;
}
