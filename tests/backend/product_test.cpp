// Matrix products at sizes around the register and cache blocks, with what fuses into them.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto depth = dim<"depth">;
constexpr auto batch = dim<"batch">;

/// Sweeps each size across the edges of its blocks, then crosses several edges at once.
void for_each_size(const auto& check) {
  const auto run = [&](int m, int k, int n) {
    INFO(m, " by ", k, " times ", k, " by ", n);
    check(m, k, n);
  };
  for (const int m : {0, 1, 2, 3, 4, 5, 6, 7, 11, 12, 13, 47, 48, 49, 97, 1055, 1056, 1057})
    run(m, 5, 19);
  for (const int n : vector_edges) run(7, 9, n);
  for (const int n : {0, 48, 255, 256, 321, 513}) run(7, 9, n);
  // Each width of microkernel and of panel, with rows too few to repay packing, and more.
  for (const int n : {4, 8, 16, 24, 32, 40, 48, 56, 120, 128, 150, 300})
    run(2, 5, n), run(17, 258, n), run(70, 3, n);
  for (const int k : {0, 1, 2, 3, 8, 16, 17, 255, 256, 257, 513}) run(7, k, 67);
  run(1, 1, 1), run(1, 300, 300), run(300, 300, 1), run(50, 258, 259), run(300, 20, 70);
  run(70, 258, 259), run(1059, 257, 5), run(1059, 2, 258);
}

constexpr function dense = [](const auto& x, const auto& weight, const auto& bias) {
  return std::tuple{relu(linear(x, weight, bias))};
};

template <class T, int M, int K, int N>
void check_fixed_dense() {
  INFO(M, " by ", K, " to ", N);
  const auto x = sample<tensor<T, M, K>>();
  const auto weight = sample<tensor<T, N, K>>();
  const auto bias = sample<tensor<T, N>>();
  CHECK(agrees(guarded(dense, x, weight, bias)[0],
               ref::relu(ref::linear(read(x), read(weight), read(bias)))));
}

