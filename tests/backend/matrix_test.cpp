// Solves and factors, judged by their residuals in double, at sizes around those of the vectors.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

/// The largest element of a * x - b, relative to the sum of the magnitudes of a row's terms.
double residual(const auto& a, const auto& x, const auto& b) {
  double worst = 0;
  for (i64 s = 0; s < x.size(0); ++s)
    for (i64 j = 0; j < x.size(2); ++j) {
      double scale = 0, error = 0;
      for (i64 i = 0; i < x.size(1); ++i) {
        double rest = b(s, i, j), terms = std::abs(rest);
        for (i64 k = 0; k < x.size(1); ++k) {
          const double term = static_cast<double>(a(s, i, k)) * x(s, k, j);
          rest -= term, terms += std::abs(term);
        }
        if (!std::isfinite(rest)) return inf;
        error = std::max(error, std::abs(rest)), scale = std::max(scale, terms);
      }
      worst = std::max(worst, error == 0 ? 0 : error / scale);
    }
  return worst;
}

template <class T>
void fill_at_random(T& x) {
  for (i64 i = 0; i < x.size(); ++i)
    x.data()[i] = static_cast<dtype_of<T>>((draw(2001) - 1000) / 997.0);
}

constexpr function solves = [](const auto& a, const auto& b) {
  return std::tuple{solve(a, b), solve_triangular(a, b), solve_triangular<{.upper = true}>(a, b)};
};
constexpr function factors = [](const auto& a) { return std::tuple{cholesky(a), det(a)}; };

template <class T, int N>
void check_solves() {
  constexpr double bound = 2 * N * std::numeric_limits<T>::epsilon();
  for (const int columns : {0, 1, 3, 8, 9, 12, 13, 17, 35}) {
    INFO(N, " rows and ", columns, " columns");
    tensor<T, rows, N, N> a(rows(3));
    tensor<T, rows, N, cols> b(rows(3), cols(columns));
    fill_at_random(a), fill_at_random(b);
    for (int i = 0; i < N; ++i)
      a(0, i, i) = 1, a(1, i, i) = N, a(2, i, i) = static_cast<T>(i % 8 ? -2 : 1e-3);
    auto lower = a, upper = a;
    for (int s = 0; s < 3; ++s)
      for (int i = 0; i < N; ++i)
        for (int j = 0; j < i; ++j) upper(s, i, j) = lower(s, j, i) = 0;
    guarded(solves, a, b);
    const auto [x, from_lower, from_upper] = solves(a, b);
    CHECK(residual(a, x, b) <= bound);
    CHECK(residual(lower, from_lower, b) <= bound);
    CHECK(residual(upper, from_upper, b) <= bound);
  }
}

/// Sample 0 is L L' for a known L. Sample 1 has two of its rows exchanged, and sample 2 a row and a
/// column of zeros.
template <class T, int N>
void check_factors() {
  INFO(N, " rows");
  tensor<double, N, N> l;
  double determinant = 1;
  for (int i = 0; i < N; ++i) {
    for (int j = 0; j < i; ++j) l(i, j) = (draw(9) - 4) / 16.0;
    l(i, i) = 1 + i % 3 * 0.5, determinant *= l(i, i) * l(i, i);
  }
  tensor<T, 3, N, N> a;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      double total = 0;
      for (int k = 0; k < N; ++k) total += l(i, k) * l(j, k);
      a(0, i, j) = a(1, i < 2 ? 1 - i : i, j) = static_cast<T>(total);
      a(2, i, j) = i == 1 || j == 1 ? 0 : static_cast<T>(total);
    }
  guarded(factors, a);
  const auto [factor, determinants] = factors(a);
  constexpr double bound = 16 * N * std::numeric_limits<T>::epsilon();
  double worst = 0;
  for (int i = 0; i < N * N; ++i) worst += std::abs(factor.data()[i] - l.data()[i]) / N;
  CHECK(worst <= bound);
  CHECK(std::abs(determinants(0) / determinant - 1) <= bound);
  CHECK(std::abs(determinants(1) / determinant + 1) <= bound);
  CHECK(determinants(2) == 0);
  CHECK(std::isnan(factor(2, 1, 1)));
}

template <int N>
void check_singular() {
  constexpr function f = [](const auto& a) { return inv(a); };
  tensor<float, 3, N, N> a;
  for (int s = 0; s < 3; ++s)
    for (int i = 0; i < N; ++i) a(s, i, N - 1 - i) = s == 1 && i == 1 ? 0 : 2;
  const tensor x = f(a);
  for (int s = 0; s < 3; ++s) {
    double total = 0;
    for (int i = 0; i < N * N; ++i) total += x.data()[s * N * N + i];
    CHECK((s == 1 ? !std::isfinite(total) : total == N * 0.5));
  }
}

}  // namespace

TEST_CASE("a solve leaves a residual of a few roundings, for any number of columns") {
  check_solves<float, 3>(), check_solves<float, 6>(), check_solves<double, 8>();
  check_solves<double, 17>(), check_solves<float, 32>();
}

TEST_CASE("cholesky finds a known factor, and det its size and sign") {
  check_factors<float, 2>(), check_factors<double, 4>(), check_factors<double, 5>();
  check_factors<float, 17>(), check_factors<double, 32>();
}

TEST_CASE("a singular matrix spoils only its own result") {
  check_singular<2>(), check_singular<6>();
}

TEST_CASE("a factor may take the place of its matrix") {
  tensor<float, 5, 5> a;
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j <= i; ++j) a(i, j) = static_cast<float>(j + 1);
  a = cholesky(a);
  CHECK(agrees(a, ref::generate({5, 5}, [](const ref::ints& p) { return p[1] <= p[0]; })));
}

TEST_CASE("narrow floats and integers are solved in float") {
  const tensor<std::int8_t, 2, 2> a{{0, 2}, {4, 1}};
  static_assert(std::same_as<dtype_of<decltype(det(a))>, float>);
  static_assert(std::same_as<dtype_of<decltype(solve(a, tensor<half, 2>()))>, half>);
  CHECK(holds(solve(a, tensor<half, 2>{2, 9}), {2, 1}));
}

TEST_CASE(
    "the determinant of a few rows has its cofactors as its gradient, though it is singular") {
  constexpr function f = [](const auto& a) { return grad(det(a), a); };
  CHECK(holds(abs(f(tensor<double, 3, 3>{{1, 0, 0}, {0, 0, 0}, {0, 0, 5}})),
              {0, 0, 0, 0, 5, 0, 0, 0, 0}));
}

TEST_CASE("a solve can be mapped, and its Jacobian by the right-hand side is the inverse") {
  constexpr function f = [](const auto& a, const auto& b) {
    return vmap([](const auto& m, const auto& v) { return jacobian(solve(m, v), v); }, a, b);
  };
  tensor<double, 2, 5, 5> a;
  fill_at_random(a);
  const tensor<double, 2, 5, 5> identity = expand<2, 5, 5>(eye<double, 5>());
  CHECK(residual(a, f(a, tensor<double, 2, 5>()), identity) < 1e-14);
}
