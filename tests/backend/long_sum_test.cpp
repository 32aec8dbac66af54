// Sums of millions of terms in each kind of kernel. Equal terms are the worst case, since their
// rounding errors do not cancel, and with strides of zero they take no memory.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto depth = dim<"depth">;
constexpr auto layers = dim<"layers">;

/// Floats get more than 2^24 terms, except in an unoptimised build, which would take many minutes.
#ifdef __OPTIMIZE__
template <class T>
constexpr int many = sizeof(T) == 4 ? 20'000'000 : 2'000'000;
#else
template <class T>
constexpr int many = 200'000;
#endif

/// Whether every element is `wanted`, to the rounding of one run of 256 terms in `T`.
template <class T>
verdict all_near(const ref::array& got, double wanted) {
  for (const double value : got.values)
    if (value != wanted &&
        !(std::abs(value / wanted - 1) <= 64 * std::numeric_limits<T>::epsilon()))
      return failure("an element is %.17g, not %.17g", value, wanted);
  return got.values.empty() ? failure("%s", "there is no element") : verdict{};
}

template <class T>
auto repeated(const T& value, i64 m, i64 n) {
  return strided_view<const T, rows, cols>(&value, {0, 0}, rows(m), cols(n));
}

}  // namespace

TEST_CASE_TEMPLATE("a long sum keeps its accuracy along rows, down columns and over both", T, float,
                   double) {
  constexpr function f = [](const auto& x) { return std::tuple{sum(x), sum<0>(x), sum<1>(x)}; };
  const T tenth = T(0.1);
  for (const int m : {many<T> / 2, 5'000, 2}) {
    const int n = many<T> / m;
    INFO(m, " by ", n);
    const auto [whole, down, along] = f(repeated(tenth, m, n));
    CHECK(all_near<T>(read(whole), 1.0 * many<T> * tenth));
    CHECK(all_near<T>(read(down), 1.0 * m * tenth));
    CHECK(all_near<T>(read(along), 1.0 * n * tenth));
  }
  const T huge = std::numeric_limits<T>::max() / 5'000;
  CHECK(all_near<T>(read(std::get<0>(f(repeated(huge, 3, 50'000)))), inf));
}

TEST_CASE("a sum over many short rows keeps its accuracy, however many vectors their tail has") {
  constexpr function f = [](const auto& x) { return sum(x); };
  for (const int n : {15, 28, 40, 56, 63, 120, 127}) {
    INFO("rows of ", n);
    CHECK(all_near<float>(read(f(repeated(0.1F, 5'000, n))), 5'000.0 * n * 0.1F));
  }
}

TEST_CASE_TEMPLATE("a deep product keeps its accuracy, with and without an epilogue", T, float,
                   double) {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{matmul(a, b), -matmul(transpose(b), transpose(a))};
  };
  const auto product = [&](T left, T right, int m, int k, int n) {
    return f(strided_view<const T, rows, depth>(&left, {0, 0}, rows(m), depth(k)),
             strided_view<const T, depth, cols>(&right, {0, 0}, depth(k), cols(n)));
  };
  for (const int k : {65'536, 65'537, 131'073, 131'329, many<T>}) {
    INFO("depth ", k);
    const auto [plain, negated] = product(T(0.1), 1, 2, k, 3);
    CHECK(all_near<T>(read(plain), 1.0 * k * T(0.1)));
    CHECK(all_near<T>(read(negated), -1.0 * k * T(0.1)));
  }
  CHECK(all_near<T>(
      read(std::get<0>(product(std::numeric_limits<T>::max() / 1000, 1, 2, 70'000, 3))), inf));
}

TEST_CASE("a product over many short loops keeps its accuracy, and each element its own sum") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{einsum<"ikl,klj->ij">(a, b), 2 * einsum<"ikl,klj->ji">(a, b)};
  };
  const auto check = [&](int m, int k, int l, int n) {
    INFO(m, " by ", k, " by ", l, " by ", n);
    const tensor left = sample<tensor<float, rows>>(rows(m)) + 2.1F;
    const tensor right = sample<tensor<float, cols>>(cols(n)) + 2.1F;
    const auto got = guarded(f,
                             strided_view<const float, rows, depth, layers>(
                                 left.data(), {1, 0, 0}, rows(m), depth(k), layers(l)),
                             strided_view<const float, depth, layers, cols>(
                                 right.data(), {0, 0, 1}, depth(k), layers(l), cols(n)));
    ref::array plain = got[0], doubled = got[1];
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j)
        plain.values[i * n + j] /= left(i) * right(j),
            doubled.values[j * m + i] /= left(i) * right(j);
    CHECK(all_near<float>(plain, 1.0 * k * l));
    CHECK(all_near<float>(doubled, 2.0 * k * l));
  };
  check(3, many<float> / 100, 2, 5), check(3, 2, many<float> / 100, 5);
  check(1059, 258, 2, 3), check(2, 258, 2, 259), check(2, 2, 258, 259);
}

TEST_CASE_TEMPLATE("narrow floats are summed in float", T, half, bfloat16) {
  constexpr function f = [](const auto& wide, const auto& tall) {
    return std::tuple{sum<1>(wide), sum<0>(tall), matmul(wide, tall)};
  };
  tensor<T, 3, 4096> wide;
  tensor<T, 4096, 16> tall;
  wide = 1, tall = 1;
  for (const ref::array& got : guarded(f, wide, tall)) CHECK(all_near<float>(got, 4096));
}