template <class T, int K, int N>
void check_frozen_dense() {
  const auto weight = sample<tensor<T, N, K>>();
  const auto bias = sample<tensor<T, N>>();
  auto program = prepare(dense, tensor<T, rows, K>(rows(8)), frozen(weight), frozen(bias));
  for (const int m : {0, 1, 6, 49}) {
    INFO(m, " by ", K, " to ", N);
    const auto x = sample<tensor<T, rows, K>>(rows(m));
    CHECK(
        agrees(guarded(program, x)[0], ref::relu(ref::linear(read(x), read(weight), read(bias)))));
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a product is exact at every block edge, with either operand transposed", T,
                   float, double) {
  constexpr function f = [](const auto& a, const auto& b, const auto& at, const auto& bt) {
    return std::tuple{matmul(a, b), matmul(transpose(at), b), matmul(a, transpose(bt))};
  };
  for_each_size([&](int m, int k, int n) {
    const auto a = sample<tensor<T, rows, depth>>(rows(m), depth(k));
    const auto b = sample<tensor<T, depth, cols>>(depth(k), cols(n));
    const auto at = sample<tensor<T, depth, rows>>(depth(k), rows(m));
    const auto bt = sample<tensor<T, cols, depth>>(cols(n), depth(k));
    const auto got = guarded(f, a, b, at, bt);
    CHECK(agrees(got[0], ref::matmul(read(a), read(b))));
    CHECK(agrees(got[1], ref::matmul(ref::transpose(read(at)), read(b))));
    CHECK(agrees(got[2], ref::linear(read(a), read(bt))));
  });
}

TEST_CASE("a vector times a large frozen matrix is exact") {
  constexpr function f = [](const auto& w, const auto& x) { return std::tuple{matmul(x, w)}; };
  const auto w = sample<tensor<float, 200, 333>>();
  const auto x = sample<tensor<float, 1, 200>>();
  auto program = prepare(f, frozen(w), x);
  CHECK(agrees(guarded(program, x)[0], ref::matmul(read(x), read(w))));
}

TEST_CASE("a frozen factor may be repeated along a run-time dim") {
  constexpr function f = [](const auto& w, const auto& x) {
    return std::tuple{matmul(x, transpose(expand<rows, 64>(w)))};
  };
  const auto w = sample<tensor<float, 64>>();
  const auto x = sample<tensor<float, rows, 64>>(rows(70));
  auto program = prepare(f, frozen(w), x);
  CHECK(agrees(guarded(program, x)[0], ref::linear(read(x), read(x) * 0 + read(w))));
}

TEST_CASE("computed operands and an epilogue fuse into a product") {
  constexpr function f = [](const auto& a, const auto& b, const auto& bias, const auto& skip) {
    return std::tuple{relu(matmul(relu(a), b * 2) + bias) - skip,
                      matmul(transpose(abs(b)), transpose(-a)) < transpose(skip)};
  };
  for_each_size([&](int m, int k, int n) {
    const auto a = sample<tensor<float, rows, depth>>(rows(m), depth(k));
    const auto b = sample<tensor<half, depth, cols>>(depth(k), cols(n));
    const auto bias = sample<tensor<float, cols>>(cols(n));
    const auto skip = sample<matrix<float>>(rows(m), cols(n));
    const auto got = guarded(f, a, b, bias, skip);
    CHECK(agrees(
        got[0], ref::relu(ref::matmul(ref::relu(read(a)), read(b) * 2) + read(bias)) - read(skip)));
    CHECK(
        agrees(got[1], ref::transpose(ref::less(
                           ref::matmul(read(a) * -1, ref::map(read(b), std::fabs)), read(skip)))));
  });
}

TEST_CASE("a scale, a shift and bounds follow a product at every block edge, and let NaN through") {
  constexpr function f = [](const auto& a, const auto& b, const auto& scale, const auto& shift) {
    return std::tuple{minimum(relu(matmul(a, b) * scale + shift), 6),
                      maximum(matmul(abs(a), b), -1)};
  };
  for_each_size([&](int m, int k, int n) {
    auto a = sample<tensor<float, rows, depth>>(rows(m), depth(k));
    if (m > 2 && k > 0) a(2, 0) = std::numeric_limits<float>::quiet_NaN();
    const auto b = sample<tensor<float, depth, cols>>(depth(k), cols(n));
    const auto scale = sample<tensor<float, cols>>(cols(n)), shift = let(flip<0>(scale));
    const auto got = guarded(f, a, b, scale, shift);
    CHECK(agrees(got[0],
                 ref::map(ref::matmul(read(a), read(b)) * read(scale) + read(shift),
                          [](double x) { return std::clamp(x, 0., 6.); }),
                 1e-6));
    CHECK(agrees(got[1], ref::map(ref::matmul(ref::map(read(a), std::fabs), read(b)),
                                  [](double x) { return x < -1 ? -1 : x; })));
  });
}

TEST_CASE("a product with a vector, and one of integers, is exact") {
  constexpr function f = [](const auto& a, const auto& v, const auto& b, const auto& i) {
    return std::tuple{matmul(a, v), matmul(v, b), matmul(cast<std::int32_t>(a * 64), i)};
  };
  for_each_size([&](int m, int k, int n) {
    const auto a = sample<tensor<float, rows, depth>>(rows(m), depth(k));
    const auto v = sample<tensor<float, depth>>(depth(k));
    const auto b = sample<tensor<float, depth, cols>>(depth(k), cols(n));
    const auto i = sample<tensor<std::int32_t, depth, cols>>(depth(k), cols(n));
    const auto got = guarded(f, a, v, b, i);
    CHECK(agrees(got[0], ref::sum(read(a) * read(v), 1)));
    CHECK(agrees(got[1], ref::sum(ref::transpose(read(b)) * read(v), 1)));
    CHECK(agrees(got[2], ref::matmul(read(a) * 64, read(i))));
  });
}

TEST_CASE("batches are multiplied apart, broadcast, or summed") {
  constexpr function f = [](const auto& a, const auto& b, const auto& shared) {
    return std::tuple{matmul(a, b), matmul(a, shared),
                      sum<0, 2>(unsqueeze<3>(a) * unsqueeze<1>(b)) + 1};
  };
  for (const int count : {0, 1, 3})
    for (const auto [m, k, n] : {std::array{1, 1, 1}, {7, 0, 5}, {7, 9, 67}, {50, 258, 17}}) {
      INFO(count, " of ", m, " by ", k, " by ", n);
      const auto a = sample<tensor<float, batch, rows, depth>>(batch(count), rows(m), depth(k));
      const auto b = sample<tensor<float, batch, depth, cols>>(batch(count), depth(k), cols(n));
      const auto shared = sample<tensor<float, depth, cols>>(depth(k), cols(n));
      const auto got = guarded(f, a, b, shared);
      CHECK(agrees(got[0], ref::matmul(read(a), read(b))));
      CHECK(agrees(got[1], ref::matmul(read(a), read(shared))));
      CHECK(agrees(got[2], ref::sum(ref::matmul(read(a), read(b)), 0) + 1));
    }
}

TEST_CASE("operands may be strided, reversed or padded") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{matmul(a, b), matmul(flip<0, 1>(a), pad<1, 2, 1>(b))};
  };
  const auto memory = sample<tensor<float, 8000>>();
  for (const auto [down, along] : {std::array{40, 1}, {1, 60}, {-70, 2}, {0, -1}}) {
    INFO("strides ", down, " and ", along);
    const strided_view<const float, 50, 35> a(&memory(4000), {down, along});
    const strided_view<const float, 35, 21> b(&memory(4001), {down, along});
    const ref::array x = ref::generate({50, 35}, [&](const ref::ints& p) { return a(p[0], p[1]); });
    const ref::array y = ref::generate({35, 21}, [&](const ref::ints& p) { return b(p[0], p[1]); });
    const auto got = guarded(f, a, b);
    CHECK(agrees(got[0], ref::matmul(x, y)));
    CHECK(agrees(got[1], ref::matmul(ref::window(ref::window(x, 0, 49, 50, -1), 1, 34, 35, -1),
                                     ref::window(y, 1, -2, 24))));
  }
}

