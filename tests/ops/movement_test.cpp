// The ops that make, rearrange, cut and join tensors.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using block = tensor<float, 2, 3, 4>;

/// Python's `a[start:stop:step]`.
ref::array python_slice(const ref::array& a, i64 start, i64 stop, i64 step) {
  const i64 n = a.sizes[0], low = step < 0 ? -1 : 0, high = step < 0 ? n - 1 : n;
  const auto limited = [&](i64 i) { return std::min(high, std::max(low, i < 0 ? i + n : i)); };
  const i64 first = limited(start), end = stop != none ? limited(stop) : step < 0 ? low : high;
  i64 length = 0;
  for (i64 i = first; step < 0 ? i > end : i < end; i += step) ++length;
  return ref::window(a, 0, first, length, step);
}

constexpr function slices = [](const auto& x) {
  return std::tuple{slice<0, 1, 4>(x),         slice<0, -3, none>(x),      slice<0, 2, -1, 3>(x),
                    slice<0, -1, none, -2>(x), slice<0, 100, -100, -3>(x), slice<0, 3, 1>(x),
                    slice<0, 4, 0, -1>(x)};
};

template <class X>
void check_slices(const X& x) {
  INFO(x.size(), " elements");
  const ref::array a = read(x);
  const auto got = guarded(slices, x);
  CHECK(agrees(got[0], python_slice(a, 1, 4, 1)));
  CHECK(agrees(got[1], python_slice(a, -3, none, 1)));
  CHECK(agrees(got[2], python_slice(a, 2, -1, 3)));
  CHECK(agrees(got[3], python_slice(a, -1, none, -2)));
  CHECK(agrees(got[4], python_slice(a, 100, -100, -3)));
  CHECK(agrees(got[5], python_slice(a, 3, 1, 1)));
  CHECK(agrees(got[6], python_slice(a, 4, 0, -1)));
}

}  // namespace

TEST_CASE("tensors are made from nothing") {
  CHECK(agrees(full<float, 2, 2>(1.5) + eye<float, 2>(), {{2, 2}, {2.5, 1.5, 1.5, 2.5}}));
  CHECK(holds(arange<i64, 3>() + ones<i64, 3>() + zeros<i64, 1>(), {1, 2, 3}));
  CHECK(agrees(full<std::int32_t>(tensor<float>(2.75)), 2));
  CHECK(agrees(arange<float, 0>(), {{0}, {}}));
}

TEST_CASE("tensors are made from another's run-time sizes, whatever its values") {
  constexpr function f = [](const auto& x) {
    return std::tuple{zeros_like(x), ones_like(x) * size<0>(x), size<-1>(x), arange<float, rows>(),
                      eye<float, rows>()};
  };
  tensor<float, rows, 1> x(rows(2));
  x = qnan;
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], {{2, 1}, {0, 0}}));
  CHECK(holds(got[1], {2, 2}));
  CHECK(agrees(got[2], 1));
  CHECK(holds(got[3], {0, 1}));
  CHECK(agrees(got[4], {{2, 2}, {1, 0, 0, 1}}));
}

TEST_CASE("axes are permuted, reversed, selected and repeated") {
  constexpr function f = [](const auto& x) {
    return std::tuple{permute<-1, 0, 1>(x),
                      transpose<0, 2>(x),
                      flip<0, -1>(x),
                      select<1, -2>(x),
                      expand<2, 2, 3, 4>(slice<1, 2, 3>(x)),
                      transpose(reshape<8, 3>(transpose(reshape<4, 6>(transpose(x)))))};
  };
  const auto x = sample<block>();
  const ref::array a = read(x);
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], ref::permute(a, {2, 0, 1})));
  CHECK(agrees(got[1], ref::permute(a, {2, 1, 0})));
  CHECK(agrees(got[2], ref::window(ref::window(a, 0, 1, 2, -1), 2, 3, 4, -1)));
  CHECK(agrees(got[3], ref::reshape(ref::window(a, 1, 1, 1), {2, 4})));
  CHECK(agrees(got[4],
               ref::generate({2, 2, 3, 4}, [&](const ref::ints& p) { return x(p[1], 2, p[3]); })));
  const ref::array wide = ref::reshape(ref::permute(a, {0, 2, 1}), {4, 6});
  CHECK(agrees(got[5], ref::transpose(ref::reshape(ref::transpose(wide), {8, 3}))));
}

