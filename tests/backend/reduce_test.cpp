// Reduction kernels along rows and columns, and fused row kernels.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr function reductions = [](const auto& x) {
  return std::tuple{sum<1>(x), sum<0>(x), max<1>(x), min<0>(x)};
};

template <class X>
void check_reductions(const X& x) {
  INFO(x.size(0), " by ", x.size(1));
  const ref::array a = read(x);
  const auto got = guarded(reductions, x);
  CHECK(agrees(got[0], ref::sum(a, 1)));
  CHECK(agrees(got[1], ref::sum(a, 0)));
  CHECK(agrees(got[2], ref::max(a, 1)));
  CHECK(agrees(got[3], ref::min(a, 0)));
}

constexpr function row_kernels = [](const auto& x, const auto& weight, const auto& bias) {
  return std::tuple{softmax(x), layer_norm(x, weight, bias)};
};

template <class X, class Row>
void check_row_kernels(const X& x, const Row& row, double tolerance) {
  INFO(x.size(0), " by ", x.size(1));
  const auto got = guarded(row_kernels, x, row, row);
  CHECK(agrees(got[0], ref::softmax(read(x), 1), tolerance));
  CHECK(agrees(got[1], ref::layer_norm(read(x), 1) * read(row) + read(row), 10 * tolerance));
}

}  // namespace

TEST_CASE_TEMPLATE("rows and columns of any length are reduced", T, float, double, std::int8_t) {
  for (const int m : {1, 2, 5, 17, 70})
    for (const int n : vector_edges) check_reductions(sample<matrix<T>>(rows(m), cols(n)));
  for (const int n : {1023, 1024, 1025, 4097, 16385, 70001}) {
    check_reductions(sample<matrix<T>>(rows(2), cols(n)));
    check_reductions(sample<matrix<T>>(rows(n), cols(3)));
  }
}

TEST_CASE("rows and columns of fixed length are reduced") {
  check_reductions(sample<tensor<float, 19, 3>>());
  check_reductions(sample<tensor<float, 7, 83>>());
  check_reductions(sample<tensor<float, 5, 20011>>());
}

TEST_CASE("many results for each column may share a kernel with one for each element") {
  constexpr function f = [](const auto& x) {
    const auto s = sum<0>(x);
    return std::tuple{x - s, s * 2, s * 3, s * 4, s * 5, s * 6, s * 7, s * 8};
  };
  const auto x = sample<tensor<float, 300, 64>>();
  const ref::array s = ref::sum(read(x), 0);
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], read(x) - s));
  for (std::size_t i = 1; i < got.size(); ++i)
    CHECK(agrees(got[i], s * static_cast<double>(i + 1)));
}

TEST_CASE("the lanes past the end of a row take no part in its maximum") {
  for (const int n : vector_edges) {
    auto x = sample<matrix<float>>(rows(3), cols(n));
    for (int j = 0; j < n; ++j) x(1, j) -= 10, x(2, j) = -std::numeric_limits<float>::infinity();
    check_reductions(x);
  }
}

TEST_CASE_TEMPLATE("a NaN in any lane reaches the result", T, float, double) {
  for (int j = 0; j < 83; ++j) {
    auto x = sample<matrix<T>>(rows(3), cols(83));
    x(j % 3, j) = std::numeric_limits<T>::quiet_NaN();
    check_reductions(x);
  }
}

TEST_CASE("argmax, prod, any and all cover every lane") {
  constexpr function f = [](const auto& x) {
    return std::tuple{argmax<1>(x), argmax<0>(x), prod<1>(where(x < 0, -1, 1) * 1.F),
                      any<1>(x > 1.9), all<1>(x < 1.9)};
  };
  for (const int n : vector_edges) {
    INFO(n, " columns");
    const auto x = sample<matrix<float>>(rows(21), cols(n));
    const ref::array a = read(x);
    const auto got = guarded(f, x);
    CHECK(agrees(got[0], ref::argmax(a, 1)));
    CHECK(agrees(got[1], ref::argmax(a, 0)));
    CHECK(agrees(got[2], ref::prod(ref::where(ref::less(a, 0), -1, 1), 1)));
    CHECK(agrees(got[3], ref::less(1.9, ref::max(a, 1))));
    CHECK(agrees(got[4], ref::less(ref::max(a, 1), 1.9)));
  }
}

TEST_CASE("axes that are not adjacent are reduced together") {
  constexpr function f = [](const auto& x) {
    return std::tuple{sum<0, 2>(x), max<1>(x), sum(x), x - sum<0, 2>(x, keepdim)};
  };
  for (const int m : {0, 1, 6})
    for (const int n : vector_edges) {
      INFO(m, " by 3 by ", n);
      const auto x = sample<tensor<float, rows, 3, cols>>(rows(m), cols(n));
      const ref::array a = read(x), outer = ref::sum(ref::sum(a, 2, true), 0, true);
      const auto got = guarded(f, x);
      CHECK(agrees(got[0], ref::flat(outer)));
      CHECK(agrees(got[1], ref::max(a, 1)));
      CHECK(agrees(got[2], ref::sum(a)));
      CHECK(agrees(got[3], a - outer));
    }
}

TEST_CASE_TEMPLATE("softmax and layer norm take rows of any length", T, float, double) {
  const double tolerance = 8 * std::numeric_limits<T>::epsilon();
  const auto check = [&](int m, int n) {
    check_row_kernels(sample<matrix<T>>(rows(m), cols(n)), sample<tensor<T, cols>>(cols(n)),
                      tolerance);
  };
  for (const int m : {0, 1, 5})
    for (const int n : vector_edges) check(m, n);
  for (const int n : {0, 768, 4097, 70001}) check(2, n);
}

TEST_CASE("softmax and layer norm take rows of fixed length") {
  check_row_kernels(sample<tensor<float, 37, 3>>(), sample<tensor<float, 3>>(), 1e-6);
  check_row_kernels(sample<tensor<float, 5, 777>>(), sample<tensor<float, 777>>(), 1e-6);
  // An even number of rows runs in pairs.
  check_row_kernels(sample<tensor<float, 6, 203>>(), sample<tensor<float, 203>>(), 1e-6);
}

TEST_CASE("a NaN anywhere in a row reaches all that depends on the row's maximum") {
  constexpr function plain = [](const auto& x) { return std::tuple{softmax(x), log_softmax(x)}; };
  constexpr function exposed = [](const auto& x) {
    const auto e = exp(x - max<1>(x, keepdim));
    return std::tuple{where(sum<1>(e, keepdim) > 0, 0, e)};
  };
  for (const int n : {1, 7, 83}) {
    auto x = sample<matrix<float>>(rows(n), cols(n));
    for (int i = 0; i < n; ++i) x(i, i) = std::numeric_limits<float>::quiet_NaN();
    const auto all_nan = ref::map(read(x), [](double) { return std::nan(""); });
    for (const auto& got : guarded(plain, x)) CHECK(agrees(got, all_nan));
    CHECK(agrees(guarded(exposed, x)[0], all_nan));
  }
}

TEST_CASE("softmax runs down columns") {
  constexpr function f = [](const auto& x) { return std::tuple{softmax<0>(x)}; };
  for (const int m : {1, 2, 33})
    for (const int n : vector_edges) {
      INFO(m, " by ", n);
      const auto x = sample<matrix<float>>(rows(m), cols(n));
      CHECK(agrees(guarded(f, x)[0], ref::softmax(read(x), 0), 1e-6));
    }
}