TEST_CASE_TEMPLATE("rows multiply a matrix whose own rows are far apart, reversed or repeated", A,
                   tensor<float, 8, 35>, tensor<float, 73, 35>) {
  constexpr function f = [](const auto& a, const auto& b) { return std::tuple{matmul(a, b)}; };
  const auto a = sample<A>();
  const auto memory = sample<tensor<float, 35, 200>>();
  for (const int down : {200, -200, 0}) {
    INFO("stride ", down);
    const strided_view<const float, 35, 150> b(&memory(down < 0 ? 34 : 0, 50), {down, 1});
    const ref::array y =
        ref::generate({35, 150}, [&](const ref::ints& p) { return b(p[0], p[1]); });
    CHECK(agrees(guarded(f, a, b)[0], ref::matmul(read(a), y)));
  }
}

TEST_CASE("an infinity or a NaN reaches only its own row and column") {
  constexpr function f = [](const auto& a, const auto& b) { return std::tuple{matmul(a, b)}; };
  auto a = sample<tensor<float, 13, 21>>();
  auto b = sample<tensor<float, 21, 19>>();
  a(12, 20) = std::numeric_limits<float>::infinity();
  b(0, 18) = std::numeric_limits<float>::quiet_NaN();
  CHECK(agrees(guarded(f, a, b)[0], ref::matmul(read(a), read(b))));
}

TEST_CASE("dense layers of fixed size are exact") {
  check_fixed_dense<float, 1, 16, 64>();
  check_fixed_dense<float, 1, 67, 5>();
  check_fixed_dense<float, 3, 2, 3>();
  check_fixed_dense<float, 33, 70, 1>();
  check_fixed_dense<float, 49, 257, 65>();
  check_fixed_dense<double, 4, 9, 11>();
  // Each of these lacks some of the microkernels.
  check_fixed_dense<float, 2, 90, 70>();
  check_fixed_dense<float, 9, 40, 64>();
  check_fixed_dense<float, 9, 40, 81>();
  check_fixed_dense<float, 9, 40, 97>();
}

TEST_CASE_TEMPLATE("tiny products are exact as statements, however their rows group", Sizes,
                   shape<4, 4, 4>, shape<3, 3, 3>, shape<16, 16, 16>, shape<6, 13, 21>) {
  []<auto M, auto K, auto N>(shape<M, K, N>) {
    const auto a = sample<tensor<float, M, K>>();
    const auto b = sample<tensor<float, K, N>>();
    auto c = sample<tensor<float, M, N>>();
    const ref::array wanted = read(c) + ref::matmul(read(a), read(b));
    c = c + matmul(a, b);
    CHECK(agrees(c, wanted));
  }(Sizes{});
}

TEST_CASE("a matrix times a vector is added in place once, also in the rows that are left over") {
  const auto matrix = sample<tensor<float, 135, depth>>(depth(5003));
  const auto v = sample<tensor<float, depth>>(depth(5003));
  auto y = sample<tensor<float, 135>>();
  const ref::array wanted = read(y) + ref::sum(read(matrix) * read(v), 1);
  y = y + matmul(matrix, v);
  CHECK(agrees(y, wanted));
}

TEST_CASE("frozen weights are packed once and serve any number of rows") {
  check_frozen_dense<float, 9, 10>();
  check_frozen_dense<float, 300, 5>();
  check_frozen_dense<float, 300, 24>();
  check_frozen_dense<float, 515, 323>();
  check_frozen_dense<double, 257, 67>();
}

TEST_CASE_TEMPLATE("a frozen layer of one row, or of a few, is exact", X, tensor<float, 1, 35>,
                   tensor<float, 2, 35>) {
  const auto x = sample<X>();
  const auto weight = sample<tensor<float, 83, 35>>();
  const auto bias = sample<tensor<float, 83>>();
  auto program = prepare(dense, x, frozen(weight), frozen(bias));
  CHECK(agrees(guarded(program, x)[0], ref::relu(ref::linear(read(x), read(weight), read(bias)))));
}

TEST_CASE("a vector times frozen weights in panels is exact, whichever way those lie") {
  constexpr function f = [](const auto& x, const auto& w, const auto& turned, const auto& few,
                            const auto& bias) {
    return std::tuple{relu(linear(x, w, bias)), matmul(x, turned), linear(squeeze<0>(x), few)};
  };
  const auto x = sample<tensor<float, 1, 401>>();
  const auto w = sample<tensor<float, 192, 401>>();
  const auto turned = sample<tensor<float, 401, 90>>();
  const auto few = sample<tensor<float, 37, 401>>();
  const auto bias = sample<tensor<float, 192>>();
  auto program = prepare(f, x, frozen(w), frozen(turned), frozen(few), frozen(bias));
  const auto got = guarded(program, x);
  CHECK(agrees(got[0], ref::relu(ref::linear(read(x), read(w), read(bias)))));
  CHECK(agrees(got[1], ref::matmul(read(x), read(turned))));
  CHECK(agrees(got[2], ref::flat(ref::linear(read(x), read(few)))));
}
