// Products of small matrices of fixed sizes, in each order, and with what fuses into them.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

ref::array times(const ref::array& a, const ref::array& b) {
  return ref::linear(a, ref::transpose(b));
}

constexpr function in_memory = [](const auto& a, const auto& b, const auto& at, const auto& bt,
                                  const auto& c) {
  return std::tuple{matmul(a, b), c - matmul(transpose(at), b), matmul(a, transpose(bt)) + c};
};

template <class T, int M, int K, int N>
void check_in_memory() {
  INFO(M, " by ", K, " times ", K, " by ", N);
  const auto a = sample<tensor<T, M, K>>();
  const auto b = sample<tensor<T, K, N>>();
  const auto at = sample<tensor<T, K, M>>();
  const auto bt = sample<tensor<T, N, K>>();
  const auto c = sample<tensor<T, M, N>>();
  const auto got = guarded(in_memory, a, b, at, bt, c);
  CHECK(agrees(got[0], times(read(a), read(b))));
  CHECK(agrees(got[1], read(c) - times(ref::transpose(read(at)), read(b))));
  CHECK(agrees(got[2], ref::linear(read(a), read(bt)) + read(c)));
}

}  // namespace

TEST_CASE("either factor may be transposed, and the sums are added to a matrix or taken from it") {
  check_in_memory<float, 31, 9, 27>(), check_in_memory<double, 13, 19, 25>();
  check_in_memory<float, 32, 32, 7>(), check_in_memory<double, 32, 32, 6>();
}

TEST_CASE("a factor may be computed or strided, and any epilogue follows") {
  constexpr function f = [](const auto& a, const auto& b, const auto& c, const auto& d) {
    return std::tuple{relu(matmul(a * 2, b)), transpose(matmul(a, transpose(c + 1))) * 3,
                      matmul(a, slice<1, 0, none, 2>(d)), matmul(transpose(c - 1), c)};
  };
  const auto a = sample<tensor<float, 23, 11>>();
  const auto b = sample<tensor<float, 11, 21>>();
  const auto c = sample<tensor<float, 30, 11>>();
  const auto d = sample<tensor<float, 11, 38>>();
  const auto got = guarded(f, a, b, c, d);
  CHECK(agrees(got[0], ref::relu(times(read(a) * 2, read(b)))));
  CHECK(agrees(got[1], ref::transpose(ref::linear(read(a), read(c) + 1)) * 3));
  CHECK(agrees(got[2], times(read(a), ref::window(read(d), 1, 0, 19, 2))));
  CHECK(agrees(got[3], times(ref::transpose(read(c) - 1), read(c))));
}

TEST_CASE("a batch of them may be empty, and is divided among threads") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{matmul(a, transpose(b)) + a};
  };
  for (const int n : {0, 1, 10'001}) {
    const auto a = sample<tensor<float, rows, 6, 6>>(rows(n)),
               b = sample<tensor<float, rows, 6, 6>>(rows(n));
    auto program = prepare(cpu{.threads = 2}, f, a, b);
    CHECK(agrees(guarded(program, a, b)[0], ref::generate({n, 6, 6}, [&](const ref::ints& p) {
                   double total = a(p[0], p[1], p[2]);
                   for (int k = 0; k < 6; ++k)
                     total += static_cast<double>(a(p[0], p[1], k)) * b(p[0], p[2], k);
                   return total;
                 })));
  }
}

TEST_CASE("beside a solve they are part of straight-line code, also with a frozen factor") {
  constexpr function f = [](const auto& a, const auto& w, const auto& m) {
    const auto y = relu(matmul(a, w));
    return std::tuple{y, matmul(m, solve(m, matmul(y, transpose(w)))) - a};
  };
  const auto a = sample<tensor<double, 6, 17>>();
  const auto w = sample<tensor<double, 17, 19>>();
  const tensor<double, 6, 6> m = flip<0>(eye<double, 6>()) * 2;
  const ref::array y = ref::relu(times(read(a), read(w)));
  auto program = prepare(f, a, frozen(w), m);
  for (const auto& got : {guarded(f, a, w, m), guarded(program, a, m)}) {
    CHECK(agrees(got[0], y));
    CHECK(agrees(got[1], ref::linear(y, read(w)) - read(a)));
  }
  const auto b = sample<tensor<double, 6, 6>>();
  CHECK(agrees(relu(matmul(m, solve(m, b))), ref::relu(read(b))));
}