TEST_CASE("a tensor of eight axes is permuted") {
  const auto x = sample<tensor<float, 2, 3, 2, 2, 3, 2, 2, 2>>();
  CHECK(
      agrees(permute<7, 5, 3, 1, 6, 4, 2, 0>(x), ref::permute(read(x), {7, 5, 3, 1, 6, 4, 2, 0})));
}

TEST_CASE("slices follow Python's rules at fixed and run-time sizes") {
  check_slices(sample<tensor<float, 7>>());
  for (int n = 0; n < 12; ++n) check_slices(sample<tensor<float, rows>>(rows(n)));
}

TEST_CASE("padding commutes with neither arithmetic nor reductions") {
  constexpr function f = [](const auto& x) {
    return std::tuple{pad<0, 1, 0>(1 / x),
                      exp(pad<0, 0, 1>(x * 0)),
                      max(pad<0, 1, 1>(x)),
                      prod(pad<0, 1, 1>(x, 3)),
                      pad<0, 1, 1>(pad<0, 1, 0>(x, 5), -inf),
                      pad<0, -1, 2>(x, 9),
                      slice<0, 0, 2>(pad<0, 3, 0>(x, 4)),
                      pad<0, 1, 0>(x < -1, true)};
  };
  const auto got = guarded(f, tensor<float, 2>{-1, -2});
  CHECK(holds(got[0], {0, -1, -0.5}));
  CHECK(holds(got[1], {1, 1, 1}));
  CHECK(holds(got[2], {0}));
  CHECK(holds(got[3], {18}));
  CHECK(holds(got[4], {-inf, 5, -1, -2, -inf}));
  CHECK(holds(got[5], {-2, 9, 9}));
  CHECK(holds(got[6], {4, 4}));
  CHECK(holds(got[7], {1, 0, 1}));
}

TEST_CASE("concat promotes, skips empty parts, and keeps each part's special values") {
  const tensor<float, 2, 1> a{{qnan}, {-0.F}};
  const tensor<std::int32_t, 2, 2> b{{1, 2}, {4, 8}};
  CHECK(agrees(1 / concat<-1>(a, tensor<float, 2, 0>(), b),
               {{2, 3}, {qnan, 1, 0.5, -inf, 0.25, 0.125}}));
}

TEST_CASE("run-time dims are joined, padded and regrouped") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{concat<0>(a, b, a), reshape<-1, 3>(pad<0, 1, 0>(a, 2)),
                      reshape<2, rows, 3>(a), sum<0>(concat<0>(b, a))};
  };
  for (const int m : {0, 1, 5})
    for (const int n : {0, 1, 4}) {
      INFO(m, " and ", n, " rows");
      const auto a = sample<tensor<float, rows, 6>>(rows(m));
      const auto b = sample<tensor<float, cols, 6>>(cols(n));
      const auto got = guarded(f, a, b);
      CHECK(agrees(got[0], ref::concat(ref::concat(read(a), read(b), 0), read(a), 0)));
      CHECK(agrees(got[1], ref::reshape(ref::window(read(a), 0, -1, m + 1, 1, 2), {2 * m + 2, 3})));
      CHECK(agrees(got[2], ref::reshape(read(a), {2, m, 3})));
      CHECK(agrees(got[3], ref::sum(read(a), 0) + ref::sum(read(b), 0)));
    }
}

TEST_CASE("a run-time size that a reshape, a select or a pad cannot use is an error") {
  const tensor<float, rows> x(rows(5));
  CHECK(fails([&] { read(reshape<-1, 2>(x)); }, {"reshape", "rows", "5"}));
  CHECK(fails([&] { read(select<0, 5>(x)); }, {"select", "5", "rows"}));
  CHECK(fails([&] { read(select<0, -6>(x)); }, {"select", "-6", "rows"}));
  CHECK(fails([&] { read(pad<0, -4, -2>(x)); }, {"rows"}));
  CHECK(fails([&] { read(pad<0, 1, 5>(x, reflect)); }, {"pad", "rows", "leaves 5", "needs 6"}));
}
